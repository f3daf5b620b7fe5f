/* The data that the N-body stages and both back ends share. Pointers lead to device memory.
 *
 * Rows are in order of type and ID, and change only when bodies move between ranks. The tree holds a copy in
 * its own order. A body and the field at it take 32 bytes each: one memory sector, however they are permuted.
 */
#ifndef TF_PHYSICS_NBODY_DATA_H
#define TF_PHYSICS_NBODY_DATA_H

#include "kernels/physics/portable.h"

enum {
    TF_MAX_CLASSES = 6,
    TF_MAX_POPULATIONS = 240,
    TF_LEAF_BODIES = 16,     /* a cell with more is split */
    TF_GROUP_BODIES = 64,    /* at most this many targets share one walk */
    TF_REGION_BODIES = 1024, /* at most this many share the far field of one region */
    TF_REGION_CELLS = 4096,  /* that a region can leave to its groups */
    TF_LOCAL_TERMS = 35,     /* of a local expansion */
    TF_KEY_LEVELS = 20, /* octree levels in the first round of keys; three bits above them hold the species */
    TF_DIRECT_BATCH = 4096 /* at most this many targets go into one exact sum */
};

typedef struct tf_body {
    alignas(16) double position[3];
    double mass;
} tf_body;

typedef struct tf_force {
    alignas(16) double acceleration[3];
    double potential; /* per unit mass */
} tf_force;

TF_INLINE void tf_add_force(tf_force *sum, const tf_force *more)
{
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        sum->acceleration[a] += more->acceleration[a];
    sum->potential += more->potential;
}

TF_INLINE bool tf_force_is_finite(const tf_force *force)
{
    return isfinite(force->acceleration[0]) && isfinite(force->acceleration[1]) &&
           isfinite(force->acceleration[2]) && isfinite(force->potential);
}

typedef enum tf_softening_kernel { TF_PLUMMER_KERNEL, TF_SPLINE_KERNEL } tf_softening_kernel;

/* Runs of bodies with one softening length each. Every species has a tree of its own, so that no cell and no
 * group mixes lengths. Its range is the same in rows and in tree order, and cell s is the root of species s.
 */
typedef struct tf_softening_classes {
    int count;
    uint32_t begin[TF_MAX_CLASSES + 1];
    double softening[TF_MAX_CLASSES];
} tf_softening_classes;

typedef struct tf_gravity_law {
    double G;
    tf_softening_kernel softening_kernel;
} tf_gravity_law;

typedef struct tf_box {
    double low[3], high[3];
} tf_box;

/* A cell as the walk sees it. The float32 values are ratios or lengths, so no choice of units overflows. */
typedef struct tf_cell {
    alignas(16) double centre[3]; /* of mass */
    float mass;                   /* in the tree's mass unit */
    float radius;                 /* about the centre; holds every body that has mass */
    float square[3], cross[3];    /* mean xx, yy, zz and yz, zx, xy about the centre, over radius^2 */
    uint32_t first;               /* child, or body of a leaf */
    uint16_t children, bodies;    /* one of the two is 0 */
} tf_cell;

/* A cell as the build sees it. */
typedef struct tf_span {
    alignas(16) uint32_t begin;
    uint32_t end;     /* its bodies, in tree order */
    uint32_t parent;  /* TF_NO_CELL for a root */
    uint32_t waiting; /* children that lack their moments; all of them between two sums */
} tf_span;
#define TF_NO_CELL UINT32_MAX

typedef struct tf_tree_report {
    tf_box box;     /* not finite if a position is not */
    uint32_t cells; /* above the capacity: the tree is unusable, and needs at least this many */
    uint32_t groups, regions;
    uint32_t crowded;    /* cells that are too full but whose keys are all equal */
    uint32_t depth;      /* no path from a root holds more cells */
    uint32_t claimed[3]; /* the GPU's counts of the new cells of three levels in turn; 0 between splits */
} tf_tree_report;

/* What begins at a body. */
enum tf_mark { TF_NO_MARK, TF_GROUP_MARK, TF_REGION_MARK };

