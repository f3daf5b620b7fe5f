/* Cells and groups from sorted keys, level by level from the top. */
#include "kernels/physics/split.h"

#include <string.h>

#include "kernels/cpu/internal.h"

tf_status tf_cpu_plant_roots(tf_device *device, const tf_tree *tree, tf_error *error)
{
    memset(tree->starts_group, 0, tree->count);
    tf_plant_roots(tree);
    return TF_OK;
}

static uint32_t claim(uint32_t *counter, uint32_t count)
{
    return __atomic_fetch_add(counter, count, __ATOMIC_RELAXED);
}

static void mark_groups(const tf_tree *tree, const uint32_t cut[9])
{
    uint32_t groups = 0;
    for (int octant = 1; octant < 8; octant++) {
        const int reach = tf_cut_reach(octant);
        if (tf_cut_starts_group(cut[octant - reach], cut[octant], cut[octant + reach])) {
            tree->starts_group[cut[octant]] = 1;
            groups++;
        }
    }
    if (groups > 0)
        claim(&tree->report->groups, groups);
}

static void split_cell(const tf_tree *tree, uint32_t cell)
{
    const tf_span span = tree->spans[cell];
    if (!tf_wants_split(span))
        return;
    if (tf_is_crowded(tree, span)) {
        claim(&tree->report->crowded, 1);
        return;
    }
    uint32_t cut[9] = {span.begin}, children = 0;
    for (int octant = 1; octant <= 8; octant++) {
        cut[octant] = octant < 8 ? tf_octant_begin(tree, span, octant) : span.end;
        children += cut[octant] > cut[octant - 1];
    }
    uint32_t child = claim(&tree->report->cells, children);
    if (child + children > tree->cell_capacity)
        return;
    tf_link_children(tree, cell, child, children);
    for (int octant = 0; octant < 8; octant++)
        if (cut[octant] < cut[octant + 1])
            tf_start_cell(tree, child++, cut[octant], cut[octant + 1], cell);
    mark_groups(tree, cut);
}

tf_status tf_cpu_split(tf_device *device, const tf_tree *tree, tf_error *error)
{
    tf_tree_report *report = tree->report;
    report->crowded = 0;
    for (uint32_t begin = 0, end = report->cells; begin < end && end <= tree->cell_capacity;
         begin = end, end = report->cells) {
#pragma omp parallel for schedule(dynamic, 256) num_threads(tf_threads_for(device, 8 * (size_t)(end - begin)))
        for (uint32_t cell = begin; cell < end; cell++)
            split_cell(tree, cell);
        report->depth++;
    }
    return TF_OK;
}

tf_status tf_cpu_list_groups(tf_device *device, const tf_tree *tree, tf_error *error)
{
    uint32_t group = 0;
    for (uint32_t i = 0; i < tree->count; group++) {
        tree->group_begin[group] = i;
        const uint8_t *next = memchr(tree->starts_group + i + 1, 1, tree->count - i);
        i = (uint32_t)(next - tree->starts_group);
    }
    tree->group_begin[group] = tree->count;
    return TF_OK;
}
