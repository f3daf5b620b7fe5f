/* A Gaussian density field, and the operations of Lagrangian perturbation theory on it. */
#ifndef TF_PHYSICS_MESH_PERTURBATIONS_H
#define TF_PHYSICS_MESH_PERTURBATIONS_H

#include "kernels/physics/mesh/mesh.h"
#include "kernels/physics/random.h"

/* A wave depends on the seed and on its three numbers alone, so any mesh that holds it gets the same. */
typedef struct tf_wave_draw {
    tf_mesh mesh;
    const float *amplitudes; /* the root mean square, for each of tf_squared_numbers */
    uint64_t seed;
    bool are_fixed, are_inverted; /* as in Angulo and Pontzen (2016) */
} tf_wave_draw;

TF_INLINE void tf_draw_wave(const tf_wave_draw *work, uint32_t i, uint32_t j, uint32_t k)
{
    const uint32_t cells = work->mesh.cells;
    const int64_t x = tf_wave_number(i, cells), y = tf_wave_number(j, cells), z = k,
                  label = (z * (1 << 20) + y) * (1 << 20) + x; /* its conjugate has the opposite one */
    tf_random random = tf_random_stream(work->seed, (uint64_t)(label < 0 ? -label : label));
    const double own_phase = (label < 0 ? -2 : 2) * M_PI * tf_random_uniform(&random),
                 phase = own_phase + M_PI * (double)(x + y + z) / cells, /* at the first node */
        size = work->are_fixed ? 1 : sqrt(-log(tf_random_uniform(&random))),
                 amplitude = (work->are_inverted ? -size : size) * work->amplitudes[x * x + y * y + z * z];
    const tf_wave wave = {(float)(amplitude * cos(phase)), (float)(amplitude * sin(phase))};
    *tf_wave_at(&work->mesh, i, j, k) = wave;
}

/* A first or a second derivative of the potential whose Laplacian is a weighted sum of two fields. All three
 * are transforms. The Nyquist planes, where a derivative has no sign, become 0. */
typedef struct tf_derivative {
    tf_mesh result, fields[2];
    double weights[2]; /* a field with 0 is not read */
    int axes[2];       /* the second is -1 for a first derivative */
} tf_derivative;

TF_INLINE void tf_differentiate(const tf_derivative *work, uint32_t i, uint32_t j, uint32_t k)
{
    const uint32_t cells = work->result.cells;
    const double n[3] = {(double)tf_wave_number(i, cells), (double)tf_wave_number(j, cells), (double)k},
                 square = tf_inner(n, n);
    const bool is_kept = square > 0 && 2 * i != cells && 2 * j != cells && 2 * k != cells;
    double real = 0, imaginary = 0;
    for (int f = 0; f < 2; f++)
        if (is_kept && work->weights[f] != 0) {
            const tf_wave wave = *tf_wave_at(&work->fields[f], i, j, k);
            real += work->weights[f] * wave.real * n[work->axes[0]] / square;
            imaginary += work->weights[f] * wave.imaginary * n[work->axes[0]] / square;
        }
    const bool is_first = work->axes[1] < 0;
    const double factor = is_first ? work->result.box / (2 * M_PI) : n[work->axes[1]];
    const tf_wave wave = {(float)(factor * (is_first ? imaginary : real)),
                          (float)(factor * (is_first ? -real : imaginary))};
    *tf_wave_at(&work->result, i, j, k) = wave;
}

/* At each node. */
typedef struct tf_mesh_product {
    tf_mesh sum, factors[2];
    float weight;
} tf_mesh_product;

TF_INLINE void tf_add_product(const tf_mesh_product *work, uint32_t i, uint32_t j, uint32_t k)
{
    tf_row_at(&work->sum, i, j)[k] +=
        work->weight * tf_row_at(&work->factors[0], i, j)[k] * tf_row_at(&work->factors[1], i, j)[k];
}

#endif
