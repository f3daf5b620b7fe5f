/* Series of files in one directory, such as snapshot_0000.hdf5, snapshot_0001.hdf5, ...
 *
 * A file that several ranks wrote has its values in a directory of parts beside it:
 * snapshot_0000.parts/0.hdf5, ... The parts are written before the file, and removed after it. */
#ifndef TF_IO_NUMBERED_H
#define TF_IO_NUMBERED_H

#include "src/io/files.h"

typedef struct tf_numbered {
    const char *prefix, *suffix;
} tf_numbered;

tf_word tf_numbered_name(const tf_numbered *names, int64_t number);
TF_STATUS tf_numbered_path(tf_path *path, const char *directory, const tf_numbered *names, int64_t number,
                           tf_error *error);

bool tf_may_have_parts(const char *name);

/* The directory of a file's parts, and one of them. */
TF_STATUS tf_parts_path(tf_path *parts, const char *path, tf_error *error);
TF_STATUS tf_part_path(tf_path *part, const char *path, int number, tf_error *error);

/* The same for one that is to be read: beside the real file, or failing that beside a link to it. */
TF_STATUS tf_find_part(tf_path *part, const char *path, int number, tf_error *error);

/* The same for one that is about to be written. It is safe once the directory of the parts is synced. */
TF_STATUS tf_prepare_part(tf_path *part, const char *path, int number, tf_error *error);
TF_STATUS tf_sync_parts(const char *path, tf_error *error);

/* The highest number below `limit` that has a file, or -1. */
TF_STATUS tf_find_numbered(const char *directory, const tf_numbered *names, int64_t limit, int64_t *number,
                           tf_error *error);

/* Removes those from `first` up to, but without, `limit`, and any parts with those numbers. */
TF_STATUS tf_remove_numbered(const char *directory, const tf_numbered *names, int64_t first, int64_t limit,
                             tf_error *error);

/* The same for those that a killed run left under their temporary names. */
TF_STATUS tf_remove_unfinished(const char *directory, const tf_numbered *names, int64_t first, int64_t limit,
                               tf_error *error);

#endif
