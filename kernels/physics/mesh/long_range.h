/* Adds the long range to forces that hold the short one: from the mesh, or in float64 from the waves of
 * Ewald's (1921) sum. screening.h has the split. */
#ifndef TF_PHYSICS_MESH_LONG_RANGE_H
#define TF_PHYSICS_MESH_LONG_RANGE_H

#include "kernels/physics/gravity/walk.h"

/* Targets, and their forces: by row, or else in their order. */
typedef struct tf_partial_forces {
    tf_targets targets;
    tf_force *force;
    bool is_by_row;
} tf_partial_forces;

typedef struct tf_mesh_addition {
    tf_partial_forces to;
    tf_long_range mesh;
    /* After a walk these become those of the whole force. Otherwise they are NULL. */
    tf_bfloat16 *estimates;
    tf_packed_scale *scales;
    double least_acceleration;
} tf_mesh_addition;

/* A periodic potential has no natural zero, so it sets no bounds on the scale. */
TF_INLINE void tf_add_mesh_force(const tf_mesh_addition *work, size_t k)
{
    const uint32_t index = tf_target_index(&work->to.targets, (uint32_t)k),
                   row = tf_row_of(&work->to.targets, index);
    const tf_mesh_force more = work->mesh.of_row[row];
    tf_force *stored = &work->to.force[work->to.is_by_row ? row : k], force = *stored;
    const double before = tf_size2(force.acceleration, work->least_acceleration);
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        force.acceleration[a] += work->mesh.acceleration_unit * more.acceleration[a];
    force.potential += work->mesh.potential_unit * more.potential;
    *stored = force;
    const double after = tf_size2(force.acceleration, work->least_acceleration);
    const tf_packed_scale scale = {tf_pack_size(after), tf_pack_size(INFINITY)};
    if (work->scales)
        work->scales[row] = scale;
    if (work->estimates)
        work->estimates[index] =
            tf_to_bfloat16(tf_from_bfloat16(work->estimates[index]) * sqrtf((float)(before / after)));
}

/* Wave numbers go from -TF_EWALD_NUMBER up along x and y, and from 0 up along z, which varies fastest. */
enum {
    TF_EWALD_NUMBER = 10,
    TF_EWALD_SIDE = 2 * TF_EWALD_NUMBER + 1,
    TF_EWALD_LINE = TF_EWALD_NUMBER + 1,
    TF_EWALD_WAVES = TF_EWALD_SIDE * TF_EWALD_SIDE * TF_EWALD_LINE
};

typedef struct tf_complex {
    alignas(16) double real;
    double imaginary;
} tf_complex;

TF_INLINE tf_complex tf_times_complex(tf_complex a, tf_complex b)
{
    const tf_complex product = {a.real * b.real - a.imaginary * b.imaginary,
                                a.real * b.imaginary + a.imaginary * b.real};
    return product;
}

/* exp(2 pi i n turns) for each n from -TF_EWALD_NUMBER up. */
TF_INLINE void tf_list_phases(double turns, tf_complex phases[TF_EWALD_SIDE])
{
    const tf_complex first = {cos(2 * M_PI * turns), sin(2 * M_PI * turns)};
    tf_complex power = {1, 0};
    for (int n = 0; n <= TF_EWALD_NUMBER; n++, power = tf_times_complex(power, first)) {
        const tf_complex conjugate = {power.real, -power.imaginary};
        phases[TF_EWALD_NUMBER - n] = conjugate;
        phases[TF_EWALD_NUMBER + n] = power;
    }
}

/* The sums of m exp(-i k.x), over equal parts of the bodies. */
typedef struct tf_wave_sum {
    const tf_body *bodies;
    uint32_t count, parts;
    double per_box;
    tf_complex *sums; /* TF_EWALD_WAVES for each part */
} tf_wave_sum;

TF_INLINE uint32_t tf_part_begin(const tf_wave_sum *work, uint32_t part)
{
    return (uint32_t)((uint64_t)work->count * part / work->parts);
}

/* The potential is the real part of the sum of each wave times exp(i k.x). */
typedef struct tf_wave_addition {
    tf_partial_forces to;
    const tf_complex *waves;
    double per_box, own_potential; /* the second is added for each unit of a target's mass */
} tf_wave_addition;

TF_INLINE void tf_add_waves(const tf_wave_addition *work, size_t k)
{
    const uint32_t index = tf_target_index(&work->to.targets, (uint32_t)k),
                   row = tf_row_of(&work->to.targets, index);
    const tf_body body = work->to.targets.bodies[index];
    tf_complex phases[3][TF_EWALD_SIDE];
    for (int a = 0; a < 3; a++)
        tf_list_phases(body.position[a] * work->per_box, phases[a]);
    tf_force sum = {{0, 0, 0}, work->own_potential * body.mass};
    for (int line = 0; line < TF_EWALD_SIDE * TF_EWALD_SIDE; line++) {
        const int x = line / TF_EWALD_SIDE, y = line % TF_EWALD_SIDE;
        tf_complex plain = {0, 0}, weighted = {0, 0};
        for (int z = 0; z < TF_EWALD_LINE; z++) {
            const tf_complex term =
                tf_times_complex(work->waves[line * TF_EWALD_LINE + z], phases[2][TF_EWALD_NUMBER + z]);
            plain.real += term.real;
            plain.imaginary += term.imaginary;
            weighted.real += z * term.real;
            weighted.imaginary += z * term.imaginary;
        }
        const tf_complex across = tf_times_complex(phases[0][x], phases[1][y]),
                         whole = tf_times_complex(across, plain);
        sum.potential += whole.real;
        sum.acceleration[0] += (x - TF_EWALD_NUMBER) * whole.imaginary;
        sum.acceleration[1] += (y - TF_EWALD_NUMBER) * whole.imaginary;
        sum.acceleration[2] += tf_times_complex(across, weighted).imaginary;
    }
    for (int a = 0; a < 3; a++)
        sum.acceleration[a] *= 2 * M_PI * work->per_box;
    tf_add_force(&work->to.force[work->to.is_by_row ? row : k], &sum);
}

#endif
