/* What a run on several ranks adds: migration, and essential trees. */
#include "kernels/cuda/device.cuh"
#include "kernels/physics/essential.h"
#include "kernels/physics/migration.h"

namespace
{

tf_status poll(tf_device *device, const tf_poll *work, tf_error *error)
{
    return tf_for_each_row<tf_poll_row>(device, work, work->residents.count, "sampling the bodies", error);
}

tf_status list_leavers(tf_device *device, const tf_departure *work, tf_error *error)
{
    return tf_for_each_row<tf_list_if_leaving>(device, work, work->residents.count,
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

tf_status pack(tf_device *device, const tf_packing *work, tf_error *error)
{
    return tf_for_each_row<tf_pack_pick>(device, work, work->count, "packing cells", error);
}

tf_status reseat_rows(tf_device *device, const tf_row_move *work, tf_error *error)
{
    TF_TRY(move_rows(device, work, error));
    return tf_copy(device, work->from, work->to, size_t{work->count} * work->row_bytes, error);
}

tf_status recall_field(tf_device *device, const tf_field_pair *work, tf_error *error)
{
    return tf_for_each_row<tf_recall_field>(device, work, work->targets.count, "sorting the field", error);
}

tf_status add_fields(tf_device *device, const tf_field_pair *work, tf_error *error)
{
    return tf_for_each_row<tf_add_pair>(device, work, work->targets.count, "adding fields", error);
}

tf_status seat(tf_device *device, const tf_seating *work, tf_error *error)
{
    TF_TRY(tf_for_each_row<tf_seat_resident>(device, work, work->residents.count, "seating bodies", error));
    return tf_for_each_row<tf_seat_arrival>(device, work, work->arriving, "seating bodies", error);
}

__global__ void survey_region(const __grid_constant__ tf_region_survey survey)
{
    const auto least = [](double a, double b) { return TF_MIN(a, b); };
    tf_box box = tf_empty_box();
    tf_scale scale = tf_no_scale();
    tf_survey_targets(&survey.walk, blockIdx.x, threadIdx.x, TF_WARP, &box, &scale);
    box = tf_warp_box(box);
    scale = {tf_warp_reduce(scale.pull2, least), tf_warp_reduce(scale.depth, least)};
    if (threadIdx.x == 0)
        survey.zones[blockIdx.x] = tf_zone_of(&survey.walk, blockIdx.x, box, scale);
}

tf_status survey_regions(tf_device *device, const tf_region_survey *work, tf_error *error)
{
    survey_region<<<work->walk.targets.regions + 1, TF_WARP, 0, tf_stream(device)>>>(*work);
    return tf_launched("surveying regions", error);
}

__global__ void judge_picks(const __grid_constant__ tf_picking picking, uint32_t depth)
{
    const size_t begin = tf_picks_above(&picking, depth), end = begin + picking.at_depth[depth];
    for (size_t k = begin + tf_thread(); k < end && end <= picking.room; k += tf_threads())
        tf_judge_pick(&picking, k, depth, end);
}

tf_status pick(tf_device *device, const tf_picking *work, tf_error *error)
{
    for (uint32_t depth = 0; depth < work->sources.depth; depth++)
        judge_picks<<<4 * tf_cuda(device)->multiprocessors, TF_BLOCK, 0, tf_stream(device)>>>(*work, depth);
    return tf_launched("picking cells", error);
}

} // namespace

const tf_sharing_kernels tf_cuda_sharing_kernels = {
    .poll = poll,
    .list_leavers = list_leavers,
    .seat = seat,
    .move_rows = move_rows,
    .reseat_rows = reseat_rows,
    .find_keys = find_keys,
    .mark_edges = mark_edges,
    .survey_regions = survey_regions,
    .pick = pick,
    .pack = pack,
    .recall_field = recall_field,
    .add_fields = add_fields,
};
