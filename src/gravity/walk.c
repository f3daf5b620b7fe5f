#include "src/gravity/walk.h"

#include "src/gravity/direct.h"
#include "src/gravity/periodic.h"

tf_opening tf_opening_by_angle(double angle)
{
    /* A cell at that angle is wrong by about a third of the angle's cube. M2L is allowed less. */
    const float cube = (float)(angle * angle * angle);
    return (tf_opening){
        .angle = (float)angle, .monopole_share = cube / 8, .round_off = TF_MAX(cube / 100, 1e-6F)};
}

static tf_walk with_room(const tf_gravity *gravity, const tf_walk *walk, uint32_t direct_room)
{
    tf_walk whole = *walk;
    whole.direct_rows = gravity->rows;
    whole.direct_room = direct_room;
    whole.region_cells = gravity->region_cells;
    whole.region_room = gravity->region_room;
    return whole;
}

/* Massless sources have no classes, and are skipped: zero forces would be sent to the direct sum. */
static tf_status start_walk(const tf_gravity *gravity, const tf_walk *walk, uint32_t direct_room,
                            tf_error *error)
{
    tf_device *device = gravity->device;
    TF_TRY(tf_fill(device, gravity->report, 0, sizeof *gravity->report, error));
    if (walk->sources.classes.count == 0)
        return TF_OK;
    const tf_walk started = with_room(gravity, walk, direct_room);
    TF_TRY(device->kernels->walk_regions(device, &started, error));
    return device->kernels->walk_groups(device, &started, error);
}

static tf_status keep_scales(const tf_gravity *gravity, const tf_walk *walk, tf_targets targets,
                             tf_error *error)
{
    const tf_scale_keeping keeping = {targets, gravity->force, walk->per_GM, gravity->scales};
    return targets.count > 0 ? gravity->device->kernels->keep_scales(gravity->device, &keeping, error)
                             : TF_OK;
}

/* A walk that has run out of room is done again with more. If the regions' lists did not fit, it has changed
 * nothing. If the list for the direct sum did not, the second goes by newer scales: so every walk starts with
 * the same room for that, or a resume would change the bits. */
static tf_status await_walk(tf_gravity *gravity, const tf_walk *walk, tf_walk_report *done, tf_error *error)
{
    for (uint32_t room = gravity->row_room;;) {
        TF_TRY(tf_download(gravity->device, done, gravity->report, sizeof *done, error));
        if (done->has_groups_left) {
            const tf_walk rest = with_room(gravity, walk, room);
            TF_TRY(gravity->device->kernels->walk_groups(gravity->device, &rest, error));
            continue;
        }
        if (done->region_cells > gravity->region_room) {
            gravity->region_room = done->region_cells + done->region_cells / 8;
            TF_TRY(tf_arena_regrow(gravity->arena, &gravity->region_cells,
                                   gravity->region_room * sizeof *gravity->region_cells, error));
        } else if (done->direct > room) {
            room = (uint32_t)TF_MIN(2 * (size_t)done->direct, gravity->targets.count);
            TF_TRY(tf_arena_reserve(gravity->arena, &gravity->rows, room * sizeof *gravity->rows, error));
        } else {
            return TF_OK;
        }
        TF_TRY(start_walk(gravity, walk, room, error));
    }
}

static tf_status finish_walk(tf_gravity *gravity, const tf_walk *walk, tf_direct_call *sum_directly,
                             tf_error *error)
{
    tf_walk_report done, *work = &gravity->work;
    TF_TRY(await_walk(gravity, walk, &done, error));
    *work = (tf_walk_report){work->p2p + done.p2p,       work->m2p + done.m2p,           work->m2l + done.m2l,
                             work->direct + done.direct, work->deferred + done.deferred, done.region_cells};
    if (!walk->is_by_index) {
        TF_TRY(sum_directly(gravity, gravity->rows, done.direct, walk->force, error));
        return keep_scales(gravity, walk, (tf_targets){.chosen = gravity->rows, .count = done.direct}, error);
    }
    tf_gravity in_tree_order = *gravity;
    in_tree_order.targets.bodies = walk->targets.bodies;
    in_tree_order.targets.softenings = walk->targets.softenings;
    in_tree_order.targets.row = walk->targets.row;
    in_tree_order.sources = in_tree_order.targets;
    return sum_directly(&in_tree_order, gravity->rows, done.direct, walk->force, error);
}