typedef struct tf_tree {
    uint32_t count, cell_capacity;
    uint32_t group_bodies; /* the most in a group: from TF_LEAF_BODIES to TF_GROUP_BODIES */
    uint32_t most_regions; /* that are listed */
    tf_softening_classes classes;
    double mass_unit;
    const tf_body *rows;
    bool has_grid;
    tf_box grid; /* for the keys, instead of the bodies' own box */

    uint32_t *order; /* the row of each body in tree order */
    tf_body *bodies; /* in tree order */
    tf_cell *cells;
    tf_span *spans;
    uint32_t *group_begin;  /* one entry for each group, and one for the end of the last */
    uint32_t *region_begin; /* likewise; a region is a run of whole groups */
    tf_tree_report *report;

    /* Needed during a build alone. */
    uint64_t *keys, *spare_keys;
    uint32_t *spare_order;
    uint8_t *marks;      /* count + 1 of tf_mark */
    tf_box *crowd_boxes; /* count / TF_LEAF_BODIES + 1 */
    void *workspace;
    size_t workspace_bytes;
} tf_tree;

/* The bodies whose gravity is wanted. */
typedef struct tf_sources {
    const tf_body *bodies;
    tf_softening_classes classes;
    const tf_cell *cells; /* these four are for the walk alone */
    uint32_t depth;
    double mass_unit;
    double point_length; /* for the frame of an unsoftened point; 0: the first root gives one */
} tf_sources;

/* The bodies that feel it. If `bodies` is the sources' own array, no body acts on itself. */
typedef struct tf_targets {
    const tf_body *bodies;
    tf_softening_classes classes;
    const uint32_t *chosen; /* indices into bodies, ascending within a group; NULL: first, first + 1, ... */
    uint32_t first, count;
    const uint32_t *group_begin;  /* for the walk: divides the targets into compact groups of one species */
    const uint32_t *region_begin; /* likewise into regions of whole groups; any after the last have none */
    uint32_t groups, regions;
    const uint32_t *row; /* for the walk: where the field at each of `bodies` goes */
} tf_targets;

/* When a cell may stand for its bodies: see opening.h. */
typedef struct tf_opening {
    float angle;     /* a cell's radius over its distance stays below this, which is below 1 */
    float of_total;  /* its error may be this share of a group's least previous acceleration ... */
    float of_own;    /* ... plus this share of its own pull */
    float round_off; /* a target whose relative float32 error may be larger is left to the exact sum */
} tf_opening;

/* Sets of targets that each have a tolerance of their own. A group takes the least among its targets. */
typedef struct tf_tolerances {
    const uint8_t *of_row;               /* each row's population; NULL: all have tf_opening.of_total */
    const uint32_t *row;                 /* of each of the targets' bodies */
    float tolerance[TF_MAX_POPULATIONS]; /* over tf_opening.of_total */
} tf_tolerances;

/* The far field of a region, and the cells that are too near for that. */
typedef struct tf_region {
    double origin[3], per_length;
    double error; /* the estimate for the far field's acceleration, over G and the mass unit */
    float local[TF_LOCAL_TERMS];
    uint32_t begin[TF_MAX_CLASSES + 1]; /* in `cells`, of each species of sources */
    uint32_t cells[TF_REGION_CELLS];
} tf_region;

/* Interactions are counted once for each target, far cells once for each group or region. */
typedef struct tf_walk_report {
    unsigned long long p2p, m2p, m2l;
    uint32_t direct;
} tf_walk_report;

typedef struct tf_walk {
    tf_sources sources;
    tf_targets targets;
    tf_gravity_law law;
    tf_opening opening;
    tf_tolerances populations;
    const tf_force *previous; /* by row; read only if opening.of_total > 0, and may be `force` */
    tf_force *force;          /* by row */
    float *
        estimates; /* of the relative error, like targets.bodies; only if opening.of_total > 0; may be NULL */
    tf_region *regions;     /* scratch, one for each of the targets' */
    uint32_t *direct_rows;  /* in no particular order; their field is not to be used */
    tf_walk_report *report; /* is added to */
} tf_walk;

