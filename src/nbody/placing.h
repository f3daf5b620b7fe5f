/* The options that put an init or an external field on an orbit. */
#ifndef TF_NBODY_PLACING_H
#define TF_NBODY_PLACING_H

#include "src/pipeline/stage.h"

/* In the ICRS, as seen from the Sun: degrees, and milliarcseconds a year. */
typedef struct tf_observed {
    double ra, dec, distance, pm_ra_cosdec, pm_dec, radial_velocity;
} tf_observed;

typedef struct tf_kepler_orbit {
    const char *about;
    double pericentre, eccentricity, separation, rotation[3];
} tf_kepler_orbit;

typedef struct tf_friction_options {
    const char *host;
    double coulomb_logarithm, half_mass_radius, mass;
} tf_friction_options;

extern const tf_option tf_observed_options[], tf_kepler_options[], tf_friction_members[];

#define TF_OBSERVED_OPTION(owner)                                                                            \
    TF_MAP_OF(owner, observed, tf_observed, tf_observed_options),                                            \
        .displaces_rival = true, .if_unset = "none",                                                         \
        .help = "Its position and velocity as seen from the Sun, which become Galactocentric ones as by "    \
                "astropy's defaults."

/* Of a section that has the option `observed`. */
TF_STATUS tf_galactocentric(const tf_section *section, const tf_units *units, double state[6],
                            tf_error *error);

/* The second body's position and velocity less the first's, as they approach. `GM` is of both. */
TF_STATUS tf_kepler_state(const tf_kepler_orbit *orbit, double GM, double state[6], tf_error *error);

#endif
