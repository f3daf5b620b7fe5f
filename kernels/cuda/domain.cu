/* What a run on several ranks adds: migration, and essential trees. */
#include "kernels/cuda/device.cuh"
#include "kernels/physics/domain.h"
#include "kernels/physics/let.h"

namespace
{

tf_status sample_rows(tf_device *device, const tf_domain_sampling *work, tf_error *error)
{
    return tf_for_each_row<tf_sample_row>(device, work, work->local.count, "sampling the bodies", error);
}

tf_status list_leavers(tf_device *device, const tf_leaver_list *work, tf_error *error)
{
    return tf_for_each_row<tf_list_if_leaving>(device, work, work->local.count,
                                               "listing the bodies that leave", error);
}

tf_status move_rows(tf_device *device, const tf_row_move *work, tf_error *error)
{
    return tf_for_each_row<tf_move_row>(device, work, work->count, "moving rows", error);
}

tf_status find_keys(tf_device *device, const tf_key_search *work, tf_error *error)
{
    return tf_for_each_row<tf_find_key>(device, work, work->count, "finding keys", error);
}

tf_status mark_edges(tf_device *device, const tf_edge_marking *work, tf_error *error)
{
    return tf_for_each_row<tf_mark_edge>(device, work, work->count, "marking edges", error);
}

tf_status pack_let(tf_device *device, const tf_let_packing *work, tf_error *error)
{
    return tf_for_each_row<tf_pack_let_node>(device, work, work->count, "packing cells", error);
}

tf_status merge_rows(tf_device *device, const tf_row_move *work, tf_error *error)
{
    TF_TRY(move_rows(device, work, error));
    return tf_copy(device, work->from, work->to, size_t{work->count} * work->row_bytes, error);
}

tf_status sort_forces(tf_device *device, const tf_force_sum *work, tf_error *error)
{
    return tf_for_each_row<tf_sort_previous_force>(device, work, work->targets.count, "sorting the field",
                                                   error);
}

tf_status add_forces(tf_device *device, const tf_force_sum *work, tf_error *error)
{
    return tf_for_each_row<tf_add_local_and_remote>(device, work, work->targets.count, "adding fields",
                                                    error);
}

tf_status merge_order(tf_device *device, const tf_merge_order *work, tf_error *error)
{
    TF_TRY(tf_for_each_row<tf_order_staying_row>(device, work, work->local.count, "seating bodies", error));
    return tf_for_each_row<tf_order_arriving_row>(device, work, work->arriving, "seating bodies", error);
}

__global__ void bound_region(const __grid_constant__ tf_region_bounds bounds)
{
    const auto least = [](double a, double b) { return TF_MIN(a, b); };
    tf_box box = tf_empty_box();
    tf_force_scale scale = tf_no_scale();
    tf_bound_targets(&bounds.walk, blockIdx.x, threadIdx.x, TF_WARP, &box, &scale);
    box = tf_warp_box(box);
    scale = {tf_warp_reduce(scale.acceleration2, least), tf_warp_reduce(scale.depth, least)};
    if (threadIdx.x == 0)
        bounds.let_boxes[blockIdx.x] = tf_let_box_of(&bounds.walk, blockIdx.x, box, scale);
}

tf_status bound_regions(tf_device *device, const tf_region_bounds *work, tf_error *error)
{
    bound_region<<<work->walk.targets.regions + 1, TF_WARP, 0, tf_stream(device)>>>(*work);
    return tf_launched("surveying regions", error);
}

__global__ void select_level(const __grid_constant__ tf_let_selection selection, uint32_t depth)
{
    const size_t begin = tf_let_nodes_above(&selection, depth), end = begin + selection.at_depth[depth];
    for (size_t k = begin + tf_thread(); k < end && end <= selection.room; k += tf_threads())
        tf_select_let_children(&selection, k, depth, end);
}

tf_status select_let(tf_device *device, const tf_let_selection *work, tf_error *error)
{
    for (uint32_t depth = 0; depth < work->sources.depth; depth++)
        select_level<<<4 * tf_cuda(device)->multiprocessors, TF_BLOCK, 0, tf_stream(device)>>>(*work, depth);
    return tf_launched("picking cells", error);
}

} // namespace

const tf_sharing_kernels tf_cuda_sharing_kernels = {
    .sample_rows = sample_rows,
    .list_leavers = list_leavers,
    .merge_order = merge_order,
    .move_rows = move_rows,
    .merge_rows = merge_rows,
    .find_keys = find_keys,
    .mark_edges = mark_edges,
    .bound_regions = bound_regions,
    .select_let = select_let,
    .pack_let = pack_let,
    .sort_forces = sort_forces,
    .add_forces = add_forces,
};
