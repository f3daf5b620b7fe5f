/* Builds the tree of a set of bodies, on either back end. */
#ifndef TF_TREE_OCTREE_H
#define TF_TREE_OCTREE_H

#include "kernels/physics/gravity/walk.h"
#include "src/device/arena.h"
#include "src/tree/key_range.h"

enum { TF_SORTING, TF_SPLITTING, TF_SUMMING, TF_TREE_PHASES };

/* How long a tree has to last. */
typedef enum tf_tree_use { TF_FOR_ONE_PASS, TF_FOR_MANY_PASSES, TF_FOR_ONE_CALL } tf_tree_use;

typedef struct tf_octree {
    tf_tree_use use;  /* these five are set before its memory is declared */
    bool is_in_place; /* its owner sorts the rows themselves, so it needs no copy of them */
    bool has_softenings;
    const tf_key_range *key_range; /* NULL on one rank */
    double side; /* of a cube from the origin on, for the keys on one rank; 0: the bodies' box */

    int first_timer; /* of one for each phase; 0: they are not timed apart */
    tf_tree tree;    /* its owner sets classes, mass_unit, rows and their softenings before a build, and may
                        lower count */

    /* For the sparse passes of a tree in place. */
    tf_cell_motion *motions;
    uint8_t *deepest;

    bool needs_all_bits; /* of its keys to be sorted, as some build has found */

    /* Scratch, for a key range. */
    uint64_t *edge_keys;
    uint32_t *edges;
} tf_octree;

static inline uint32_t tf_room_for_regions(uint32_t bodies, const tf_key_range *key_range)
{
    return tf_max_regions(bodies) + (key_range ? TF_MAX_EDGES : 0);
}

/* Enough for any but contrived bodies, for which the lists of groups grow. */
static inline size_t tf_room_for_groups(size_t bodies)
{
    return bodies / 32 + TF_MIN(bodies, 1 << 16) + 1;
}

void tf_octree_declare(tf_octree *octree, uint32_t bodies, tf_arena *arena);

/* For a tree in place, before each build: lends it memory for its keys, as large as the bodies. They must
 * fill a leaf. */
void tf_octree_borrow(tf_octree *octree, void *memory);

/* Finds the order, the cells and the groups, which a refresh must complete. Waits for the device once, and
 * once more for each round of keys that crowded bodies need. */
TF_STATUS tf_octree_divide(tf_octree *octree, tf_arena *arena, tf_error *error);

/* Takes in new positions and masses, and keeps every body in its cell. The walk stays as accurate, since
 * cells are measured anew, but it slows down as they spread. A tree that lasts one pass takes only the first.
 */
TF_STATUS tf_octree_refresh(const tf_octree *octree, tf_device *device, tf_error *error);

/* Instead of a refresh, in a sparse pass: measures the lag's outdated cells, and gives it their motions. */
TF_STATUS tf_octree_remeasure(const tf_octree *octree, tf_device *device, tf_lag *lag, tf_error *error);

tf_sources tf_octree_sources(const tf_octree *octree);
tf_targets tf_octree_targets(const tf_octree *octree); /* all of its bodies */

#endif
