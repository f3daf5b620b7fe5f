/* One body's part in the totals, the histograms and the unbinding. */
#ifndef TF_PHYSICS_ANALYSIS_H
#define TF_PHYSICS_ANALYSIS_H

#include <float.h>
#include <string.h>

#include "kernels/physics/analysis_data.h"

TF_INLINE double tf_weigh(tf_weight weight, const tf_body *body)
{
    return weight.per_mass * body->mass + weight.each;
}

TF_INLINE void tf_offset_from(const double centre[3], const tf_body *body, double offset[3])
{
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        offset[a] = body->position[a] - centre[a];
}

TF_INLINE void tf_add_to_totals(tf_totals *totals, const tf_totals_sum *request, size_t row)
{
    const tf_motion *motion = &request->motion;
    const tf_body body = motion->bodies[row];
    const double mass = tf_weigh(request->weight, &body), *v = &motion->velocities[3 * row];
    double x[3];
    tf_offset_from(request->centre, &body, x);
    if (tf_inner(x, x) > request->radius * request->radius)
        return;
    totals->sum[TF_TOTAL_BODIES] += mass > 0 ? 1 : 0;
    totals->sum[TF_TOTAL_MASS] += mass;
    totals->sum[TF_TOTAL_KINETIC] += 0.5 * mass * tf_inner(v, v);
    if (motion->force)
        totals->sum[TF_TOTAL_POTENTIAL] += 0.5 * mass * motion->force[row].potential;
    if (motion->external) {
        const tf_force external = motion->external[row];
        totals->sum[TF_TOTAL_EXTERNAL_POTENTIAL] += mass * external.potential;
        double offset[3];
        tf_offset_from(request->potential_centre, &body, offset);
        totals->sum[TF_TOTAL_EXTERNAL_VIRIAL] += mass * tf_inner(offset, external.acceleration);
    }
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        const int b = (a + 1) % 3, c = (a + 2) % 3;
        totals->sum[TF_TOTAL_MOMENTUM + a] += mass * v[a];
        totals->sum[TF_TOTAL_ANGULAR_MOMENTUM + a] += mass * (x[b] * v[c] - x[c] * v[b]);
        totals->sum[TF_TOTAL_MASS_MOMENT + a] += mass * x[a];
    }
}

/* Rises with the value. */
TF_INLINE uint32_t tf_bits_of_positive(double value)
{
    const float rounded = value > 0 ? (float)TF_MIN(value, FLT_MAX) : 0;
    uint32_t bits = 0;
    memcpy(&bits, &rounded, sizeof bits);
    return bits;
}

TF_INLINE void tf_add_to_shells(const tf_shell_count *count, size_t row)
{
    const tf_body body = count->sample.bodies[row];
    const tf_tally weight = (tf_tally)tf_weigh(count->sample.weight, &body);
    double x[3];
    tf_offset_from(count->sample.centre, &body, x);
    if (weight > 0)
        TF_ATOMIC_ADD(&count->shells[tf_bits_of_positive(sqrt(tf_inner(x, x))) >> TF_SHELL_SHIFT], weight);
}

TF_INLINE void tf_add_to_picture(const tf_projection *projection, size_t row)
{
    const tf_body body = projection->sample.bodies[row];
    const tf_tally weight = (tf_tally)tf_weigh(projection->sample.weight, &body);
    double x[3];
    tf_offset_from(projection->sample.centre, &body, x);
    const double right = tf_inner(x, projection->right) + 0.5 * projection->width,
                 up = tf_inner(x, projection->up) + 0.5 * projection->height;
    if (!(weight > 0 && right >= 0 && right < projection->width && up >= 0 && up < projection->height))
        return;
    tf_pixel *pixel = &projection->pixels[(size_t)up * projection->width + (size_t)right];
    TF_ATOMIC_ADD(&pixel->weight, weight);
    TF_ATOMIC_ADD(&pixel->bodies, 1ULL);
}

TF_INLINE void tf_unbind(const tf_unbinding *unbinding, size_t row)
{
    const tf_motion *motion = &unbinding->motion;
    double v[3];
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        v[a] = motion->velocities[3 * row + a] - unbinding->velocity[a];
    if (0.5 * tf_inner(v, v) + motion->force[row].potential > 0)
        motion->bodies[row].mass = 0;
}

TF_INLINE tf_tally tf_depth_of(const tf_motion *motion, size_t row)
{
    return (tf_tally)tf_bits_of_positive(-motion->force[row].potential) << 32 | row;
}

#endif
