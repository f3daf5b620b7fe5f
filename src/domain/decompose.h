/* The domain decomposition along a space-filling curve: ranges of Morton keys that hold equal work.
 *
 * Work is counted, never timed, and the cuts follow from a sample that does not depend on which rank has
 * which body. So a run repeats, and resumes, bit for bit. */
#ifndef TF_DOMAIN_DECOMPOSE_H
#define TF_DOMAIN_DECOMPOSE_H

#include "kernels/physics/domain.h"
#include "src/particles/store.h"
#include "src/tree/key_range.h"

typedef enum tf_cut_rule {
    TF_BY_WORK,
    TF_BY_NUMBER,
    TF_BY_INDEX /* by global index, wherever a body is in space: right, but slow */
} tf_cut_rule;

/* Starts as {0}. */
typedef struct tf_domain {
    tf_key_range key_range;
    uint64_t *cuts; /* the lowest key of each rank, and an end */
    int64_t *work;  /* of each rank, in pairs, since the step began or the cuts were made */
    int64_t is_by_index;
    double lost_steps; /* to uneven work, since the cuts were made */

    tf_domain_sampling sampling; /* this and the next have scratch */
    tf_bounding bounding;
    struct tf_domain_sample *sample;
    size_t host_bytes;
} tf_domain;

TF_STATUS tf_domain_declare(tf_domain *domain, const tf_store *store, tf_error *error);
void tf_domain_free(tf_domain *domain);

/* Sets the key range from the cuts, for an owner that has restored those. */
void tf_domain_take_range(tf_domain *domain, int rank);

static inline bool tf_domain_is_cut(const tf_domain *domain)
{
    return tf_longest_side(&domain->key_range.grid) > 0;
}

/* The cuts are on the host. */
tf_decomposition tf_decomposition_of(const tf_domain *domain, int ranks);

/* Collective, as is the next, which adds this rank's work to its account. */
TF_STATUS tf_domain_cut(tf_domain *domain, const tf_store *store, tf_local_rows local, tf_cut_rule rule,
                        tf_error *error);
TF_STATUS tf_domain_charge(tf_domain *domain, tf_comm *comm, double own_work, tf_error *error);

#endif
