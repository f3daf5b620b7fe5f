#include "src/ics/eddington.h"

#include "src/ics/profiles.h"

void tf_space_radii(double radius[TF_NODES], double inner, double outer)
{
    for (int i = 0; i < TF_NODES; i++)
        radius[i] = inner * pow(outer / inner, i / (TF_NODES - 1.0));
}

static double middle_energy(const tf_sphere *sphere, int j)
{
    return (sphere->psi[j] + sphere->psi[j + 1]) / 2;
}

/* f(E) = 1 / (sqrt(8) pi^2) times the integral of (d2 rho / d psi2) / sqrt(E - psi) from 0 to E (Binney and
 * Tremaine, eq. 4.46). With d rho / d psi linear between the nodes, the integral is exact. */
void tf_sphere_invert(tf_sphere *sphere, const double slope[TF_NODES], const double all_enclosed[TF_NODES])
{
    const double *r = sphere->radius, step = log(r[1] / r[0]);
    double *psi = sphere->psi, rise[TF_NODES + 1] = {0}, curvature[TF_NODES];
    psi[TF_NODES] = 0;
    for (int i = TF_NODES - 1; i >= 0; i--) {
        const double circular2 = all_enclosed[i] / r[i];
        const double deepening =
            i == TF_NODES - 1 ? circular2 : step * (circular2 + all_enclosed[i + 1] / r[i + 1]) / 2;
        psi[i] = psi[i + 1] + deepening;
        rise[i] = -sphere->density[i] * slope[i] / circular2;
        curvature[i] = (rise[i] - rise[i + 1]) / deepening;
    }
#pragma omp parallel for schedule(dynamic, 64)
    for (int j = 0; j < TF_NODES; j++) {
        double sum = 0, inner_root = 0;
        for (int k = j; k < TF_NODES; k++) {
            const double root = sqrt(middle_energy(sphere, j) - psi[k + 1]);
            sum += 2 * curvature[k] * (root - inner_root);
            inner_root = root;
        }
        sphere->distribution[j] = fmax(sum, 0) / (sqrt(8) * M_PI * M_PI);
    }
}

/* The cubed speed of a body at node i that is bound by psi[j]. */
static double speed_cubed(const tf_sphere *sphere, int i, int j)
{
    const double square = 2 * (sphere->psi[i] - sphere->psi[j]);
    return square * sqrt(square);
}

/* Returns the density that the distribution gives at node i. */
static double tabulate_node(tf_sphere *sphere, int i)
{
    double sums[TF_NODES], sum = 0, slower = 0;
    for (int j = i; j < TF_NODES; j++) {
        const double faster = speed_cubed(sphere, i, j + 1);
        sums[j] = sum += sphere->distribution[j] * (faster - slower);
        slower = faster;
    }
    for (int j = i; j < TF_NODES; j++)
        sphere->slower[i][j] = sum > 0 ? (float)(sums[j] / sum) : 1;
    return 4 * M_PI / 3 * sum;
}

tf_status tf_sphere_tabulate(tf_sphere *sphere, tf_error *error)
{
    double density[TF_NODES], misplaced = 0, whole = 0;
#pragma omp parallel for schedule(dynamic, 64)
    for (int i = 0; i < TF_NODES; i++)
        density[i] = tabulate_node(sphere, i);
    for (int i = 0; i < TF_NODES; i++) {
        misplaced += fabs(density[i] - sphere->density[i]) * pow(sphere->radius[i], 3);
        whole += sphere->density[i] * pow(sphere->radius[i], 3);
    }
    if (misplaced <= 0.01 * whole)
        return TF_OK;
    return TF_REFUSE(
        error, "this model has no isotropic equilibrium: %.2g%% of a sphere's mass would be out of place",
        100 * misplaced / whole);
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
    const double slow = speed_cubed(sphere, i, low), fast = speed_cubed(sphere, i, low + 1);
    return cbrt(slow + tf_random_uniform(random) * (fast - slow));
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
    tf_draw_direction(random, draw_speed(sphere, node, random) * sqrt(own_psi / psi[node]), velocity);
}
