/* Keys: the first round, and the rounds that resolve crowds. */
#include "kernels/cuda/device.cuh"
#include "kernels/physics/keys.h"

namespace
{

/* With a thread for each coordinate of the sample. */
__global__ void find_core(const __grid_constant__ tf_tree tree)
{
    __shared__ double sample[3][TF_CORE_SAMPLE], reaches[TF_CORE_SAMPLE];
    const uint32_t count = tf_core_samples(&tree), k = threadIdx.x, axis = threadIdx.y;
    tf_core &core = tree.report->core;
    sample[axis][k] = k < count ? tf_core_sample(&tree, static_cast<int>(axis))[k] : 0;
    __syncthreads();
    if (k < count && tf_is_quantile(sample[axis], count, k, 0.5F))
        core.centre[axis] = sample[axis][k];
    __syncthreads();
    if (axis == 0)
        reaches[k] = tf_reach_from(core.centre, sample[0][k], sample[1][k], sample[2][k]);
    __syncthreads();
    if (axis == 0 && k < count && tf_is_quantile(reaches, count, k, TF_CORE_SHARE))
        core.reach = reaches[k];
}

__global__ void empty_boxes(const __grid_constant__ tf_tree tree)
{
    if (tf_thread() == 0)
        tree.report->crowded = 0;
    if (tf_thread() <= tree.count / TF_MIN_LEAF_BODIES)
        tree.crowd_boxes[tf_thread()] = tf_empty_box();
}

/* Moves a bound outwards, in the direction of `sign`. The result is the same in any order of arrival. */
__device__ void push_bound(double *bound, double value, double sign)
{
    auto *bits = reinterpret_cast<unsigned long long *>(bound);
    unsigned long long seen = *static_cast<volatile unsigned long long *>(bits);
    while (sign * value > sign * __longlong_as_double(static_cast<long long>(seen)))
        seen = atomicCAS(bits, seen, static_cast<unsigned long long>(__double_as_longlong(value)));
}

__global__ void bound_crowds(const __grid_constant__ tf_tree tree)
{
    const auto i = static_cast<uint32_t>(tf_thread());
    const uint32_t crowd = i < tree.count ? tf_crowd_of(&tree, i) : TF_NO_CROWD;
    tf_box box = crowd != TF_NO_CROWD ? tf_box_of(&tree.rows[tree.order[i]]) : tf_empty_box();
    const bool one_crowd = __all_sync(TF_WHOLE_WARP, crowd == __shfl_sync(TF_WHOLE_WARP, crowd, 0));
    if (one_crowd)
        box = tf_warp_box(box);
    if (crowd == TF_NO_CROWD || (one_crowd && threadIdx.x % TF_WARP != 0))
        return;
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        push_bound(&tf_crowd_box(&tree, crowd)->low[a], box.low[a], -1);
        push_bound(&tf_crowd_box(&tree, crowd)->high[a], box.high[a], 1);
    }
}

__global__ void refine_keys(const __grid_constant__ tf_tree tree)
{
    const auto i = static_cast<uint32_t>(tf_thread());
    if (i < tree.count)
        tree.spare_keys[i] = tf_refined_key(&tree, i, tf_crowd_of(&tree, i));
}

} // namespace

tf_status tf_cuda_find_core(tf_device *device, const tf_tree *tree, tf_error *error)
{
    TF_TRY(tf_for_each_row<tf_sample_for_core>(device, tree, tree->count, "finding the core", error));
    find_core<<<1, dim3(TF_CORE_SAMPLE, 3), 0, tf_stream(device)>>>(*tree);
    return tf_launched("finding the core", error);
}

tf_status tf_cuda_make_keys(tf_device *device, const tf_tree *tree, tf_error *error)
{
    return tf_for_each_row<tf_make_key>(device, tree, tree->count, "making keys", error);
}

tf_status tf_cuda_refine_keys(tf_device *device, const tf_tree *tree, tf_error *error)
{
    cudaStream_t stream = tf_stream(device);
    empty_boxes<<<tf_blocks_for(tree->count / TF_MIN_LEAF_BODIES + 1), TF_BLOCK, 0, stream>>>(*tree);
    bound_crowds<<<tf_blocks_for(tree->count), TF_BLOCK, 0, stream>>>(*tree);
    refine_keys<<<tf_blocks_for(tree->count), TF_BLOCK, 0, stream>>>(*tree);
    TF_TRY(tf_launched("refining keys", error));
    return tf_copy(device, tree->keys, tree->spare_keys, tree->count * sizeof *tree->keys, error);
}

tf_status tf_cuda_find_keys(tf_device *device, const tf_key_search *work, tf_error *error)
{
    return tf_for_each_row<tf_find_key>(device, work, work->count, "finding keys", error);
}

tf_status tf_cuda_order_ties(tf_device *device, const tf_tree *work, tf_error *error)
{
    return tf_for_each_row<tf_order_ties>(device, work, work->count, "sorting", error);
}
