/* Paths, and files that are either whole or absent. */
#ifndef TF_IO_FILES_H
#define TF_IO_FILES_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "src/base/text.h"

typedef struct tf_path {
    char text[PATH_MAX];
} tf_path;

#define TF_TEMPORARY_SUFFIX ".tmp"

TF_STATUS tf_path_format(tf_path *path, tf_error *error, const char *format, ...) TF_PRINTF(3, 4);

tf_path tf_parent_of(const char *path);

/* The absolute form of `name`, which is relative to the directory that holds `file`. */
TF_STATUS tf_path_beside(tf_path *path, const char *file, const char *name, tf_error *error);

bool tf_exists(const char *path);
bool tf_lies_within(const char *path, const char *directory);

/* Makes the directory and its missing parents, durably. */
TF_STATUS tf_make_directories(const char *path, tf_error *error);

/* Waits until a file's contents, or a directory's entries, are on the disk. */
TF_STATUS tf_sync(const char *path, tf_error *error);

TF_STATUS tf_write_all(int file, const char *path, const char *data, size_t bytes, tf_error *error);

/* Closes a file, and returns `status` unless that is TF_OK and the close fails. */
TF_STATUS tf_close_after(tf_status status, int file, const char *path, tf_error *error);

/* Ends the writing of `temporary`, whose outcome was `written`: syncs it and renames it to `path`, or, after
 * any failure, removes it. The new name is durable once its directory is synced. */
TF_STATUS tf_publish(tf_status written, const char *temporary, const char *path, tf_error *error);

/* Writes a file through tf_publish. */
TF_STATUS tf_write_file(const char *path, const char *data, size_t bytes, tf_error *error);

/* Appends a whole file to `text`. Refuses one that is larger than `most` bytes. */
TF_STATUS tf_read_file(const char *path, size_t most, tf_text *text, tf_error *error);

/* A file that is not there counts as removed. */
TF_STATUS tf_remove(const char *path, tf_error *error);

/* Continues a hash with more bytes. */
uint64_t tf_hash(uint64_t hash, const void *data, size_t bytes);

/* A hash of a file's contents; 0 if it cannot be read. Checkpoints hold these, so
 * the method must not change. */
int64_t tf_fingerprint(const char *path);

/* Bytes free on the file system that holds `path` or would hold it; SIZE_MAX if unknown. */
size_t tf_disk_free_bytes(const char *path);

#endif
