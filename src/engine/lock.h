/* The lock that keeps a second run out of a directory. It is the kernel's, and so dies with its process. Its
 * file stays, marks the directory as a run's, and names the holder for as long as there is one. */
#ifndef TF_ENGINE_LOCK_H
#define TF_ENGINE_LOCK_H

#include "src/base/log.h"
#include "src/io/files.h"

#define TF_LOCK_FILE ".treefall-lock"

/* The text of the file. No two claims have the same. */
typedef struct tf_lock_record {
    char text[512];
} tf_lock_record;

/* Starts as {0}. */
typedef struct tf_lock {
    int file;
    bool is_open, is_held;
    tf_lock_record record;
} tf_lock;

/* Refuses a directory that is in use, and says by whom. */
TF_STATUS tf_lock_take(tf_lock *lock, const char *directory, const tf_log *log, tf_error *error);

/* For the other ranks: opens the file without locking it, and fails unless it has rank 0's record. */
TF_STATUS tf_lock_follow(tf_lock *lock, const char *directory, const tf_lock_record *record, tf_error *error);

/* Whether the directory's lock file is still the one that was opened. */
bool tf_lock_is_in_place(const tf_lock *lock, const char *directory);

void tf_lock_close(tf_lock *lock);

bool tf_is_being_run(const char *directory);

#endif
