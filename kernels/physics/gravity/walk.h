/* The data of the tree walk, and of the direct sum. mac.h decides which cells the walk opens, and
 * interactions.h has its formulas.
 *
 * Targets walk the tree in compact groups. A region is a run of groups, and walks first, for the far field
 * that they share. */
#ifndef TF_PHYSICS_GRAVITY_WALK_H
#define TF_PHYSICS_GRAVITY_WALK_H

#include "kernels/physics/gravity/scale.h"
#include "kernels/physics/gravity/screening.h"
#include "kernels/physics/prediction.h"

enum {
    TF_MAX_POPULATIONS = 240,
    TF_REGION_CELLS = 2560, /* that a region can leave to its groups */
    TF_LOCAL_TERMS = 35,    /* of a local expansion */
    TF_DIRECT_BATCH = 4096, /* at most this many targets go into one direct sum ... */
    TF_FEW_SOURCES = 20480  /* ... of more sources than this */
};

/* The bodies whose gravity is wanted. */
typedef struct tf_sources {
    const tf_body *bodies;
    tf_softening_classes classes;
    const tf_cell *cells; /* for the walk alone, as is their depth */
    uint32_t depth;
    double mass_unit;
    double point_length;      /* length unit of a group with no size or softening; 0: from the first root */
    const double *softenings; /* see tf_length_of */
    tf_lag lag;               /* in a sparse pass the walk predicts the bodies and cells that it reads */
} tf_sources;

/* The bodies that feel it. If `bodies` is the sources' own array, no body acts on itself. */
typedef struct tf_targets {
    const tf_body *bodies;
    tf_softening_classes classes;
    const uint32_t
        *chosen; /* ascending indices, within TF_GROUP_BODIES for each group; NULL: first, first + 1, ... */
    uint32_t first, count;
    const uint32_t *group_begin;  /* for the walk: divides them into compact groups of one softening class */
    const uint32_t *region_begin; /* likewise into regions of whole groups; any after the last have none */
    uint32_t groups, regions;

    const uint32_t *row;      /* of each of `bodies`, if they are a sorted copy; otherwise NULL */
    const double *softenings; /* see tf_length_of; in a walk, they have these if the sources do */
} tf_targets;

/* When a cell may stand for its bodies: see mac.h. */
typedef struct tf_opening {
    float angle;          /* a cell's radius over its distance stays below this, which is below 1 */
    float tolerance;      /* its error may be this share of a group's least previous acceleration ... */
    float monopole_share; /* ... plus this share of its own force */
    float round_off;      /* a target whose relative float32 error may be larger is left to the direct sum */
    float group_share;    /* of the tolerance, for the error of a group's local expansion */
} tf_opening;

/* Sets of targets that each have a tolerance of their own. A group takes the least among its targets. */
typedef struct tf_tolerances {
    const uint8_t *of_row;               /* each row's population; NULL: all have tf_opening.tolerance */
    float tolerance[TF_MAX_POPULATIONS]; /* over tf_opening.tolerance */
} tf_tolerances;

/* The far field of a region, and the cells that are too near for that. */
typedef struct tf_region {
    double origin[3], per_length;
    double error; /* the estimate for the far field's acceleration, over G and the mass unit */
    float local[TF_LOCAL_TERMS];
    uint32_t begin[TF_MAX_CLASSES + 1]; /* in its list, of each softening class of sources */
    size_t first;                       /* of its list, in tf_walk.region_cells */
} tf_region;

/* P2P and M2P are counted once for each target, and M2L once for each group or region. */
typedef struct tf_walk_report {
    unsigned long long p2p, m2p, m2l;
    uint32_t direct;   /* targets that need the direct sum */
    uint32_t deferred; /* entries in tf_walk.deferred; without tensor cores, the groups that were divided */
    unsigned long long region_cells; /* if they are more than there is room for, no group is walked */
    uint32_t later_regions;          /* a GPU's count of those that its warps have taken after their first */
    uint32_t groups_taken;           /* the next to list on tensor cores; may pass their number */
    bool has_groups_left;            /* for another call of walk_groups */
} tf_walk_report;

