/* Chandrasekhar's dynamical friction on a rigid satellite, in a round and isotropic host. */
#ifndef TF_POTENTIALS_FRICTION_H
#define TF_POTENTIALS_FRICTION_H

#include "src/potentials/round_mass.h"

/* Its owner sets the first block. Masses and the density include G. */
typedef struct tf_friction {
    double GM, half_mass_radius;
    double coulomb_logarithm; /* 0: it follows from the distance, as in galpy */

    const tf_field *host;
    double radius[TF_NODES], enclosed[TF_NODES], shell[TF_NODES] /* 4 pi rho r^3 */, dispersion2[TF_NODES];
} tf_friction;

/* Tabulates the host as it is at one time, for distances from 10^-6 to 10^4 times a typical one. The
 * dispersion follows from the Jeans equation. Refuses a host without a halo. */
TF_STATUS tf_tabulate_host(tf_friction *friction, const tf_field *host, double time, double distance,
                           tf_error *error);

/* G times the host's mass within a radius. */
double tf_host_within(const tf_friction *friction, double time, double r);

/* For a satellite with this GM, and this position and velocity less the host's. The formula fails for one
 * that outweighs the host within its orbit, so no more than that counts. */
void tf_add_friction(double acceleration[3], const tf_friction *friction, double GM, double time,
                     const double relative[6]);

#endif
