/* A stellar disc whose density goes as exp(-R) sech^2(z / height), among round matter. G = 1.
 *
 * Its velocities are Gaussian, with the moments that the Jeans equations give (after Hernquist 1993). */
#ifndef TF_ICS_DISC_H
#define TF_ICS_DISC_H

#include "src/ics/eddington.h"

enum { TF_RINGS = 128, TF_LAYERS = 65 };

typedef struct tf_disc {
    double mass, height, toomre_q; /* set by the owner */

    /* Over ln R and z. */
    double circular_speed2[TF_RINGS][TF_LAYERS], vertical_dispersion2[TF_RINGS][TF_LAYERS];
    double epicycle_ratio2[TF_RINGS]; /* (kappa / 2 Omega)^2 */
    double central_dispersion;        /* the radial one */
} tf_disc;

/* The share of the mass within a radius, if the disc is taken to be thin. */
double tf_disc_enclosed(double radius);

/* `round_mass` is that of the other matter within each radius. */
void tf_disc_solve(tf_disc *disc, const double radius[TF_NODES], const double round_mass[TF_NODES]);

void tf_disc_draw(const tf_disc *disc, tf_random *random, double position[3], double velocity[3]);

#endif
