#include "src/ics/equilibria.h"

#include <stdlib.h>
#include <string.h>

#include "src/ics/disc.h"
#include "src/ics/king.h"
#include "src/potentials/analytic.h"

/* A density, its slope d ln(density) / d ln(r), and the mass within each radius. */
typedef struct cusp {
    double density[TF_NODES], slope[TF_NODES], enclosed[TF_NODES];
} cusp;

typedef struct tables {
    tf_sphere sphere;
    tf_disc disc;
    cusp cusps[2];
    double round_mass[TF_NODES], all_mass[TF_NODES];
} tables;

/* With a density scale of 1. The first mass is what the trapezoidal rule would have summed for a power law.
 */
static void shape_cusp(cusp *c, const double r[TF_NODES], tf_zhao shape, double cut)
{
    const double alpha = shape.slopes[0], steepening = shape.slopes[1] - shape.slopes[2],
                 gamma = shape.slopes[2], step = log(r[1] / r[0]);
    for (int i = 0; i < TF_NODES; i++) {
        const double x = r[i] / shape.radius, power = pow(x, alpha), taper = cut > 0 ? pow(r[i] / cut, 4) : 0,
                     gaussian = shape.cutoff > 0 ? pow(r[i] / shape.cutoff, 2) : 0;
        c->density[i] = exp(-taper - gaussian) / (pow(x, gamma) * pow(1 + power, steepening / alpha));
        c->slope[i] = -gamma - steepening * power / (1 + power) - 4 * taper - 2 * gaussian;
        const double shell = 4 * M_PI * pow(r[i], 3) * c->density[i];
        c->enclosed[i] = i == 0 ? shell * step / 2 / tanh((3 - gamma) * step / 2)
                                : c->enclosed[i - 1] +
                                      step * (shell + 4 * M_PI * pow(r[i - 1], 3) * c->density[i - 1]) / 2;
    }
}

static double find_cut(cusp *c, const double r[TF_NODES], tf_zhao shape)
{
    double cut = shape.concentration * shape.radius;
    shape.cutoff = 0;
    for (int round = 0; round < 50 && cut > 0; round++) {
        shape_cusp(c, r, shape, cut);
        const double x = cut / shape.radius,
                     growth = pow(x / (1 + x), 2) / tf_nfw_enclosed(x); /* d ln mass / d ln cut */
        const double excess = log(c->enclosed[TF_NODES - 1] /
                                  (4 * M_PI * pow(shape.radius, 3) * tf_nfw_enclosed(shape.concentration)));
        if (!(fabs(excess) > 1e-9 && isfinite(excess)))
            break;
        cut *= exp(-excess / growth);
    }
    return cut;
}

/* One that ends within the first radius is a point. */
static void make_cusp(cusp *c, const double r[TF_NODES], double mass, tf_zhao shape)
{
    shape_cusp(c, r, shape, find_cut(c, r, shape));
    const double whole = c->enclosed[TF_NODES - 1];
    for (int i = 0; i < TF_NODES; i++) {
        c->density[i] *= whole > 0 ? mass / whole : 0;
        c->enclosed[i] = whole > 0 ? c->enclosed[i] * (mass / whole) : mass;
    }
}

static double bulge_radius_of(const tf_equilibrium *model)
{
    return model->mass[TF_BULGE] > 0 ? model->bulge_radius : 1;
}

void tf_equilibrium_radii(const tf_equilibrium *model, double radius[TF_NODES])
{
    const double least = fmin(model->halo.radius, model->halo.cutoff > 0 ? model->halo.cutoff : INFINITY);
    tf_space_radii(radius, 1e-5 * fmin(fmin(least, bulge_radius_of(model)), 1),
                   1e7 * fmax(fmax(model->halo.radius, bulge_radius_of(model)), 1));
}

/* The disc counts as if it were round. */
static void weigh_galaxy(tables *t, const tf_equilibrium *model, const double r[TF_NODES])
{
    const double *mass = model->mass;
    make_cusp(&t->cusps[0], r, mass[TF_HALO], model->halo);
    make_cusp(&t->cusps[1], r, mass[TF_BULGE], (tf_zhao){{1, 4, 1}, bulge_radius_of(model)});
    for (int i = 0; i < TF_NODES; i++) {
        t->round_mass[i] = t->cusps[0].enclosed[i] + t->cusps[1].enclosed[i] + mass[TF_BLACK_HOLE];
        t->all_mass[i] = t->round_mass[i] + mass[TF_DISC] * tf_disc_enclosed(r[i]);
    }
}

tf_status tf_add_enclosed(tf_profile_kind kind, const tf_equilibrium *model, double factor,
                          const double radius[TF_NODES], double mass[TF_NODES], tf_error *error)
{
    tables *t = malloc(sizeof *t);
    if (!t)
        return TF_OUT_OF_MEMORY(error);
    const bool is_uniform = kind == TF_UNIFORM_SPHERE || kind == TF_UNIFORM_CUBE;
    if (kind == TF_KING)
        tf_make_king(&t->sphere, model->w0);
    else if (!is_uniform)
        weigh_galaxy(t, model, radius);
    const double *own = t->sphere.radius, volume = kind == TF_UNIFORM_CUBE ? 6 / M_PI : 1;
    for (int i = 0; i < TF_NODES; i++)
        mass[i] += factor * (is_uniform ? fmin(pow(radius[i], 3) / volume, 1)
                             : kind == TF_KING
                                 ? tf_interpolate(t->sphere.enclosed, tf_locate_radius(own, radius[i])) *
                                       fmin(pow(radius[i] / own[0], 3), 1)
                                 : t->all_mass[i]);
    free(t);
    return TF_OK;
}

