/* The active targets, and what is left of their groups and regions. */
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
        found += tf_is_active(selection->activity, all->row ? all->row[index] : index);
    }
    if (all->row) {
        selection->entries[0] = narrow(selection, all->group_begin, all->groups, selection->group_begin);
        selection->entries[1] = narrow(selection, all->region_begin, all->regions, selection->region_begin);
    }
    return TF_OK;
}
