/* The octree of Barnes and Hut (1986), over bodies in Morton order, or "tree order". */
#ifndef TF_PHYSICS_TREE_H
#define TF_PHYSICS_TREE_H

#include "kernels/physics/body.h"

enum {
    TF_CHEAP_LEAF_BODIES = 2, /* so few cost less one by one than by M2P */
    TF_MIN_LEAF_BODIES = 16,  /* the bounds of tf_tree.leaf_bodies */
    TF_MAX_LEAF_BODIES = 24,
    TF_GROUP_BODIES = 64,    /* at most this many targets share one walk */
    TF_TILE_TARGETS = 16,    /* of a group, in one product on tensor cores */
    TF_REGION_BODIES = 1024, /* at most this many share the far field of one region */
    TF_KEY_LEVELS = 20       /* in the first round of keys; the four bits above hold the branch */
};

/* A cell as the walk sees it. The float32 values are ratios or lengths, so no choice of units overflows. */
typedef struct tf_cell {
    alignas(16) double centre[3]; /* of mass */
    float mass;                   /* in the tree's mass unit */
    float radius;                 /* about the centre; holds every body that has mass */
    float square[3], cross[3];    /* mean xx, yy, zz and yz, zx, xy about the centre, over radius^2 */
    uint32_t first;               /* child, or body of a leaf */
    uint8_t children, bodies;     /* one of the two is 0 */
    tf_bfloat16 softening;        /* the largest length of a body in it; 0 if all have their class's */
} tf_cell;

/* A cell as the build sees it. */
typedef struct tf_span {
    alignas(16) uint32_t begin;
    uint32_t end;         /* its bodies, in tree order */
    uint32_t level_begin; /* the first cell that was made together with it; all parents come before that */
    uint32_t children;    /* 0 until it is split */
} tf_span;
#define TF_NO_CELL UINT32_MAX

/* A cube: see core.h. */
typedef struct tf_core {
    double centre[3], reach; /* the second is half its side */
} tf_core;

typedef struct tf_tree_report {
    tf_box box; /* not finite if a position is not */
    tf_core core;
    uint32_t cells; /* above the capacity: the tree is unusable, and needs at least this many */
    uint32_t groups, regions;
    uint32_t unordered;  /* not 0 if tf_order_ties has left keys out of order: no cell is then split */
    uint32_t crowded;    /* cells that are too full but whose keys are all equal */
    uint32_t depth;      /* no path from a root holds more cells */
    uint32_t claimed[3]; /* the GPU's counts of the new cells of three levels in turn; 0 between splits */
} tf_tree_report;

/* Whether a group or a region begins at a body. */
enum tf_mark { TF_NO_MARK, TF_GROUP_MARK, TF_REGION_MARK };

typedef struct tf_tree {
    uint32_t count, cell_capacity;
    uint32_t leaf_bodies;  /* a cell with more is split */
    uint32_t group_bodies; /* the most in a group: from leaf_bodies to TF_GROUP_BODIES */
    uint32_t max_regions;  /* that get an entry in region_begin */
    tf_softening_classes classes;
    double mass_unit;
    const tf_body *rows;
    const uint32_t *indices; /* by row: they decide between equal keys. NULL: the rows do */
    int low_bits;            /* of the keys, which the sort may have left to tf_order_ties */
    bool has_core;           /* whether the report gets one */
    bool has_grid;
    tf_box grid; /* for the keys, instead of the bodies' own box */

    uint32_t *order;              /* the row of each body in tree order */
    tf_body *bodies;              /* in tree order: a copy, or the rows themselves once they are sorted */
    const double *row_softenings; /* see tf_length_of */
    double *softenings;           /* the same, in tree order */
    tf_cell *cells;
    tf_span *spans;
    uint32_t *group_begin;  /* one entry for each group, and one for the end of the last */
    uint32_t *region_begin; /* likewise; a region is a run of whole groups */
    tf_tree_report *report;
    tf_tree_report counts; /* a copy of the report, which the host makes once the cells are split */

    /* Needed during a build alone. */
    uint64_t *keys, *spare_keys;
    uint32_t *spare_order;
    uint8_t *marks;      /* count + 1 of tf_mark */
    tf_box *crowd_boxes; /* count / TF_MIN_LEAF_BODIES + 1 */
    void *workspace;
    size_t workspace_bytes;
} tf_tree;

/* Finds the bounding box of some bodies. */
typedef struct tf_bounding {
    const tf_body *bodies;
    uint32_t count;
    tf_box *box;
    void *workspace;
    size_t workspace_bytes;
} tf_bounding;

/* A stable sort of keys, which moves `order` with them. */
typedef struct tf_sort {
    uint32_t count;
    uint64_t *keys, *spare_keys;
    uint32_t *order, *spare_order;
    void *workspace;
    size_t workspace_bytes;
    int low_bits; /* so many may be left out of the comparison */
} tf_sort;

/* Only this many regions are listed, which is twice what a thousand small haloes need. Groups beyond them
 * start their walks from the roots. */
static inline uint32_t tf_max_regions(uint32_t bodies)
{
    return bodies / (TF_REGION_BODIES / 8) + 64;
}

/* The sort's and the reductions' temporary storage. CUB can state its need only where there is a GPU, so
 * this is a bound on it, which the CUDA back end verifies. */
static inline size_t tf_tree_workspace_bytes(size_t bodies)
{
    return bodies + ((size_t)1 << 20);
}

#endif
