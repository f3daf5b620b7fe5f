/* A CSV file of numbers that grows by one row at a time. */
#ifndef TF_IO_CSV_H
#define TF_IO_CSV_H

#include <stdint.h>

#include "src/io/files.h"

enum { TF_MAX_CSV_COLUMNS = 64 };

#define TF_DIAGNOSTICS "diagnostics.csv"

/* Starts as {.name, .header}. */
typedef struct tf_csv {
    const char *name, *header;
    int64_t bytes; /* that it holds */
    tf_path path;
    int file;
    bool is_open;
    bool is_echo; /* another process writes the same rows, so this one drops them */
} tf_csv;

/* Whether a file of its name is there, and starts with anything but its header. */
bool tf_csv_is_foreign(const tf_csv *csv, const char *directory);

/* Starts a new file with the first `bytes` of the old one, or its whole rows if it has become shorter than
 * that. The old one is never written to, since a copy of the directory may share it. */
TF_STATUS tf_csv_open(tf_csv *csv, const char *directory, int64_t *dropped, tf_error *error);

/* A row goes out in one write, so a reader can follow the file as it grows. */
TF_STATUS tf_csv_add(tf_csv *csv, const double *values, size_t count, tf_error *error);

/* Another thread may call this while rows are added. */
TF_STATUS tf_csv_sync(const tf_csv *csv, tf_error *error);

/* Harmless if it is not open. */
TF_STATUS tf_csv_close(tf_csv *csv, tf_error *error);

typedef struct tf_csv_summary {
    size_t rows;
    double last, largest; /* the largest in size */
} tf_csv_summary;

/* Reads one column of the whole rows. One that is missing has no rows. */
TF_STATUS tf_csv_scan(const char *path, const char *name, tf_csv_summary *column, tf_error *error);

#endif