static void draw_part(const tables *t, uint64_t seed, int type, tf_portion portion)
{
    const tf_particles into = portion.rows;
#pragma omp parallel for if (into.count > 1 << 12)
    for (size_t i = 0; i < into.count; i++) {
        tf_random random = tf_random_stream(seed, (uint64_t)type << 48 | (portion.first + i));
        if (type == TF_DISC)
            tf_disc_draw(&t->disc, &random, into.bodies[i].position, &into.velocities[3 * i]);
        else
            tf_sphere_draw(&t->sphere, &random, into.bodies[i].position, &into.velocities[3 * i]);
    }
}

static tf_status draw_galaxy(tables *t, const tf_equilibrium *model, uint64_t seed,
                             const tf_portion into[TF_TYPES], double *negative, tf_error *error)
{
    static const int cusp_types[] = {TF_HALO, TF_BULGE};
    const double *r = t->sphere.radius, *mass = model->mass, r_a = model->anisotropy_radius;
    tf_equilibrium_radii(model, t->sphere.radius);
    weigh_galaxy(t, model, r);
    for (int i = 0; model->other_mass && i < TF_NODES; i++) {
        t->round_mass[i] += model->other_mass[i];
        t->all_mass[i] = model->other_mass[i] + (model->is_weightless ? 0 : t->all_mass[i]);
        if (!(t->all_mass[i] > 0))
            return TF_REFUSE(error,
                             "what it is to be in equilibrium with does not pull inwards at every radius");
    }
    for (size_t k = 0; k < TF_COUNT(cusp_types); k++) {
        if (into[cusp_types[k]].whole == 0)
            continue;
        double share = 0;
        t->sphere.anisotropy = k == 0 ? model->anisotropy : 0;
        t->sphere.per_anisotropy_radius2 = k == 0 && r_a > 0 ? 1 / (r_a * r_a) : 0;
        memcpy(t->sphere.density, t->cusps[k].density, sizeof t->sphere.density);
        memcpy(t->sphere.enclosed, t->cusps[k].enclosed, sizeof t->sphere.enclosed);
        tf_sphere_invert(&t->sphere, t->cusps[k].slope, t->all_mass);
        TF_TRY(tf_sphere_tabulate(&t->sphere, &share, error));
        *negative = fmax(*negative, share);
        draw_part(t, seed, cusp_types[k], into[cusp_types[k]]);
    }
    if (into[TF_DISC].whole > 0) {
        t->disc = (tf_disc){mass[TF_DISC], model->disc_height, model->toomre_q};
        tf_disc_solve(&t->disc, r, t->round_mass);
        draw_part(t, seed, TF_DISC, into[TF_DISC]);
    }
    return TF_OK;
}

static tf_status draw_king(tables *t, const tf_equilibrium *model, uint64_t seed, tf_portion into,
                           double *negative, tf_error *error)
{
    tf_make_king(&t->sphere, model->w0);
    TF_TRY(tf_sphere_tabulate(&t->sphere, negative, error));
    draw_part(t, seed, TF_HALO, into);
    return TF_OK;
}

/* The centre of mass stays where it is: a few far bodies decide it, and moving it would move the cusp. */
static tf_status scale(const tf_profile *profile, const tf_equilibrium *model,
                       const tf_portion into[TF_TYPES], tf_error *error)
{
    const double speed = tf_profile_speed(profile);
    double drift[3] = {0};
    for (int type = 0; type < TF_BLACK_HOLE; type++)
        for (size_t k = 0; k < 3 * into[type].rows.count; k++)
            drift[k % 3] += into[type].rows.velocities[k] * (model->mass[type] / (double)into[type].whole);
    TF_TRY(tf_comm_sum_reals(profile->comm, drift, 3, error));
    for (int type = 0; type < TF_TYPES; type++)
        for (size_t i = 0; i < into[type].rows.count; i++) {
            tf_body *body = &into[type].rows.bodies[i];
            double *velocity = &into[type].rows.velocities[3 * i];
            body->mass = profile->mass * model->mass[type] / (double)into[type].whole;
            for (int a = 0; a < 3; a++) {
                body->position[a] = type == TF_BLACK_HOLE ? 0 : profile->radius * body->position[a];
                velocity[a] = type == TF_BLACK_HOLE ? 0 : speed * (velocity[a] - drift[a]);
            }
        }
    return TF_OK;
}

tf_status tf_realise_equilibrium(const tf_profile *profile, const tf_equilibrium *model,
                                 const tf_portion into[TF_TYPES], double *negative, tf_error *error)
{
    *negative = 0;
    _Static_assert(sizeof(tables) <= TF_EQUILIBRIUM_BYTES, "the plan counts on that");
    tables *t = malloc(sizeof *t);
    if (!t)
        return TF_OUT_OF_MEMORY(error);
    const tf_status status = profile->kind == TF_KING
                                 ? draw_king(t, model, profile->seed, into[TF_HALO], negative, error)
                                 : draw_galaxy(t, model, profile->seed, into, negative, error);
    free(t);
    return status == TF_OK ? scale(profile, model, into, error) : status;
}
