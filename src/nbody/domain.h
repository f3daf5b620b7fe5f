/* The division of space among the ranks: ranges of Morton keys that hold equal work.
 *
 * Work is counted, never timed, and the cuts follow from a sample that does not depend on which rank has
 * which body. So a run repeats, and resumes, bit for bit. */
#ifndef TF_NBODY_DOMAIN_H
#define TF_NBODY_DOMAIN_H

#include "src/engine/run.h"
#include "src/nbody/octree.h"

typedef enum tf_cut_rule {
    TF_BY_WORK,
    TF_BY_NUMBER,
    TF_BY_PLACE /* every body is at home, wherever it is in space: right, but slow */
} tf_cut_rule;

/* Starts as {0}. */
typedef struct tf_domain {
    tf_territory territory;
    uint64_t *cuts; /* the lowest key of each rank, and an end */
    int64_t *work;  /* of each rank, in pairs, since the step began or the cuts were made */
    int64_t is_by_place;
    double lost_steps; /* to uneven work, since the cuts were made */

    tf_poll poll;    /* this and the next have scratch */
    tf_tree bounded; /* only what finding a box needs */
    struct tf_electorate *sample;
} tf_domain;

TF_STATUS tf_domain_plan(tf_domain *domain, tf_run *run, tf_error *error);
void tf_domain_free(tf_domain *domain);

static inline bool tf_domain_is_cut(const tf_domain *domain)
{
    return tf_longest_side(&domain->territory.grid) > 0;
}

/* The cuts are on the host. */
tf_division tf_division_of(const tf_domain *domain, int ranks);

/* These are collective. */
TF_STATUS tf_domain_cut(tf_domain *domain, const tf_run *run, tf_residents residents, tf_cut_rule rule,
                        tf_error *error);
TF_STATUS tf_domain_charge(tf_domain *domain, tf_team *team, double own_work, tf_error *error);

#endif
