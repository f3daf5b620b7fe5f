#include "src/base/time_table.h"

#include <math.h>

void tf_time_table_at(const tf_time_table *table, double time, double *values)
{
    size_t low = 0, high = table->rows - 1;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        if (tf_time_table_row(table, middle)[0] <= time)
            low = middle;
        else
            high = middle;
    }
    const double *before = tf_time_table_row(table, low), *after = tf_time_table_row(table, high);
    const double share = high > low ? fmax((time - before[0]) / (after[0] - before[0]), 0) : 0;
    for (size_t k = 1; k <= table->width; k++)
        values[k - 1] = share < 1 ? before[k] + share * (after[k] - before[k]) : after[k];
}