/* Targets that the tensor cores leave to the plain walk, which takes at most so many of them at a time. */
typedef struct tf_deferred_part {
    uint32_t first;
    uint16_t count, part_targets;
} tf_deferred_part;

typedef struct tf_walk {
    tf_sources sources;
    tf_targets targets;
    tf_gravity_law law;
    tf_opening opening;
    tf_tolerances populations;
    /* Of the previous forces, by row; read only if opening.tolerance > 0. Unless the walk is_by_index
     * or in a box, it leaves those of its own forces there. */
    tf_packed_scale *scales;
    double per_GM;          /* 1 / (G mass_unit): see tf_scale_of */
    tf_force *force;        /* by row, unless ... */
    bool is_by_index;       /* ... this is set */
    tf_bfloat16 *estimates; /* by index; NULL unless opening.tolerance > 0 */
    tf_region *regions;     /* scratch, one for each of the targets' */
    uint32_t *region_cells; /* scratch: their lists, in no particular order */
    size_t region_room;     /* for so many cells */
    void *workspace;        /* for a GPU */
    size_t workspace_bytes;
    tf_deferred_part *deferred; /* likewise: see tf_room_for_deferred */
    uint32_t direct_room;       /* the report may count more than are listed */
    uint32_t *direct_rows;      /* in no particular order; their force is not to be used */
    tf_walk_report *report;     /* is added to */
} tf_walk;

/* Keeps the scales of the targets' forces. Both arrays are by row. */
typedef struct tf_scale_keeping {
    tf_targets targets;
    const tf_force *force;
    double per_GM;
    tf_packed_scale *scales;
} tf_scale_keeping;

/* Bins the estimates of the targets whose hash is low enough. The end bins take all beyond them. */
enum { TF_ESTIMATE_BINS = 192, TF_BINS_PER_OCTAVE = 8 };
typedef struct tf_estimate_histogram {
    tf_targets targets;
    const uint8_t *of_row; /* as in tf_tolerances */
    const tf_bfloat16 *estimates;
    float lowest_edge;
    uint32_t highest_hash[TF_MAX_POPULATIONS];
    uint32_t *counts; /* TF_ESTIMATE_BINS for each population; is added to */
} tf_estimate_histogram;

typedef struct tf_direct_sum {
    tf_sources sources;
    tf_targets targets;
    tf_gravity_law law;
    float round_off;        /* a target may be summed in float32 if its relative error stays below this */
    tf_force *force;        /* one for each target, in their order */
    uint32_t *first_broken; /* is lowered to the index of any body whose force is not finite */
    tf_force *workspace;    /* TF_DIRECT_SLICES for each target, unless the sources are few */
    /* The sources in tree order and their rows, or NULL. They only save time. */
    const tf_body *sorted;
    const uint32_t *sorted_rows;
    tf_screening screening; /* in a box, where only the short range is summed */
} tf_direct_sum;
enum { TF_DIRECT_SLICES = 64 };

/* The yardstick of `treefall bench`: all count^2 pairs by the walk's float32 formula, with G = 1 and a
 * Plummer softening of 1. */
enum { TF_PAIR_LOOP_TILE = 512 };
typedef struct tf_all_pairs {
    const tf_body *bodies;
    uint32_t count; /* a multiple of TF_PAIR_LOOP_TILE */
    tf_force *force;
} tf_all_pairs;

/* Lists the active ones among some bodies, in their order. */
typedef struct tf_active_selection {
    const uint32_t *candidates; /* NULL: 0, 1, ... */
    uint32_t candidate_count;
    const uint32_t *row; /* as in tf_targets */
    tf_activity activity;
    uint32_t *chosen, count; /* the host knows how many there are */
    void *workspace;
    size_t workspace_bytes;
} tf_active_selection;

