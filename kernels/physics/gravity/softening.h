/* The softened potential of a unit mass, psi(r) = -phi(r), and its derivatives.
 *
 * Plummer: psi = 1 / sqrt(r^2 + eps^2).
 * Spline: the potential of Monaghan and Lattanzio's cubic spline as GADGET uses it. With h = 2.8 eps and
 * u = r / h, psi is 1 / r beyond h, and within it h psi is
 *     14/5           - 16/3 u^2          + 48/5 u^4 - 32/5 u^5     for u < 1/2,
 *     16/5 - 1/(15u) - 32/3 u^2 + 16 u^3 - 48/5 u^4 + 32/15 u^5    otherwise. */
#ifndef TF_PHYSICS_GRAVITY_SOFTENING_H
#define TF_PHYSICS_GRAVITY_SOFTENING_H

#include "kernels/physics/body.h"
#include "kernels/physics/gravity/screening.h"

typedef struct tf_softening {
    tf_vfloat squared; /* eps^2 */
    tf_vfloat floor;   /* is added to r^2: eps^2 for Plummer; for the spline, just enough to avoid 0/0 */
    tf_vfloat support2, inverse_support; /* h^2, which is 0 for Plummer, and 1 / h */
    float cutoff, per_cutoff;            /* of a short-range kernel */
} tf_softening;

TF_INLINE tf_softening tf_softening_by_lane(tf_softening_kernel shape, tf_vfloat length)
{
    tf_softening softening;
    softening.squared = length * length;
    softening.floor = shape == TF_PLUMMER_KERNEL ? softening.squared : 1e-12F * softening.squared;
    softening.support2 = shape == TF_PLUMMER_KERNEL
                             ? tf_splat(0)
                             : (float)(TF_SPLINE_SUPPORT * TF_SPLINE_SUPPORT) * softening.squared;
    softening.inverse_support = 1.0F / ((float)TF_SPLINE_SUPPORT * length);
    softening.cutoff = softening.per_cutoff = 0;
    return softening;
}

