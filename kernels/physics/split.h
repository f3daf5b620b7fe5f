/* How a cell divides into octants, and its bodies into groups.
 *
 * Cells are numbered in the order in which threads happen to make them. No result depends on that order:
 * siblings are always adjacent and sorted by octant. */
#ifndef TF_PHYSICS_SPLIT_H
#define TF_PHYSICS_SPLIT_H

#include "kernels/physics/keys.h"

TF_INLINE void tf_start_cell(const tf_tree *tree, uint32_t cell, uint32_t begin, uint32_t end,
                             uint32_t parent)
{
    const tf_span span = {begin, end, parent, 0};
    tree->spans[cell] = span;
}

TF_INLINE bool tf_wants_split(tf_span span)
{
    return span.end - span.begin > TF_LEAF_BODIES && span.waiting == 0;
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

/* Groups are the largest boxes that halving leaves with few enough bodies: compact, and about 70% full. */
TF_INLINE bool tf_cut_starts_group(uint32_t begin, uint32_t cut, uint32_t end)
{
    return end - begin > TF_GROUP_BODIES && begin < cut && cut < end;
}

TF_INLINE void tf_link_children(const tf_tree *tree, uint32_t cell, uint32_t first, uint32_t children)
{
    tree->spans[cell].waiting = children;
    tree->cells[cell].first = first;
    tree->cells[cell].children = (uint16_t)children;
}

TF_INLINE void tf_plant_roots(const tf_tree *tree)
{
    const tf_species *species = &tree->species;
    for (int s = 0; s < species->count; s++) {
        tf_start_cell(tree, (uint32_t)s, species->begin[s], species->begin[s + 1], TF_NO_CELL);
        tree->starts_group[species->begin[s]] = 1;
    }
    tree->starts_group[tree->count] = 1;
    tree->report->cells = tree->report->groups = (uint32_t)species->count;
    tree->report->depth = 0;
}

#endif
