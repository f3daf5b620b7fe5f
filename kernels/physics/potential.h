/* Fixed potentials. Each is symmetric about the z axis through its centre. */
#ifndef TF_PHYSICS_POTENTIAL_H
#define TF_PHYSICS_POTENTIAL_H

#include "kernels/physics/motion.h"

typedef enum tf_potential_kind {
    TF_POINT_POTENTIAL,       /* -GM / r */
    TF_PLUMMER_POTENTIAL,     /* -GM / sqrt(r^2 + radius^2) */
    TF_HERNQUIST_POTENTIAL,   /* -GM / (r + radius) */
    TF_NFW_POTENTIAL,         /* -GM ln(1 + r / radius) / r */
    TF_DISC_POTENTIAL,        /* -GM / sqrt(R^2 + (radius + sqrt(z^2 + shape^2))^2): Miyamoto and Nagai's */
    TF_LOGARITHMIC_POTENTIAL, /* speed^2 / 2 ln(radius^2 + R^2 + z^2 / shape^2) */
    TF_POWER_LAW_POTENTIAL    /* of a density that goes as r^-shape exp(-(r / radius)^2) */
} tf_potential_kind;

typedef struct tf_potential_term {
    tf_potential_kind kind;
    double strength; /* GM, or speed^2 */
    double radius, shape;
} tf_potential_term;

enum { TF_MAX_TERMS = 4 };

/* What a power law needs of its slope alone. With s = (3 - slope) / 2 and t = s - 1/2, the series are those
 * of the lower incomplete gamma functions of s and t, over x^s exp(-x) and x^t exp(-x), and over Gamma(s). */
enum { TF_GAMMA_TERMS = 104 }; /* enough for float64 up to x = 36 */
typedef struct tf_gamma_series {
    double t, whole; /* the second is Gamma(t) / Gamma(s) */
    double inner[TF_GAMMA_TERMS], outer[TF_GAMMA_TERMS];
} tf_gamma_series;

/* What one stage adds at one moment. */
typedef struct tf_potential {
    int count;
    tf_potential_term terms[TF_MAX_TERMS];
    double centre[3];
    tf_gamma_series series; /* of its power law, of which it has at most one */
} tf_potential;

/* Sets, or adds to, motion.external of the active bodies. If the step has a drift, it
 * moves them with the sum instead, and stores no force: they then pass through memory once. */
typedef struct tf_potential_work {
    tf_kick_drift step;
    tf_potential potential;
    bool is_first;
    uint32_t *first_broken; /* is lowered to any row whose force is not finite */
} tf_potential_work;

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
    case TF_POWER_LAW_POTENTIAL:
        break;
    }
    return tf_power_law_term(series, GM, radius, r);
}

TF_INLINE void tf_add_potential(tf_force *force, const tf_potential *potential, const double position[3])
{
    const double x[3] = {position[0] - potential->centre[0], position[1] - potential->centre[1],
                         position[2] - potential->centre[2]};
    for (int k = 0; k < potential->count; k++) {
        const tf_term_value value = tf_evaluate_term(&potential->terms[k], &potential->series, x);
        force->potential += value.potential;
        force->acceleration[0] -= value.a_over_r * x[0];
        force->acceleration[1] -= value.a_over_r * x[1];
        force->acceleration[2] -= value.az_over_z * x[2];
    }
}

/* Returns whether the force is finite. */
TF_INLINE bool tf_apply_potential(const tf_potential_work *pass, size_t row)
{
    const tf_motion *motion = &pass->step.motion;
    if (!tf_is_active(motion->activity, row))
        return true;
    const tf_force none = {{0, 0, 0}, 0};
    tf_force force = pass->is_first ? none : motion->external[row];
    tf_add_potential(&force, &pass->potential, motion->bodies[row].position);
    if (pass->step.drift == 0) {
        motion->external[row] = force;
    } else {
        TF_UNROLL
        for (int a = 0; a < 3; a++)
            tf_kick_drift_by(&pass->step, row, a,
                             (motion->force ? motion->force[row].acceleration[a] : 0) +
                                 force.acceleration[a]);
    }
    return isfinite(force.potential + force.acceleration[0] + force.acceleration[1] + force.acceleration[2]);
}

#endif
