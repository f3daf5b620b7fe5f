#include "src/nbody/gravity.h"

#include <stdlib.h>

void tf_gravity_declare(tf_gravity *gravity, uint32_t bodies, tf_arena *arena)
{
    const size_t batch = gravity->territory ? TF_EXACT_BATCH : TF_MIN(bodies, TF_EXACT_BATCH);
    gravity->count = bodies;
    TF_DECLARE(arena, "chosen rows", TF_SCRATCH, gravity->rows, (size_t)bodies);
    TF_DECLARE(arena, "exact batch", TF_SCRATCH, gravity->batch, batch);
    TF_DECLARE(arena, "exact slices", TF_SCRATCH, gravity->workspace, batch * TF_EXACT_SLICES);
    TF_DECLARE(arena, "regions", TF_SCRATCH, gravity->regions,
               (size_t)tf_room_for_regions(bodies, gravity->territory));
    TF_DECLARE(arena, "walk report", TF_SCRATCH, gravity->report, 1);
    TF_DECLARE(arena, "first broken row", TF_SCRATCH, gravity->first_broken, 1);
}

void tf_gravity_declare_selection(tf_gravity *gravity, tf_arena *arena)
{
    tf_selection *selection = &gravity->selection;
    const size_t n = gravity->count;
    selection->workspace_bytes = tf_tree_workspace_bytes(n);
    TF_DECLARE(arena, "active bodies", TF_SCRATCH, selection->chosen, n);
    TF_DECLARE(arena, "active groups", TF_SCRATCH, selection->group_begin, n + 1);
    TF_DECLARE(arena, "active regions", TF_SCRATCH, selection->region_begin,
               tf_room_for_regions(gravity->count, gravity->territory) + 1);
    TF_DECLARE(arena, "active entries", TF_SCRATCH, selection->entries, 2);
    TF_DECLARE_BYTES(arena, "selection workspace", TF_SCRATCH, selection->workspace,
                     selection->workspace_bytes);
}

tf_status tf_gravity_declare_sharing(tf_gravity *gravity, int ranks, tf_arena *arena, tf_error *error)
{
    if (ranks == 1)
        return TF_OK;
    TF_DECLARE(arena, "own field", TF_SCRATCH, gravity->pair.own, (size_t)gravity->count);
    TF_DECLARE(arena, "foreign field", TF_SCRATCH, gravity->pair.foreign, (size_t)gravity->count);
    TF_DECLARE(arena, "identity", TF_SCRATCH, gravity->pair.identity, (size_t)gravity->count);
    TF_TRY(tf_remote_declare(&gravity->remote, arena, error));
    return tf_essentials_declare(&gravity->essentials, gravity->count,
                                 tf_room_for_regions(gravity->count, gravity->territory), ranks, arena,
                                 error);
}

void tf_gravity_free(tf_gravity *gravity)
{
    free(gravity->remote.round);
    tf_essentials_free(&gravity->essentials);
}

tf_opening tf_opening_by_angle(double angle)
{
    /* A cell at that angle is wrong by about a third of the angle's cube; local expansions get less than
     * that. */
    const float cube = (float)(angle * angle * angle);
    return (tf_opening){.angle = (float)angle, .of_own = cube / 8, .round_off = TF_MAX(cube / 100, 1e-6F)};
}

static tf_status keep_active(tf_gravity *gravity, tf_targets *targets, tf_error *error)
{
    tf_selection *selection = &gravity->selection;
    uint32_t entries[2] = {1, 1};
    selection->all = *targets;
    selection->activity = gravity->activity;
    selection->count = gravity->count - gravity->idle;
    TF_TRY(tf_kernels_of(gravity->device)->select_active(gravity->device, selection, error));
    if (targets->row)
        TF_TRY(tf_download(gravity->device, entries, selection->entries, sizeof entries, error));
    targets->chosen = selection->chosen;
    targets->count = selection->count;
    targets->group_begin = selection->group_begin;
    targets->region_begin = selection->region_begin;
    targets->groups = entries[0] - 1;
    targets->regions = entries[1] - 1;
    return TF_OK;
}

