/* The vegetation's step, in the precision of the file that includes this. A thread goes up a column with
 * three cells at hand, so it loads each value once; the neighbours to its sides come from the cache. */
#ifndef TF_CUDA_GROW_CUH
#define TF_CUDA_GROW_CUH

#include "kernels/cuda/device.cuh"
#include "kernels/physics/vegetation_step.h"

namespace
{
constexpr uint32_t COLUMNS = 128, MAX_ROWS = 32, ROWS_AHEAD = 4;

__device__ void raise_extreme(uint32_t *extreme, uint32_t own)
{
    own = tf_warp_max(own);
    if (threadIdx.x % TF_WARP == 0 && own > __ldcg(extreme)) /* few warps then queue for the one word */
        atomicMax(extreme, own);
}

__global__ void __launch_bounds__(COLUMNS)
    grow(const tf_real *__restrict__ from, tf_real *__restrict__ to, uint32_t nx, uint32_t ny, uint32_t rows,
         const __grid_constant__ tf_step_terms terms, uint32_t *extremes)
{
    const uint32_t across = (nx + COLUMNS - 1) / COLUMNS, x = blockIdx.x % across * COLUMNS + threadIdx.x,
                   bottom = blockIdx.x / across * rows;
    const size_t cells = size_t{nx} * ny;
    const auto patch_at = [&](uint32_t column, uint32_t row) {
        const tf_real *at = from + (size_t{row} * nx + column);
        return tf_patch_of(&terms, at[0], at[cells], at[2 * cells]);
    };
    uint32_t most[TF_EXTREMES] = {};
    if (x < nx) {
        const uint32_t west = x > 0 ? x - 1 : nx - 1, east = x + 1 < nx ? x + 1 : 0,
                       top = TF_MIN(bottom + rows, ny);
        tf_patch south = patch_at(x, bottom > 0 ? bottom - 1 : ny - 1), own = patch_at(x, bottom);
#pragma unroll 2
        for (uint32_t y = bottom; y < top; y++) {
            /* One row at a time keeps too few loads in flight to fill the memory's bandwidth. */
            for (int field = 0; field < TF_GRID_FIELDS && y + ROWS_AHEAD <= top && y + ROWS_AHEAD < ny;
                 field++)
                asm volatile("prefetch.global.L2 [%0];" ::"l"(from + field * cells +
                                                              (size_t{y + ROWS_AHEAD} * nx + x)));
            const tf_patch north = patch_at(x, y + 1 < ny ? y + 1 : 0);
            const tf_grown next =
                tf_grow_patch(&terms, own, patch_at(west, y), patch_at(east, y), south, north);
            tf_real *at = to + (size_t{y} * nx + x);
            at[0] = next.biomass;
            at[cells] = next.head;
            at[2 * cells] = next.nutrient;
            const uint32_t bits[TF_EXTREMES] = {next.head_bits, next.biomass_bits, next.dilution_bits,
                                                next.rate_bits};
            TF_UNROLL
            for (int k = 0; k < TF_EXTREMES; k++)
                most[k] = TF_MAX(most[k], bits[k]);
            south = own;
            own = north;
        }
    }
    TF_UNROLL
    for (int k = 0; k < TF_EXTREMES; k++)
        raise_extreme(&extremes[k], most[k]);
}

/* Columns are short where long ones would leave much of the GPU idle. */
tf_status launch_growth(tf_device *device, const tf_growth *growth, tf_error *error)
{
    const tf_grid &grid = growth->from;
    const size_t per_thread = size_t{grid.nx} * grid.ny / (size_t{8192} * tf_cuda(device)->multiprocessors);
    const auto rows = static_cast<uint32_t>(TF_MIN(TF_MAX(per_thread, 1), MAX_ROWS));
    grow<<<tf_blocks_for(grid.nx, COLUMNS) * tf_blocks_for(grid.ny, rows), COLUMNS, 0, tf_stream(device)>>>(
        static_cast<const tf_real *>(grid.values), static_cast<tf_real *>(growth->to), grid.nx, grid.ny, rows,
        tf_step_terms_of(growth), growth->extremes);
    return tf_launched("growing the vegetation", error);
}

} // namespace

#endif