TF_INLINE tf_softening tf_softening_of(tf_softening_kernel shape, double length)
{
    return tf_softening_by_lane(shape, tf_splat((float)length));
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

/* At any distance, without a branch. On each of its three pieces r psi is a polynomial in u, whose term in
 * u^(n + 1) comes from the power r^n of psi. */
TF_INLINE void tf_soften_radial(tf_radial *radial, tf_softening softening, tf_vfloat square)
{
    const tf_vfloat reach = square * radial->inverse * softening.inverse_support, zero = tf_splat(0);
    const tf_mask is_inner = reach < 0.5F, is_inside = reach < 1.0F;
    const tf_vfloat u = tf_select(is_inside, reach, zero), u3 = u * u * u, u4 = u3 * u, u5 = u4 * u;
    const tf_vfloat newtonian =
        tf_select(is_inner, zero, tf_select(is_inside, tf_splat(-1.0F / 15), tf_splat(1)));
    const tf_vfloat flat = u * tf_select(is_inner, tf_splat(2.8F), tf_splat(3.2F));
    const tf_vfloat second = u3 * tf_select(is_inner, tf_splat(-16.0F / 3), tf_splat(-32.0F / 3));
    const tf_vfloat third = tf_select(is_inner, zero, 16.0F * u4);
    const tf_vfloat fourth = u5 * tf_select(is_inner, tf_splat(9.6F), tf_splat(-9.6F));
    const tf_vfloat fifth = u5 * u * tf_select(is_inner, tf_splat(-6.4F), tf_splat(32.0F / 15));
    TF_UNROLL
    for (int k = 0; k < 5; k++)
        radial->c[k] = tf_power_factor(-1, k) * newtonian + tf_power_factor(3, k) * third +
                       tf_power_factor(5, k) * fifth;
    radial->c[0] += flat + second + fourth;
    radial->c[1] = radial->c[1] + 2.0F * second + 4.0F * fourth;
    radial->c[2] += 8.0F * fourth;
}

/* The compiler drops the coefficients that a caller does not use. */
TF_INLINE tf_radial tf_plummer_radial(tf_vfloat inverse)
{
    tf_radial radial;
    radial.inverse = inverse;
    TF_UNROLL
    for (int k = 0; k < 5; k++)
        radial.c[k] = tf_splat(tf_power_factor(-1, k));
    return radial;
}

/* The short range vanishes at the cutoff, so whatever lies beyond may be taken to lie there. */
TF_INLINE tf_vfloat tf_within_cutoff(tf_softening_kernel shape, tf_softening softening, tf_vfloat square)
{
    return TF_IS_SHORT(shape) ? tf_min(square, tf_splat(softening.cutoff * softening.cutoff)) : square;
}

TF_INLINE void tf_screen_radial(tf_radial *radial, tf_softening softening, tf_vfloat square)
{
    const tf_vfloat t = square * radial->inverse * softening.per_cutoff, t2 = t * t;
    tf_vfloat power = t;
    TF_UNROLL
    for (int k = 0; k < 5; k++, power *= -t2)
        radial->c[k] =
            tf_select(t < 1.0F, radial->c[k] - power * tf_walk_polynomial(k, 1.0F - t2), tf_splat(0));
}

/* `square` is r^2 + floor. */
TF_INLINE tf_radial tf_radial_at(tf_softening_kernel shape, tf_softening softening, tf_vfloat square)
{
    tf_radial radial = tf_plummer_radial(tf_rsqrt(square));
    if (TF_HAS_SUPPORT(shape) && tf_any(square < softening.support2))
        tf_soften_radial(&radial, softening, square);
    if (TF_IS_SHORT(shape))
        tf_screen_radial(&radial, softening, square);
    return radial;
}

/* What a point mass gives at some distance. */
typedef struct tf_pair {
    tf_vfloat psi, a_over_r;
} tf_pair;

/* `square` is r^2 + floor. This is also the spline beyond its support. */
TF_INLINE tf_pair tf_plummer_pair(tf_vfloat square, tf_vfloat mass)
{
    const tf_vfloat inverse = tf_rsqrt(square), psi = mass * inverse;
    const tf_pair pair = {psi, psi * (inverse * inverse)};
    return pair;
}

/* Takes the long range off the pair of a unit mass, within the cutoff. That pair may have a factor `scale`
 * in psi, and its cube in the other. */
TF_INLINE tf_pair tf_screen_pair(tf_pair pair, tf_softening softening, tf_vfloat square, float scale)
{
    const float unit = scale * softening.per_cutoff;
    const tf_vfloat u = 1.0F - square * (softening.per_cutoff * softening.per_cutoff);
    pair.psi -= unit * tf_walk_polynomial(0, u);
    pair.a_over_r -= unit * unit * unit * tf_walk_polynomial(1, u);
    return pair;
}

/* At any distance, without a branch. From u = 1/2 on, r psi and the enclosed mass are 1 less a few powers of
 * v = 1 - u, which vanishes beyond the support. */
TF_INLINE tf_pair tf_spline_pair(tf_softening softening, tf_vfloat square, tf_vfloat mass)
{
    const tf_vfloat per_h = softening.inverse_support, inverse = tf_rsqrt(square),
                    u = square * inverse * per_h, u2 = u * u, v = tf_max(1.0F - u, tf_splat(0)), v2 = v * v,
                    v4 = v2 * v2;
    const tf_mask is_inner = u < 0.5F;
    const tf_vfloat psi = tf_select(is_inner, 2.8F + u2 * (-16.0F / 3 + u2 * (9.6F - 6.4F * u)),
                                    1.0F + v4 * (v * (32.0F / 15 * v - 3.2F))),
                    a_over_r = tf_select(is_inner, 32.0F / 3 + u2 * (32.0F * u - 38.4F),
                                         1.0F + v4 * (v * (25.6F - 32.0F / 3 * v) - 16.0F)),
                    per_length = tf_select(is_inner, per_h, inverse), unit = mass * per_length;
    const tf_pair pair = {unit * psi, unit * (per_length * per_length) * a_over_r};
    return pair;
}

#endif
