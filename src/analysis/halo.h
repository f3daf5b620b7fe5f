/* The halo finder: the centre, the bound mass and the radii of a set of bodies, found on the device. */
#ifndef TF_ANALYSIS_HALO_H
#define TF_ANALYSIS_HALO_H

#include "src/analysis/totals.h"
#include "src/gravity/solver.h"

typedef struct tf_halo {
    double centre[3], velocity[3];
    double mass, bound_mass, bound_radius; /* the last holds half of the bound mass */
} tf_halo;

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

    double total; /* of bodies */
    tf_force *force;
    double *softenings;
    tf_solver solver;
    tf_shells shells;
    tf_tally *deepest;
} tf_halo_finder;

TF_STATUS tf_halo_finder_declare(tf_halo_finder *finder, uint32_t most_bodies,
                                 const tf_solver_options *of_run, tf_arena *arena, tf_error *error);
void tf_halo_finder_free(tf_halo_finder *finder);

/* Also finds the Lagrangian radius of each of some shares of the mass. */
TF_STATUS tf_find_halo(tf_halo_finder *finder, const tf_subset *subset, const double *shares, size_t count,
                       tf_halo *found, double *radii, tf_error *error);

#endif
