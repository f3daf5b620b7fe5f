/* The halo finder: the centre, the bound mass and the radii of a set of bodies, found on the device. */
#ifndef TF_ANALYSIS_HALO_H
#define TF_ANALYSIS_HALO_H

#include "src/analysis/totals.h"
#include "src/gravity/solver.h"

typedef struct tf_halo {
    double centre[3], velocity[3]; /* the second is that of the centre */
    double mass;
} tf_halo;

/* Tracers have no mass, and go by their number in the rest. */
typedef struct tf_bound_part {
    double mass, fraction, velocity[3], radius; /* the last holds half of it */
} tf_bound_part;

/* Some rows of the run's bodies, in order of type. */
typedef struct tf_subset {
    tf_motion all;
    const tf_store *store;
    const double *softenings; /* by row of the run, or NULL */
    const uint32_t *rows;     /* this rank's, on the device */
    int64_t total;            /* on all ranks */
    tf_softening_classes classes;
    tf_gravity_law law;
} tf_subset;

/* Works on a copy in scratch memory, so the run is not touched. Starts as {0}. */
typedef struct tf_halo_finder {
    tf_arena *arena;
    tf_totals_sum request; /* its motion is the copy */

    double total, weight; /* the number of bodies, and what they weigh in the request */
    double frame[3];      /* the velocity that the last unbinding went by */
    tf_force *force;
    double *softenings;
    tf_solver solver;
    tf_shells shells;
    tf_tally *deepest;
} tf_halo_finder;

TF_STATUS tf_halo_finder_declare(tf_halo_finder *finder, uint32_t most_bodies,
                                 const tf_solver_options *of_run, tf_arena *arena, tf_error *error);
void tf_halo_finder_free(tf_halo_finder *finder);

/* Copies the bodies. The calls below are about those. */
TF_STATUS tf_find_halo(tf_halo_finder *finder, const tf_subset *subset, tf_halo *found, tf_error *error);

/* Afterwards `finder->shells` gives the Lagrangian radii. */
TF_STATUS tf_count_halo(tf_halo_finder *finder, const tf_halo *found, tf_error *error);

/* Takes the mass from the copies that the rest does not hold. */
TF_STATUS tf_unbind_halo(tf_halo_finder *finder, const tf_halo *found, tf_error *error);

/* What that has left of a part of the halo, which has its own centre and mass, and so many bodies. Its copies
 * are in some windows, of which every rank has as many. */
TF_STATUS tf_measure_bound(tf_halo_finder *finder, const tf_halo *part, int64_t bodies,
                           const tf_window *windows, size_t count, tf_bound_part *bound, tf_error *error);

#endif
