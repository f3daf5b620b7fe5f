/* A CSV file of numbers that grows by one row at a time. */
#ifndef TF_IO_SERIES_H
#define TF_IO_SERIES_H

#include <stdint.h>

#include "src/io/files.h"

enum { TF_MAX_COLUMNS = 64 };

#define TF_DIAGNOSTICS "diagnostics.csv"

/* Starts as {.name, .header}. */
typedef struct tf_series {
    const char *name, *header;
    int64_t bytes; /* that it holds */
    tf_path path;
    int file;
    bool is_open;
    bool is_echo; /* another process writes the same rows, so this one drops them */
} tf_series;

/* Whether a file of its name is there, and starts with anything but its header. */
bool tf_series_is_foreign(const tf_series *series, const char *directory);

/* Starts a new file with the first `bytes` of the old one, or its whole rows if it has become shorter than
 * that. The old one is never written to, since a copy of the directory may share it. */
TF_STATUS tf_series_open(tf_series *series, const char *directory, int64_t *dropped, tf_error *error);

/* A row goes out in one write, so a reader can follow the file as it grows. */
TF_STATUS tf_series_add(tf_series *series, const double *values, size_t count, tf_error *error);

/* Another thread may call this while rows are added. */
TF_STATUS tf_series_sync(const tf_series *series, tf_error *error);

/* Harmless if it is not open. */
TF_STATUS tf_series_close(tf_series *series, tf_error *error);

typedef struct tf_column {
    size_t rows;
    double last, largest; /* the largest in size */
} tf_column;

/* Reads one column of the whole rows. One that is missing has no rows. */
TF_STATUS tf_series_scan(const char *path, const char *name, tf_column *column, tf_error *error);

#endif
