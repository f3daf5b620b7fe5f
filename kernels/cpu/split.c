/* Cells and groups from sorted keys, level by level from the top. */
#include "kernels/physics/split.h"

#include <string.h>

#include "kernels/cpu/internal.h"

tf_status tf_cpu_plant_roots(tf_device *device, const tf_tree *tree, tf_error *error)
{
    memset(tree->marks, TF_NO_MARK, tree->count);
    tf_plant_roots(tree);
    return TF_OK;
}

static uint32_t claim(uint32_t *counter, uint32_t count)
{
    return __atomic_fetch_add(counter, count, __ATOMIC_RELAXED);
}

static void mark_groups(const tf_tree *tree, const uint32_t cut[9], uint32_t *groups, uint32_t *regions)
{
    for (int octant = 1; octant < 8; octant++) {
        const int reach = tf_cut_reach(octant);
        const uint8_t mark = tf_mark_of_cut(tree, cut[octant - reach], cut[octant], cut[octant + reach]);
        if (mark != TF_NO_MARK)
            tree->marks[cut[octant]] = mark;
        *groups += mark != TF_NO_MARK;
        *regions += mark == TF_REGION_MARK;
    }
}

static void split_cell(const tf_tree *tree, uint32_t cell, uint32_t level_end, uint32_t *groups,
                       uint32_t *regions)
{
    const tf_span span = tree->spans[cell];
    if (!tf_wants_split(tree, span))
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
            tf_start_cell(tree, child++, cut[octant], cut[octant + 1], level_end);
    mark_groups(tree, cut, groups, regions);
}

tf_status tf_cpu_split(tf_device *device, const tf_tree *tree, tf_error *error)
{
    tf_tree_report *report = tree->report;

    uint32_t groups = report->groups, regions = report->regions;
    for (uint32_t begin = 0, end = report->cells; begin < end && end <= tree->cell_capacity;
         begin = end, end = report->cells) {
#pragma omp parallel for schedule(guided, 4) reduction(+ : groups, regions) num_threads(tf_threads_for(device, TF_MIN(256 * (size_t)(end - begin), tree->count)))
        for (uint32_t cell = begin; cell < end; cell++)
            split_cell(tree, cell, end, &groups, &regions);
        report->depth++;
    }
    report->groups = groups;
    report->regions = regions;
    return TF_OK;
}

tf_status tf_cpu_list_groups(tf_device *device, const tf_tree *tree, tf_error *error)
{
    uint32_t group = 0, region = 0;
    for (size_t i = 0; i <= tree->count; i++) {
        uint64_t eight = 1; /* most marks are empty, so they are skipped a word at a time */
        if (i + sizeof eight <= tree->count)
            memcpy(&eight, tree->marks + i, sizeof eight);
        if (eight == 0)
            i += sizeof eight - 1;
        else if (tree->marks[i] != TF_NO_MARK)
            tree->group_begin[group++] = (uint32_t)i;
        if (tree->marks[i] == TF_REGION_MARK && region <= tree->max_regions)
            tree->region_begin[region++] = (uint32_t)i;
    }
    return TF_OK;
}

tf_status tf_cpu_mark_edges(tf_device *device, const tf_edge_marking *work, tf_error *error)
{
    TF_FOR_EACH_ROW(device, tf_mark_edge, work, work->count);
    return TF_OK;
}
