/* The field of all bodies at the active ones: by the tree, or by the exact sum. */
#ifndef TF_NBODY_GRAVITY_H
#define TF_NBODY_GRAVITY_H

#include "src/nbody/essential.h"
#include "src/nbody/exact_sums.h"

typedef struct tf_gravity {
    /* Set by the owner before use. */
    tf_device *device;
    tf_gravity_law law;
    tf_species species;
    const tf_body *bodies;
    const int64_t *ids;
    tf_field *field;
    tf_activity activity;
    uint32_t count; /* may be lowered */
    uint32_t idle;  /* the bodies that are not active; with 0 the activity is not read */

    /* Of the last walk. All but the last are sums over the ranks. */
    int64_t total, active;
    tf_walk_report work;
    double own_work; /* in pairs */

    /* Scratch. */
    uint32_t *rows; /* of doubtful bodies, or of a sample */
    tf_field *batch, *workspace;
    tf_region *regions;
    tf_walk_report *report;
    uint32_t *first_broken;
    tf_selection selection;

    /* For several ranks. The territory is set before any memory is declared. */
    const tf_territory *territory;
    tf_field_pair pair;  /* with scratch */
    const uint32_t *row; /* of each of `bodies`, where an exact sum is given them in tree order */
    tf_essentials essentials;
    tf_remote remote;
} tf_gravity;

/* All that a pass does for a body besides its walk, in pair interactions. */
enum { TF_OTHER_WORK = 200 };

/* The arithmetic of a walk, in pair interactions: a pair takes 15 instructions, a near cell 43 and a far cell
 * 150. */
static inline double tf_work_in_pairs(const tf_walk_report *work)
{
    return (double)work->pairs + 2.9 * (double)work->near_cells + 10 * (double)work->far_cells;
}

void tf_gravity_declare(tf_gravity *gravity, uint32_t bodies, tf_arena *arena);
void tf_gravity_declare_selection(tf_gravity *gravity, tf_arena *arena); /* if any body will be idle */
TF_STATUS tf_gravity_declare_sharing(tf_gravity *gravity, int ranks, tf_arena *arena, tf_error *error);
void tf_gravity_free(tf_gravity *gravity);

/* An opening that needs no previous field. */
tf_opening tf_opening_by_angle(double angle);

/* These are collective. They fail with TF_BAD_INPUT, naming IDs, where a force is infinite. */
TF_STATUS tf_gravity_by_tree(tf_gravity *gravity, const tf_octree *octree, tf_opening opening,
                             tf_error *error);
TF_STATUS tf_gravity_exactly(tf_gravity *gravity, tf_error *error);

/* Bring to the host the exact field, or the present one, at up to TF_EXACT_BATCH rows. */
TF_STATUS tf_gravity_sample_exact(tf_gravity *gravity, const uint32_t *rows, uint32_t count, tf_field *field,
                                  tf_error *error);
TF_STATUS tf_gravity_sample_present(tf_gravity *gravity, const uint32_t *rows, uint32_t count,
                                    tf_field *field, tf_error *error);

#endif
