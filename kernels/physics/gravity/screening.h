/* The split of periodic gravity into a short range, which ends at a cutoff, and a smooth long range.
 *
 * With t = r / cutoff and u = 1 - t^2, a window chi(t) is some terms of the Kaiser-Bessel series
 * sum (beta^2 u / 4)^j / j!^2, scaled so that its integral from 0 to 1 is 1. The long range is
 * psi = (1 / r) times the integral of chi up to t. Within the cutoff that is a polynomial P(u) / cutoff, and
 * beyond it 1 / r. Its transform is 4 pi / k^2 times the integral of chi cos(k cutoff t).
 *
 * The walk and the mesh share a narrow window. Ewald's sum has a wide one, whose transform soon vanishes. */
#ifndef TF_PHYSICS_GRAVITY_SCREENING_H
#define TF_PHYSICS_GRAVITY_SCREENING_H

#include "kernels/physics/simd.h"

enum { TF_WALK_DEGREE = 7, TF_EWALD_DEGREE = 25, TF_WINDOW_SAMPLES = 64 };

/* In float64. With a cutoff of 0 there is none. */
typedef struct tf_screening {
    double cutoff;
    int degree;
    double terms[TF_EWALD_DEGREE + 1]; /* of P */
} tf_screening;

/* What the long range needs to know of it. */
typedef struct tf_window_shape {
    double cutoff;
    double samples[TF_WINDOW_SAMPLES]; /* of chi from t = 0 on, with the weights of the trapezoidal rule */
    double at_centre;                  /* psi(0): a body's own part in its long-range potential */
    double short_volume;               /* the integral of 1 / r - psi over space */
} tf_window_shape;

/* 1 at k = 0. The cosines come from Chebyshev's recurrence. */
TF_INLINE double tf_window_transform(const tf_window_shape *window, double k)
{
    const double first = cos(k * window->cutoff / TF_WINDOW_SAMPLES);
    double sum = 0, now = 1, before = first;
    for (int i = 0; i < TF_WINDOW_SAMPLES; i++) {
        const double next = 2 * first * now - before;
        sum += window->samples[i] * now;
        before = now;
        now = next;
    }
    return sum;
}

/* Term j of the walk's P, for beta = 12 and terms 2 to 7 of the series. A constant wherever it is used. */
TF_INLINE double tf_walk_term(int j)
{
    const double a2 = 36.0 * 36 / 4, a3 = a2 * 36 / 9, a4 = a3 * 36 / 16, a5 = a4 * 36 / 25, a6 = a5,
                 a7 = a6 * 36 / 49;
    const double p7 = a7 / 15, p6 = (a6 + 14 * p7) / 13, p5 = (a5 + 12 * p6) / 11, p4 = (a4 + 10 * p5) / 9,
                 p3 = (a3 + 8 * p4) / 7, p2 = (a2 + 6 * p3) / 5, p1 = 4 * p2 / 3, p0 = 2 * p1;
    const double terms[] = {p0, p1, p2, p3, p4, p5, p6, p7};
    return terms[j] / p0;
}

/* The walk's P(1). */
TF_INLINE float tf_own_long_range(void)
{
    double sum = 0;
    TF_UNROLL
    for (int j = 0; j <= TF_WALK_DEGREE; j++)
        sum += tf_walk_term(j);
    return (float)sum;
}

/* (-1/t d/dt)^k P, for k up to 4. */
TF_INLINE tf_vfloat tf_walk_polynomial(int k, tf_vfloat u)
{
    tf_vfloat sum = tf_splat(0);
    TF_UNROLL
    for (int j = TF_WALK_DEGREE; j >= 0; j--) {
        const int factor =
            (k > 0 ? 2 * j : 1) * (k > 1 ? 2 * j - 2 : 1) * (k > 2 ? 2 * j - 4 : 1) * (k > 3 ? 2 * j - 6 : 1);
        const float term = (float)(factor * tf_walk_term(j));
        if (j >= k)
            sum = j == TF_WALK_DEGREE ? tf_splat(term) : sum * u + term;
    }
    return sum;
}

#endif
