/* Locally essential trees. */
#include "kernels/cuda/device.cuh"
#include "kernels/physics/gravity/let.h"

static __global__ void bound_region(const __grid_constant__ tf_region_bounds bounds)
{
    tf_box box = tf_empty_box();
    tf_force_scale scale = tf_no_scale();
    tf_bound_targets(&bounds.walk, blockIdx.x, threadIdx.x, TF_WARP, &box, &scale);
    box = tf_warp_box(box);
    scale = {tf_warp_lowest(scale.acceleration2), tf_warp_lowest(scale.depth)};
    if (threadIdx.x == 0)
        bounds.boxes[blockIdx.x] = tf_let_box_of(&bounds.walk, blockIdx.x, box, scale);
}

tf_status tf_cuda_bound_regions(tf_device *device, const tf_region_bounds *work, tf_error *error)
{
    bound_region<<<work->walk.targets.regions + 1, TF_WARP, 0, tf_stream(device)>>>(*work);
    return tf_launched("bounding regions", error);
}

static __global__ void select_level(const __grid_constant__ tf_let_selection selection, uint32_t depth)
{
    const size_t begin = tf_let_nodes_above(&selection, depth), end = begin + selection.at_depth[depth];
    for (size_t k = begin + tf_thread(); k < end && end <= selection.room; k += tf_threads())
        tf_select_let_children(&selection, k, depth, end);
}

tf_status tf_cuda_select_let(tf_device *device, const tf_let_selection *work, tf_error *error)
{
    for (uint32_t depth = 0; depth < work->sources.depth; depth++)
        select_level<<<4 * tf_cuda(device)->multiprocessors, TF_BLOCK, 0, tf_stream(device)>>>(*work, depth);
    return tf_launched("selecting cells", error);
}

tf_status tf_cuda_pack_let(tf_device *device, const tf_let_packing *work, tf_error *error)
{
    return tf_for_each_row<tf_pack_let_node>(device, work, work->count, "packing cells", error);
}

tf_status tf_cuda_add_forces(tf_device *device, const tf_force_sum *work, tf_error *error)
{
    return tf_for_each_row<tf_add_local_and_remote>(device, work, work->targets.count, "adding forces",
                                                    error);
}
