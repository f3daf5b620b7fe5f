/* Values that follow a table of times. */
#ifndef TF_BASE_TIME_TABLE_H
#define TF_BASE_TIME_TABLE_H

#include <stdbool.h>
#include <stddef.h>

/* Unless more is set, it is linear between its rows and constant beyond its ends. */
typedef struct tf_time_table {
    size_t rows, width;   /* a constant has one row */
    const double *values; /* each row is a time and `width` values; the times rise */
    const double *rates;  /* `width` for each row, for cubic Hermite pieces; or NULL */
    bool goes_on;         /* beyond its ends, at their rates */
    /* Without rates: it starts, turns and ends with no rate and no curvature, and never overshoots. Between
     * two rows that is the growth of Dehnen's (2000) bar. */
    bool is_eased;
    const char *path, *name; /* of a file that is to fill it, or of a stage that stands in for it; or NULL */
} tf_time_table;

static inline const double *tf_time_table_row(const tf_time_table *table, size_t row)
{
    return table->values + row * (1 + table->width);
}

/* A table without rows leaves the values as they are. */
void tf_time_table_at(const tf_time_table *table, double time, double *values);

/* The same for their rates of change, if it is not eased. */
void tf_time_table_rates(const tf_time_table *table, double time, double *rates);

#endif
