/* One rank's domain: a range of Morton keys on the grid that all ranks share. */
#ifndef TF_TREE_KEY_RANGE_H
#define TF_TREE_KEY_RANGE_H

#include "kernels/physics/keys.h"

#define TF_KEY_END ((uint64_t)1 << 3 * TF_KEY_LEVELS)

typedef struct tf_key_range {
    tf_box grid;
    uint64_t low, end;
} tf_key_range;

/* Halving the grid again and again cuts a key range into at most two boxes of each size. A region stays
 * within one of them, so its targets do not surround the bodies of other ranks, all of which it would then
 * need. */
enum { TF_MAX_BOXES = 2 * 3 * TF_KEY_LEVELS, TF_MAX_EDGES = 2 * TF_MAX_CLASSES * TF_MAX_BOXES };

/* Lists the first tree key of each box of each branch (see tf_branch_of), and returns their number. */
static inline uint32_t tf_list_edges(const tf_key_range *key_range, int classes, uint64_t keys[TF_MAX_EDGES])
{
    uint32_t count = 0;
    for (uint64_t s = 0; s < 2 * (uint64_t)classes; s++)
        for (uint64_t key = key_range->low, size = 0; key < key_range->end; key += size) {
            keys[count++] = s * TF_KEY_END + key;
            for (size = TF_KEY_END; key % size != 0 || key + size > key_range->end;)
                size /= 2;
        }
    return count;
}

/* The bits from the highest in which two keys differ downwards. */
static inline uint64_t tf_differing_tail(uint64_t a, uint64_t b)
{
    return a == b ? 0 : UINT64_MAX >> TF_LEADING_ZEROS(a ^ b);
}

/* Whether two tree keys are in one of the boxes. */
static inline bool tf_share_a_box(const tf_key_range *key_range, uint64_t a, uint64_t b)
{
    const uint64_t tail = tf_differing_tail(a, b), key = a % TF_KEY_END;
    return (key & ~tail) >= key_range->low && (key | tail) < key_range->end;
}

#endif
