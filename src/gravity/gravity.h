/* What the parts of the solver share: the sources and targets of one evaluation, and scratch memory. */
#ifndef TF_GRAVITY_GRAVITY_H
#define TF_GRAVITY_GRAVITY_H

#include "kernels/physics/mesh/long_range.h"
#include "src/gravity/let.h"
#include "src/mesh/density.h"
#include "src/particles/store.h"

/* Some bodies on the device: this rank's, in order of softening class. */
typedef struct tf_body_set {
    const tf_body *bodies;
    uint32_t count;
    tf_softening_classes classes;
    const double *softenings;   /* see tf_length_of */
    const tf_store *store;      /* for messages, which give a body's ID there; NULL: they give its row */
    const uint32_t *store_rows; /* by row, if the bodies are a copy of some of the store's */
    const uint32_t *row;        /* of each of `bodies`; NULL unless they are a tree's sorted copy */
    tf_lag *lag; /* NULL unless the pass is sparse. A direct sum brings the idle bodies up to it */
} tf_body_set;

/* What periodic.h needs. Starts as {0}. */
typedef struct tf_periodic {
    double reach;             /* the cutoff in the mesh's cells, unless the spline needs more */
    double largest_softening; /* of the sources and the targets on all ranks; set by the solver's owner */
    tf_mesh_force *of_row;    /* as it was when all targets were last active */

    /* Scratch. */
    tf_density density;
    float *green;
    tf_complex *waves, *host_waves;
} tf_periodic;

typedef struct tf_gravity {
    tf_arena *arena;
    tf_device *device;
    tf_gravity_law law;
    tf_periodic periodic;         /* these two are for a box */
    tf_screening screening;       /* of the direct sum */
    tf_body_set sources, targets; /* if they have the same `bodies`, no body acts on itself */
    const tf_octree *source_tree, *target_tree;
    const tf_key_range *key_range; /* NULL on one rank */
    tf_force *force;               /* by row of the targets, as are the next three */
    tf_packed_scale *scales;       /* of the last forces that a walk gave */
    tf_activity activity;
    const uint32_t *active_rows; /* NULL unless the caller has listed them */
    tf_tolerances populations;
    float sample_round_off; /* that the direct sum may have where it checks the tree; 0 asks for float64 */
    uint32_t idle;          /* the targets that are not active; with 0 the activity is not read */

    /* These describe the last walk. All but the last two are sums over the ranks. */
    int64_t total_sources, total, active, groups;
    tf_walk_report work;
    double own_work; /* in P2P interactions */
    tf_targets walked;

    /* Scratch. */
    uint32_t *rows, row_room; /* of targets for the direct sum */
    tf_force *batch;
    tf_region *regions;
    uint32_t *region_cells;
    size_t region_room;
    tf_deferred_part *deferred;
    void *workspace; /* of a walk, or of a direct sum */
    size_t workspace_bytes;
    tf_walk_report *report;
    uint32_t *first_broken;
    tf_active_selection selection;
    tf_group_narrowing narrowing;
    tf_bfloat16 *estimates;
    uint32_t *histograms;

    /* For several ranks. */
    tf_force_sum sum; /* has scratch */
    tf_let let;
    tf_body *remote_targets; /* scratch, as is the next */
    double *remote_softenings;
    struct tf_remote_round *round;
} tf_gravity;

/* Narrows the targets to the active ones. */
TF_STATUS tf_keep_active(tf_gravity *gravity, tf_targets *targets, tf_error *error);

/* Drifts the idle bodies to the present, if they are behind. */
TF_STATUS tf_drift_idle(tf_device *device, tf_lag *lag, tf_error *error);

/* Brings to the host some rows of an array of tf_force or of tf_body. */
TF_STATUS tf_gravity_fetch(tf_gravity *gravity, const void *from, const uint32_t *rows, uint32_t count,
                           void *to, tf_error *error);

/* The ID of a body of the set. */
TF_STATUS tf_find_id(tf_device *device, const tf_body_set *set, uint32_t body, int64_t *id, tf_error *error);

#endif
