/* The radial profile and the azimuthal modes of some bodies, from copies on the host. Each call sums over all
 * ranks. */
#ifndef TF_ANALYSIS_STRUCTURE_H
#define TF_ANALYSIS_STRUCTURE_H

#include "kernels/physics/analysis.h"
#include "src/comm/comm.h"

typedef struct tf_listed_bodies {
    tf_motion all; /* on the host; either kind of force may be missing */
    const uint32_t *rows;
    size_t count;
    tf_weight weight;
    double centre[3], velocity[3];
    double axes[3][3]; /* the last is the spin's */
    tf_comm *comm;
} tf_listed_bodies;

/* From the centre, along the axes. */
typedef struct tf_seen_body {
    double weight, x[3], v[3];
} tf_seen_body;

static inline tf_seen_body tf_see_body(const tf_listed_bodies *set, size_t k)
{
    const size_t row = set->rows[k];
    tf_seen_body seen = {tf_weigh(set->weight, &set->all.bodies[row])};
    double x[3], v[3];
    tf_offset_from(set->centre, &set->all.bodies[row], x);
    for (int a = 0; a < 3; a++)
        v[a] = set->all.velocities[3 * row + a] - set->velocity[a];
    for (int a = 0; a < 3; a++) {
        seen.x[a] = tf_inner(set->axes[a], x);
        seen.v[a] = tf_inner(set->axes[a], v);
    }
    return seen;
}

/* Sets the axes by the angular momentum within a radius. The first stays as near to the run's x as it can. */
TF_STATUS tf_align_with_spin(tf_listed_bodies *set, double radius, tf_error *error);

enum { TF_MAX_BINS = 256, TF_PROFILE_VALUES = 12 };
#define TF_PROFILE_COLUMNS                                                                                   \
    "radius,inner,outer,bodies,density,enclosed_mass,radial_dispersion,tangential_dispersion,anisotropy,"    \
    "surface_density,rotation_speed,circular_speed"

/* Of equal width in ln r. */
typedef struct tf_bins {
    int64_t count;
    double inner, outer;
} tf_bins;

/* The last three values of a row are the disc's. */
TF_STATUS tf_measure_profile(const tf_listed_bodies *set, const tf_listed_bodies *disc, const tf_bins *bins,
                             double rows[][TF_PROFILE_VALUES], tf_error *error);

/* Where the mode is strongest. The last two are NaN for a strength below 0.1. */
typedef struct tf_mode {
    double strength, radius, phase, pattern_speed; /* the phase is in degrees */
} tf_mode;

/* `size` need only be within a factor of 100 of the disc's. */
TF_STATUS tf_measure_mode(const tf_listed_bodies *disc, int m, double size, tf_mode *mode, tf_error *error);

#endif
