/* The clock of a cosmological run. Listed redshifts have no common measure, so its steps are equal only from
 * one landing to the next. Each step follows from where it begins and from the landings, so a resume finds
 * the same. */
#include <stdlib.h>

#include "src/engine/clock_internal.h"

/* In ln a: scale factors that agree this well are one. */
#define SAME 1e-9

static const double longest_allowed = 1, earliest = 1e-4, latest = 100;

/* The first of some rising scale factors that is beyond `a`, or their count. */
static size_t first_after(tf_times times, double a)
{
    size_t low = 0;
    for (size_t high = times.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (times.values[middle] > a * (1 + SAME))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void choose_step(tf_clock *clock, double longest)
{
    const double now = clock->scale[1] = clock->scale[0];
    const size_t next = first_after(clock->landings, now);
    if (next == clock->landings.count)
        return;
    const double landing = clock->landings.values[next], span = log(landing / now),
                 steps = ceil(span / longest * (1 - SAME));
    clock->dt = span / steps;
    clock->scale[1] = steps > 1 ? now * exp(clock->dt) : landing;
}

void tf_scale_clock_step(tf_clock *clock)
{
    clock->scale[0] = clock->scale[1];
    choose_step(clock, clock->longest);
}

static tf_status check_range(const tf_clock *clock, double start, double end, double longest, tf_error *error)
{
    if (start < earliest || end > latest)
        return TF_REFUSE(error,
                         "a cosmological run must lie between the scale factors %g and %g. A redshift is "
                         "written as in z=63",
                         earliest, latest);
    if (end < start)
        return TF_REFUSE(
            error, "the end, %s, lies before the start, %s, and a cosmological run cannot go backwards%s",
            tf_time_words(clock, end).text, tf_time_words(clock, start).text,
            start > 1 ? ". A redshift is written as in z=63" : "");
    if (longest > longest_allowed || log(end / start) / longest > TF_MAX_SCALE_STEPS)
        return TF_REFUSE(error, "a step in ln a can be at most %g, and a run can have %d", longest_allowed,
                         TF_MAX_SCALE_STEPS);
    return TF_OK;
}

tf_status tf_scale_clock_fit(tf_clock *clock, double start, double end, double longest, double *landings,
                             size_t count, tf_error *error)
{
    TF_TRY(check_range(clock, start, end, longest, error));
    if (!tf_clock_has_moved(clock))
        *clock = (tf_clock){
            .start = start, .dt = longest, .longest = longest, .units = clock->units, .scale = {start}};
    qsort(landings, count, sizeof *landings, tf_compare_times);
    count = first_after((tf_times){count, landings}, end * (1 - 2 * SAME));
    landings[count++] = clock->end = end;
    clock->landings = (tf_times){count, landings};
    const size_t next = first_after(clock->landings, tf_clock_time(clock));
    /* On a resume the bodies' levels were chosen for the step that was foreseen, so the next is no longer. */
    if (clock->tick == 0)
        choose_step(clock, clock->dt);
    else if (next < count && landings[next] < clock->scale[1] * (1 - SAME))
        return TF_REFUSE(error, "the run was stopped within a step that ends at %s, so it cannot land on %s",
                         tf_quantity(clock->scale[1], 14, TF_TIME, clock->units).text,
                         tf_time_words(clock, landings[next]).text);
    tf_clock ahead = *clock;
    for (clock->steps = clock->step; ahead.scale[1] > ahead.scale[0]; clock->steps++)
        tf_scale_clock_step(&ahead);
    return TF_OK;
}

bool tf_is_no_later(double a, double than)
{
    return a <= than * (1 + SAME);
}

bool tf_scale_clock_is_due(const tf_clock *clock, tf_schedule schedule)
{
    const double now = clock->scale[0];
    if (first_after(schedule.at, now * (1 - 3 * SAME)) < first_after(schedule.at, now))
        return true;
    if (!tf_has_intervals(schedule))
        return false;
    return clock->step == 0 || clock->step == clock->steps ||
           (schedule.every > 0 && fabs(remainder(log(now / clock->start), schedule.every)) <= 2 * SAME);
}

int64_t tf_scale_clock_outputs(const tf_clock *clock, tf_schedule schedule)
{
    tf_clock ahead = *clock;
    int64_t count = tf_has_intervals(schedule) || tf_scale_clock_is_due(clock, schedule);
    while (ahead.step++ < ahead.steps) {
        tf_scale_clock_step(&ahead);
        count += tf_scale_clock_is_due(&ahead, schedule);
    }
    return count;
}
