#include "src/gravity/gravity.h"

#include "kernels/physics/gather.h"

static tf_status narrow_groups(tf_gravity *gravity, tf_targets *targets, tf_error *error)
{
    tf_group_narrowing *narrowing = &gravity->narrowing;
    uint32_t entries[2];
    narrowing->targets = *targets;
    const size_t bytes = (targets->groups + 1) * sizeof *targets->group_begin;
    TF_TRY(tf_arena_reserve(gravity->arena, &narrowing->group_begin, bytes, error));
    TF_TRY(tf_arena_reserve(gravity->arena, &narrowing->ranks, bytes, error));
    TF_TRY(gravity->device->kernels->narrow_groups(gravity->device, narrowing, error));
    TF_TRY(tf_download(gravity->device, entries, narrowing->entries, sizeof entries, error));
    targets->group_begin = narrowing->group_begin;
    targets->region_begin = narrowing->region_begin;
    targets->groups = entries[0] - 1;
    targets->regions = entries[1] - 1;
    return TF_OK;
}

tf_status tf_keep_active(tf_gravity *gravity, tf_targets *targets, tf_error *error)
{
    tf_active_selection *selection = &gravity->selection;
    selection->candidate_count = targets->count;
    selection->row = targets->row;
    selection->activity = gravity->activity;
    selection->count = targets->count = gravity->targets.count - gravity->idle;
    targets->chosen = gravity->active_rows ? gravity->active_rows : selection->chosen;
    if (!gravity->active_rows)
        TF_TRY(gravity->device->kernels->select_active(gravity->device, selection, error));
    if (targets->count < gravity->device->lone_targets && !gravity->key_range) { /* LETs need regions */
        targets->group_begin = targets->region_begin = NULL;
        targets->groups = targets->regions = 0;
    }
    return targets->group_begin ? narrow_groups(gravity, targets, error) : TF_OK;
}

tf_status tf_drift_idle(tf_device *device, tf_lag *lag, tf_error *error)
{
    if (!lag || lag->idle_phase == lag->phase)
        return TF_OK;
    TF_TRY(device->kernels->drift(device, &(tf_drift){*lag, .count = lag->count}, error));
    lag->idle_phase = lag->phase;
    return TF_OK;
}

tf_status tf_gravity_fetch(tf_gravity *gravity, const void *from, const uint32_t *rows, uint32_t count,
                           void *to, tf_error *error)
{
    tf_device *device = gravity->device;
    for (uint32_t first = 0; first < count; first += TF_DIRECT_BATCH) {
        const uint32_t some = TF_MIN(count - first, TF_DIRECT_BATCH);
        const tf_gather from_rows = {gravity->rows, some, sizeof(tf_body), from, gravity->batch};
        TF_TRY(tf_upload(device, gravity->rows, rows + first, some * sizeof *rows, error));
        TF_TRY(device->kernels->gather(device, &from_rows, error));
        TF_TRY(tf_download(device, (tf_force *)to + first, gravity->batch, some * sizeof(tf_force), error));
    }
    return TF_OK;
}

tf_status tf_find_id(tf_device *device, const tf_body_set *set, uint32_t body, int64_t *id, tf_error *error)
{
    if (set->row)
        TF_TRY(tf_download(device, &body, &set->row[body], sizeof body, error));
    if (set->store_rows)
        TF_TRY(tf_download(device, &body, &set->store_rows[body], sizeof body, error));
    *id = body;
    return set->store ? tf_store_read(set->store, "ids", body, id, error) : TF_OK;
}
