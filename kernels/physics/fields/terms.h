/* The formulas of external potentials, each in its own frame. */
#ifndef TF_PHYSICS_FIELDS_TERMS_H
#define TF_PHYSICS_FIELDS_TERMS_H

#include "kernels/physics/body.h"

typedef enum tf_potential_kind {
    TF_POINT_POTENTIAL,       /* -GM / r */
    TF_PLUMMER_POTENTIAL,     /* -GM / sqrt(r^2 + radius^2) */
    TF_HERNQUIST_POTENTIAL,   /* -GM / (r + radius) */
    TF_NFW_POTENTIAL,         /* -GM ln(1 + r / radius) / r */
    TF_DISC_POTENTIAL,        /* -GM / sqrt(R^2 + (radius + sqrt(z^2 + shape^2))^2): Miyamoto and Nagai's */
    TF_LOGARITHMIC_POTENTIAL, /* speed^2 / 2 ln(radius^2 + R^2 + z^2 / shape^2) */
    TF_POWER_LAW_POTENTIAL,   /* of a density that goes as r^-shape exp(-(r / radius)^2) */

    /* The others are not symmetric about the z axis. */
    TF_BAR_POTENTIAL,       /* Long and Murali's: that disc, smeared along x from -length to length */
    TF_SLOPE_POTENTIAL,     /* -x */
    TF_ELLIPSOID_POTENTIAL, /* of a sphere's density, squeezed; `shape` is the sphere's kind */
    TF_MULTIPOLE_POTENTIAL,
    TF_CYLSPLINE_POTENTIAL
} tf_potential_kind;

typedef struct tf_potential_term {
    tf_potential_kind kind;
    double strength; /* GM, or speed^2 */
    double radius, shape, length;
} tf_potential_term;

/* What a power law needs of its slope alone. With s = (3 - slope) / 2 and t = s - 1/2, the series are those
 * of the lower incomplete gamma functions of s and t, over x^s exp(-x) and x^t exp(-x), and over Gamma(s). */
enum { TF_GAMMA_TERMS = 104 }; /* enough for float64 up to x = 36 */
typedef struct tf_gamma_series {
    double t, whole; /* the second is Gamma(t) / Gamma(s) */
    double inner[TF_GAMMA_TERMS], outer[TF_GAMMA_TERMS];
} tf_gamma_series;

/* One term of a potential at one point. The acceleration is -(a_over_r x, a_over_r y, az_over_z z). */
typedef struct tf_term_value {
    double potential, a_over_r, az_over_z;
} tf_term_value;

/* At the centre of a cusp the force has no direction, and is taken to be 0. */
TF_INLINE tf_term_value tf_spherical_term(double potential, double acceleration, double r)
{
    const double a_over_r = r > 0 ? acceleration / r : 0;
    const tf_term_value value = {potential, a_over_r, a_over_r};
    return value;
}

TF_INLINE tf_term_value tf_nfw_term(double GM, double radius, double r)
{
    const double x = r / radius, logarithm = log1p(x);
    /* The two terms of the enclosed mass cancel at small x, where its series takes over. */
    const double enclosed_over_x2 =
        x < 1e-3 ? 0.5 - x * (2.0 / 3 - x * (0.75 - 0.8 * x)) : (logarithm - x / (1 + x)) / (x * x);
    return tf_spherical_term(-GM / radius * (x > 0 ? logarithm / x : 1),
                             GM / (radius * radius) * enclosed_over_x2, r);
}

/* With x = (r / radius)^2 and s = (3 - slope) / 2, the mass within r is gamma(s, x) / Gamma(s) of the whole,
 * and the shells outside add Gamma(s - 1/2, x) / (Gamma(s) radius) to the depth. */
TF_INLINE tf_term_value tf_power_law_term(const tf_gamma_series *series, double GM, double radius, double r)
{
    const double x = r * r / (radius * radius);
    if (x > 36)
        return tf_spherical_term(-GM / r, GM / (r * r), r);
    double inner = 0, outer = 0, power = 1;
    for (int first = 0; first < TF_GAMMA_TERMS && series->inner[first] * power > 1e-17 * inner; first += 8) {
        TF_UNROLL
        for (int n = first; n < first + 8; n++) {
            inner += series->inner[n] * power;
            outer += series->outer[n] * power;
            power *= x;
        }
    }
    const double factor = exp(series->t * log(x) - x), depth = GM / radius;
    return tf_spherical_term(-depth * (series->whole + factor * (inner - outer)), depth * factor * inner / r,
                             r);
}

