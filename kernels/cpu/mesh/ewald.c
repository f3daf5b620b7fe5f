/* The waves of Ewald's sum. */
#include "kernels/cpu/internal.h"
#include "kernels/physics/mesh/long_range.h"

enum { LINES = TF_EWALD_SIDE * TF_EWALD_SIDE, AT_ONCE = 4 };

typedef struct plane {
    alignas(64) double real[LINES];
    alignas(64) double imaginary[LINES];
} plane;

/* A body's factors across x and y, and along z. */
typedef struct factors {
    plane across;
    tf_complex along[TF_EWALD_SIDE];
} factors;

static void find_factors(tf_body body, double per_box, factors *found)
{
    tf_complex x[TF_EWALD_SIDE], y[TF_EWALD_SIDE];
    tf_list_phases(-body.position[0] * per_box, x);
    tf_list_phases(-body.position[1] * per_box, y);
    tf_list_phases(-body.position[2] * per_box, found->along);
    for (int i = 0; i < TF_EWALD_SIDE; i++)
        for (int j = 0; j < TF_EWALD_SIDE; j++) {
            const tf_complex both = tf_times_complex(x[i], y[j]);
            found->across.real[i * TF_EWALD_SIDE + j] = body.mass * both.real;
            found->across.imaginary[i * TF_EWALD_SIDE + j] = body.mass * both.imaginary;
        }
}

static void sum_part(const tf_wave_sum *work, uint32_t part)
{
    plane sums[TF_EWALD_LINE] = {0};
    factors bodies[AT_ONCE];
    const uint32_t end = tf_part_begin(work, part + 1);
    for (uint32_t first = tf_part_begin(work, part); first < end; first += AT_ONCE) {
        for (uint32_t b = 0; b < AT_ONCE; b++)
            find_factors(first + b < end ? work->bodies[first + b] : (tf_body){{0}}, work->per_box,
                         &bodies[b]);
        for (int z = 0; z < TF_EWALD_LINE; z++)
#pragma omp simd
            for (int line = 0; line < LINES; line++) {
                TF_UNROLL
                for (int b = 0; b < AT_ONCE; b++) {
                    const tf_complex *along = &bodies[b].along[TF_EWALD_NUMBER + z];
                    const double real = bodies[b].across.real[line],
                                 imaginary = bodies[b].across.imaginary[line];
                    sums[z].real[line] += real * along->real - imaginary * along->imaginary;
                    sums[z].imaginary[line] += real * along->imaginary + imaginary * along->real;
                }
            }
    }
    for (int wave = 0; wave < TF_EWALD_WAVES; wave++) {
        const plane *sum = &sums[wave % TF_EWALD_LINE];
        work->sums[(size_t)part * TF_EWALD_WAVES + wave] =
            (tf_complex){sum->real[wave / TF_EWALD_LINE], sum->imaginary[wave / TF_EWALD_LINE]};
    }
}

tf_status TF_FOR_THIS_SIMD(tf_cpu_sum_waves)(tf_device *device, const tf_wave_sum *work, tf_error *error)
{
#pragma omp parallel for num_threads(tf_threads_for(device, 8 * (size_t)work->count))
    for (uint32_t part = 0; part < work->parts; part++)
        sum_part(work, part);
    return TF_OK;
}

tf_status TF_FOR_THIS_SIMD(tf_cpu_add_waves)(tf_device *device, const tf_wave_addition *work, tf_error *error)
{
#pragma omp parallel for num_threads(tf_threads_for(device, 64 * (size_t)work->to.targets.count))
    for (size_t k = 0; k < work->to.targets.count; k++)
        tf_add_waves(work, k);
    return TF_OK;
}
