/* The vegetation's sums and means. */
#include <cub/block/block_reduce.cuh>

#include "kernels/cuda/device.cuh"
#include "kernels/physics/vegetation.h"

namespace
{
__global__ void sum_cells(const __grid_constant__ tf_grid_sum request)
{
    using reduction = cub::BlockReduce<double, TF_BLOCK>;
    __shared__ reduction::TempStorage storage[TF_GRID_SUMS];
    double sums[TF_GRID_SUMS] = {};
    for (size_t cell = tf_thread(); cell < size_t{request.grid.nx} * request.grid.ny; cell += tf_threads())
        tf_add_to_grid_sums(sums, &request, cell);
    TF_UNROLL
    for (int k = 0; k < TF_GRID_SUMS; k++) {
        const double sum = reduction(storage[k]).Sum(sums[k]);
        if (threadIdx.x == 0)
            request.parts[blockIdx.x * TF_GRID_SUMS + k] = sum;
    }
}

} // namespace

tf_status tf_cuda_sum_cells(tf_device *device, const tf_grid_sum *request, tf_error *error)
{
    sum_cells<<<TF_GRID_PARTS, TF_BLOCK, 0, tf_stream(device)>>>(*request);
    return tf_launched("summing cells", error);
}

tf_status tf_cuda_coarsen(tf_device *device, const tf_coarsening *coarsening, tf_error *error)
{
    return tf_for_each_row<tf_coarsen>(device, coarsening, size_t{coarsening->width} * coarsening->height,
                                       "averaging cells", error);
}
