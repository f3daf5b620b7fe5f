/* Makes the table of a Multipole from its coefficients, by Agama's rules. */
#ifndef TF_POTENTIALS_MULTIPOLE_H
#define TF_POTENTIALS_MULTIPOLE_H

#include "kernels/physics/fields/cylspline.h"
#include "kernels/physics/fields/multipole.h"

enum { TF_MAX_GRID = 512 }; /* nodes along one axis */

/* Each array has a row for each of at least two rising radii: the radius, and then a number for each
 * harmonic, in order of l and then of m from -l to l. */
typedef struct tf_multipole_input {
    size_t radii;
    int lmax;
    const double *potential, *slope;
} tf_multipole_input;

size_t tf_multipole_bytes(const tf_multipole_input *input);

/* Harmonics that are 0 throughout are left out. */
void tf_make_multipole(const tf_multipole_input *input, tf_multipole_table *table);

#endif
