/* Kicks and drifts in an expanding, periodic box. src/nbody/comoving.h describes the scheme. */
#ifndef TF_PHYSICS_COMOVING_H
#define TF_PHYSICS_COMOVING_H

#include "kernels/physics/motion.h"

/* Kicks the active bodies, and then drifts all. */
typedef struct tf_comoving_leap {
    tf_motion motion;
    tf_long_range mesh;
    double kicks[TF_MAX_LEVELS], mesh_kick; /* the first are for all of the force but the mesh's part */
    double dilution;                        /* multiplies a velocity after its kick */
    double drift;
    double box; /* into which the positions are then wrapped; 0: they are not */
} tf_comoving_leap;

TF_INLINE void tf_leap_comoving(const tf_comoving_leap *leap, size_t row, int axis)
{
    const tf_motion *motion = &leap->motion;
    const bool is_active = tf_is_active(motion->activity, row);
    if (!is_active && leap->drift == 0 && leap->box == 0)
        return;
    double velocity = motion->velocities[3 * row + axis];
    if (is_active) {
        const double of_mesh =
            leap->mesh.of_row ? leap->mesh.acceleration_unit * leap->mesh.of_row[row].acceleration[axis] : 0;
        velocity +=
            leap->kicks[motion->activity.levels[row]] * (tf_acceleration(motion, row, axis) - of_mesh) +
            leap->mesh_kick * of_mesh;
        motion->velocities[3 * row + axis] = velocity *= leap->dilution;
    }
    double *x = &motion->bodies[row].position[axis];
    if (leap->box > 0)
        *x = tf_wrap(*x + leap->drift * velocity, leap->box);
    else if (leap->drift != 0)
        *x += leap->drift * velocity;
}

typedef struct tf_wrapping {
    tf_body *bodies;
    uint32_t count;
    double box;
} tf_wrapping;

TF_INLINE void tf_wrap_body(const tf_wrapping *work, size_t row)
{
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        work->bodies[row].position[a] = tf_wrap(work->bodies[row].position[a], work->box);
}

#endif
