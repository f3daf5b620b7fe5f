/* One pair of the float64 direct sum, which the tree is checked against. softening.h has the formulas. */
#ifndef TF_PHYSICS_DIRECT_H
#define TF_PHYSICS_DIRECT_H

#include "kernels/physics/walk.h"

/* `a_over_r` is the acceleration over the offset. A massless source gives 0 even at no distance.
 * It has no branches, so that a CPU can take several pairs at once. */
TF_INLINE void tf_direct_pair(tf_softening_kernel shape, double softening, double square, double mass,
                              double *a_over_r, double *mass_psi)
{
    const double inverse = TF_RSQRT64(shape == TF_PLUMMER_KERNEL ? square + softening * softening : square);
    double psi = inverse, factor = inverse * inverse * inverse;
    if (shape == TF_SPLINE_KERNEL) {
        const double per_h = 1 / (TF_SPLINE_SUPPORT * softening), per_h3 = per_h * per_h * per_h;
        const double u = (square > 0 ? square * inverse : 0) * per_h, u2 = u * u;
        const double inner_psi = per_h * (2.8 + u2 * (-16.0 / 3 + u2 * (9.6 - 6.4 * u)));
        const double inner_factor = per_h3 * (32.0 / 3 + u2 * (32 * u - 38.4));
        const double outer_psi =
            per_h * (3.2 + u2 * (-32.0 / 3 + u * (16 + u * (32.0 / 15 * u - 9.6)))) - psi * (1.0 / 15);
        const double outer_factor =
            per_h3 * (64.0 / 3 + u * (u * (38.4 - 32.0 / 3 * u) - 48)) - factor * (1.0 / 15);
        psi = u < 1 ? (u < 0.5 ? inner_psi : outer_psi) : psi;
        factor = u < 1 ? (u < 0.5 ? inner_factor : outer_factor) : factor;
    }
    *a_over_r = mass > 0 ? mass * factor : 0;
    *mass_psi = mass > 0 ? mass * psi : 0;
}

#endif
