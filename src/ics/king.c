/* Poisson's equation is solved with G = sigma = 1, in King radii, where the central density is 9 / (4 pi). */
#include "src/ics/king.h"

static const double first_radius = 1e-3, central_density = 9 / (4 * M_PI);

typedef struct state {
    double depth, mass;
} state;

/* The integral of (exp(E) - 1) / (2 pi)^1.5 over the bound velocities. */
static double density_at(double depth)
{
    return depth > 0 ? fmax(exp(depth) * erf(sqrt(depth)) - sqrt(4 * depth / M_PI) * (1 + 2 * depth / 3), 0)
                     : 0;
}

static state at_first_radius(double central_depth)
{
    return (state){central_depth - 1.5 * pow(first_radius, 2), 3 * pow(first_radius, 3)};
}

/* One step of the classical Runge-Kutta method, in ln r. */
static state step_out(state from, double radius, double step, double density_scale)
{
    static const double reach[] = {0, 0.5, 0.5, 1}, weight[] = {1 / 6.0, 1 / 3.0, 1 / 3.0, 1 / 6.0};
    state to = from, slope = {0};
    for (int k = 0; k < 4; k++) {
        const double h = reach[k] * step, r = radius * exp(h);
        slope = (state){-(from.mass + h * slope.mass) / r,
                        4 * M_PI * r * r * r * density_scale * density_at(from.depth + h * slope.depth)};
        to.depth += weight[k] * step * slope.depth;
        to.mass += weight[k] * step * slope.mass;
    }
    return to;
}

static double find_tidal_radius(double central_depth, double density_scale)
{
    const double step = 1e-3;
    state here = at_first_radius(central_depth);
    for (int k = 0;; k++) {
        const double radius = first_radius * exp(k * step);
        const state next = step_out(here, radius, step, density_scale);
        if (next.depth <= 0)
            return radius * exp(step * here.depth / (here.depth - next.depth));
        here = next;
    }
}

double tf_make_king(tf_sphere *sphere, double central_depth)
{
    const double density_scale = central_density / density_at(central_depth),
                 tidal_radius = find_tidal_radius(central_depth, density_scale);
    const double *r = sphere->radius, step = log(tidal_radius / first_radius) / (TF_NODES - 1);
    sphere->anisotropy = sphere->per_anisotropy_radius2 = 0;
    tf_space_radii(sphere->radius, first_radius, tidal_radius);
    state here = at_first_radius(central_depth);
    double binding = 0;
    for (int i = 0; i < TF_NODES; i++) {
        sphere->psi[i] = i < TF_NODES - 1 ? fmax(here.depth, 0) : 0;
        sphere->enclosed[i] = here.mass;
        sphere->density[i] = density_scale * density_at(sphere->psi[i]);
        binding += step * 4 * M_PI * r[i] * r[i] * sphere->density[i] * here.mass;
        here = step_out(here, r[i], step, density_scale);
    }
    sphere->psi[TF_NODES] = 0;

    const double mass = here.mass, length = mass * mass / (2 * binding), density = mass / pow(length, 3),
                 speed2 = mass / length;
    for (int i = 0; i < TF_NODES; i++) {
        const double energy = (sphere->psi[i] + sphere->psi[i + 1]) / 2;
        sphere->distribution[i] = density_scale * expm1(energy) * pow(speed2 / (2 * M_PI), 1.5) / density;
        sphere->psi[i] /= speed2;
        sphere->radius[i] /= length;
        sphere->enclosed[i] /= mass;
        sphere->density[i] /= density;
    }
    return tidal_radius;
}
