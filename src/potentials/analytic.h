/* Potentials that have a formula, and the named models of the Milky Way. */
#ifndef TF_POTENTIALS_ANALYTIC_H
#define TF_POTENTIALS_ANALYTIC_H

#include "src/base/units.h"
#include "src/potentials/field.h"

/* At most one of the terms may be a power law. */
tf_potential tf_potential_of(const tf_potential_term *terms, int count);

/* Divides the coordinates by the axes. */
tf_modifier tf_squeezing_by(const double axes[3]);

/* Takes coordinates into the frame of a figure that has turned as in rotation.h. */
tf_modifier tf_turning_by(const double degrees[3]);

/* Squeezes the density of a Plummer, Hernquist or NFW term, with the same mass within each of its shells. */
void tf_squeeze_density(tf_field_part *part, const double axes[3],
                        tf_ellipsoid_node nodes[TF_ELLIPSOID_NODES]);

extern const char *const tf_preset_names[];

/* Must not move once it is made. */
typedef struct tf_preset {
    tf_field_part parts[2];
    tf_modifier of_halo[3];
} tf_preset;

/* The units must not be nominal. `outer` modifies all of it. */
void tf_make_preset(tf_preset *preset, int number, const tf_units *units, const tf_modifier *outer);

/* ln(1 + x) - x / (1 + x): the mass within x scale radii of an NFW halo, over 4 pi rho_0 radius^3. */
double tf_nfw_enclosed(double x);

#endif
