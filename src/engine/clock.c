#include "src/engine/clock.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/base/text.h"
#include "src/engine/clock_internal.h"

/* Times that agree this well are the same time, written in two ways or converted between units. */
#define SAME 1e-12
#define MAX_STEPS 1e11 /* below 1 / SAME, so that neighbouring steps are never the same */

/* The smallest q for which q * ratio is whole, by continued fractions; 0 if it is above `most`. */
static int64_t denominator_of(double ratio, double tolerance, double most)
{
    double q = 1, earlier_q = 0;
    for (double rest = ratio; q <= most;) {
        if (fabs(q * ratio - round(q * ratio)) <= tolerance * q * ratio)
            return (int64_t)q;
        rest = 1 / (rest - floor(rest));
        const double next_q = floor(rest) * q + earlier_q;
        earlier_q = q;
        q = next_q;
    }
    return 0;
}

static int64_t greatest_common_divisor(int64_t a, int64_t b)
{
    while (b != 0) {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* The fewest equal steps that land on every output; 0 if that is above `most`. */
static int64_t fewest_steps(double span, const double *intervals, size_t count, double tolerance, double most)
{
    int64_t steps = 1;
    for (size_t i = 0; i < count; i++) {
        const int64_t q = intervals[i] < span ? denominator_of(intervals[i] / span, tolerance, most) : 1;
        const int64_t factor = q / greatest_common_divisor(steps, q);
        if (q == 0 || (double)steps * (double)factor > most)
            return 0;
        steps *= factor;
    }
    return (double)steps <= most ? steps : 0;
}

void tf_clock_advance(tf_clock *clock, int64_t ticks)
{
    clock->tick = (clock->tick + ticks) % TF_TICKS;
    clock->step += clock->tick == 0;
    if (clock->tick == 0 && tf_clock_is_logarithmic(clock))
        tf_scale_clock_step(clock);
}

tf_word tf_step_words(const tf_clock *clock, double step)
{
    tf_word words = tf_time_words(clock, step);
    if (tf_clock_is_logarithmic(clock))
        snprintf(words.text, sizeof words.text, "%.3g in ln a", step);
    return words;
}

/* Spells a span with enough digits to be the same when it is read back. */
static tf_word exactly(const tf_clock *clock, double span)
{
    return tf_quantity(span, 14, TF_TIME, clock->units);
}

tf_word tf_end_after(const tf_clock *clock, double span)
{
    const double end = clock->start + copysign(span, clock->dt),
                 lost_digits = ceil(log10(fmax(fabs(end) / span, 1)));
    return tf_quantity(end, (int)fmin(14 + lost_digits, 17), TF_TIME, clock->units);
}

static tf_status suggest(const tf_clock *clock, const double *intervals, size_t count, tf_error *error)
{
    const double span = fabs(clock->end - clock->start);
    double shortest = span;
    for (size_t i = 0; i < count; i++)
        shortest = fmin(shortest, intervals[i]);
    if (shortest == span)
        return TF_REFUSE(error, "%s is more than twice the whole run; try a step of %s",
                         tf_time_words(clock, clock->longest).text, exactly(clock, span).text);
    const double step = shortest / ceil(shortest / clock->longest * (1 - SAME));
    return TF_REFUSE(error,
                     "no step between %s and half of that lands on time.end and on every output time. Try "
                     "time.step: %s with time.end: %s, and make each 'every' a multiple of the step"
                     ", and put each 'at' on a step",
                     tf_time_words(clock, clock->longest).text, exactly(clock, step).text,
                     tf_end_after(clock, step * round(span / step)).text);
}

tf_status tf_clock_fit(tf_clock *clock, double start, double end, double longest, const double *intervals,
                       size_t count, tf_error *error)
{
    const double span = fabs(end - start);
    *clock = (tf_clock){.start = start,
                        .end = end,
                        .dt = end < start ? -longest : longest,
                        .longest = longest,
                        .units = clock->units};
    if (span == 0)
        return TF_OK;
    if (!(span / longest <= MAX_STEPS))
        return TF_REFUSE(error, "the run would take %.3g steps, and the limit is %.0e", span / longest,
                         MAX_STEPS);
    if (longest < 16 * DBL_EPSILON * fmax(fabs(start), fabs(end)))
        return TF_REFUSE(error, "%s is lost in the round-off of times as large as %s",
                         tf_time_words(clock, longest).text, tf_time_words(clock, end).text);
    /* A short span late in time is known only as well as its ends. */
    const double tolerance = SAME + 4 * DBL_EPSILON * fabs(start) / span;
    const int64_t fewest =
        fewest_steps(span, intervals, count, tolerance, 2 * span / longest * (1 + tolerance));
    if (fewest == 0)
        return suggest(clock, intervals, count, error);
    clock->steps = fewest * (int64_t)ceil(span / longest / (double)fewest * (1 - tolerance));
    const double dt = span / (double)clock->steps;
    clock->dt = copysign(fabs(dt - longest) <= tolerance * longest ? longest : dt, clock->dt);
    return TF_OK;
}

static bool is_multiple(const tf_clock *clock, double span)
{
    return fabs(span - clock->dt * round(span / clock->dt)) <=
           4 * SAME * span + 8 * DBL_EPSILON * fabs(clock->start);
}

tf_status tf_clock_extend(tf_clock *clock, double end, const double *intervals, size_t count, tf_error *error)
{
    const double span = tf_clock_span_to(clock, end), step = fabs(clock->dt), steps = round(span / step);
    if (!(steps <= MAX_STEPS))
        return TF_REFUSE(error, "the run would take %.3g steps, and the limit is %.0e", steps, MAX_STEPS);
    if (end != clock->end && !is_multiple(clock, span))
        return TF_REFUSE(error,
                         "the run keeps its step of %s, which does not land on the new time.end. Try %s",
                         exactly(clock, step).text, tf_end_after(clock, ceil(span / step) * step).text);
    for (size_t i = 0; i < count; i++)
        if (intervals[i] < span && !is_multiple(clock, intervals[i]))
            return TF_REFUSE(
                error, "the run keeps its step of %s, which does not land on an output after %s. Try %s",
                exactly(clock, step).text, exactly(clock, intervals[i]).text,
                exactly(clock, ceil(intervals[i] / step) * step).text);
    clock->end = end;
    clock->steps = (int64_t)steps;
    return TF_OK;
}

bool tf_clock_has_reached(const tf_clock *clock, double time)
{
    const double now = tf_clock_time(clock);
    if (tf_clock_is_logarithmic(clock))
        return tf_is_no_later(time, now);
    return (clock->dt < 0 ? now - time : time - now) <= 4 * SAME * tf_clock_span_to(clock, now);
}

bool tf_clock_covers(const tf_clock *clock, double time)
{
    if (tf_clock_is_logarithmic(clock))
        return tf_is_no_later(clock->start, time) && tf_is_no_later(time, clock->end);
    const double span = tf_clock_span_to(clock, time), whole = tf_clock_span_to(clock, clock->end),
                 slack = 4 * SAME * whole + 8 * DBL_EPSILON * fabs(clock->start);
    return span >= -slack && span <= whole + slack;
}

/* Three steps of 0.1 should read 0.3, so a time within round-off of a short decimal becomes that decimal. */
double tf_clock_time(const tf_clock *clock)
{
    if (tf_clock_is_logarithmic(clock))
        return clock->scale[0] * exp(clock->dt * (double)clock->tick / TF_TICKS);
    if (!tf_clock_has_moved(clock) || clock->step == clock->steps)
        return tf_clock_has_moved(clock) ? clock->end : clock->start;
    const double elapsed = tf_clock_progress(clock) * clock->dt, time = clock->start + elapsed;
    const double scale = fmax(fabs(clock->start), fabs(elapsed)), round_off = 2 * DBL_EPSILON * scale;
    if (fabs(time) <= round_off)
        return 0;
    char digits[32];
    snprintf(digits, sizeof digits, "%.*g", (int)fmax(1, 14 - floor(log10(scale / fabs(time)))), time);
    const double decimal = strtod(digits, NULL);
    return fabs(decimal - time) <= round_off ? decimal : time;
}

/* 0 if no output falls inside the run. */
static int64_t steps_between(const tf_clock *clock, double interval)
{
    const double steps = round(interval / fabs(clock->dt));
    return steps < (double)clock->steps ? (int64_t)steps : 0;
}

static bool is_on_interval(const tf_clock *clock, tf_schedule schedule, int64_t step)
{
    const int64_t between = steps_between(clock, schedule.every);
    return tf_has_intervals(schedule) &&
           (step == 0 || step == clock->steps || (between > 0 && step % between == 0));
}

/* -1 if the run does not have that time. */
static int64_t step_at(const tf_clock *clock, double time)
{
    return tf_clock_covers(clock, time) ? (int64_t)round((time - clock->start) / clock->dt) : -1;
}

bool tf_clock_is_due(const tf_clock *clock, tf_schedule schedule)
{
    if (clock->tick > 0)
        return false;
    if (tf_clock_is_logarithmic(clock))
        return tf_scale_clock_is_due(clock, schedule);
    for (size_t k = 0; k < schedule.at.count; k++)
        if (step_at(clock, schedule.at.values[k]) == clock->step)
            return true;
    return is_on_interval(clock, schedule, clock->step);
}

int64_t tf_clock_outputs(const tf_clock *clock, tf_schedule schedule)
{
    if (tf_clock_is_logarithmic(clock))
        return tf_scale_clock_outputs(clock, schedule);
    const int64_t between = steps_between(clock, schedule.every);
    int64_t count = !tf_has_intervals(schedule)
                        ? 0
                        : 1 + (between > 0 ? (clock->steps + between - 1) / between - clock->step / between
                                           : clock->steps > clock->step);
    for (size_t k = 0; k < schedule.at.count; k++) {
        const int64_t step = step_at(clock, schedule.at.values[k]);
        const bool is_new = k == 0 || step != step_at(clock, schedule.at.values[k - 1]);
        count += is_new && step >= clock->step && !is_on_interval(clock, schedule, step);
    }
    return count;
}