/* Walks this rank's tree while the LETs travel, and then walks those. */
static tf_status walk_local_and_remote(tf_gravity *gravity, const tf_walk *walk, tf_error *error)
{
    tf_device *device = gravity->device;
    tf_force_sum sum = gravity->sum;
    sum.targets = walk->targets;
    sum.least_acceleration = walk->law.least_acceleration;
    sum.estimates = walk->estimates;
    tf_walk remote = *walk;
    remote.is_by_index = true;
    remote.force = sum.remote;
    tf_walk local = remote;
    local.force = sum.local;
    remote.estimates = walk->estimates ? sum.remote_estimates : NULL;

    TF_TRY(tf_let_send(&gravity->let, &local, gravity->key_range, error));
    if (gravity->let.headers[device->comm->rank].roots == 0) {
        local.sources.classes.count = 0;
        TF_TRY(tf_fill(device, local.force, 0, gravity->targets.count * sizeof *local.force, error));
        if (local.estimates)
            TF_TRY(
                tf_fill(device, local.estimates, 0, gravity->targets.count * sizeof *local.estimates, error));
    }
    /* On a CPU this thread would have to walk and to transfer, and other ranks would wait for it. */
    if (device->backend == TF_BACKEND_CPU)
        tf_comm_wait(device->comm);
    TF_TRY(start_walk(gravity, &local, gravity->row_room, error));
    TF_TRY(tf_let_receive(&gravity->let, &remote.sources, error));
    TF_TRY(finish_walk(gravity, &local, tf_direct_local, error));
    TF_TRY(start_walk(gravity, &remote, gravity->row_room, error));
    TF_TRY(finish_walk(gravity, &remote, tf_direct_remote, error));
    sum.force = gravity->force;
    sum.remote = remote.sources.classes.count > 0 ? sum.remote : NULL;
    TF_TRY(device->kernels->add_forces(device, &sum, error));
    return keep_scales(gravity, walk, walk->targets, error);
}

static tf_status add_up_work(tf_gravity *gravity, tf_error *error)
{
    tf_walk_report *work = &gravity->work;
    int64_t sums[] = {
        (int64_t)work->p2p,     (int64_t)work->m2p,
        (int64_t)work->m2l,     work->direct,
        gravity->targets.count, gravity->idle,
        gravity->sources.count, gravity->walked.group_begin ? gravity->walked.groups : gravity->walked.count};
    gravity->own_work = tf_work_in_pairs(work);
    TF_TRY(tf_comm_allreduce(gravity->device->comm, TF_SUM, sums, TF_COUNT(sums), error));
    gravity->total = sums[4];
    gravity->active = sums[4] - sums[5];
    gravity->total_sources = sums[6];
    gravity->groups = sums[7];
    *work = (tf_walk_report){(uint64_t)sums[0], (uint64_t)sums[1], (uint64_t)sums[2],
                             (uint32_t)TF_MIN(sums[3], UINT32_MAX), work->deferred};
    return TF_OK;
}

tf_status tf_walk_tree(tf_gravity *gravity, tf_opening opening, tf_error *error)
{
    const tf_targets all = tf_octree_targets(gravity->target_tree);
    TF_TRY(
        tf_arena_reserve(gravity->arena, &gravity->regions, all.regions * sizeof *gravity->regions, error));
    TF_TRY(tf_arena_reserve(gravity->arena, &gravity->deferred,
                            tf_room_for_deferred(all.count, all.groups) * sizeof *gravity->deferred, error));
    if (gravity->law.box > 0)
        tf_use_mesh_split(gravity);
    tf_walk walk = {
        .sources = tf_octree_sources(gravity->source_tree),
        .targets = all,
        .law = gravity->law,
        .opening = opening,
        .populations = gravity->populations,
        .scales = gravity->scales,
        .per_GM = 1 / (gravity->law.G * gravity->source_tree->tree.mass_unit),
        .force = gravity->force,
        .estimates = opening.tolerance > 0 ? gravity->estimates : NULL,
        .regions = gravity->regions,
        .deferred = gravity->deferred,
        .workspace = gravity->workspace,
        .workspace_bytes = gravity->workspace_bytes,
        .report = gravity->report,
    };
    if (gravity->sources.lag)
        walk.sources.lag = *gravity->sources.lag;

    gravity->work = (tf_walk_report){0};
    if (gravity->idle > 0)
        TF_TRY(tf_keep_active(gravity, &walk.targets, error));
    gravity->walked = walk.targets;
    if (gravity->device->comm) {
        TF_TRY(walk_local_and_remote(gravity, &walk, error));
    } else {
        TF_TRY(start_walk(gravity, &walk, gravity->row_room, error));
        TF_TRY(finish_walk(gravity, &walk, tf_direct_local, error));
    }
    if (gravity->law.box > 0)
        TF_TRY(
            tf_add_mesh_forces(gravity, (tf_partial_forces){walk.targets, walk.force, true}, &walk, error));
    return add_up_work(gravity, error);
}
