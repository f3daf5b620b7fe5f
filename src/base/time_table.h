/* Values that follow a table of times: linear between its rows, and constant beyond its ends. */
#ifndef TF_BASE_TIME_TABLE_H
#define TF_BASE_TIME_TABLE_H

#include <stddef.h>

typedef struct tf_time_table {
    size_t rows, width;   /* a constant has one row */
    const double *values; /* each row is a time and `width` values; the times rise */
} tf_time_table;

static inline const double *tf_time_table_row(const tf_time_table *table, size_t row)
{
    return table->values + row * (1 + table->width);
}

void tf_time_table_at(const tf_time_table *table, double time, double *values);

#endif
