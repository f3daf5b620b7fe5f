/* One body's kick and drift. */
#ifndef TF_PHYSICS_MOTION_H
#define TF_PHYSICS_MOTION_H

#include "kernels/physics/body.h"
#include "kernels/physics/corrections.h"

typedef struct tf_motion {
    uint32_t count;
    tf_body *bodies;
    double *velocities;    /* three for each body */
    const tf_force *force; /* of the bodies themselves; may be NULL */
    tf_force *external;    /* likewise */
    tf_activity activity;
    tf_histories histories;
    const uint32_t *rows; /* in a sparse pass, the active ones: `count` is then theirs. Otherwise NULL */
} tf_motion;

/* What the external fields have done to a body, for each unit of its mass. */
typedef struct tf_work_done {
    alignas(16) double work;
    double power; /* as its present step began */
} tf_work_done;

TF_INLINE size_t tf_moving_row(const tf_motion *motion, size_t k)
{
    return motion->rows ? motion->rows[k] : k;
}

/* velocity += kick * acceleration, and then position += drift * velocity. */
typedef struct tf_kick_drift {
    tf_motion motion;
    double kick, drift;  /* the kick is that of level 0; with histories, half of the run's step */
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
    double velocity = motion->velocities[3 * row + axis];
    velocity += step->closing_kick * acceleration;
    velocity += step->kick * tf_step_of(motion->activity, row) * acceleration;
    motion->velocities[3 * row + axis] = velocity;
    if (step->drift != 0)
        motion->bodies[row].position[axis] += step->drift * velocity;
}

TF_INLINE void tf_correct_opening(const tf_kick_drift *step, size_t row, int axis, double acceleration)
{
    const tf_motion *motion = &step->motion;
    tf_history *history = &motion->histories.of_row[row];
    const double unit = motion->histories.unit, longest = 2 * step->kick;
    const tf_correction correction = tf_opening_correction(acceleration, unit * history->value[axis],
                                                           history->step, tf_step_of(motion->activity, row));
    motion->velocities[3 * row + axis] += correction.velocity * longest;
    motion->bodies[row].position[axis] += correction.position * longest * longest;
    history->value[axis] = (float)(acceleration / unit);
}

/* Only active bodies are kicked, and all drift. With histories the kick is an opening one. */
TF_INLINE void tf_kick_drift_axis(const tf_kick_drift *step, size_t row, int axis)
{
    const tf_motion *motion = &step->motion;
    if (tf_is_active(motion->activity, row)) {
        const double acceleration = tf_acceleration(motion, row, axis);
        if (motion->histories.of_row)
            tf_correct_opening(step, row, axis, acceleration);
        tf_kick_drift_by(step, row, axis, acceleration);
    } else {
        motion->bodies[row].position[axis] += step->drift * motion->velocities[3 * row + axis];
    }
}

#endif
