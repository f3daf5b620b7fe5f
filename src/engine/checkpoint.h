/* Checkpoints: the arena's persistent fields, and the values that the engine and the stages keep on the host.
 * docs/files.md has the layout, and docs/cluster.md the protocol. */
#ifndef TF_ENGINE_CHECKPOINT_H
#define TF_ENGINE_CHECKPOINT_H

#include "src/base/device.h"
#include "src/device/arena.h"
#include "src/engine/clock.h"
#include "src/engine/ledger.h"
#include "src/engine/writer.h"
#include "src/io/hdf5/h5.h"
#include "src/pipeline/stage.h"

enum { TF_CHECKPOINT_FORMAT_VERSION = 4, TF_MAX_KEPT = 512 };

#define TF_CHECKPOINT_GROUP "/Checkpoint"
#define TF_CHECKPOINT_PIPELINE TF_CHECKPOINT_GROUP "/pipeline"
#define TF_CHECKPOINT_STAMPS TF_CHECKPOINT_GROUP "/stamps"
#define TF_CHECKPOINT_PART "/CheckpointPart"

extern const tf_numbered tf_checkpoint_names;

typedef struct tf_dataset_name {
    char text[128];
} tf_dataset_name;

tf_dataset_name tf_kept_name(const char *owner, const char *name);
tf_dataset_name tf_column_path(const char *name);

typedef struct tf_kept {
    tf_dataset_name name;
    tf_array value;
    const int64_t *rows_in_use; /* NULL: all */
    tf_array copy;              /* the writer's */
} tf_kept;

typedef struct tf_checkpoints {
    tf_kept kept[TF_MAX_KEPT];
    size_t kept_count;

    bool is_resuming;
    tf_h5 resumed; /* open from tf_resume_choose to tf_resume_restore */
    int64_t resumed_number;
    tf_text earlier; /* the pipeline of the run that is continued, or started over */

    tf_staging staging;
    tf_job job;
    int timer;
    tf_ledger_entry own;
    uint64_t stamp;                 /* of this rank's part of the last one */
    int64_t number;                 /* of the next one */
    tf_path path;                   /* of the last one */
    double last_moment;             /* when the last one was taken, in wall seconds */
    _Atomic double longest_seconds; /* that one took to reach the disk; 0 until one has */
} tf_checkpoints;

/* For plans. */

/* Makes a value part of every checkpoint. In a resumed run it is restored at once. */
void tf_keep(tf_run *run, const char *owner, const char *name, tf_array value, const int64_t *rows_in_use);

/* For a value that checkpoints have held since some format version. From an earlier one it stays as it is. */
void tf_keep_since(tf_run *run, int version, const char *owner, const char *name, tf_array value);

/* For a value that means something only to as many ranks as wrote it. On any other number it stays as it is.
 */
void tf_keep_for_ranks(tf_run *run, const char *owner, const char *name, tf_array value);

#define TF_TYPE_OF(value) _Generic((value), double : TF_FLOAT64, int64_t : TF_INT64)
#define TF_KEEP(run, owner, name, value)                                                                     \
    tf_keep(run, owner, name, (tf_array){TF_TYPE_OF(value), 1, .data = &(value)}, NULL)
#define TF_KEEP_ARRAY(run, owner, name, values)                                                              \
    tf_keep(run, owner, name, (tf_array){TF_TYPE_OF((values)[0]), TF_COUNT(values), .data = (values)}, NULL)

/* For the engine. */

/* The rows of a persistent field, of which each rank writes and reads an equal share. */
size_t tf_whole_rows(const tf_run *run, const tf_buffer *column);

size_t tf_checkpoint_bytes(const tf_run *run); /* of one rank */
TF_STATUS tf_checkpoints_open(tf_run *run, tf_error *error);
void tf_checkpoints_close(tf_run *run);

bool tf_checkpoint_is_due(tf_run *run);

/* Copies the state, and leaves the rest to the writer. */
TF_STATUS tf_checkpoint_take(tf_run *run, tf_error *error);

/* Opens a checkpoint if every checksum in it holds. `*is_damaged` tells damage from other failures. The ranks
 * share out its parts. */
TF_STATUS tf_checkpoint_verify(tf_h5 *file, const char *path, tf_comm *comm, bool *is_damaged,
                               tf_error *error);
int tf_checkpoint_version(tf_h5 *file); /* 0 if it is no checkpoint */
int tf_checkpoint_ranks(tf_h5 *file);   /* that wrote it */
void tf_checkpoint_read_clock(tf_h5 *file, tf_clock *clock);
void tf_keep_clock(tf_run *run);

/* Opens the newest checkpoint that verifies. A run that never had one starts over. */
TF_STATUS tf_resume_choose(tf_run *run, tf_error *error);
TF_STATUS tf_resume_restore(tf_run *run, tf_error *error);

/* Reads some of the `rows` rows of a field of that checkpoint, from the `first` on. */
TF_STATUS tf_resume_read(tf_run *run, const char *column, size_t rows, size_t first, tf_array values);

/* Renames the checkpoints that were passed over, so that pruning does not count them. */
TF_STATUS tf_resume_set_aside(tf_run *run, tf_error *error);

/* Refuses, listing each with both values, options that differ from the earlier run's and must not. */
TF_STATUS tf_check_changes(tf_run *run, tf_error *error);

#endif
