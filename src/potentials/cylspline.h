/* Makes the table of a CylSpline from its coefficients, by Agama's rules. */
#ifndef TF_POTENTIALS_CYLSPLINE_H
#define TF_POTENTIALS_CYLSPLINE_H

#include "src/potentials/multipole.h"

/* Each grid rises, and has from 2 to TF_MAX_GRID / 2 nodes. That of R starts at 0. If that of z does, it is
 * mirrored. */
typedef struct tf_cylspline_input {
    size_t rings, layers;
    const double *R, *z;
    /* The potential and its slopes by R and by z, for each m + TF_MAX_ORDER: a row of layers for each ring,
     * or NULL. There is a potential for m = 0, and either each potential has both slopes or none has any. */
    const double *blocks[3][2 * TF_MAX_ORDER + 1];
} tf_cylspline_input;

size_t tf_cylspline_bytes(const tf_cylspline_input *input);
void tf_make_cylspline(const tf_cylspline_input *input, tf_cylspline_table *table);

#endif
