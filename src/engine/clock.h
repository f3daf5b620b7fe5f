/* The run's clock counts equal steps, and ticks within a step, so that round-off moves no output time.
 *
 * A cosmological run's clock shows the scale factor, and its steps are spans in ln a: see scale_clock.c. */
#ifndef TF_ENGINE_CLOCK_H
#define TF_ENGINE_CLOCK_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "src/base/schedule.h"
#include "src/base/units.h"

enum { TF_TICKS = 1 << 30 }; /* in a step */

typedef struct tf_clock {
    double start, end, dt; /* the last is negative in a run that goes backwards */
    double longest;        /* the step that was asked for */
    int64_t step, steps;   /* taken so far, and in all */
    int64_t tick;          /* of the step under way; 0 between steps */
    const tf_units *units; /* for messages; may be NULL */

    /* These are zeros unless the run is cosmological. */
    double scale[2];   /* where the step under way, or else the next, begins and ends */
    tf_times landings; /* on which steps must end; the last is the run's end */
} tf_clock;

static inline bool tf_clock_is_logarithmic(const tf_clock *clock)
{
    return clock->scale[0] > 0;
}

/* For the length of a step, or of a part of one. */
tf_word tf_step_words(const tf_clock *clock, double step);

/* With every step for a schedule that says nothing. Any time is within round-off of a multiple of 1e-12. */
static inline tf_schedule tf_or_every_step(const tf_clock *clock, tf_schedule schedule)
{
    return tf_schedule_or(schedule, tf_clock_is_logarithmic(clock) ? 1e-12 : fabs(clock->dt));
}

static inline tf_word tf_time_words(const tf_clock *clock, double time)
{
    return tf_quantity(time, 9, TF_TIME, clock->units);
}

static inline bool tf_clock_has_moved(const tf_clock *clock)
{
    return clock->step > 0 || clock->tick > 0;
}

/* How long after the start the run reaches a time; negative if it never does. */
static inline double tf_clock_span_to(const tf_clock *clock, double time)
{
    if (tf_clock_is_logarithmic(clock))
        return log(time / clock->start);
    return clock->dt < 0 ? clock->start - time : time - clock->start;
}

/* Whether the run has a time, or would but for round-off. */
bool tf_clock_covers(const tf_clock *clock, double time);

/* The steps taken, with the part of the one under way. */
static inline double tf_clock_progress(const tf_clock *clock)
{
    return (double)clock->step + (double)clock->tick / TF_TICKS;
}

/* At most to the end of the step. */
void tf_clock_advance(tf_clock *clock, int64_t ticks);

/* Takes the largest step not above `longest` that lands on `end` and on every multiple of each interval.
 * Refuses, with a suggestion, if that is less than half of `longest`. */
TF_STATUS tf_clock_fit(tf_clock *clock, double start, double end, double longest, const double *intervals,
                       size_t count, tf_error *error);

/* Gives a clock that has run a new end and new intervals, which must be multiples of its step. */
TF_STATUS tf_clock_extend(tf_clock *clock, double end, const double *intervals, size_t count,
                          tf_error *error);

/* Both of those for a cosmological run. It sorts the landings and keeps them. They may repeat or lie outside
 * the run, and there must be room for one more. */
enum { TF_MAX_SCALE_STEPS = 1000000 };
TF_STATUS tf_scale_clock_fit(tf_clock *clock, double start, double end, double longest, double *landings,
                             size_t count, tf_error *error);

/* For a message: the time.end that is reached so long after the start, with enough digits to be accepted. */
tf_word tf_end_after(const tf_clock *clock, double span);

/* Whether the clock is at `time` or beyond it. */
bool tf_clock_has_reached(const tf_clock *clock, double time);

double tf_clock_time(const tf_clock *clock);

static inline tf_word tf_clock_words(const tf_clock *clock)
{
    return tf_time_words(clock, tf_clock_time(clock));
}

/* Whether the present moment is on a schedule. */
bool tf_clock_is_due(const tf_clock *clock, tf_schedule schedule);

/* How many times that is true from the present step on, counting that step whether it is or not, unless there
 * are only listed times. */
int64_t tf_clock_outputs(const tf_clock *clock, tf_schedule schedule);

#endif
