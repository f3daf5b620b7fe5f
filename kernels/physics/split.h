/* How a cell divides into octants, and its bodies into groups and regions.
 *
 * Cells are numbered in the order in which threads happen to make them. No result depends on that order:
 * siblings are always adjacent and sorted by octant. */
#ifndef TF_PHYSICS_SPLIT_H
#define TF_PHYSICS_SPLIT_H

#include "kernels/physics/keys.h"

TF_INLINE void tf_start_cell(const tf_tree *tree, uint32_t cell, uint32_t begin, uint32_t end,
                             uint32_t level_begin)
{
    const tf_span span = {begin, end, level_begin, 0};
    tree->spans[cell] = span;
}

TF_INLINE bool tf_wants_split(const tf_tree *tree, tf_span span)
{
    return span.end - span.begin > tree->leaf_bodies && span.children == 0;
}

TF_INLINE bool tf_is_crowded(const tf_tree *tree, tf_span span)
{
    return tree->keys[span.begin] == tree->keys[span.end - 1];
}

/* Where an octant from 0 to 7 begins. Levels at which all bodies share an octant are skipped, so every split
 * makes at least two children. */
TF_INLINE uint32_t tf_octant_begin(const tf_tree *tree, tf_span span, int octant)
{
    const uint64_t first = tree->keys[span.begin], last = tree->keys[span.end - 1];
    const int shift = (63 - TF_LEADING_ZEROS(first ^ last)) / 3 * 3;
    const uint64_t key = (first >> shift >> 3 << 3 | (uint64_t)octant) << shift;
    return tf_first_key_from(tree->keys, span.begin, span.end, key);
}

/* A split is three rounds of halving. The cut before `octant` halves the octants within this reach of it. */
TF_INLINE int tf_cut_reach(int octant)
{
    return octant & -octant;
}

/* Groups and regions are the largest boxes of the halving with few enough bodies: about 70% full. */
TF_INLINE uint8_t tf_mark_of_cut(const tf_tree *tree, uint32_t begin, uint32_t cut, uint32_t end)
{
    if (cut == begin || cut == end || end - begin <= tree->group_bodies)
        return TF_NO_MARK;
    return end - begin <= TF_REGION_BODIES ? TF_GROUP_MARK : TF_REGION_MARK;
}

TF_INLINE void tf_link_children(const tf_tree *tree, uint32_t cell, uint32_t first, uint32_t children)
{
    tree->spans[cell].children = children;
    tree->cells[cell].first = first;
}

TF_INLINE void tf_plant_roots(const tf_tree *tree)
{
    const tf_softening_classes *classes = &tree->classes;
    for (int s = 0; s < classes->count; s++) {
        tf_start_cell(tree, (uint32_t)s, classes->begin[s], classes->begin[s + 1], 0);
        tree->marks[classes->begin[s]] = TF_REGION_MARK;
    }
    tree->marks[tree->count] = TF_REGION_MARK;
    memset(&tree->report->cells, 0, sizeof *tree->report - offsetof(tf_tree_report, cells));
    tree->report->cells = tree->report->groups = tree->report->regions = (uint32_t)classes->count;
}

/* Makes a region begin at each of some bodies, which are in ascending order and may repeat. */
typedef struct tf_edge_marking {
    const uint32_t *edges;
    uint32_t count;
    uint8_t *marks;
    tf_tree_report *report;
} tf_edge_marking;

TF_INLINE void tf_mark_edge(const tf_edge_marking *marking, size_t k)
{
    if (k > 0 && marking->edges[k] == marking->edges[k - 1])
        return;
    uint8_t *mark = &marking->marks[marking->edges[k]];
    TF_ATOMIC_ADD(&marking->report->groups, *mark == TF_NO_MARK ? 1U : 0U);
    TF_ATOMIC_ADD(&marking->report->regions, *mark != TF_REGION_MARK ? 1U : 0U);
    *mark = TF_REGION_MARK;
}

#endif
