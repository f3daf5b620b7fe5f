#include "src/ics/eddington.h"

#include "src/ics/profiles.h"

static double middle_energy(const tf_sphere *sphere, int j)
{
    return (sphere->psi[j] + sphere->psi[j + 1]) / 2;
}

/* The density over that of an isotropic sphere with the same f, but for a constant. */
static double anisotropic_factor(const tf_sphere *sphere, int i)
{
    const double r2 = sphere->radius[i] * sphere->radius[i], b = sphere->anisotropy;
    return pow(r2, -b) * pow(1 + r2 * sphere->per_anisotropy_radius2, b - 1);
}

/* Sets the derivative of some order, by psi, of the density over that factor. `deepening` has the steps of
 * psi. */
static void differentiate(const tf_sphere *sphere, const double slope[TF_NODES],
                          const double all_enclosed[TF_NODES], const double deepening[TF_NODES], int order,
                          double derivative[TF_NODES + 1])
{
    const double *r = sphere->radius, b = sphere->anisotropy;
    double lower[TF_NODES + 1] = {0};
    for (int i = 0; i < TF_NODES; i++) {
        const double x2 = r[i] * r[i] * sphere->per_anisotropy_radius2,
                     own_slope = slope[i] + 2 * b + 2 * (1 - b) * x2 / (1 + x2);
        lower[i] = sphere->density[i] / anisotropic_factor(sphere, i) *
                   (order > 0 ? -own_slope * r[i] / all_enclosed[i] : 1);
    }
    derivative[TF_NODES] = 0;
    for (int i = 0; i < TF_NODES; i++)
        derivative[i] =
            order < 2 ? lower[i]
                      : (lower[i - (i > 0)] - lower[i + 1]) / (deepening[i] + (i > 0 ? deepening[i - 1] : 0));
}

/* f is an Abel integral, of the derivative of order n + 1 over (Q - psi)^p, where n + p = 3/2 - b. With the
 * derivative of order n linear between the nodes, it is exact. */
void tf_sphere_invert(tf_sphere *sphere, const double slope[TF_NODES], const double all_enclosed[TF_NODES])
{
    const double *r = sphere->radius, step = log(r[1] / r[0]), b = sphere->anisotropy, n = floor(1.5 - b),
                 p = 1.5 - b - n;
    double *psi = sphere->psi, deepening[TF_NODES], derivative[TF_NODES + 1], highest[TF_NODES];
    psi[TF_NODES] = 0;
    for (int i = TF_NODES - 1; i >= 0; i--) {
        const double circular2 = all_enclosed[i] / r[i];
        deepening[i] =
            i == TF_NODES - 1 ? circular2 : step * (circular2 + all_enclosed[i + 1] / r[i + 1]) / 2;
        psi[i] = psi[i + 1] + deepening[i];
    }
    differentiate(sphere, slope, all_enclosed, deepening, (int)n, derivative);
    for (int i = 0; i < TF_NODES; i++)
        highest[i] = (derivative[i] - derivative[i + 1]) / deepening[i];
    const double factor = pow(2, b) / (pow(2 * M_PI, 1.5) * tgamma(1 - b) * tgamma(2 - p));
#pragma omp parallel for schedule(dynamic, 64)
    for (int j = 0; j < TF_NODES; j++) {
        double sum = 0, inner_root = 0;
        for (int k = j; k < TF_NODES; k++) {
            const double depth = middle_energy(sphere, j) - psi[k + 1],
                         root = b == 0 ? sqrt(depth) : pow(depth, 1 - p);
            sum += highest[k] * (root - inner_root);
            inner_root = root;
        }
        sphere->distribution[j] = factor * sum;
    }
}

/* u^(3 - 2b) of a body at node i that has Q = psi[j]. For a constant f, bodies are evenly spread over that.
 */
static double volume_within(const tf_sphere *sphere, int i, int j)
{
    const double square = 2 * (sphere->psi[i] - sphere->psi[j]);
    return sphere->anisotropy == 0 ? square * sqrt(square) : pow(square, 1.5 - sphere->anisotropy);
}

/* Sets the densities that the positive and the negative values of f give at node i. */
static void tabulate_node(tf_sphere *sphere, int i, double *positive, double *negative)
{
    double sums[TF_NODES], sum = 0, lost = 0, slower = 0;
    for (int j = i; j < TF_NODES; j++) {
        const double faster = volume_within(sphere, i, j + 1),
                     more = sphere->distribution[j] * (faster - slower);
        sums[j] = sum += TF_MAX(more, 0);
        lost -= TF_MIN(more, 0);
        slower = faster;
    }
    for (int j = i; j < TF_NODES; j++)
        sphere->slower[i][j] = sum > 0 ? (float)(sums[j] / sum) : 1;
    const double b = sphere->anisotropy,
                 factor = pow(M_PI, 1.5) * tgamma(1 - b) / tgamma(2.5 - b) * anisotropic_factor(sphere, i);
    *positive = factor * sum;
    *negative = factor * lost;
}

