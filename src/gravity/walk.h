/* The tree walk on all ranks, with the direct sum for the targets that float32 cannot serve. */
#ifndef TF_GRAVITY_WALK_H
#define TF_GRAVITY_WALK_H

#include "src/gravity/gravity.h"

/* All that a pass does for a body besides its walk, in pair interactions. */
enum { TF_OTHER_WORK = 200 };

/* A walk's work, in P2P interactions. A P2P takes 15 instructions, an M2P 43 and an M2L 150. */
static inline double tf_work_in_pairs(const tf_walk_report *work)
{
    return (double)work->p2p + 2.9 * (double)work->m2p + 10 * (double)work->m2l;
}

/* The geometric criterion of Barnes and Hut (1986), which needs no previous forces. */
tf_opening tf_opening_by_angle(double angle);

/* Sets the forces on the active targets. An infinite one gives TF_BAD_INPUT, naming IDs. Collective. */
TF_STATUS tf_walk_tree(tf_gravity *gravity, tf_opening opening, tf_error *error);

/* After a walk with a tolerance: the 99th percentile of each population's estimated errors, over its active
 * bodies. It is kept within a factor of 4096 of `scale`. Collective. */
TF_STATUS tf_find_estimates(const tf_gravity *gravity, const int64_t *bodies, int populations, double scale,
                            double *percentiles, tf_error *error);

#endif
