#include "src/base/time_table.h"

static double secant_after(const tf_time_table *table, size_t row, size_t k)
{
    const double *before = tf_time_table_row(table, row), *after = tf_time_table_row(table, row + 1);
    return (after[1 + k] - before[1 + k]) / (after[0] - before[0]);
}

/* The harmonic mean of the secants is at most twice the lesser, which keeps a piece monotonic. */
static double rate_at(const tf_time_table *table, size_t row, size_t k)
{
    if (table->rates)
        return table->rates[row * table->width + k];
    if (row == 0 || row == table->rows - 1)
        return 0;
    const double left = secant_after(table, row - 1, k), right = secant_after(table, row, k);
    return left * right > 0 ? 2 * left * right / (left + right) : 0;
}

/* The change from a row to the share s of the way to the next. */
static double change_from(const tf_time_table *table, size_t row, size_t k, double s)
{
    const double *before = tf_time_table_row(table, row), *after = tf_time_table_row(table, row + 1);
    const double whole = after[1 + k] - before[1 + k], span = after[0] - before[0], r = 1 - s;
    if (!table->rates && !table->is_eased)
        return s * whole;
    const double first = span * rate_at(table, row, k), last = span * rate_at(table, row + 1, k);
    if (table->rates)
        return s * s * (3 - 2 * s) * whole + s * r * (r * first - s * last);
    return s * s * s * (10 + s * (6 * s - 15)) * whole +
           s * r * (r * r * (1 + 3 * s) * first - s * s * (1 + 3 * r) * last);
}

/* The last row that is not later, or else the first. */
static size_t row_at(const tf_time_table *table, double time)
{
    size_t low = 0;
    for (size_t high = table->rows; high - low > 1;) {
        const size_t middle = low + (high - low) / 2;
        if (tf_time_table_row(table, middle)[0] <= time)
            low = middle;
        else
            high = middle;
    }
    return low;
}

void tf_time_table_at(const tf_time_table *table, double time, double *values)
{
    if (table->rows == 0)
        return;
    const size_t low = row_at(table, time);
    const double *row = tf_time_table_row(table, low), elapsed = time - row[0];
    const bool is_within = elapsed > 0 && low + 1 < table->rows;
    for (size_t k = 0; k < table->width; k++)
        values[k] =
            row[1 + k] +
            (is_within ? change_from(table, low, k, elapsed / (tf_time_table_row(table, low + 1)[0] - row[0]))
             : table->goes_on ? elapsed * rate_at(table, low, k)
                              : 0);
}

void tf_time_table_rates(const tf_time_table *table, double time, double *rates)
{
    if (table->rows == 0)
        return;
    const size_t low = row_at(table, time);
    const double elapsed = time - tf_time_table_row(table, low)[0];
    for (size_t k = 0; k < table->width; k++) {
        rates[k] = table->goes_on || elapsed == 0 ? rate_at(table, low, k) : 0;
        if (elapsed < 0 || low + 1 == table->rows)
            continue;
        const double s = elapsed / (tf_time_table_row(table, low + 1)[0] - tf_time_table_row(table, low)[0]),
                     r = 1 - s, secant = secant_after(table, low, k);
        rates[k] = table->rates ? 6 * s * r * secant + r * (1 - 3 * s) * rate_at(table, low, k) +
                                      s * (1 - 3 * r) * rate_at(table, low + 1, k)
                                : secant;
    }
}