tf_status tf_sphere_tabulate(tf_sphere *sphere, double *negative, tf_error *error)
{
    double density[TF_NODES], lost[TF_NODES], misplaced = 0, whole = 0;
#pragma omp parallel for schedule(dynamic, 64)
    for (int i = 0; i < TF_NODES; i++)
        tabulate_node(sphere, i, &density[i], &lost[i]);
    *negative = 0;
    for (int i = 0; i < TF_NODES; i++) {
        const double volume = pow(sphere->radius[i], 3);
        misplaced += fabs(density[i] - sphere->density[i]) * volume;
        *negative += lost[i] * volume;
        whole += sphere->density[i] * volume;
    }
    *negative /= whole;
    if (misplaced <= 0.01 * whole)
        return TF_OK;
    const bool is_isotropic = sphere->anisotropy == 0 && sphere->per_anisotropy_radius2 == 0;
    return TF_REFUSE(error, "this model has no %s: %.2g%% of a sphere's mass would be out of place%s",
                     is_isotropic ? "isotropic equilibrium" : "equilibrium with such an anisotropy",
                     100 * misplaced / whole,
                     *negative > 1e-3 ? ", since its distribution function is negative" : "");
}

static double draw_speed(const tf_sphere *sphere, int i, tf_random *random)
{
    const double share = tf_random_uniform(random);
    int low = i;
    for (int high = TF_NODES - 1; low < high;) {
        const int middle = (low + high) / 2;
        if (sphere->slower[i][middle] < share)
            low = middle + 1;
        else
            high = middle;
    }
    const double slow = volume_within(sphere, i, low), fast = volume_within(sphere, i, low + 1);
    return pow(slow + tf_random_uniform(random) * (fast - slow), 1 / (3 - 2 * sphere->anisotropy));
}

/* The cosine of u's angle with the radius has the density (1 - cosine^2)^-b. */
static void draw_anisotropic(const tf_sphere *sphere, tf_random *random, const double position[3], double u,
                             double velocity[3])
{
    const double b = sphere->anisotropy, r2 = tf_inner(position, position);
    double gap = 0, across[3]; /* the first is 1 - |cosine| */
    do
        gap = pow(tf_random_uniform(random), 1 / (1 - b));
    while (tf_random_uniform(random) > pow((2 - gap) / (b < 0 ? 2 : 1), -b));
    const double radial = copysign(u * (1 - gap), tf_random_uniform(random) - 0.5),
                 tangential = u * sqrt(gap * (2 - gap) / (1 + r2 * sphere->per_anisotropy_radius2));
    tf_draw_direction(random, 1, across);
    const double along = tf_inner(across, position) / r2;
    for (int a = 0; a < 3; a++)
        across[a] -= along * position[a];
    for (int a = 0; a < 3; a++)
        velocity[a] =
            radial * position[a] / sqrt(r2) + tangential * across[a] / sqrt(tf_inner(across, across));
}

void tf_sphere_draw(const tf_sphere *sphere, tf_random *random, double position[3], double velocity[3])
{
    const double *enclosed = sphere->enclosed, *psi = sphere->psi;
    const double mass = enclosed[0] + tf_random_uniform(random) * (enclosed[TF_NODES - 1] - enclosed[0]);
    int low = 0;
    for (int high = TF_NODES - 1; high - low > 1;) {
        const int middle = (low + high) / 2;
        if (enclosed[middle] < mass)
            low = middle;
        else
            high = middle;
    }
    const double into = fmin((mass - enclosed[low]) / (enclosed[low + 1] - enclosed[low]), 1);
    tf_draw_direction(random, sphere->radius[low] * pow(sphere->radius[1] / sphere->radius[0], into),
                      position);
    /* The speed at one of the two nodes, as the same share of the escape speed. */
    const int node = low + (tf_random_uniform(random) < into && psi[low + 1] > 0);
    const double own_psi = psi[low] + into * (psi[low + 1] - psi[low]);
    const double u = draw_speed(sphere, node, random) * sqrt(own_psi / psi[node]);
    if (sphere->anisotropy == 0 && sphere->per_anisotropy_radius2 == 0)
        tf_draw_direction(random, u, velocity);
    else
        draw_anisotropic(sphere, random, position, u, velocity);
}
