/* The vegetation's sums and means. */
#include <cub/block/block_reduce.cuh>

#include "kernels/cuda/device.cuh"
#include "kernels/physics/bog_sums.h"

namespace
{

__global__ void sum_cells(const __grid_constant__ tf_bog_census census)
{
    using reduction = cub::BlockReduce<double, TF_BLOCK>;
    __shared__ reduction::TempStorage storage[TF_BOG_SUMS];
    double sums[TF_BOG_SUMS] = {};
    for (size_t cell = tf_thread(); cell < size_t{census.grid.nx} * census.grid.ny; cell += tf_threads())
        tf_add_to_bog_sums(sums, &census, cell);
    TF_UNROLL
    for (int k = 0; k < TF_BOG_SUMS; k++) {
        const double sum = reduction(storage[k]).Sum(sums[k]);
        if (threadIdx.x == 0)
            census.parts[blockIdx.x * TF_BOG_SUMS + k] = sum;
    }
}

} // namespace

tf_status tf_cuda_sum_cells(tf_device *device, const tf_bog_census *census, tf_error *error)
{
    sum_cells<<<TF_BOG_PARTS, TF_BLOCK, 0, tf_stream(device)>>>(*census);
    return tf_launched("summing cells", error);
}

tf_status tf_cuda_coarsen(tf_device *device, const tf_coarsening *coarsening, tf_error *error)
{
    return tf_for_each_row<tf_coarsen>(device, coarsening, size_t{coarsening->width} * coarsening->height,
                                       "averaging cells", error);
}
