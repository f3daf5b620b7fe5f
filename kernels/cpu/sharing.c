/* What a run on several ranks adds: migration, and essential trees. */
#include <string.h>

#include "kernels/cpu/internal.h"
#include "kernels/physics/essential.h"
#include "kernels/physics/migration.h"

static tf_status poll(tf_device *device, const tf_poll *work, tf_error *error)
{
    TF_FOR_EACH_ROW(tf_poll_row, device, work, work->residents.count);
    return TF_OK;
}

static tf_status list_leavers(tf_device *device, const tf_departure *work, tf_error *error)
{
    TF_FOR_EACH_ROW(tf_list_if_leaving, device, work, work->residents.count);
    return TF_OK;
}

static tf_status move_rows(tf_device *device, const tf_row_move *work, tf_error *error)
{
    TF_FOR_EACH_ROW(tf_move_row, device, work, work->count);
    return TF_OK;
}

static tf_status find_keys(tf_device *device, const tf_key_search *work, tf_error *error)
{
    TF_FOR_EACH_ROW(tf_find_key, device, work, work->count);
    return TF_OK;
}

static tf_status mark_edges(tf_device *device, const tf_edge_marking *work, tf_error *error)
{
    TF_FOR_EACH_ROW(tf_mark_edge, device, work, work->count);
    return TF_OK;
}

static tf_status pack(tf_device *device, const tf_packing *work, tf_error *error)
{
    TF_FOR_EACH_ROW(tf_pack_pick, device, work, work->count);
    return TF_OK;
}

static tf_status recall_field(tf_device *device, const tf_field_pair *work, tf_error *error)
{
    TF_FOR_EACH_ROW(tf_recall_field, device, work, work->targets.count);
    return TF_OK;
}

static tf_status add_fields(tf_device *device, const tf_field_pair *work, tf_error *error)
{
    TF_FOR_EACH_ROW(tf_add_pair, device, work, work->targets.count);
    return TF_OK;
}

/* One merge is far quicker than a search for each resident. */
static tf_status seat(tf_device *device, const tf_seating *work, tf_error *error)
{
    for (uint32_t row = 0, gone = 0, come = 0; row < work->residents.count; row++) {
        const uint64_t place = work->residents.places[row];
        while (come < work->arriving && work->come[come] < place)
            come++;
        if (gone < work->leaving && work->gone[gone] == place)
            gone++;
        else
            work->table[row - gone + come] = row;
    }
    for (size_t k = 0; k < work->arriving; k++)
        tf_seat_arrival(work, k);
    return TF_OK;
}

/* Those who stay keep their order, so their runs can shift in place: those that go down from the first on,
 * and those that go up from the last. */
static tf_status reseat_rows(tf_device *device, const tf_row_move *work, tf_error *error)
{
    const uint32_t *table = work->table;
    const size_t bytes = work->row_bytes;
    char *rows = work->from;
    for (uint32_t first = 0, end = 1; first < work->count; first = end++) {
        while (end < work->count && table[end] == table[end - 1] + 1 && table[end] < work->rows)
            end++;
        if (table[first] > first && table[first] < work->rows)
            memmove(rows + first * bytes, rows + table[first] * bytes, (end - first) * bytes);
    }
    for (uint32_t end = work->count, first = end - 1; end > 0; end = first--) {
        if (table[first] >= work->rows) {
            memcpy(rows + first * bytes, (const char *)work->beyond + (table[first] - work->rows) * bytes,
                   bytes);
            continue;
        }
        while (first > 0 && table[first - 1] + 1 == table[first])
            first--;
        if (table[first] < first)
            memmove(rows + first * bytes, rows + table[first] * bytes, (end - first) * bytes);
    }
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
    .reseat_rows = reseat_rows,
    .find_keys = find_keys,
    .mark_edges = mark_edges,
    .survey_regions = survey_regions,
    .pick = pick,
    .pack = pack,
    .recall_field = recall_field,
    .add_fields = add_fields,
};