tf_status tf_gravity_exactly(tf_gravity *gravity, tf_error *error)
{
    tf_targets targets = {.count = gravity->count};
    if (gravity->idle > 0)
        TF_TRY(keep_active(gravity, &targets, error));
    if (!gravity->device->team)
        return tf_sum_own(gravity, targets.chosen, targets.count, gravity->field, error);
    TF_TRY(tf_sum_own(gravity, targets.chosen, targets.count, gravity->pair.own, error));
    TF_TRY(tf_sum_remote(gravity, targets.chosen, targets.count, gravity->field, error));
    const tf_field_pair pair = {targets, gravity->pair.own, gravity->field, .field = gravity->field};
    return tf_sharing_of(gravity->device)->add_fields(gravity->device, &pair, error);
}

/* Sources without mass would leave every target in doubt, so they are given no species. */
static tf_status start_walk(const tf_gravity *gravity, const tf_walk *walk, tf_error *error)
{
    tf_device *device = gravity->device;
    TF_TRY(tf_fill(device, gravity->report, 0, sizeof *gravity->report, error));
    if (walk->sources.species.count == 0)
        return TF_OK;
    TF_TRY(tf_kernels_of(device)->walk_regions(device, walk, error));
    return tf_kernels_of(device)->walk_groups(device, walk, error);
}

static tf_status finish_walk(const tf_gravity *gravity, const tf_walk *walk, tf_exact_pass *sum_exactly,
                             tf_walk_report *work, tf_error *error)
{
    tf_walk_report done;
    TF_TRY(tf_download(gravity->device, &done, gravity->report, sizeof done, error));
    *work = (tf_walk_report){work->pairs + done.pairs, work->near_cells + done.near_cells,
                             work->far_cells + done.far_cells, work->doubtful + done.doubtful};
    return sum_exactly(gravity, gravity->rows, done.doubtful, walk->field, error);
}

static tf_status walk_alone(tf_gravity *gravity, const tf_walk *walk, tf_error *error)
{
    TF_TRY(start_walk(gravity, walk, error));
    return finish_walk(gravity, walk, tf_sum_own, &gravity->work, error);
}

/* Both walks read the previous field, and the second writes over it. */
static tf_status walk_together(tf_gravity *gravity, const tf_walk *walk, tf_error *error)
{
    tf_device *device = gravity->device;
    tf_field_pair pair = gravity->pair;
    pair.targets = walk->targets;
    pair.field = walk->opening.of_total > 0 ? gravity->field : NULL;
    pair.estimates = walk->estimates;
    TF_TRY(tf_sharing_of(device)->recall_field(device, &pair, error));
    tf_gravity in_tree_order = *gravity;
    in_tree_order.bodies = walk->targets.bodies;
    in_tree_order.row = walk->targets.row;
    tf_walk foreign = *walk;
    foreign.targets.row = pair.identity;
    foreign.previous = foreign.field = pair.foreign;
    tf_walk own = foreign;
    own.field = pair.own;
    foreign.estimates = walk->estimates ? pair.foreign_estimates : NULL;

    TF_TRY(tf_essentials_send(&gravity->essentials, &own, gravity->territory, error));
    if (gravity->essentials.outlines[device->team->rank].roots == 0) {
        own.sources.species.count = 0;
        TF_TRY(tf_fill(device, own.field, 0, gravity->count * sizeof *own.field, error));
        if (own.estimates)
            TF_TRY(tf_fill(device, own.estimates, 0, gravity->count * sizeof *own.estimates, error));
    }
    /* A GPU walks while the trees travel. On a CPU this thread has to do both, and others would wait for it.
     */
    if (device->backend == TF_BACKEND_CPU)
        tf_team_wait(device->team);
    TF_TRY(start_walk(gravity, &own, error));
    TF_TRY(tf_essentials_receive(&gravity->essentials, &foreign.sources, error));
    TF_TRY(finish_walk(&in_tree_order, &own, tf_sum_own, &gravity->work, error));
    TF_TRY(start_walk(gravity, &foreign, error));
    TF_TRY(finish_walk(&in_tree_order, &foreign, tf_sum_remote, &gravity->work, error));
    pair.field = gravity->field;
    pair.foreign = foreign.sources.species.count > 0 ? pair.foreign : NULL;
    return tf_sharing_of(device)->add_fields(device, &pair, error);
}

