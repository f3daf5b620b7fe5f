/* A potential as Fourier terms in the azimuth, each a table over R and z, as Agama's CylSpline has it
 * (Vasiliev 2019). */
#ifndef TF_PHYSICS_FIELDS_CYLSPLINE_H
#define TF_PHYSICS_FIELDS_CYLSPLINE_H

#include "kernels/physics/body.h"
#include "kernels/physics/fields/quintic.h"

enum { TF_MAX_ORDER = 48 /* of a harmonic */, TF_OUTER_TERMS = 9 };

/* A knot along R for each order of the derivative by z. */
typedef struct tf_plane_knot {
    tf_knot by_z[3];
} tf_plane_knot;

/* The grids of asinh(R / scale) and asinh(z / scale) follow it, and then the knots: by R, by z and by term.
 */
typedef struct tf_cylspline_table {
    size_t rings, layers, terms;
    int m[2 * TF_MAX_ORDER + 1]; /* in order of size; below 0 for a sine */
    bool is_scaled; /* the knots are then of ln(-f) for the first term f, and of the others' ratios to it */
    double scale, radius, bottom, top;
    double outer[TF_OUTER_TERMS]; /* beyond the cylinder, of (radius / r)^(l + 1) P_l */
} tf_cylspline_table;

TF_INLINE tf_force tf_beyond_the_cylinder(const tf_cylspline_table *table, const double x[3])
{
    const double per_r = 1 / sqrt(tf_inner(x, x)), cosine = x[2] * per_r;
    double power = table->radius * per_r, polar = 1, before = 0, slope = 0, potential = 0, outwards = 0,
           upwards = 0;
    for (int l = 0; l < TF_OUTER_TERMS; l++) {
        const double f = table->outer[l] * power,
                     next = ((2 * l + 1) * cosine * polar - l * before) / (l + 1);
        potential += f * polar;
        upwards += f * slope;
        slope = (l + 1) * polar + cosine * slope;
        outwards += f * slope;
        before = polar;
        polar = next;
        power *= table->radius * per_r;
    }
    outwards *= per_r * per_r;
    const tf_force force = {{outwards * x[0], outwards * x[1], outwards * x[2] - upwards * per_r}, potential};
    return force;
}

/* Sets a term's value, and its slopes along the two grids. */
TF_INLINE void tf_interpolate_plane(const tf_cylspline_table *table, const tf_plane_knot *knot,
                                    const tf_quintic *across, const tf_quintic *up, double f[3])
{
    f[0] = f[1] = f[2] = 0;
    TF_UNROLL
    for (size_t end = 0; end < 2; end++) {
        const tf_plane_knot *inner = knot + end * table->terms, *outer = inner + table->layers * table->terms;
        TF_UNROLL
        for (int order = 0; order < 3; order++) {
            const double value = tf_blend_knots(across->value, &inner->by_z[order], &outer->by_z[order]);
            f[0] += up->value[end][order] * value;
            f[1] += up->value[end][order] *
                    tf_blend_knots(across->slope, &inner->by_z[order], &outer->by_z[order]);
            f[2] += up->slope[end][order] * value;
        }
    }
}

TF_INLINE tf_force tf_cylspline_term(const tf_cylspline_table *table, const double x[3])
{
    const double R = sqrt(x[0] * x[0] + x[1] * x[1]), c = table->scale;
    if (!(R <= table->radius && x[2] >= table->bottom && x[2] <= table->top))
        return tf_beyond_the_cylinder(table, x);
    const double *rings = (const double *)(table + 1), *layers = rings + table->rings;
    const tf_quintic across = tf_quintic_at(rings, table->rings, asinh(R / c)),
                     up = tf_quintic_at(layers, table->layers, asinh(x[2] / c));
    const tf_plane_knot *knots = (const tf_plane_knot *)(layers + table->layers) +
                                 (across.first * table->layers + up.first) * table->terms;
    const double cosine = R > 0 ? x[0] / R : 1, sine = R > 0 ? x[1] / R : 0;
    double first[3], sum[3] = {0, 0, 0}, around = 0, real = 1, imaginary = 0;
    tf_interpolate_plane(table, knots, &across, &up, first);
    int order = 0;
    for (size_t k = 1; k < table->terms; k++) {
        const int m = table->m[k];
        for (; order < TF_MAX(m, -m); order++) {
            const double turned = real * cosine - imaginary * sine;
            imaginary = real * sine + imaginary * cosine;
            real = turned;
        }
        double f[3];
        tf_interpolate_plane(table, knots + k, &across, &up, f);
        TF_UNROLL
        for (int j = 0; j < 3; j++)
            sum[j] += f[j] * (m > 0 ? real : imaginary);
        around -= m * (m > 0 ? imaginary : real) * (R > 0 ? f[0] / R : order == 1 ? f[1] / c : 0);
    }
    const double unit = table->is_scaled ? -exp(first[0]) : 1, share = table->is_scaled ? 1 + sum[0] : 1;
    const double outwards = -unit * (share * first[1] + sum[1]) / sqrt(R * R + c * c),
                 forwards = -unit * around;
    const tf_force force = {{outwards * cosine - forwards * sine, outwards * sine + forwards * cosine,
                             -unit * (share * first[2] + sum[2]) / sqrt(x[2] * x[2] + c * c)},
                            table->is_scaled ? unit * share : first[0] + sum[0]};
    return force;
}

#endif
