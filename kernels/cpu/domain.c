/* What a run on several ranks adds: migration, and essential trees. */
#include <string.h>

#include "kernels/cpu/internal.h"
#include "kernels/physics/domain.h"
#include "kernels/physics/let.h"

static tf_status sample_rows(tf_device *device, const tf_domain_sampling *work, tf_error *error)
{
#pragma omp parallel for num_threads(tf_threads_for(device, work->local.count))
    for (size_t k = 0; k < work->local.count; k++)
        tf_sample_row(work, k);
    return TF_OK;
}

static tf_status list_leavers(tf_device *device, const tf_leaver_list *work, tf_error *error)
{
#pragma omp parallel for num_threads(tf_threads_for(device, work->local.count))
    for (size_t k = 0; k < work->local.count; k++)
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

static tf_status pack_let(tf_device *device, const tf_let_packing *work, tf_error *error)
{
#pragma omp parallel for num_threads(tf_threads_for(device, work->count))
    for (size_t k = 0; k < work->count; k++)
        tf_pack_let_node(work, k);
    return TF_OK;
}

static tf_status sort_forces(tf_device *device, const tf_force_sum *work, tf_error *error)
{
#pragma omp parallel for num_threads(tf_threads_for(device, work->targets.count))
    for (size_t k = 0; k < work->targets.count; k++)
        tf_sort_previous_force(work, k);
    return TF_OK;
}

static tf_status add_forces(tf_device *device, const tf_force_sum *work, tf_error *error)
{
#pragma omp parallel for num_threads(tf_threads_for(device, work->targets.count))
    for (size_t k = 0; k < work->targets.count; k++)
        tf_add_local_and_remote(work, k);
    return TF_OK;
}

/* One merge is far quicker than a search for each resident. */
static tf_status merge_order(tf_device *device, const tf_merge_order *work, tf_error *error)
{
    for (uint32_t row = 0, gone = 0, come = 0; row < work->local.count; row++) {
        const uint64_t global_index = work->local.global_indices[row];
        while (come < work->arriving && work->come[come] < global_index)
            come++;
        if (gone < work->leaving && work->gone[gone] == global_index)
            gone++;
        else
            work->table[row - gone + come] = row;
    }
    for (size_t k = 0; k < work->arriving; k++)
        tf_order_arriving_row(work, k);
    return TF_OK;
}

/* Those who stay keep their order, so their runs can shift in place: those that go down from the first on,
 * and those that go up from the last. */
static tf_status merge_rows(tf_device *device, const tf_row_move *work, tf_error *error)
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

static tf_status bound_regions(tf_device *device, const tf_region_bounds *work, tf_error *error)
{
#pragma omp parallel for num_threads(tf_threads_for(device, work->walk.targets.count))
    for (uint32_t region = 0; region <= work->walk.targets.regions; region++) {
        tf_box box = tf_empty_box();
        tf_force_scale scale = tf_no_scale();
        tf_bound_targets(&work->walk, region, 0, 1, &box, &scale);
        work->let_boxes[region] = tf_let_box_of(&work->walk, region, box, scale);
    }
    return TF_OK;
}

static tf_status select_let(tf_device *device, const tf_let_selection *work, tf_error *error)
{
    for (uint32_t depth = 0; depth < work->sources.depth; depth++) {
        const size_t begin = tf_let_nodes_above(work, depth), end = begin + work->at_depth[depth];
        if (end > work->room)
            break;
#pragma omp parallel for schedule(dynamic, 256) num_threads(tf_threads_for(device, 8 * (end - begin)))
        for (size_t k = begin; k < end; k++)
            tf_select_let_children(work, k, depth, end);
    }
    return TF_OK;
}

const tf_sharing_kernels tf_cpu_sharing_kernels = {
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
