/* Morton keys, which put the bodies of every octree cell next to each other.
 *
 * One key resolves a limited number of levels. Where more than a leaf's worth of bodies share a key, they
 * form a crowd, which gets new keys from its own bounding box, as often as it takes. */
#ifndef TF_PHYSICS_KEYS_H
#define TF_PHYSICS_KEYS_H

#include "kernels/physics/core.h"

/* Moves bit k of 21 to bit 3k. */
TF_INLINE uint64_t tf_spread_bits(uint64_t bits)
{
    bits = (bits | bits << 32) & 0x001f00000000ffffU;
    bits = (bits | bits << 16) & 0x001f0000ff0000ffU;
    bits = (bits | bits << 8) & 0x100f00f00f00f00fU;
    bits = (bits | bits << 4) & 0x10c30c30c30c30c3U;
    return (bits | bits << 2) & 0x1249249249249249U;
}

TF_INLINE uint64_t tf_morton_key(const tf_body *body, const tf_box *box, int levels)
{
    const double side = tf_longest_side(box), cells = (double)(1U << levels);
    uint64_t key = 0;
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        const double offset = (body->position[a] - box->low[a]) / side * cells;
        /* What lies outside belongs to the nearest cell, and the 0/0 of a box without extent to the last. */
        key = key << 1 | tf_spread_bits((uint32_t)(offset < cells ? TF_MAX(offset, 0.0) : cells - 1));
    }
    return key;
}

/* Each softening class has two branches: its masses, and then its tracers. So no walk opens a cell of
 * tracers, and they form groups of their own. */
TF_INLINE uint32_t tf_branch_of(const tf_softening_classes *classes, const tf_body *bodies, uint32_t index)
{
    return 2 * (uint32_t)tf_class_of(classes, index) + (bodies[index].mass == 0);
}

TF_INLINE void tf_make_key(const tf_tree *tree, size_t row)
{
    const tf_body *body = &tree->rows[row];
    tf_box box = tree->has_grid ? tree->grid : tree->report->box;
    const bool is_nested = tf_is_nested(tree);
    const uint64_t branch = tf_branch_of(&tree->classes, tree->rows, (uint32_t)row),
                   nest = is_nested ? (uint64_t)tf_nest_of(tree->report, body, &box) : 0;
    tree->keys[row] = branch << 3 * TF_KEY_LEVELS | nest << 3 * (TF_KEY_LEVELS - 1) |
                      tf_morton_key(body, &box, TF_KEY_LEVELS - is_nested);
    tree->order[row] = (uint32_t)row;
}

/* The first index in [begin, end) whose key is at least `key`, or end. */
TF_INLINE uint32_t tf_first_key_from(const uint64_t *keys, uint32_t begin, uint32_t end, uint64_t key)
{
    /* Three probes at once halve the number of loads that must wait for each other. */
    while (begin < end) {
        const uint32_t quarter = (end - begin) / 4, middle = begin + (end - begin) / 2;
        const uint32_t low = begin + quarter, high = end - 1 - quarter;
        const bool past_low = keys[low] < key, past_middle = keys[middle] < key, past_high = keys[high] < key;
        end = !past_low ? low : !past_middle ? middle : !past_high ? high : end;
        begin = past_middle ? (past_high ? TF_MAX(high, middle) : middle) + 1 : past_low ? low + 1 : begin;
    }
    return begin;
}

/* Whether the sort could not tell two keys apart. `other` may lie beyond either end. */
TF_INLINE bool tf_is_tie(const tf_tree *tree, size_t i, size_t other)
{
    return other < tree->count && (tree->keys[i] ^ tree->keys[other]) >> tree->low_bits == 0;
}

/* Puts the bodies from i on that the sort could not tell apart in order of key and then of index, if they are
 * no crowd. The tree then does not depend on the order in which the rows were, which a resumed run does not
 * know. Other threads read only the high bits of these keys, which stay as they are. */
TF_INLINE void tf_order_ties(const tf_tree *tree, size_t i)
{
    if (!tf_is_tie(tree, i, i + 1) || tf_is_tie(tree, i, i - 1))
        return;
    if (tf_is_tie(tree, i, i + tree->leaf_bodies)) {
        TF_ATOMIC_ADD(&tree->report->unordered, tree->low_bits > 0 ? 1U : 0U);
        return;
    }
    uint64_t *keys = tree->keys;
    for (size_t next = i + 1; tf_is_tie(tree, i, next); next++) {
        const uint64_t key = keys[next];
        const uint32_t row = tree->order[next];
        size_t slot = next;
        for (;
             slot > i && (keys[slot - 1] != key ? keys[slot - 1] > key
                                                : tree->indices[tree->order[slot - 1]] > tree->indices[row]);
             slot--) {
            keys[slot] = keys[slot - 1];
            tree->order[slot] = tree->order[slot - 1];
        }
        if (slot < next) {
            keys[slot] = key;
            tree->order[slot] = row;
        }
    }
}

#define TF_NO_CROWD UINT32_MAX

/* Where the crowd of body i begins. */
TF_INLINE uint32_t tf_crowd_of(const tf_tree *tree, uint32_t i)
{
    const uint64_t key = tree->keys[i];
    const uint32_t begin = i > 0 && tree->keys[i - 1] == key ? tf_first_key_from(tree->keys, 0, i, key) : i;
    const uint32_t beyond_leaf = begin + tree->leaf_bodies;
    return beyond_leaf < tree->count && tree->keys[beyond_leaf] == key ? begin : TF_NO_CROWD;
}

/* Crowds are longer than a leaf, so no two get the same box. */
TF_INLINE tf_box *tf_crowd_box(const tf_tree *tree, uint32_t crowd)
{
    return &tree->crowd_boxes[crowd / TF_MIN_LEAF_BODIES];
}

/* The high bits keep crowds and other bodies in order. Coincident bodies are divided by index. */
TF_INLINE uint64_t tf_refined_key(const tf_tree *tree, uint32_t i, uint32_t crowd)
{
    const int shift = TF_LEADING_ZEROS((uint64_t)tree->count) - 1;

    if (crowd == TF_NO_CROWD)
        return (uint64_t)i << shift;
    const tf_box *box = tf_crowd_box(tree, crowd);
    const uint32_t row = tree->order[i];
    const uint64_t offset = tf_longest_side(box) > 0 ? tf_morton_key(&tree->rows[row], box, shift / 3)
                            : tree->indices          ? tree->indices[row]
                                                     : row;
    return ((uint64_t)crowd << shift) + offset;
}

/* How many of the ascending keys are below each wanted one. */
typedef struct tf_key_search {
    const uint64_t *keys, *wanted;
    uint32_t key_count, count;
    uint32_t *found;
} tf_key_search;

TF_INLINE void tf_find_key(const tf_key_search *search, size_t k)
{
    search->found[k] = tf_first_key_from(search->keys, 0, search->key_count, search->wanted[k]);
}

#endif
