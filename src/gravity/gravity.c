#include "src/gravity/gravity.h"

#include <stdlib.h>

void tf_gravity_declare(tf_gravity *gravity, uint32_t bodies, tf_arena *arena)
{
    const size_t batch = gravity->key_range ? TF_DIRECT_BATCH : TF_MIN(bodies, TF_DIRECT_BATCH);
    gravity->count = bodies;
    TF_DECLARE(arena, "chosen rows", TF_SCRATCH, gravity->rows, (size_t)bodies);
    TF_DECLARE(arena, "exact batch", TF_SCRATCH, gravity->batch, batch);
    TF_DECLARE(arena, "exact slices", TF_SCRATCH, gravity->workspace, batch * TF_DIRECT_SLICES);
    TF_DECLARE(arena, "regions", TF_SCRATCH, gravity->regions,
               (size_t)tf_room_for_regions(bodies, gravity->key_range));
    TF_DECLARE(arena, "walk report", TF_SCRATCH, gravity->report, 1);
    TF_DECLARE(arena, "first broken row", TF_SCRATCH, gravity->first_broken, 1);
}

void tf_gravity_declare_selection(tf_gravity *gravity, tf_arena *arena)
{
    tf_active_selection *selection = &gravity->selection;
    const size_t n = gravity->count;
    selection->workspace_bytes = tf_tree_workspace_bytes(n);
    TF_DECLARE(arena, "active bodies", TF_SCRATCH, selection->chosen, n);
    TF_DECLARE(arena, "active groups", TF_SCRATCH, selection->group_begin, n + 1);
    TF_DECLARE(arena, "active regions", TF_SCRATCH, selection->region_begin,
               tf_room_for_regions(gravity->count, gravity->key_range) + 1);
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
    return tf_let_declare(&gravity->let, gravity->count,
                          tf_room_for_regions(gravity->count, gravity->key_range), ranks, arena, error);
}

