/* Random realisations of the models that are solved numerically: King's spheres, Zhao's, and disc galaxies.
 */
#ifndef TF_ICS_EQUILIBRIA_H
#define TF_ICS_EQUILIBRIA_H

#include "src/ics/profiles.h"
#include "src/potentials/round_mass.h"

/* GADGET's types. A single sphere is a halo. */
enum { TF_HALO = 1, TF_DISC = 2, TF_BULGE = 3, TF_BLACK_HOLE = 5 };

/* Zhao's (1996) density, x^-gamma (1 + x^alpha)^((gamma - beta) / alpha), where x = r / radius. */
typedef struct tf_zhao {
    double slopes[3], radius; /* alpha, beta and gamma */
    double cutoff;            /* unless it is 0, the density is multiplied by exp(-(r / cutoff)^2) */
    /* Unless it is 0, an NFW halo is cut by exp(-(r / cut)^4), such that its whole mass is what an endless
     * one holds within so many radii. Its inner density is then the usual one for that mass and
     * concentration. */
    double concentration;
} tf_zhao;

/* In units of the profile's mass and radius. */
typedef struct tf_equilibrium {
    double mass[TF_TYPES]; /* all but the black hole's add up to 1 */
    double w0;             /* of a King model */
    tf_zhao halo;
    double anisotropy, anisotropy_radius; /* of the halo: see eddington.h. The second may be 0 for none */
    double bulge_radius, disc_height, toomre_q;

    const double *other_mass; /* within each of tf_equilibrium_radii, besides its own; or NULL */
    bool is_weightless;       /* so that only that counts */
} tf_equilibrium;

void tf_equilibrium_radii(const tf_equilibrium *model, double radius[TF_NODES]);

/* Adds `factor` times the mass within each radius, of any kind of profile as if it were round. The radii must
 * reach far beyond it. */
TF_STATUS tf_add_enclosed(tf_profile_kind kind, const tf_equilibrium *model, double factor,
                          const double radius[TF_NODES], double mass[TF_NODES], tf_error *error);

enum { TF_EQUILIBRIUM_BYTES = 17 << 20 }; /* of tables, while it is drawn */

/* Sets all but the IDs. The density peaks at the origin, and the momentum is 0. The result does not depend on
 * the number of threads. `*negative` is the largest share of a sphere's mass that had a negative distribution
 * function. */
TF_STATUS tf_realise_equilibrium(const tf_profile *profile, const tf_equilibrium *model,
                                 const tf_portion into[TF_TYPES], double *negative, tf_error *error);

#endif
