/* One pair of the float64 direct sum, which the tree is checked against. softening.h has the formulas. */
#ifndef TF_PHYSICS_GRAVITY_DIRECT_H
#define TF_PHYSICS_GRAVITY_DIRECT_H

#include "kernels/physics/gravity/walk.h"

/* CUDA's rsqrt has a branch, which keeps pairs from overlapping. This refines the hardware's 20 bits to third
 * order. It gives NaN for 0, and takes an infinite square as the largest. */
TF_INLINE double tf_rsqrt64(double square)
{
#ifdef __CUDACC__
    const double finite = __hiloint2double(min(__double2hiint(square), 0x7fe00000), __double2loint(square));
    double estimate = 0;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(finite));
    const double miss = 1 - finite * estimate * estimate;
    return estimate + estimate * miss * (0.5 + 0.375 * miss);
#else
    return 1 / sqrt(square);
#endif
}

/* What is added to r^2. */
TF_INLINE double tf_direct_floor(tf_softening_kernel shape, double softening)
{
    return shape == TF_PLUMMER_KERNEL ? softening * softening : 0;
}

typedef struct tf_direct_pair {
    double psi, a_over_r;
} tf_direct_pair;

/* `square` is r^2 plus the floor. A source that `is_void`, being massless or the target itself, gives 0 even
 * at no distance. It has no branches, so that a CPU can take several pairs at once. */
TF_INLINE tf_direct_pair tf_direct_pair_at(tf_softening_kernel shape, double softening, double square,
                                           double mass, bool is_void)
{
    square = is_void ? 1 : square;
    mass = is_void ? 0 : mass;
    const double inverse = tf_rsqrt64(square), psi = mass * inverse;
    tf_direct_pair pair = {psi, psi * inverse * inverse};
    if (shape == TF_SPLINE_KERNEL) {
        const double per_h = 1 / (TF_SPLINE_SUPPORT * softening), m1 = mass * per_h, m3 = m1 * per_h * per_h;
        const double u = (square > 0 ? square * inverse : 0) * per_h, u2 = u * u;
        const double inner_psi = m1 * (2.8 + u2 * (-16.0 / 3 + u2 * (9.6 - 6.4 * u)));
        const double inner_a = m3 * (32.0 / 3 + u2 * (32 * u - 38.4));
        const double outer_psi =
            m1 * (3.2 + u2 * (-32.0 / 3 + u * (16 + u * (32.0 / 15 * u - 9.6)))) - pair.psi * (1.0 / 15);
        const double outer_a =
            m3 * (64.0 / 3 + u * (u * (38.4 - 32.0 / 3 * u) - 48)) - pair.a_over_r * (1.0 / 15);
        pair.psi = u < 1 ? (u < 0.5 ? inner_psi : outer_psi) : pair.psi;
        pair.a_over_r = u < 1 ? (u < 0.5 ? inner_a : outer_a) : pair.a_over_r;
    }
    return pair;
}

/* Horner's rule for P(u) and its derivative, which start as 0. */
TF_INLINE void tf_horner_step(const tf_screening *screening, int term, double u, double *value, double *slope)
{
    *slope = *slope * u + *value;
    *value = *value * u + screening->terms[term];
}

/* The same less the long range, for which it takes those two. A source beyond the cutoff is void. */
TF_INLINE tf_direct_pair tf_short_pair_at(tf_softening_kernel shape, double softening, double square,
                                          double mass, bool is_void, double per_cutoff, double value,
                                          double slope)
{
    tf_direct_pair pair = tf_direct_pair_at(shape, softening, square, mass, is_void);
    const double unit = is_void ? 0 : mass * per_cutoff;
    pair.psi -= unit * value;
    pair.a_over_r -= unit * (2 * per_cutoff * per_cutoff) * slope;
    return pair;
}

#endif
