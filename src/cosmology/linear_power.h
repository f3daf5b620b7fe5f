/* The linear power spectrum of the matter today: k in h/Mpc, and P in (Mpc/h)^3. */
#ifndef TF_COSMOLOGY_LINEAR_POWER_H
#define TF_COSMOLOGY_LINEAR_POWER_H

#include <stddef.h>

#include "src/cosmology/background.h"

typedef struct tf_linear_power {
    const tf_cosmology *cosmology;
    size_t rows;              /* 0 for the fit of Eisenstein and Hu (1998) without wiggles */
    const double (*table)[2]; /* k, which rises, and P; it is interpolated in their logarithms */
    double factor;
} tf_linear_power;

double tf_eisenstein_hu_transfer(const tf_cosmology *cosmology, double k);

/* Beyond a table's ends its first or last slope goes on. */
double tf_linear_power_at(const tf_linear_power *power, double k);

double tf_sigma8_of(const tf_linear_power *power);

#endif
