/* A sphere in equilibrium, as tables over radius, and bodies drawn from it. G = 1.
 *
 * Its distribution function is Cuddeford's (1991), L^-2b f(Q) with Q = psi - v^2 / 2 - L^2 / (2 r_a^2), which
 * is Eddington's for b = 0 and r_a = infinity. u = sqrt(2 (psi - Q)) takes the place of the speed. */
#ifndef TF_ICS_EDDINGTON_H
#define TF_ICS_EDDINGTON_H

#include "kernels/physics/random.h"
#include "src/base/error.h"
#include "src/potentials/round_mass.h"

/* Some 16 MiB. */
typedef struct tf_sphere {
    double anisotropy, per_anisotropy_radius2;    /* b, and 1 / r_a^2 */
    double radius[TF_NODES];                      /* evenly spaced in its logarithm */
    double density[TF_NODES], enclosed[TF_NODES]; /* its own */
    double psi[TF_NODES + 1];                     /* minus the potential of all matter; the last is 0 */
    double distribution[TF_NODES];                /* f, for Q from psi[j + 1] to psi[j] */
    float slower[TF_NODES][TF_NODES]; /* the share of the bodies at radius[i] bound by over psi[j + 1] */
} tf_sphere;

/* The inversion: sets psi and the distribution from the density, its slope d ln(density) / d ln(r),
 * and the mass of all matter within each radius. */
void tf_sphere_invert(tf_sphere *sphere, const double slope[TF_NODES], const double all_enclosed[TF_NODES]);

/* Prepares for drawing, with 0 for any negative f. `*negative` is the share of the mass that those had.
 * Refuses a distribution that does not give back the density. */
TF_STATUS tf_sphere_tabulate(tf_sphere *sphere, double *negative, tf_error *error);

void tf_sphere_draw(const tf_sphere *sphere, tf_random *random, double position[3], double velocity[3]);

#endif
