/* Random realisations of the models that are solved numerically: King's spheres, cusps, and disc galaxies. */
#ifndef TF_ICS_EQUILIBRIA_H
#define TF_ICS_EQUILIBRIA_H

#include "src/ics/profiles.h"

/* GADGET's types. A single sphere is a halo. */
enum { TF_HALO = 1, TF_DISC = 2, TF_BULGE = 3, TF_BLACK_HOLE = 5 };

/* In units of the profile's mass and radius. */
typedef struct tf_equilibrium {
    double mass[TF_TYPES]; /* all but the black hole's add up to 1 */
    double w0;             /* of a King model */
    double halo_radius, bulge_radius;
    double concentration; /* of an NFW halo; 0 for Hernquist's */
    double disc_height, toomre_q;
} tf_equilibrium;

enum { TF_EQUILIBRIUM_BYTES = 17 << 20 }; /* of tables, while it is drawn */

/* Sets all but the IDs. The density peaks at the origin, and the momentum is 0. The result does not depend on
 * the number of threads. */
TF_STATUS tf_realise_equilibrium(const tf_profile *profile, const tf_equilibrium *model,
                                 const tf_portion into[TF_TYPES], tf_error *error);

#endif