/* Finds what is left of the groups and the regions. */
typedef struct tf_group_narrowing {
    tf_targets targets; /* the chosen ones, but still with the groups and regions of all */
    uint32_t *group_begin, *region_begin;
    uint32_t *ranks;   /* scratch for a GPU, as large as group_begin */
    uint32_t *entries; /* two values: how many group_begin and region_begin got */
    void *workspace;
    size_t workspace_bytes;
} tf_group_narrowing;

/* How many of the chosen come before a target. */
TF_INLINE uint32_t tf_rank_among(const uint32_t *chosen, uint32_t count, uint32_t index)
{
    uint32_t low = 0;
    for (uint32_t high = count; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (chosen[middle] < index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

TF_INLINE tf_body tf_source_at(const tf_sources *sources, uint32_t index)
{
    return sources->lag.bodies ? tf_predict_body(&sources->lag, index) : sources->bodies[index];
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

/* Where a region's list goes, if it ends within the room. */
TF_INLINE size_t tf_claim_region_cells(const tf_walk *walk, uint32_t count)
{
    return TF_ATOMIC_ADD(&walk->report->region_cells, 1ULL * count);
}

TF_INLINE uint32_t tf_target_index(const tf_targets *targets, uint32_t k)
{
    return targets->chosen ? targets->chosen[k] : targets->first + k;
}

typedef struct tf_length_range {
    double least, most;
} tf_length_range;

/* Of the own softening lengths of targets first, first + stride, ... */
TF_INLINE tf_length_range tf_softening_range(const tf_targets *targets, uint32_t first, uint32_t end,
                                             uint32_t stride)
{
    tf_length_range range = {INFINITY, 0};
    for (uint32_t k = first; k < end; k += stride) {
        const double length = targets->softenings[tf_target_index(targets, k)];
        range.least = TF_MIN(range.least, length);
        range.most = TF_MAX(range.most, length);
    }
    return range;
}

TF_INLINE uint32_t tf_row_of(const tf_targets *targets, uint32_t index)
{
    return targets->row ? targets->row[index] : index;
}

TF_INLINE void tf_keep_scale(const tf_scale_keeping *keeping, size_t k)
{
    const uint32_t row = tf_row_of(&keeping->targets, tf_target_index(&keeping->targets, (uint32_t)k));
    keeping->scales[row] = tf_scale_of(keeping->force[row], keeping->per_GM);
}

/* Multiples of the golden ratio give an evenly spread sample, since the targets are in tree order. */
TF_INLINE void tf_count_estimate(const tf_estimate_histogram *histogram, size_t k)
{
    const uint32_t index = tf_target_index(&histogram->targets, (uint32_t)k);
    const uint8_t population =
        histogram->of_row ? histogram->of_row[tf_row_of(&histogram->targets, index)] : 0;
    if ((uint32_t)k * 0x9e3779b9U > histogram->highest_hash[population])
        return;
    const float octaves = (float)TF_BINS_PER_OCTAVE *
                          log2f(tf_from_bfloat16(histogram->estimates[index]) / histogram->lowest_edge);
    const int bin = octaves < (float)TF_ESTIMATE_BINS ? (int)TF_MAX(octaves, 0.0F) : TF_ESTIMATE_BINS - 1;
    TF_ATOMIC_ADD(&histogram->counts[population * TF_ESTIMATE_BINS + bin], 1U);
}

/* Of workspace, to select among so many: as for a tree, but nothing is sorted. */
static inline size_t tf_selection_bytes(size_t candidates)
{
    return tf_tree_workspace_bytes(candidates / 16);
}

/* A group may be deferred tile by tile. */
static inline size_t tf_room_for_deferred(size_t targets, size_t groups)
{
    return groups + targets / TF_TILE_TARGETS;
}

/* Up to half of it is a GPU's room for each warp's lists, and the rest holds those of many groups. */
static inline size_t tf_walk_workspace_bytes(size_t targets)
{
    const size_t megabyte = (size_t)1 << 20,
                 usual = TF_MIN(TF_MAX(4 * targets, 96 * megabyte), 256 * megabyte);
    return TF_MIN(TF_MIN(1024 * targets + 2 * megabyte, 12 * targets + 64 * megabyte), usual);
}

#endif
