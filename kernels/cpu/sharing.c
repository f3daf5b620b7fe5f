/* What a run on several ranks adds: migration, and essential trees. */
#include "kernels/cpu/internal.h"
#include "kernels/physics/essential.h"
#include "kernels/physics/migration.h"

static tf_status poll(tf_device *device, const tf_poll *work, tf_error *error)
{
#pragma omp parallel for num_threads(tf_threads_for(device, work->residents.count))
    for (size_t k = 0; k < work->residents.count; k++)
        tf_poll_row(work, k);
    return TF_OK;
}

static tf_status list_leavers(tf_device *device, const tf_departure *work, tf_error *error)
{
#pragma omp parallel for num_threads(tf_threads_for(device, work->residents.count))
    for (size_t k = 0; k < work->residents.count; k++)
        tf_list_if_leaving(work, k);
    return TF_OK;
}

static tf_status move_rows(tf_device *device, const tf_row_move *work, tf_error *error)
{
#pragma omp parallel for num_threads(tf_threads_for(device, work->count))
    for (size_t k = 0; k < work->count; k++)
        tf_move_row(work, k);
    return TF_OK;
}

static tf_status find_keys(tf_device *device, const tf_key_search *work, tf_error *error)
{
#pragma omp parallel for num_threads(tf_threads_for(device, work->count))
    for (size_t k = 0; k < work->count; k++)
        tf_find_key(work, k);
    return TF_OK;
}

static tf_status mark_edges(tf_device *device, const tf_edge_marking *work, tf_error *error)
{
#pragma omp parallel for num_threads(tf_threads_for(device, work->count))
    for (size_t k = 0; k < work->count; k++)
        tf_mark_edge(work, k);
    return TF_OK;
}

static tf_status pack(tf_device *device, const tf_packing *work, tf_error *error)
{
#pragma omp parallel for num_threads(tf_threads_for(device, work->count))
    for (size_t k = 0; k < work->count; k++)
        tf_pack_pick(work, k);
    return TF_OK;
}

static tf_status add_fields(tf_device *device, const tf_field_sum *work, tf_error *error)
{
#pragma omp parallel for num_threads(tf_threads_for(device, work->count))
    for (size_t k = 0; k < work->count; k++)
        tf_add_own_field(work, k);
    return TF_OK;
}

static tf_status seat(tf_device *device, const tf_seating *work, tf_error *error)
{
    for (size_t row = 0; row < work->residents.count; row++)
        tf_seat_resident(work, row);
    for (size_t k = 0; k < TF_MAX(work->leaving, work->arriving); k++)
        tf_seat_arrival(work, k);
    return TF_OK;
}

static tf_status survey_regions(tf_device *device, const tf_region_survey *work, tf_error *error)
{
#pragma omp parallel for num_threads(tf_threads_for(device, work->walk.targets.count))
    for (uint32_t region = 0; region <= work->walk.targets.regions; region++) {
        tf_box box = tf_empty_box();
        tf_scale scale = tf_no_scale();
        tf_survey_targets(&work->walk, region, 0, 1, &box, &scale);
        work->zones[region] = tf_zone_of(&work->walk, region, box, scale);
    }
    return TF_OK;
}

static tf_status pick(tf_device *device, const tf_picking *work, tf_error *error)
{
    for (uint32_t depth = 0; depth < work->sources.depth; depth++) {
        const size_t begin = tf_picks_above(work, depth), end = begin + work->at_depth[depth];
        if (end > work->room)
            break;
#pragma omp parallel for schedule(dynamic, 256) num_threads(tf_threads_for(device, 8 * (end - begin)))
        for (size_t k = begin; k < end; k++)
            tf_judge_pick(work, k, depth, end);
    }
    return TF_OK;
}

const tf_sharing_kernels tf_cpu_sharing_kernels = {
    .poll = poll,
    .list_leavers = list_leavers,
    .seat = seat,
    .move_rows = move_rows,
    .find_keys = find_keys,
    .mark_edges = mark_edges,
    .survey_regions = survey_regions,
    .pick = pick,
    .pack = pack,
    .add_fields = add_fields,
};
