/* One body's kick and drift, and the level of step that it needs. */
#ifndef TF_PHYSICS_MOTION_H
#define TF_PHYSICS_MOTION_H

#include "kernels/physics/body.h"

typedef struct tf_motion {
    uint32_t count;
    tf_body *bodies;
    double *velocities;    /* three for each body */
    const tf_force *force; /* of the bodies themselves; may be NULL */
    tf_force *external;    /* likewise */
    tf_activity activity;
} tf_motion;

typedef struct tf_level_report {
    uint32_t bodies[TF_MAX_LEVELS];
    uint32_t too_fast, deepest_wanted; /* bodies that want a level beyond the last */
} tf_level_report;

/* Gives each active body the lowest level that suits it and begins at this moment, and counts all bodies. */
typedef struct tf_level_choice {
    tf_motion motion;
    int levels;
    tf_softening_classes classes;
    double max_acceleration[TF_MAX_CLASSES]; /* the largest acceleration at level 0 */
    tf_level_report *report;                 /* is added to */
    const double *softenings;                /* by row, or NULL. With them the largest acceleration is ... */
    double per_softening;                    /* ... this many times the length, unless that is 0 */
} tf_level_choice;

/* velocity += kick * acceleration, and then position += drift * velocity. */
typedef struct tf_kick_drift {
    tf_motion motion;
    double kick, drift;  /* the kick is that of level 0 */
    double closing_kick; /* of the step before, if that was put off: it comes first */
} tf_kick_drift;

TF_INLINE double tf_acceleration(const tf_motion *motion, size_t row, int axis)
{
    const double own = motion->force ? motion->force[row].acceleration[axis] : 0;
    return motion->external ? own + motion->external[row].acceleration[axis] : own;
}

TF_INLINE void tf_kick_drift_by(const tf_kick_drift *step, size_t row, int axis, double acceleration)
{
    const tf_motion *motion = &step->motion;
    const uint8_t *levels = motion->activity.levels;
    double velocity = motion->velocities[3 * row + axis];
    velocity += step->closing_kick * acceleration;
    velocity += (levels ? step->kick / (double)(1U << levels[row]) : step->kick) * acceleration;
    motion->velocities[3 * row + axis] = velocity;
    if (step->drift != 0)
        motion->bodies[row].position[axis] += step->drift * velocity;
}

/* Only active bodies are kicked, and all drift. */
TF_INLINE void tf_kick_drift_axis(const tf_kick_drift *step, size_t row, int axis)
{
    const tf_motion *motion = &step->motion;
    if (tf_is_active(motion->activity, row))
        tf_kick_drift_by(step, row, axis, tf_acceleration(motion, row, axis));
    else if (step->drift != 0)
        motion->bodies[row].position[axis] += step->drift * motion->velocities[3 * row + axis];
}

/* The step goes as 1 / sqrt(a), so each level allows four times the acceleration of the one before. */
TF_INLINE int tf_wanted_level(const tf_level_choice *choice, size_t row)
{
    const double length = choice->softenings ? choice->softenings[row] : 0;
    const double per_max =
        1 / (length > 0 ? choice->per_softening * length
                        : choice->max_acceleration[tf_class_of(&choice->classes, (uint32_t)row)]);
    double a[3];
    TF_UNROLL
    for (int axis = 0; axis < 3; axis++)
        a[axis] = tf_acceleration(&choice->motion, row, axis) * per_max;
    int level = 0;
    for (double excess2 = tf_inner(a, a); excess2 > 1 && level < 64; excess2 *= 1.0 / 16)
        level++;
    return level;
}

/* Returns the body's level. `*wanted` is set for an active one. */
TF_INLINE int tf_choose_level(const tf_level_choice *choice, size_t row, int *wanted)
{
    const tf_activity activity = choice->motion.activity;
    if (!tf_is_active(activity, row))
        return activity.levels[row];
    *wanted = tf_wanted_level(choice, row);
    const int level = TF_MIN(TF_MAX(*wanted, activity.lowest), choice->levels - 1);
    if (activity.levels)
        activity.levels[row] = (uint8_t)level;
    return level;
}

#endif
