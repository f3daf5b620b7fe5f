/* An isotropic sphere in equilibrium, as tables over radius, and bodies drawn from it. G = 1. */
#ifndef TF_ICS_EDDINGTON_H
#define TF_ICS_EDDINGTON_H

#include "src/base/error.h"
#include "src/base/random.h"

enum { TF_NODES = 2048 };

/* Some 16 MiB. */
typedef struct tf_sphere {
    double radius[TF_NODES];                      /* evenly spaced in its logarithm */
    double density[TF_NODES], enclosed[TF_NODES]; /* its own */
    double psi[TF_NODES + 1];                     /* minus the potential of all matter; the last is 0 */
    double distribution[TF_NODES];                /* f(E), for binding energies from psi[j + 1] to psi[j] */
    float slower[TF_NODES][TF_NODES]; /* the share of the bodies at radius[i] bound by over psi[j + 1] */
} tf_sphere;

void tf_space_radii(double radius[TF_NODES], double inner, double outer);

/* Eddington's inversion: sets psi and the distribution from the density, its slope d ln(density) / d ln(r),
 * and the mass of all matter within each radius. */
void tf_sphere_invert(tf_sphere *sphere, const double slope[TF_NODES], const double all_enclosed[TF_NODES]);

/* Prepares for drawing. Refuses a distribution that does not give back the density. */
TF_STATUS tf_sphere_tabulate(tf_sphere *sphere, tf_error *error);

void tf_sphere_draw(const tf_sphere *sphere, tf_random *random, double position[3], double velocity[3]);

#endif
