/* Kicks, drifts and totals. */
#include <cub/block/block_reduce.cuh>

#include "kernels/cuda/device.cuh"
#include "kernels/physics/motion.h"

namespace
{

__global__ void advance(const __grid_constant__ tf_motion motion, double kick, double drift)
{
    const size_t row = tf_thread() / 3;
    if (row < motion.count)
        tf_advance_axis(&motion, row, static_cast<int>(tf_thread() % 3), kick, drift);
}

__global__ void sum_totals(const __grid_constant__ tf_motion motion, tf_totals *parts)
{
    using reduction = cub::BlockReduce<double, TF_BLOCK>;
    __shared__ reduction::TempStorage storage[TF_TOTALS];
    tf_totals totals = {};
    for (size_t row = tf_thread(); row < motion.count; row += tf_threads())
        tf_add_to_totals(&totals, &motion, row);
    TF_UNROLL
    for (int k = 0; k < TF_TOTALS; k++)
        totals.sum[k] = reduction(storage[k]).Sum(totals.sum[k]);
    if (threadIdx.x == 0)
        parts[blockIdx.x] = totals;
}

} // namespace

tf_status tf_cuda_advance(tf_device *device, const tf_motion *motion, double kick, double drift,
                          tf_error *error)
{
    advance<<<tf_blocks_for(3 * size_t{motion->count}), TF_BLOCK, 0, tf_stream(device)>>>(*motion, kick,
                                                                                          drift);
    return tf_launched("moving the bodies", error);
}

tf_status tf_cuda_sum_totals(tf_device *device, const tf_motion *motion, tf_totals *parts, tf_error *error)
{
    sum_totals<<<TF_TOTAL_PARTS, TF_BLOCK, 0, tf_stream(device)>>>(*motion, parts);
    return tf_launched("summing totals", error);
}
