/* A potential as a sum of spherical harmonics, as Agama's Multipole has it (Vasiliev 2019).
 *
 * A harmonic is a polynomial in the direction n: one in n_z, times the real or the imaginary part of
 * (n_x + i n_y)^|m|. So nothing is singular on the axis. */
#ifndef TF_PHYSICS_FIELDS_MULTIPOLE_H
#define TF_PHYSICS_FIELDS_MULTIPOLE_H

#include "kernels/physics/body.h"
#include "kernels/physics/fields/quintic.h"

/* Beyond an end of the grid a coefficient is x^v (steady + of_log ln x) + other x^power, where x is the
 * radius over the end's. v is l inwards, and -l - 1 outwards. */
typedef struct tf_asymptote {
    double steady, of_log, other, power;
} tf_asymptote;

typedef struct tf_harmonic {
    int l, m;
    double factor; /* of its polynomial */
    tf_asymptote ends[2];
} tf_harmonic;

/* The harmonics follow it in order of |m| and l, then ln r of each radius, and then each radius's knots over
 * ln r, one for each harmonic. */
typedef struct tf_multipole_table {
    size_t radii, harmonics;
    /* If the potential is negative, the knots are of ln(per_depth - 1 / f) for the monopole f, and of the
     * others' ratios to it. */
    bool is_scaled;
    double per_depth;
    double core; /* times x^2, it adds to the inner monopole */
} tf_multipole_table;

TF_INLINE const tf_harmonic *tf_harmonics_of(const tf_multipole_table *table)
{
    return (const tf_harmonic *)(table + 1);
}

TF_INLINE const double *tf_log_radii_of(const tf_multipole_table *table)
{
    return (const double *)(tf_harmonics_of(table) + table->harmonics);
}

/* Climbs through the polynomials, in the order of the harmonics. */
typedef struct tf_legendre {
    int l, m;
    double real[2], imaginary[2]; /* for m and for m - 1 */
    double polar[2],
        slope[2]; /* for l and for l - 1: (l - m)! / (2 m - 1)!! times the m-th derivative of P_l */
} tf_legendre;

TF_INLINE void tf_climb_to(tf_legendre *p, const double n[3], int l, int m)
{
    while (p->m < m) {
        const tf_legendre next = {p->m + 1,
                                  p->m + 1,
                                  {p->real[0] * n[0] - p->imaginary[0] * n[1], p->real[0]},
                                  {p->real[0] * n[1] + p->imaginary[0] * n[0], p->imaginary[0]},
                                  {1, 0},
                                  {0, 0}};
        *p = next;
    }
    for (; p->l < l; p->l++) {
        const double up = 2 * p->l + 1, down = (p->l + m) * (p->l - m), polar = p->polar[0],
                     slope = p->slope[0];
        p->polar[0] = up * n[2] * polar - down * p->polar[1];
        p->slope[0] = up * (polar + n[2] * slope) - down * p->slope[1];
        p->polar[1] = polar;
        p->slope[1] = slope;
    }
}

/* A coefficient, and its slope over ln r. */
typedef struct tf_coefficient {
    double value, slope;
} tf_coefficient;

TF_INLINE tf_coefficient tf_off_the_grid(const tf_multipole_table *table, size_t k, double log_x)
{
    const tf_harmonic *harmonic = tf_harmonics_of(table) + k;
    const tf_asymptote end = harmonic->ends[log_x > 0];
    const double v = log_x > 0 ? -harmonic->l - 1 : harmonic->l, natural = exp(v * log_x),
                 steady = end.steady + end.of_log * log_x, other = end.other * exp(end.power * log_x),
                 core = k == 0 && log_x < 0 ? table->core * exp(2 * log_x) : 0;
    const tf_coefficient f = {natural * steady + other + core,
                              natural * (v * steady + end.of_log) + end.power * other + 2 * core};
    return f;
}

/* For k > 0, `monopole` must be set. */
TF_INLINE tf_coefficient tf_on_the_grid(const tf_multipole_table *table, size_t k, const tf_quintic *piece,
                                        tf_coefficient monopole)
{
    const tf_knot *knot =
        (const tf_knot *)(tf_log_radii_of(table) + table->radii) + piece->first * table->harmonics + k;
    tf_coefficient f = {tf_blend_knots(piece->value, knot, knot + table->harmonics),
                        tf_blend_knots(piece->slope, knot, knot + table->harmonics)};
    if (table->is_scaled && k == 0) {
        const double shallowness = exp(f.value);
        f.value = 1 / (table->per_depth - shallowness);
        f.slope *= f.value * f.value * shallowness;
    } else if (table->is_scaled) {
        f.slope = f.slope * monopole.value + f.value * monopole.slope;
        f.value *= monopole.value;
    }
    return f;
}

/* At the centre the force has no direction, and is taken to be 0. */
TF_INLINE tf_force tf_multipole_term(const tf_multipole_table *table, const double x[3])
{
    const double r = sqrt(tf_inner(x, x)), per_r = r > 0 ? 1 / r : 0,
                 n[3] = {x[0] * per_r, x[1] * per_r, x[2] * per_r};
    const double *grid = tf_log_radii_of(table), log_r = r > 0 ? log(r) : grid[0] - 100;
    const double beyond = log_r - TF_MIN(TF_MAX(log_r, grid[0]), grid[table->radii - 1]);
    const tf_quintic piece = tf_quintic_at(grid, table->radii, log_r);
    tf_legendre p = {0, 0, {1, 0}, {0, 0}, {1, 0}, {0, 0}};
    tf_coefficient monopole = {0, 0};
    double potential = 0, outwards = 0, by_n[3] = {0, 0, 0};
    for (size_t k = 0; k < table->harmonics; k++) {
        const tf_harmonic *harmonic = tf_harmonics_of(table) + k;
        const bool is_sine = harmonic->m < 0;
        tf_climb_to(&p, n, harmonic->l, is_sine ? -harmonic->m : harmonic->m);
        const tf_coefficient f =
            beyond != 0 ? tf_off_the_grid(table, k, beyond) : tf_on_the_grid(table, k, &piece, monopole);
        monopole = k == 0 ? f : monopole;
        const double around = harmonic->factor * (is_sine ? p.imaginary[0] : p.real[0]),
                     turning = harmonic->factor * p.m * f.value * p.polar[0];
        potential += f.value * p.polar[0] * around;
        outwards += f.slope * p.polar[0] * around;
        by_n[0] += turning * (is_sine ? p.imaginary[1] : p.real[1]);
        by_n[1] += turning * (is_sine ? p.real[1] : -p.imaginary[1]);
        by_n[2] += f.value * p.slope[0] * around;
    }
    outwards -= tf_inner(by_n, n);
    const tf_force force = {{-per_r * (outwards * n[0] + by_n[0]), -per_r * (outwards * n[1] + by_n[1]),
                             -per_r * (outwards * n[2] + by_n[2])},
                            potential};
    return force;
}

#endif