void tf_gravity_free(tf_gravity *gravity)
{
    free(gravity->remote.round);
    tf_let_free(&gravity->let);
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
    tf_active_selection *selection = &gravity->selection;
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

tf_status tf_gravity_direct(tf_gravity *gravity, tf_error *error)
{
    tf_targets targets = {.count = gravity->count};
    if (gravity->idle > 0)
        TF_TRY(keep_active(gravity, &targets, error));
    if (!gravity->device->comm)
        return tf_direct_local(gravity, targets.chosen, targets.count, gravity->force, error);
    TF_TRY(tf_direct_local(gravity, targets.chosen, targets.count, gravity->pair.own, error));
    TF_TRY(tf_direct_remote(gravity, targets.chosen, targets.count, gravity->force, error));
    const tf_force_sum pair = {targets, gravity->pair.own, gravity->force, .force = gravity->force};
    return tf_sharing_of(gravity->device)->add_forces(gravity->device, &pair, error);
}

/* Sources without mass would leave every target in doubt, so they are given no species. */
static tf_status start_walk(const tf_gravity *gravity, const tf_walk *walk, tf_error *error)
{
    tf_device *device = gravity->device;
    TF_TRY(tf_fill(device, gravity->report, 0, sizeof *gravity->report, error));
    if (walk->sources.classes.count == 0)
        return TF_OK;
    TF_TRY(tf_kernels_of(device)->walk_regions(device, walk, error));
    return tf_kernels_of(device)->walk_groups(device, walk, error);
}

static tf_status finish_walk(const tf_gravity *gravity, const tf_walk *walk, tf_direct_pass *sum_directly,
                             tf_walk_report *work, tf_error *error)
{
    tf_walk_report done;
    TF_TRY(tf_download(gravity->device, &done, gravity->report, sizeof done, error));
    *work = (tf_walk_report){work->p2p + done.p2p, work->m2p + done.m2p, work->m2l + done.m2l,
                             work->direct + done.direct};
    return sum_directly(gravity, gravity->rows, done.direct, walk->force, error);
}

static tf_status walk_alone(tf_gravity *gravity, const tf_walk *walk, tf_error *error)
{
    TF_TRY(start_walk(gravity, walk, error));
    return finish_walk(gravity, walk, tf_direct_local, &gravity->work, error);
}

/* Both walks read the previous field, and the second writes over it. */
static tf_status walk_together(tf_gravity *gravity, const tf_walk *walk, tf_error *error)
{
    tf_device *device = gravity->device;
    tf_force_sum pair = gravity->pair;
    pair.targets = walk->targets;
    pair.force = walk->opening.of_total > 0 ? gravity->force : NULL;
    pair.estimates = walk->estimates;
    TF_TRY(tf_sharing_of(device)->sort_forces(device, &pair, error));
    tf_gravity in_tree_order = *gravity;
    in_tree_order.bodies = walk->targets.bodies;
    in_tree_order.row = walk->targets.row;
    tf_walk foreign = *walk;
    foreign.targets.row = pair.identity;
    foreign.previous = foreign.force = pair.foreign;
    tf_walk own = foreign;
    own.force = pair.own;
    foreign.estimates = walk->estimates ? pair.foreign_estimates : NULL;

    TF_TRY(tf_let_send(&gravity->let, &own, gravity->key_range, error));
    if (gravity->let.headers[device->comm->rank].roots == 0) {
        own.sources.classes.count = 0;
        TF_TRY(tf_fill(device, own.force, 0, gravity->count * sizeof *own.force, error));
        if (own.estimates)
            TF_TRY(tf_fill(device, own.estimates, 0, gravity->count * sizeof *own.estimates, error));
    }
    /* A GPU walks while the trees travel. On a CPU this thread has to do both, and others would wait for it.
     */
    if (device->backend == TF_BACKEND_CPU)
        tf_comm_wait(device->comm);
    TF_TRY(start_walk(gravity, &own, error));
    TF_TRY(tf_let_receive(&gravity->let, &foreign.sources, error));
    TF_TRY(finish_walk(&in_tree_order, &own, tf_direct_local, &gravity->work, error));
    TF_TRY(start_walk(gravity, &foreign, error));
    TF_TRY(finish_walk(&in_tree_order, &foreign, tf_direct_remote, &gravity->work, error));
    pair.force = gravity->force;
    pair.foreign = foreign.sources.classes.count > 0 ? pair.foreign : NULL;
    return tf_sharing_of(device)->add_forces(device, &pair, error);
}

static tf_status add_up_work(tf_gravity *gravity, tf_error *error)
{
    tf_walk_report *work = &gravity->work;
    int64_t sums[] = {gravity->count,     gravity->count - gravity->idle,
                      (int64_t)work->p2p, (int64_t)work->m2p,
                      (int64_t)work->m2l, work->direct};
    gravity->own_work = tf_work_in_pairs(work);
    TF_TRY(tf_comm_allreduce(gravity->device->comm, TF_SUM, sums, TF_COUNT(sums), error));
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
        .previous = gravity->force,
        .force = gravity->force,
        .estimates = opening.of_total > 0 ? gravity->estimates : NULL,
        .regions = gravity->regions,
        .direct_rows = gravity->rows,
        .report = gravity->report,
    };
    walk.populations.row = walk.targets.row;
    gravity->work = (tf_walk_report){0};
    if (gravity->idle > 0)
        TF_TRY(keep_active(gravity, &walk.targets, error));
    gravity->walked = walk.targets;
    TF_TRY(gravity->device->comm ? walk_together(gravity, &walk, error) : walk_alone(gravity, &walk, error));
    return add_up_work(gravity, error);
}

tf_status tf_gravity_fetch(tf_gravity *gravity, const void *from, const uint32_t *rows, uint32_t count,
                           void *to, tf_error *error)
{
    tf_device *device = gravity->device;
    for (uint32_t first = 0; first < count; first += TF_DIRECT_BATCH) {
        const uint32_t some = TF_MIN(count - first, TF_DIRECT_BATCH);
        const tf_table_copy from_rows = tf_row_copy(gravity->rows, some, from, gravity->batch);
        TF_TRY(tf_upload(device, gravity->rows, rows + first, some * sizeof *rows, error));
        TF_TRY(tf_kernels_of(device)->gather(device, &from_rows, error));
        TF_TRY(tf_download(device, (tf_force *)to + first, gravity->batch, some * sizeof(tf_force), error));
    }
    return TF_OK;
}

tf_status tf_gravity_sample_direct(tf_gravity *gravity, const uint32_t *rows, uint32_t count, tf_force *force,
                                   tf_error *error)
{
    TF_TRY(tf_upload(gravity->device, gravity->rows, rows, count * sizeof *rows, error));
    TF_TRY(tf_direct_local_batch(gravity, gravity->rows, count, error));
    TF_TRY(tf_download(gravity->device, force, gravity->batch, count * sizeof *force, error));
    if (!gravity->device->comm)
        return TF_OK;
    tf_force remote[TF_DIRECT_BATCH];
    TF_TRY(tf_direct_remote(gravity, gravity->rows, count, gravity->pair.own, error));
    TF_TRY(tf_gravity_fetch(gravity, gravity->pair.own, rows, count, remote, error));
    for (uint32_t k = 0; k < count; k++)
        tf_add_force(&force[k], &remote[k]);
    return TF_OK;
}
