/* The end of a body's block step: its closing kick, and the choice of its next level. */
#ifndef TF_PHYSICS_LEVELS_H
#define TF_PHYSICS_LEVELS_H

#include "kernels/physics/motion.h"

typedef struct tf_level_report {
    uint32_t bodies[TF_MAX_LEVELS];
    uint32_t too_fast;       /* bodies that want a level beyond the last */
    uint32_t deepest_wanted; /* by any active body */
} tf_level_report;

/* Closes each active body's step, gives it the lowest level that suits it and begins at this moment, and
 * counts all of the motion's bodies. */
typedef struct tf_level_choice {
    tf_motion motion;
    int levels;
    tf_level_report *report; /* is added to */
    double kick;             /* that closes a step of level 0; 0 if there is none to close */

    /* Level 0 suits an acceleration up to `per_length` times a length: `length`, or if that is 0 the body's
     * softening. A body with neither wants level 0. */
    double per_length, length;
    tf_softening_classes classes;
    const double *softenings; /* by row, or NULL */

    double G, per_mean_mass; /* the second is 0 if a body's mass is not to count */
} tf_level_choice;

TF_INLINE void tf_close_step(const tf_level_choice *choice, size_t row, const double acceleration[3])
{
    const tf_motion *motion = &choice->motion;
    const tf_histories *histories = &motion->histories;
    const double step = tf_step_of(motion->activity, row);
    double *velocity = motion->velocities + 3 * row;
    TF_UNROLL
    for (int axis = 0; axis < 3; axis++)
        velocity[axis] += choice->kick * step * acceleration[axis];
    if (!histories->of_row)
        return;
    float scaled[3];
    TF_UNROLL
    for (int axis = 0; axis < 3; axis++)
        scaled[axis] = (float)(acceleration[axis] / histories->unit);
    tf_history *history = &histories->of_row[row];
    const double per_jerk = tf_close_history(history, scaled, step) * 2 * choice->kick * histories->unit;
    TF_UNROLL
    for (int axis = 0; axis < 3; axis++)
        velocity[axis] += per_jerk * history->value[axis];
}

/* The step goes as 1 / sqrt(a), so each level allows four times the acceleration of the one before. With
 * histories that must hold at both ends of the step, which makes the choice nearly symmetric in time.
 *
 * A heavy body has to keep pace with the bodies that it pulls, or it misses their pull on it. So it counts
 * the acceleration that its force would give a body of the mean mass, up to the most that it can cause. */
TF_INLINE int tf_wanted_level(const tf_level_choice *choice, size_t row, const double acceleration[3])
{
    const double length = choice->length > 0
                              ? choice->length
                              : tf_length_of(&choice->classes, choice->softenings, (uint32_t)row);
    if (length == 0)
        return 0;
    const tf_histories *histories = &choice->motion.histories;
    const double per_max = 1 / (choice->per_length * length),
                 mass = choice->per_mean_mass > 0 ? choice->motion.bodies[row].mass : 0,
                 weight = mass * choice->per_mean_mass, most = choice->G * (mass / length) / length * per_max;
    double now[3], change[3];
    TF_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        now[axis] = acceleration[axis] * per_max;
        change[axis] = histories->of_row ? histories->unit * per_max * histories->of_row[row].value[axis] : 0;
    }
    int level = 0;
    for (double ahead = 1, allowed2 = 1; level < 64; level++, ahead /= 2, allowed2 *= 16) {
        const double later[3] = {now[0] + ahead * change[0], now[1] + ahead * change[1],
                                 now[2] + ahead * change[2]};
        const double own2 = TF_MAX(tf_inner(now, now), tf_inner(later, later));
        if (!(own2 > allowed2 || TF_MIN(own2 * weight * weight, most * most) > allowed2))
            break;
    }
    return level;
}

/* Returns the body's level. `*wanted` is set for an active one. */
TF_INLINE int tf_choose_level(const tf_level_choice *choice, size_t row, int *wanted)
{
    const tf_motion *motion = &choice->motion;
    const tf_activity activity = motion->activity;
    if (!tf_is_active(activity, row))
        return activity.levels[row];
    const double acceleration[3] = {tf_acceleration(motion, row, 0), tf_acceleration(motion, row, 1),
                                    tf_acceleration(motion, row, 2)};
    if (choice->kick != 0)
        tf_close_step(choice, row, acceleration);
    *wanted = tf_wanted_level(choice, row, acceleration);
    /* A resume may have lowered `levels` within a step. */
    const int level = TF_MAX(TF_MIN(*wanted, choice->levels - 1), activity.lowest);
    if (activity.levels)
        activity.levels[row] = (uint8_t)level;
    return level;
}

#endif
