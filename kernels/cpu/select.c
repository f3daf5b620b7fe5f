/* Before and after a walk: the active targets in what is left of their groups, and their error estimates. */
#include "kernels/cpu/internal.h"
#include "kernels/physics/walk.h"

/* Returns the number of entries. */
static uint32_t narrow(const tf_active_selection *selection, const uint32_t *begin, uint32_t runs,
                       uint32_t *narrowed)
{
    uint32_t entries = 0, slot = 0;
    for (uint32_t run = 0; run <= runs; run++) {
        while (slot < selection->count && selection->chosen[slot] < begin[run])
            slot++;
        if (entries == 0 || narrowed[entries - 1] != slot)
            narrowed[entries++] = slot;
    }
    return entries;
}

tf_status tf_cpu_select_active(tf_device *device, const tf_active_selection *selection, tf_error *error)
{
    const tf_targets *all = &selection->all;
    for (uint32_t index = 0, found = 0; found < selection->count; index++) {
        selection->chosen[found] = index;
        found += tf_is_active(selection->activity, tf_row_of(all, index));
    }
    if (all->group_begin) {
        selection->entries[0] = narrow(selection, all->group_begin, all->groups, selection->group_begin);
        selection->entries[1] = narrow(selection, all->region_begin, all->regions, selection->region_begin);
    }
    return TF_OK;
}

tf_status tf_cpu_count_estimates(tf_device *device, const tf_estimate_histogram *histogram, tf_error *error)
{
#pragma omp parallel for num_threads(tf_threads_for(device, histogram->targets.count))
    for (size_t k = 0; k < histogram->targets.count; k++)
        tf_count_estimate(histogram, k);
    return TF_OK;
}

tf_status tf_cpu_keep_scales(tf_device *device, const tf_scale_keeping *work, tf_error *error)
{
#pragma omp parallel for num_threads(tf_threads_for(device, work->targets.count))
    for (size_t k = 0; k < work->targets.count; k++)
        tf_keep_scale(work, k);
    return TF_OK;
}
