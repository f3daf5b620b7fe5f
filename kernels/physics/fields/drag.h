/* Dynamical friction on a live satellite: one acceleration for all of its bodies within a sphere. */
#ifndef TF_PHYSICS_FIELDS_DRAG_H
#define TF_PHYSICS_FIELDS_DRAG_H

#include "kernels/physics/fields/potential.h"

/* Is added to motion.external of the active bodies, which must have all their other forces. */
typedef struct tf_drag {
    tf_motion motion;
    tf_membership members;
    double centre[3], radius, acceleration[3];
    tf_work_account account;
} tf_drag;

TF_INLINE void tf_apply_drag(const tf_drag *drag, size_t k)
{
    const tf_motion *motion = &drag->motion;
    const size_t row = tf_moving_row(motion, k);
    if (!tf_is_active(motion->activity, row) || !tf_is_member(&drag->members, row))
        return;
    double x[3];
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        x[a] = motion->bodies[row].position[a] - drag->centre[a];
    if (tf_inner(x, x) > drag->radius * drag->radius)
        return;
    const double closing_kick = 0.5 * drag->account.step * tf_step_of(motion->activity, row);
    double power = 0;
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        motion->external[row].acceleration[a] += drag->acceleration[a];
        power += drag->acceleration[a] *
                 (motion->velocities[3 * row + a] + closing_kick * tf_acceleration(motion, row, a));
    }
    if (drag->account.of_row)
        tf_add_power(drag->account, motion->activity, row, false, power, power);
}

#endif
