/* Before and after a walk: the active targets in what is left of their groups, and their error estimates. */
#include "kernels/cpu/internal.h"
#include "kernels/physics/gravity/walk.h"

tf_status tf_cpu_select_active(tf_device *device, const tf_active_selection *selection, tf_error *error)
{
    const tf_active_selection own = *selection;
    for (uint32_t k = 0, found = 0; found < own.count; k++) {
        const uint32_t index = own.chosen[found] = own.candidates ? own.candidates[k] : k;
        found += tf_is_active(own.activity, own.row ? own.row[index] : index);
    }
    return TF_OK;
}

/* Returns the number of entries. It leaps to the run after each chosen target, so idle runs cost nothing. */
static uint32_t narrow(const tf_targets *targets, const uint32_t *begin, uint32_t runs, uint32_t *narrowed)
{
    uint32_t entries = 0;
    for (uint32_t run = 0, slot = 0; run <= runs;) {
        while (slot < targets->count && targets->chosen[slot] < begin[run])
            slot++;
        narrowed[entries++] = slot;
        if (slot == targets->count)
            break;
        run += tf_rank_among(begin + run, runs + 1 - run, targets->chosen[slot] + 1);
    }
    return entries;
}

tf_status tf_cpu_narrow_groups(tf_device *device, const tf_group_narrowing *work, tf_error *error)
{
    const tf_targets *targets = &work->targets;
    work->entries[0] = narrow(targets, targets->group_begin, targets->groups, work->group_begin);
    work->entries[1] = narrow(targets, targets->region_begin, targets->regions, work->region_begin);
    return TF_OK;
}

tf_status tf_cpu_count_estimates(tf_device *device, const tf_estimate_histogram *histogram, tf_error *error)
{
    TF_FOR_EACH_ROW(device, tf_count_estimate, histogram, histogram->targets.count);
    return TF_OK;
}

tf_status tf_cpu_keep_scales(tf_device *device, const tf_scale_keeping *work, tf_error *error)
{
    TF_FOR_EACH_ROW(device, tf_keep_scale, work, work->targets.count);
    return TF_OK;
}
