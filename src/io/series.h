/* A CSV file of numbers that grows by one row at a time. */
#ifndef TF_IO_SERIES_H
#define TF_IO_SERIES_H

#include <stdint.h>

#include "src/io/files.h"

enum { TF_MAX_COLUMNS = 64 };

/* Starts as {0}. */
typedef struct tf_series {
    tf_path path;
    int file;
    bool is_open;
    int64_t bytes;
} tf_series;

TF_STATUS tf_series_open(tf_series *series, const char *path, const char *header, tf_error *error);

/* A row goes out in one write, so a reader can follow the file as it grows. */
TF_STATUS tf_series_add(tf_series *series, const double *values, size_t count, tf_error *error);

TF_STATUS tf_series_close(tf_series *series, tf_error *error);

#endif
