/* The vegetation's step, in the precision of the file that includes this. A thread takes a tile at a time,
 * and goes up it with three rows at hand. */
#ifndef TF_CPU_GROW_H
#define TF_CPU_GROW_H

#include "kernels/cpu/internal.h"
#include "kernels/physics/vegetation_step.h"

enum { TILE_WIDTH = 256, TILE_HEIGHT = 16, CELLS_FOR_A_THREAD = 4096 };

/* With one more cell at each end. */
typedef struct strip {
    tf_real biomass[TILE_WIDTH + 2], head[TILE_WIDTH + 2], nutrient[TILE_WIDTH + 2], dilution[TILE_WIDTH + 2];
} strip;

TF_INLINE tf_patch patch_in(const strip *row, size_t k)
{
    return (tf_patch){row->biomass[k], row->head[k], row->nutrient[k], row->dilution[k]};
}

TF_INLINE void load_strip(strip *row, const tf_grid *grid, const tf_step_terms *terms, size_t left,
                          size_t width, size_t y)
{
    const size_t nx = grid->nx, before = left > 0 ? left - 1 : nx - 1,
                 after = left + width < nx ? left + width : 0;
    tf_real *const fields[TF_GRID_FIELDS] = {row->biomass, row->head, row->nutrient};
    for (size_t field = 0; field < TF_GRID_FIELDS; field++) {
        const tf_real *line = (const tf_real *)grid->values + (field * grid->ny + y) * nx;
        fields[field][0] = line[before];
        memcpy(fields[field] + 1, line + left, width * sizeof *line);
        fields[field][width + 1] = line[after];
    }
#pragma omp simd
    for (size_t k = 0; k < width + 2; k++)
        row->dilution[k] = tf_patch_of(terms, 0, row->head[k], 0).dilution;
}

static void grow_tile(const tf_growth *growth, size_t left, size_t bottom, uint32_t extremes[TF_EXTREMES])
{
    const tf_grid *grid = &growth->from;
    const tf_step_terms terms = tf_step_terms_of(growth);
    const size_t nx = grid->nx, ny = grid->ny, cells = nx * ny, width = TF_MIN(nx - left, TILE_WIDTH),
                 height = TF_MIN(ny - bottom, TILE_HEIGHT);
    uint32_t head = extremes[TF_MOST_HEAD], biomass = extremes[TF_MOST_BIOMASS],
             dilution = extremes[TF_MOST_DILUTION], rate = extremes[TF_MOST_NUTRIENT_RATE];
    strip rows[3];
    load_strip(&rows[0], grid, &terms, left, width, (bottom + ny - 1) % ny);
    load_strip(&rows[1], grid, &terms, left, width, bottom);
    for (size_t j = 0; j < height; j++) {
        load_strip(&rows[(j + 2) % 3], grid, &terms, left, width, bottom + j + 1 < ny ? bottom + j + 1 : 0);
        const strip *south = &rows[j % 3], *own = &rows[(j + 1) % 3], *north = &rows[(j + 2) % 3];
        tf_real *to = (tf_real *)growth->to + (bottom + j) * nx + left;
#ifdef __clang__
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
        for (size_t k = 0; k < width; k++) {
            const tf_grown next =
                tf_grow_patch(&terms, patch_in(own, k + 1), patch_in(own, k), patch_in(own, k + 2),
                              patch_in(south, k + 1), patch_in(north, k + 1));
            to[k] = next.biomass;
            to[cells + k] = next.head;
            to[2 * cells + k] = next.nutrient;
            head = TF_MAX(head, next.head_bits);
            biomass = TF_MAX(biomass, next.biomass_bits);
            dilution = TF_MAX(dilution, next.dilution_bits);
            rate = TF_MAX(rate, next.rate_bits);
        }
    }
    memcpy(extremes, (uint32_t[TF_EXTREMES]){head, biomass, dilution, rate}, TF_EXTREMES * sizeof *extremes);
}

static int threads_for_cells(const tf_device *device, size_t cells)
{
    return (int)TF_MIN((size_t)((const tf_cpu_device *)device)->threads,
                       TF_MAX(cells / CELLS_FOR_A_THREAD, 1));
}

tf_status TF_FOR_THIS_SIMD(TF_JOIN(tf_cpu_grow, TF_BITS))(tf_device *device, const tf_growth *growth,
                                                          tf_error *error)
{
    const size_t nx = growth->from.nx, ny = growth->from.ny, across = (nx + TILE_WIDTH - 1) / TILE_WIDTH,
                 up = (ny + TILE_HEIGHT - 1) / TILE_HEIGHT;
    uint32_t *extremes = growth->extremes;
#pragma omp parallel for reduction(max                                                                       \
                                   : extremes[:TF_EXTREMES]) num_threads(threads_for_cells(device, nx *ny))
    for (size_t tile = 0; tile < across * up; tile++)
        grow_tile(growth, tile % across * TILE_WIDTH, tile / across * TILE_HEIGHT, extremes);
    return TF_OK;
}

#endif
