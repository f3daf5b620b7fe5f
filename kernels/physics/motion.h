/* One body's part in a leapfrog step, and in the totals that the step should conserve. */
#ifndef TF_PHYSICS_MOTION_H
#define TF_PHYSICS_MOTION_H

#include "kernels/physics/nbody_data.h"

TF_INLINE void tf_advance_axis(const tf_motion *motion, size_t row, int axis, double kick, double drift)
{
    const double velocity = motion->velocities[3 * row + axis] + kick * motion->field[row].acceleration[axis];
    motion->velocities[3 * row + axis] = velocity;
    if (drift != 0)
        motion->bodies[row].position[axis] += drift * velocity;
}

TF_INLINE void tf_add_to_totals(tf_totals *totals, const tf_motion *motion, size_t row)
{
    const tf_body body = motion->bodies[row];
    const double *x = body.position, *v = &motion->velocities[3 * row];
    totals->sum[TF_TOTAL_MASS] += body.mass;
    totals->sum[TF_TOTAL_KINETIC] += 0.5 * body.mass * (v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
    totals->sum[TF_TOTAL_POTENTIAL] += 0.5 * body.mass * motion->field[row].potential;
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        const int b = (a + 1) % 3, c = (a + 2) % 3;
        totals->sum[TF_TOTAL_MOMENTUM + a] += body.mass * v[a];
        totals->sum[TF_TOTAL_ANGULAR_MOMENTUM + a] += body.mass * (x[b] * v[c] - x[c] * v[b]);
        totals->sum[TF_TOTAL_MASS_MOMENT + a] += body.mass * x[a];
    }
}

#endif
