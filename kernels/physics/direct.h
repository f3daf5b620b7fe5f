/* One pair in float64: the direct method, and the yardstick of the tree. softening.h has the formulas. */
#ifndef TF_PHYSICS_DIRECT_H
#define TF_PHYSICS_DIRECT_H

#include "kernels/physics/walk.h"

/* The pull is the acceleration over the offset. A massless source gives 0 even at no distance.
 * Free of branches, so that a CPU can take several pairs at once. */
TF_INLINE void tf_direct_pair(tf_softening_kernel softening_kernel, double softening, double square,
                              double mass, double *mass_pull, double *mass_psi)
{
    const double inverse =
        TF_RSQRT64(softening_kernel == TF_PLUMMER_KERNEL ? square + softening * softening : square);
    double psi = inverse, pull = inverse * inverse * inverse;
    if (softening_kernel == TF_SPLINE_KERNEL) {
        const double per_h = 1 / (TF_SPLINE_SUPPORT * softening), per_h3 = per_h * per_h * per_h;
        const double u = (square > 0 ? square * inverse : 0) * per_h, u2 = u * u;
        const double inner_psi = per_h * (2.8 + u2 * (-16.0 / 3 + u2 * (9.6 - 6.4 * u)));
        const double inner_pull = per_h3 * (32.0 / 3 + u2 * (32 * u - 38.4));
        const double outer_psi =
            per_h * (3.2 + u2 * (-32.0 / 3 + u * (16 + u * (32.0 / 15 * u - 9.6)))) - psi * (1.0 / 15);
        const double outer_pull =
            per_h3 * (64.0 / 3 + u * (u * (38.4 - 32.0 / 3 * u) - 48)) - pull * (1.0 / 15);
        psi = u < 1 ? (u < 0.5 ? inner_psi : outer_psi) : psi;
        pull = u < 1 ? (u < 0.5 ? inner_pull : outer_pull) : pull;
    }
    *mass_pull = mass > 0 ? mass * pull : 0;
    *mass_psi = mass > 0 ? mass * psi : 0;
}

#endif
