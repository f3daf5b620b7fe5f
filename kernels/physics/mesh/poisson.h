/* From the transform of the bodies' shares of the mass to that of the long-range potential, in units of
 * GM / box, and to the power spectrum. */
#ifndef TF_PHYSICS_MESH_POISSON_H
#define TF_PHYSICS_MESH_POISSON_H

#include "kernels/physics/mesh/assignment.h"

/* The transform of a cloud along one axis, at so many periods for each cell. */
TF_INLINE double tf_cloud_transform(double frequency)
{
    const double sinc = frequency == 0 ? 1 : sin(M_PI * frequency) / (M_PI * frequency);
    return sinc * (sinc * sinc) * (sinc * sinc);
}

/* Green's function is a product of a radial factor and of one for each axis. */
typedef struct tf_poisson {
    tf_mesh mesh;
    tf_window_shape window;
    float *radial; /* scratch: tf_squared_numbers */
    float *axial;  /* scratch: one for each index up to half the cells */
} tf_poisson;

/* The axial factor is U^2 over the square of its sum over the aliases, where U is the cloud's transform. That
 * minimises the error of the potential (Hockney and Eastwood 1988). */
TF_INLINE void tf_tabulate_green(const tf_poisson *work, size_t entry)
{
    const double k = 2 * M_PI * sqrt((double)entry) / work->mesh.box;
    work->radial[entry] =
        entry > 0 ? (float)(-tf_window_transform(&work->window, k) / (M_PI * (double)entry)) : 0;
    if (2 * entry > work->mesh.cells)
        return;
    const double frequency = (double)entry / work->mesh.cells;
    double aliases = 0;
    for (int alias = -6; alias <= 6; alias++)
        aliases += pow(tf_cloud_transform(frequency + alias), 2);
    work->axial[entry] = (float)pow(tf_cloud_transform(frequency) / aliases, 2);
}

TF_INLINE void tf_apply_green(const tf_poisson *work, uint32_t i, uint32_t j, uint32_t k)
{
    const uint32_t x = TF_MIN(i, work->mesh.cells - i), y = TF_MIN(j, work->mesh.cells - j);
    const float green =
        work->radial[x * x + y * y + k * k] * work->axial[x] * work->axial[y] * work->axial[k];
    tf_wave *wave = tf_wave_at(&work->mesh, i, j, k);
    const tf_wave product = {green * wave->real, green * wave->imaginary};
    *wave = product;
}

/* Bin n has the waves whose number rounds to n. */
typedef struct tf_power_bin {
    double modes, number, power; /* sums over them */
} tf_power_bin;

/* The second mesh has the bodies shifted by half a cell. Their mean is free of the strongest aliases
 * (interlacing: Sefusatti et al. 2016). */
typedef struct tf_power_sum {
    tf_mesh plain, shifted;
    uint32_t bins;       /* from 1 on; fewer than half the cells */
    tf_power_bin *parts; /* so many for each plane of waves, from -bins to bins */
} tf_power_sum;

TF_INLINE void tf_sum_power(const tf_power_sum *work, size_t part)
{
    const uint32_t cells = work->plain.cells;
    const int bin = (int)(part % work->bins) + 1, x = (int)(part / work->bins) - (int)work->bins;
    tf_power_bin sum = {0, 0, 0};
    for (int y = -bin; y <= bin; y++) {
        const int across = x * x + y * y, missing = bin * bin - bin - across;
        for (int z = missing < 0 ? 0 : (int)sqrt((double)missing) + 1; across + z * z <= bin * bin + bin;
             z++) {
            const uint32_t i = tf_mesh_index(x, cells), j = tf_mesh_index(y, cells);
            const tf_wave a = *tf_wave_at(&work->plain, i, j, (uint32_t)z),
                          b = *tf_wave_at(&work->shifted, i, j, (uint32_t)z);
            const double turn = M_PI * (x + y + z) / cells, twins = z > 0 ? 2 : 1,
                         real = a.real + b.real * cos(turn) - b.imaginary * sin(turn),
                         imaginary = a.imaginary + b.real * sin(turn) + b.imaginary * cos(turn),
                         clouds = 2 * tf_cloud_transform((double)x / cells) *
                                  tf_cloud_transform((double)y / cells) *
                                  tf_cloud_transform((double)z / cells);
            sum.modes += twins;
            sum.number += twins * sqrt((double)(across + z * z));
            sum.power += twins * (real * real + imaginary * imaginary) / (clouds * clouds);
        }
    }
    work->parts[part] = sum;
}

#endif