TF_INLINE tf_term_value tf_disc_term(const tf_potential_term *term, const double x[3])
{
    const double thickness = sqrt(x[2] * x[2] + term->shape * term->shape), height = term->radius + thickness;
    const double inverse = 1 / sqrt(x[0] * x[0] + x[1] * x[1] + height * height);
    const double a_over_r = term->strength * inverse * inverse * inverse;
    const tf_term_value value = {-term->strength * inverse, a_over_r, a_over_r * height / thickness};
    return value;
}

TF_INLINE tf_term_value tf_logarithmic_term(const tf_potential_term *term, const double x[3])
{
    const double per_flattening2 = 1 / (term->shape * term->shape);
    const double square =
        term->radius * term->radius + x[0] * x[0] + x[1] * x[1] + x[2] * x[2] * per_flattening2;
    const double a_over_r = term->strength / square;
    const tf_term_value value = {0.5 * term->strength * log(square), a_over_r, a_over_r * per_flattening2};
    return value;
}

/* Of a kind that is symmetric about the z axis. */
TF_INLINE tf_term_value tf_evaluate_term(const tf_potential_term *term, const tf_gamma_series *series,
                                         const double x[3])
{
    const double GM = term->strength, radius = term->radius, r = sqrt(tf_inner(x, x));
    switch (term->kind) {
    case TF_POINT_POTENTIAL:
    case TF_PLUMMER_POTENTIAL: {
        const double inverse = 1 / sqrt(r * r + radius * radius);
        return tf_spherical_term(-GM * inverse, GM * inverse * inverse * (r * inverse), r);
    }
    case TF_HERNQUIST_POTENTIAL:
        return tf_spherical_term(-GM / (r + radius), GM / ((r + radius) * (r + radius)), r);
    case TF_NFW_POTENTIAL:
        return tf_nfw_term(GM, radius, r);
    case TF_DISC_POTENTIAL:
        return tf_disc_term(term, x);
    case TF_LOGARITHMIC_POTENTIAL:
        return tf_logarithmic_term(term, x);
    default:
        return tf_power_law_term(series, GM, radius, r);
    }
}

/* With the point mirrored to x >= 0, where the sums do not cancel. */
TF_INLINE tf_force tf_bar_term(const tf_potential_term *term, const double x[3])
{
    const double thickness = sqrt(x[2] * x[2] + term->shape * term->shape), height = term->radius + thickness,
                 across2 = x[1] * x[1] + height * height, unit = term->strength / (2 * term->length);
    const double near = fabs(x[0]) - term->length, far = fabs(x[0]) + term->length;
    const double to_near = sqrt(near * near + across2), to_far = sqrt(far * far + across2);
    const double of_near = near > 0 ? to_near + near : across2 / (to_near - near), of_far = to_far + far;
    const double a_over_y = unit * (1 / (to_near * of_near) - 1 / (to_far * of_far));
    const tf_force force = {{-copysign(unit, x[0]) * (1 / to_near - 1 / to_far), -a_over_y * x[1],
                             -a_over_y * x[2] * height / thickness},
                            unit * log(of_near / of_far)};
    return force;
}

/* The potential of a density that is constant on similar ellipsoids is an integral over the confocal ones
 * (Binney and Tremaine, section 2.5). This is one node of its quadrature. */
typedef struct tf_ellipsoid_node {
    double weight, per_axis2[3];
} tf_ellipsoid_node;
enum { TF_ELLIPSOID_NODES = 48 };

TF_INLINE tf_force tf_ellipsoid_term(const tf_potential_term *term, const tf_ellipsoid_node *nodes,
                                     const double x[3])
{
    const double a = term->radius, squares[3] = {x[0] * x[0], x[1] * x[1], x[2] * x[2]};
    tf_force force = {{0, 0, 0}, 0};
    for (const tf_ellipsoid_node *node = nodes; node < nodes + TF_ELLIPSOID_NODES; node++) {
        const double m2 = tf_inner(squares, node->per_axis2), m = sqrt(m2);
        double depth = 0,
               pull = 0; /* 2 pi times the density's integral over m^2 from there on, and 4 pi times itself */
        if (term->shape == TF_PLUMMER_POTENTIAL) {
            const double inverse2 = 1 / (m2 + a * a);
            depth = a * a * inverse2 * sqrt(inverse2);
            pull = 3 * depth * inverse2;
        } else {
            const bool is_nfw = term->shape == TF_NFW_POTENTIAL;
            const double inverse = 1 / (m + a);
            depth = is_nfw ? inverse : a * inverse * inverse;
            pull = m > 0 ? (is_nfw ? 1 : 2) * depth * inverse / m : 0;
        }
        force.potential -= term->strength * node->weight * depth;
        TF_UNROLL
        for (int axis = 0; axis < 3; axis++)
            force.acceleration[axis] -=
                term->strength * node->weight * pull * node->per_axis2[axis] * x[axis];
    }
    return force;
}

#endif