static tf_status add_up_work(tf_gravity *gravity, tf_error *error)
{
    tf_walk_report *work = &gravity->work;
    int64_t sums[] = {gravity->count,           gravity->count - gravity->idle,
                      (int64_t)work->pairs,     (int64_t)work->near_cells,
                      (int64_t)work->far_cells, work->doubtful};
    gravity->own_work = tf_work_in_pairs(work);
    TF_TRY(tf_team_reduce(gravity->device->team, TF_SUM, sums, TF_COUNT(sums), error));
    gravity->total = sums[0];
    gravity->active = sums[1];
    *work = (tf_walk_report){(uint64_t)sums[2], (uint64_t)sums[3], (uint64_t)sums[4],
                             (uint32_t)TF_MIN(sums[5], UINT32_MAX)};
    return TF_OK;
}

tf_status tf_gravity_by_tree(tf_gravity *gravity, const tf_octree *octree, tf_opening opening,
                             tf_error *error)
{
    tf_walk walk = {
        .sources = tf_octree_sources(octree),
        .targets = tf_octree_targets(octree),
        .law = gravity->law,
        .opening = opening,
        .populations = gravity->populations,
        .previous = gravity->field,
        .field = gravity->field,
        .estimates = opening.of_total > 0 ? gravity->estimates : NULL,
        .regions = gravity->regions,
        .doubtful_rows = gravity->rows,
        .report = gravity->report,
    };
    walk.populations.row = walk.targets.row;
    gravity->work = (tf_walk_report){0};
    if (gravity->idle > 0)
        TF_TRY(keep_active(gravity, &walk.targets, error));
    gravity->walked = walk.targets;
    TF_TRY(gravity->device->team ? walk_together(gravity, &walk, error) : walk_alone(gravity, &walk, error));
    return add_up_work(gravity, error);
}

tf_status tf_gravity_fetch(tf_gravity *gravity, const void *from, const uint32_t *rows, uint32_t count,
                           void *to, tf_error *error)
{
    tf_device *device = gravity->device;
    for (uint32_t first = 0; first < count; first += TF_EXACT_BATCH) {
        const uint32_t some = TF_MIN(count - first, TF_EXACT_BATCH);
        const tf_table_copy from_rows = tf_row_copy(gravity->rows, some, from, gravity->batch);
        TF_TRY(tf_upload(device, gravity->rows, rows + first, some * sizeof *rows, error));
        TF_TRY(tf_kernels_of(device)->gather(device, &from_rows, error));
        TF_TRY(tf_download(device, (tf_field *)to + first, gravity->batch, some * sizeof(tf_field), error));
    }
    return TF_OK;
}

tf_status tf_gravity_sample_exact(tf_gravity *gravity, const uint32_t *rows, uint32_t count, tf_field *field,
                                  tf_error *error)
{
    TF_TRY(tf_upload(gravity->device, gravity->rows, rows, count * sizeof *rows, error));
    TF_TRY(tf_sum_own_batch(gravity, gravity->rows, count, error));
    TF_TRY(tf_download(gravity->device, field, gravity->batch, count * sizeof *field, error));
    if (!gravity->device->team)
        return TF_OK;
    tf_field remote[TF_EXACT_BATCH];
    TF_TRY(tf_sum_remote(gravity, gravity->rows, count, gravity->pair.own, error));
    TF_TRY(tf_gravity_fetch(gravity, gravity->pair.own, rows, count, remote, error));
    for (uint32_t k = 0; k < count; k++)
        tf_add_field(&field[k], &remote[k]);
    return TF_OK;
}
