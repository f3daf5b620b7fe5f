/* The field of all bodies at the active ones: by the tree, or by the exact sum. */
#ifndef TF_GRAVITY_GRAVITY_H
#define TF_GRAVITY_GRAVITY_H

#include "src/gravity/direct.h"
#include "src/gravity/let.h"

typedef struct tf_gravity {
    /* Set by the owner before use. */
    tf_device *device;
    tf_gravity_law law;
    tf_softening_classes classes;
    const tf_body *bodies;
    const int64_t *ids;
    tf_force *force;
    tf_activity activity;
    tf_tolerances populations; /* but for its `row` */
    uint32_t count;            /* may be lowered */
    uint32_t idle;             /* the bodies that are not active; with 0 the activity is not read */

    /* Of the last walk. The first three are sums over the ranks. */
    int64_t total, active;
    tf_walk_report work;
    double own_work; /* in pairs */
    tf_targets walked;

    /* Scratch. */
    uint32_t *rows; /* of doubtful bodies, or of a sample */
    tf_force *batch, *workspace;
    tf_region *regions;
    tf_walk_report *report;
    uint32_t *first_broken;
    tf_active_selection selection;
    float *estimates;
    uint32_t *histograms;

    /* For several ranks. The territory is set before any memory is declared. */
    const tf_key_range *key_range;
    tf_force_sum pair;   /* with scratch */
    const uint32_t *row; /* of each of `bodies`, where an exact sum is given them in tree order */
    tf_let let;
    tf_remote remote;
} tf_gravity;

/* All that a pass does for a body besides its walk, in pair interactions. */
enum { TF_OTHER_WORK = 200 };

/* The arithmetic of a walk, in pair interactions: a pair takes 15 instructions, a near cell 43 and a far cell
 * 150. */
static inline double tf_work_in_pairs(const tf_walk_report *work)
{
    return (double)work->p2p + 2.9 * (double)work->m2p + 10 * (double)work->m2l;
}

void tf_gravity_declare(tf_gravity *gravity, uint32_t bodies, tf_arena *arena);
void tf_gravity_declare_selection(tf_gravity *gravity, tf_arena *arena); /* if any body will be idle */
void tf_gravity_declare_estimates(tf_gravity *gravity, int populations,
                                  tf_arena *arena); /* for tf_find_estimates */
TF_STATUS tf_gravity_declare_sharing(tf_gravity *gravity, int ranks, tf_arena *arena, tf_error *error);
void tf_gravity_free(tf_gravity *gravity);

/* An opening that needs no previous field. */
tf_opening tf_opening_by_angle(double angle);

/* These are collective. They fail with TF_BAD_INPUT, naming IDs, where a force is infinite. */
TF_STATUS tf_gravity_by_tree(tf_gravity *gravity, const tf_octree *octree, tf_opening opening,
                             tf_error *error);
TF_STATUS tf_gravity_direct(tf_gravity *gravity, tf_error *error);

/* After a walk with a tolerance: the 99th percentile of each population's estimated errors, over its active
 * bodies. It is kept within a factor of 4096 of `scale`. Collective. */
TF_STATUS tf_find_estimates(const tf_gravity *gravity, const int64_t *bodies, int populations, double scale,
                            double *percentiles, tf_error *error);

/* Brings to the host the exact field at up to TF_DIRECT_BATCH rows. Collective. */
TF_STATUS tf_gravity_sample_direct(tf_gravity *gravity, const uint32_t *rows, uint32_t count, tf_force *force,
                                   tf_error *error);

/* Brings to the host some rows of an array of tf_force or of tf_body. */
TF_STATUS tf_gravity_fetch(tf_gravity *gravity, const void *from, const uint32_t *rows, uint32_t count,
                           void *to, tf_error *error);

#endif