/* Counts the targets whose hash is not above their population's highest. The end bins take all beyond them.
 */
enum { TF_ESTIMATE_BINS = 192, TF_BINS_PER_OCTAVE = 8 };
typedef struct tf_estimate_histogram {
    tf_targets targets;
    const uint8_t *of_row; /* as in tf_tolerances */
    const float *estimates;
    float lowest_edge;
    uint32_t highest_hash[TF_MAX_POPULATIONS];
    uint32_t *counts; /* TF_ESTIMATE_BINS for each population; is added to */
} tf_estimate_histogram;

typedef struct tf_direct_sum {
    tf_sources sources;
    tf_targets targets; /* at most TF_DIRECT_BATCH */
    tf_gravity_law law;
    tf_force *force;        /* one for each target, in their order */
    uint32_t *first_broken; /* is lowered to the index of any body whose field is not finite */
    tf_force *workspace;    /* TF_DIRECT_SLICES for each target */
} tf_direct_sum;
enum { TF_DIRECT_SLICES = 64 };

/* With block steps a body of level k takes 2^k steps for each of the run's. Those from some level up are
 * active: a step of theirs ends, and the next begins, at the present moment. */
enum { TF_MAX_LEVELS = 24 };
typedef struct tf_activity {
    uint8_t *levels; /* by row; NULL with one shared step */
    int lowest;
} tf_activity;

TF_INLINE bool tf_is_active(tf_activity activity, size_t row)
{
    return activity.lowest == 0 || activity.levels[row] >= activity.lowest;
}

/* Narrows a set of targets to the active ones, in what is left of their groups and regions. */
typedef struct tf_active_selection {
    tf_targets all; /* with no `chosen`, from 0; without `row` they are in rows, and have no groups */
    tf_activity activity;
    uint32_t count; /* of the active ones, as the host knows it */
    uint32_t *chosen, *group_begin, *region_begin;
    uint32_t *entries; /* two values: how many group_begin and region_begin got */
    void *workspace;
    size_t workspace_bytes;
} tf_active_selection;

typedef struct tf_motion {
    uint32_t count;
    tf_body *bodies;
    double *velocities;    /* three for each body */
    const tf_force *force; /* of the bodies themselves; may be NULL */
    tf_force *external;    /* likewise */
    tf_activity activity;
} tf_motion;

typedef struct tf_level_report {
    uint32_t bodies[TF_MAX_LEVELS];
    uint32_t too_fast, deepest_wanted; /* bodies that want a level beyond the last */
} tf_level_report;

/* Gives each active body the lowest level that suits it and begins at this moment, and counts all bodies. */
typedef struct tf_level_choice {
    tf_motion motion;
    int levels;
    tf_softening_classes classes;
    double max_acceleration[TF_MAX_CLASSES]; /* the largest acceleration at level 0 */
    tf_level_report *report;                 /* is added to */
} tf_level_choice;

/* Moves float64 values between a packed array and the places that an index table names. Component c of
 * element e lies at e * element_stride + c * component_stride in both arrays. */
typedef struct tf_table_copy {
    const uint32_t *table;
    uint32_t count, components;
    size_t element_stride, component_stride;
    const double *from;
    double *to;
} tf_table_copy;

TF_INLINE int tf_class_of(const tf_softening_classes *classes, uint32_t index)
{
    int s = 0;
    while (index >= classes->begin[s + 1])
        s++;
    return s;
}

/* The region of target k, or NULL. */
TF_INLINE const tf_region *tf_region_of(const tf_walk *walk, uint32_t k)
{
    uint32_t low = 0, high = walk->targets.regions;
    if (high == 0 || k >= walk->targets.region_begin[high])
        return NULL;
    while (high - low > 1) {
        const uint32_t middle = low + (high - low) / 2;
        if (walk->targets.region_begin[middle] <= k)
            low = middle;
        else
            high = middle;
    }
    return &walk->regions[low];
}

TF_INLINE uint32_t tf_target_index(const tf_targets *targets, uint32_t k)
{
    return targets->chosen ? targets->chosen[k] : targets->first + k;
}

#endif
