/* Totals, histograms and unbinding. */
#include <cub/block/block_reduce.cuh>

#include "kernels/cuda/device.cuh"
#include "kernels/physics/analysis.h"

namespace
{
__global__ void sum_totals(const __grid_constant__ tf_totals_sum request)
{
    using reduction = cub::BlockReduce<double, TF_BLOCK>;
    __shared__ reduction::TempStorage storage[TF_TOTALS];
    tf_totals totals = {};
    for (size_t row = tf_thread(); row < request.motion.count; row += tf_threads())
        tf_add_to_totals(&totals, &request, row);
    TF_UNROLL
    for (int k = 0; k < TF_TOTALS; k++)
        totals.sum[k] = reduction(storage[k]).Sum(totals.sum[k]);
    if (threadIdx.x == 0)
        request.parts[blockIdx.x] = totals;
}

__global__ void find_deepest(const __grid_constant__ tf_depth_search search)
{
    tf_tally deepest = 0;
    for (size_t row = tf_thread(); row < search.motion.count; row += tf_threads())
        deepest = max(deepest, tf_depth_of(&search.motion, row));
    deepest = tf_warp_highest(deepest);
    if (threadIdx.x % TF_WARP == 0)
        atomicMax(search.deepest, deepest);
}

} // namespace

tf_status tf_cuda_sum_totals(tf_device *device, const tf_totals_sum *request, tf_error *error)
{
    sum_totals<<<TF_TOTAL_PARTS, TF_BLOCK, 0, tf_stream(device)>>>(*request);
    return tf_launched("summing totals", error);
}

tf_status tf_cuda_count_shells(tf_device *device, const tf_shell_count *count, tf_error *error)
{
    return tf_for_each_row<tf_add_to_shells>(device, count, count->source.count, "counting shells", error);
}

tf_status tf_cuda_project(tf_device *device, const tf_projection *projection, tf_error *error)
{
    return tf_for_each_row<tf_add_to_picture>(device, projection, projection->source.count, "projecting",
                                              error);
}

tf_status tf_cuda_unbind(tf_device *device, const tf_unbinding *unbinding, tf_error *error)
{
    return tf_for_each_row<tf_unbind>(device, unbinding, unbinding->motion.count, "unbinding", error);
}

tf_status tf_cuda_pick(tf_device *device, const tf_picking *picking, tf_error *error)
{
    return tf_for_each_row<tf_pick>(device, picking, picking->motion.count, "picking bodies", error);
}

tf_status tf_cuda_find_deepest(tf_device *device, const tf_depth_search *search, tf_error *error)
{
    find_deepest<<<tf_blocks_for(search->motion.count, 8 * TF_BLOCK), TF_BLOCK, 0, tf_stream(device)>>>(
        *search);
    return tf_launched("finding the deepest potential", error);
}
