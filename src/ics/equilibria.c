#include "src/ics/equilibria.h"

#include <stdlib.h>
#include <string.h>

#include "src/ics/disc.h"
#include "src/ics/king.h"
#include "src/potentials/potential.h"

/* Hernquist's, or NFW's times exp(-(r / cut)^4). */
typedef struct cusp {
    double density[TF_NODES], slope[TF_NODES], enclosed[TF_NODES];
} cusp;

typedef struct tables {
    tf_sphere sphere;
    tf_disc disc;
    cusp cusps[2];
    double round_mass[TF_NODES], all_mass[TF_NODES];
} tables;

/* The cusp has a density scale of 1. A cut of 0 makes it Hernquist's. */
static void shape_cusp(cusp *c, const double r[TF_NODES], double radius, double cut)
{
    const double outer_steepening = cut > 0 ? 2 : 3, step = log(r[1] / r[0]);
    for (int i = 0; i < TF_NODES; i++) {
        const double x = r[i] / radius, taper = cut > 0 ? pow(r[i] / cut, 4) : 0;
        c->density[i] = exp(-taper) / (x * pow(1 + x, outer_steepening));
        c->slope[i] = -1 - outer_steepening * x / (1 + x) - 4 * taper;
        const double shell = 4 * M_PI * pow(r[i], 3) * c->density[i];
        c->enclosed[i] = i == 0 ? shell / 2
                                : c->enclosed[i - 1] +
                                      step * (shell + 4 * M_PI * pow(r[i - 1], 3) * c->density[i - 1]) / 2;
    }
}

/* An NFW halo is cut such that its whole mass is what an endless one holds within `concentration` scale
 * radii. Its inner density is then the usual one for that mass and concentration. */
static void make_cusp(cusp *c, const double r[TF_NODES], double mass, double radius, double concentration)
{
    double cut = concentration * radius;
    shape_cusp(c, r, radius, cut);
    for (int round = 0; round < 50 && cut > 0; round++) {
        const double x = cut / radius,
                     growth = pow(x / (1 + x), 2) / tf_nfw_enclosed(x); /* d ln mass / d ln cut */
        const double excess =
            log(c->enclosed[TF_NODES - 1] / (4 * M_PI * pow(radius, 3) * tf_nfw_enclosed(concentration)));
        if (fabs(excess) < 1e-9)
            break;
        cut *= exp(-excess / growth);
        shape_cusp(c, r, radius, cut);
    }
    const double scale = mass / c->enclosed[TF_NODES - 1];
    for (int i = 0; i < TF_NODES; i++) {
        c->density[i] *= scale;
        c->enclosed[i] *= scale;
    }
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

/* The spheres feel the disc as if it were round. */
static tf_status draw_galaxy(tables *t, const tf_equilibrium *model, uint64_t seed,
                             const tf_portion into[TF_TYPES], tf_error *error)
{
    static const int cusp_types[] = {TF_HALO, TF_BULGE};
    const double *r = t->sphere.radius, *mass = model->mass;
    const double bulge_radius = mass[TF_BULGE] > 0 ? model->bulge_radius : 1;
    tf_space_radii(t->sphere.radius, 1e-5 * fmin(fmin(model->halo_radius, bulge_radius), 1),
                   1e7 * fmax(fmax(model->halo_radius, bulge_radius), 1));
    make_cusp(&t->cusps[0], r, mass[TF_HALO], model->halo_radius, model->concentration);
    make_cusp(&t->cusps[1], r, mass[TF_BULGE], bulge_radius, 0);
    for (int i = 0; i < TF_NODES; i++) {
        t->round_mass[i] = t->cusps[0].enclosed[i] + t->cusps[1].enclosed[i] + mass[TF_BLACK_HOLE];
        t->all_mass[i] = t->round_mass[i] + mass[TF_DISC] * tf_disc_enclosed(r[i]);
    }
    for (size_t k = 0; k < TF_COUNT(cusp_types); k++) {
        if (into[cusp_types[k]].whole == 0)
            continue;
        memcpy(t->sphere.density, t->cusps[k].density, sizeof t->sphere.density);
        memcpy(t->sphere.enclosed, t->cusps[k].enclosed, sizeof t->sphere.enclosed);
        tf_sphere_invert(&t->sphere, t->cusps[k].slope, t->all_mass);
        TF_TRY(tf_sphere_tabulate(&t->sphere, error));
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
                           tf_error *error)
{
    tf_make_king(&t->sphere, model->w0);
    TF_TRY(tf_sphere_tabulate(&t->sphere, error));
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
                                 const tf_portion into[TF_TYPES], tf_error *error)
{
    _Static_assert(sizeof(tables) <= TF_EQUILIBRIUM_BYTES, "the plan counts on that");
    tables *t = malloc(sizeof *t);
    if (!t)
        return TF_OUT_OF_MEMORY(error);
    const tf_status status = profile->kind == TF_KING
                                 ? draw_king(t, model, profile->seed, into[TF_HALO], error)
                                 : draw_galaxy(t, model, profile->seed, into, error);
    free(t);
    return status == TF_OK ? scale(profile, model, into, error) : status;
}
