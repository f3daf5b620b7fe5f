/* When a stage acts. */
#ifndef TF_BASE_SCHEDULE_H
#define TF_BASE_SCHEDULE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct tf_times {
    size_t count;
    const double *values; /* they rise */
} tf_times;

/* At the listed times, and with an interval also at the start, at its multiples and at the end. With neither,
 * at the start and at the end. */
typedef struct tf_schedule {
    double every; /* or 0 */
    tf_times at;
} tf_schedule;

/* For qsort. */
static inline int tf_compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Whether it acts at the start and at the end. */
static inline bool tf_has_intervals(tf_schedule schedule)
{
    return schedule.every > 0 || schedule.at.count == 0;
}

/* With an interval for a schedule that says nothing. */
static inline tf_schedule tf_schedule_or(tf_schedule schedule, double every)
{
    return schedule.every > 0 || schedule.at.count > 0 ? schedule : (tf_schedule){every};
}

#endif
