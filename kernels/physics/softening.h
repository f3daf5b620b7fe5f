/* The softened potential of a unit mass, psi(r) = -phi(r), and its derivatives.
 *
 * Plummer: psi = 1 / sqrt(r^2 + eps^2).
 * Spline: the potential of Monaghan and Lattanzio's cubic spline as GADGET uses it. With h = 2.8 eps and
 * u = r / h, psi is 1 / r beyond h, and within it h psi is
 *     14/5           - 16/3 u^2          + 48/5 u^4 - 32/5 u^5     for u < 1/2,
 *     16/5 - 1/(15u) - 32/3 u^2 + 16 u^3 - 48/5 u^4 + 32/15 u^5    otherwise. */
#ifndef TF_PHYSICS_SOFTENING_H
#define TF_PHYSICS_SOFTENING_H

#include "kernels/physics/body.h"
#include "kernels/physics/simd.h"

typedef struct tf_softening {
    float squared;         /* eps^2 */
    float floor;           /* is added to r^2: eps^2 for Plummer; for the spline, just enough to avoid 0/0 */
    float inverse_support; /* 1 / h */
} tf_softening;

TF_INLINE tf_softening tf_softening_of(tf_softening_kernel shape, double length)
{
    tf_softening softening;
    softening.squared = (float)(length * length);
    softening.floor = shape == TF_PLUMMER_KERNEL ? softening.squared : 1e-12F * softening.squared;
    softening.inverse_support = 1.0F / (float)(TF_SPLINE_SUPPORT * length);
    return softening;
}

/* (1/r d/dr)^k psi = c[k] inverse^(2k + 1), where `inverse` is 1 / sqrt(r^2 + floor). Keeping the powers
 * apart holds every intermediate value within the range of float32. */
typedef struct tf_radial {
    tf_vfloat inverse, c[5];
} tf_radial;

/* (1/r d/dr)^k r^power = this factor times r^(power - 2k). A constant wherever it is used. */
TF_INLINE float tf_power_factor(int power, int k)
{
    return (float)((k > 0 ? power : 1) * (k > 1 ? power - 2 : 1) * (k > 2 ? power - 4 : 1) *
                   (k > 3 ? power - 6 : 1));
}

TF_INLINE tf_vfloat tf_spline_coefficient(tf_vfloat u, int k)
{
#define TF_TERM(coefficient, power) ((float)(coefficient)*tf_power_factor(power, k))
    const tf_vfloat u2 = u * u;
    const tf_vfloat inner =
        u * (TF_TERM(2.8, 0) + u2 * (TF_TERM(-16.0 / 3, 2) + u2 * (TF_TERM(9.6, 4) + u * TF_TERM(-6.4, 5))));
    const tf_vfloat tail = TF_TERM(16, 3) + u * (TF_TERM(-9.6, 4) + u * TF_TERM(32.0 / 15, 5));
    const tf_vfloat outer =
        TF_TERM(-1.0 / 15, -1) + u * (TF_TERM(3.2, 0) + u2 * (TF_TERM(-32.0 / 3, 2) + u * tail));
#undef TF_TERM
    return tf_select(u < 0.5F, inner, outer);
}

/* `square` is r^2 + floor. The compiler drops the coefficients that a caller does not use. */
TF_INLINE tf_radial tf_radial_at(tf_softening_kernel shape, tf_softening softening, tf_vfloat square)
{
    tf_radial radial;
    radial.inverse = tf_rsqrt(square);
    TF_UNROLL
    for (int k = 0; k < 5; k++)
        radial.c[k] = tf_splat(tf_power_factor(-1, k));
    if (shape == TF_SPLINE_KERNEL) {
        const tf_vfloat u = square * radial.inverse * softening.inverse_support;
        const tf_mask inside = u < 1.0F;
        if (tf_any(inside)) {
            TF_UNROLL
            for (int k = 0; k < 5; k++)
                radial.c[k] = tf_select(inside, tf_spline_coefficient(u, k), radial.c[k]);
        }
    }
    return radial;
}

#endif
