/* Series of files in one directory, such as snapshot_0000.hdf5, snapshot_0001.hdf5, ... */
#ifndef TF_IO_NUMBERED_H
#define TF_IO_NUMBERED_H

#include "src/io/files.h"

typedef struct tf_numbered {
    const char *prefix, *suffix;
} tf_numbered;

tf_word tf_numbered_name(const tf_numbered *names, int64_t number);
TF_STATUS tf_numbered_path(tf_path *path, const char *directory, const tf_numbered *names, int64_t number,
                           tf_error *error);

/* The highest number below `limit` that has a file, or -1. */
TF_STATUS tf_find_numbered(const char *directory, const tf_numbered *names, int64_t limit, int64_t *number,
                           tf_error *error);

/* Removes those from `first` up to, but without, `limit`. */
TF_STATUS tf_remove_numbered(const char *directory, const tf_numbered *names, int64_t first, int64_t limit,
                             tf_error *error);

/* Removes those that a killed run left under their temporary names. */
TF_STATUS tf_remove_unfinished(const char *directory, const tf_numbered *names, tf_error *error);

#endif
