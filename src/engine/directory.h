/* The directory that holds one run's files. */
#ifndef TF_ENGINE_DIRECTORY_H
#define TF_ENGINE_DIRECTORY_H

#include "src/base/log.h"
#include "src/comm/comm.h"
#include "src/engine/lock.h"

#define TF_RESOLVED_PIPELINE "pipeline.yaml"

/* The user makes the first, to stop a run. The run renames it to the second, which tells a job script not to
 * requeue, and which the next start removes. */
#define TF_STOP_FILE "STOP"
#define TF_STOPPED_FILE "STOPPED"

/* Is there from a run's first output to its first checkpoint. It tells a run that may start over from one
 * whose checkpoints were lost. */
#define TF_STARTING_FILE ".treefall-starting"

/* Starts as {0}. */
typedef struct tf_directory {
    tf_path path;
    size_t existing_length; /* of the leading part of the path that was there before */
    tf_lock lock;
    bool is_claimed;
    bool holds_run; /* an earlier one, at the time of the claim */
} tf_directory;

/* Only looks. Refuses a directory that holds files but no run. */
TF_STATUS tf_directory_inspect(tf_directory *directory, const char *path, tf_error *error);

/* Fails if the path no longer leads to the directory that was claimed: another run may be there now. */
TF_STATUS tf_directory_confirm(const tf_directory *directory, tf_error *error);

/* Inspects, creates and locks the directory. Refuses one that is in use. Rank 0 does so for all. */
TF_STATUS tf_directory_claim(tf_directory *directory, const char *path, tf_comm *comm, const tf_log *log,
                             tf_error *error);

/* Moves the earlier run to PATH.1 or the next free number, and claims an empty directory. Collective. */
TF_STATUS tf_directory_renew(tf_directory *directory, tf_comm *comm, const tf_log *log, tf_error *error);

/* Unlocks it. If nothing was written to it, whatever the claim created is removed. */
void tf_directory_release(tf_directory *directory);

TF_STATUS tf_directory_file(const tf_directory *directory, const char *name, tf_path *path, tf_error *error);
bool tf_directory_has(const tf_directory *directory, const char *name);
TF_STATUS tf_directory_remove(const tf_directory *directory, const char *name, tf_error *error);

bool tf_is_run_directory(const char *path);

#endif
