#include "src/ics/disc.h"

static const double first_ring = 1e-3, last_ring = 30, layers_per_height = 8;

/* The Hankel transform's wave numbers. A taper keeps its cut from ringing. */
enum { WAVES = 2500 };
static const double wave_step = 0.04, taper = 40;

static double ring_step(void)
{
    return log(last_ring / first_ring) / (TF_RINGS - 1);
}

static double ring_radius(int ring)
{
    return first_ring * exp(ring * ring_step());
}

double tf_disc_enclosed(double radius)
{
    return radius < 1e-4 ? radius * radius * (0.5 - radius / 3) : -expm1(-radius) - radius * exp(-radius);
}

/* sigma_R^2 over its value in the centre falls as the surface density does, but levels off within a scale
 * length. It would otherwise leave a heavy disc no rotation there. */
static double pressure_ratio(double R)
{
    return exp(1 - hypot(R, 1));
}

/* The mean of exp(-k |z - z'|) over the disc's layers, summed apart for the mass below and above each z. */
static void sum_layers(const tf_disc *disc, double k, double below[TF_LAYERS], double above[TF_LAYERS])
{
    const double thickness = k * disc->height / layers_per_height, decay = exp(-thickness),
                 mean = -expm1(-thickness) / thickness;
    double sum = 0;
    for (int layer = 1 - TF_LAYERS; layer < TF_LAYERS; layer++) {
        if (layer <= 0)
            above[-layer] = sum;
        if (layer >= 0)
            below[layer] = sum;
        sum = decay * sum +
              mean * (tanh((layer + 1) / layers_per_height) - tanh(layer / layers_per_height)) / 2;
    }
}

/* The potential is -mass times the integral of J0(k R) (1 + k^2)^-1.5 <exp(-k |z - z'|)> over k (Binney and
 * Tremaine, section 2.6). */
static void add_self_gravity(tf_disc *disc, double vertical_force[TF_RINGS][TF_LAYERS])
{
    for (int wave = 0; wave < WAVES; wave++) {
        const double k = (wave + 0.5) * wave_step,
                     weight = disc->mass * wave_step * k * pow(1 + k * k, -1.5) * exp(-pow(k / taper, 2));
        double below[TF_LAYERS], above[TF_LAYERS];
        sum_layers(disc, k, below, above);
        for (int ring = 0; ring < TF_RINGS; ring++) {
            const double R = ring_radius(ring), radial = weight * R * j1(k * R),
                         vertical = weight * j0(k * R);
            for (int layer = 0; layer < TF_LAYERS; layer++) {
                disc->circular_speed2[ring][layer] += radial * (below[layer] + above[layer]);
                vertical_force[ring][layer] += vertical * (below[layer] - above[layer]);
            }
        }
    }
}

/* Turns the vertical pull into sigma_z^2, by d(rho sigma_z^2) / dz = -rho pull. */
static void support_column(const tf_disc *disc, double column[TF_LAYERS])
{
    double pressure = 0, last_weight = 0;
    for (int layer = TF_LAYERS - 1; layer >= 0; layer--) {
        const double density = pow(cosh(layer / layers_per_height), -2), weight = density * column[layer];
        pressure += layer == TF_LAYERS - 1 ? weight * disc->height / 2
                                           : (weight + last_weight) / 2 * disc->height / layers_per_height;
        last_weight = weight;
        column[layer] = fmax(pressure, 0) / density;
    }
}

/* Toomre's Q = sigma_R kappa / (3.36 Sigma) takes the chosen value where it is least. */
static void choose_dispersion(tf_disc *disc)
{
    disc->central_dispersion = 0;
    for (int ring = 0; ring < TF_RINGS; ring++) {
        const int inner = ring > 0 ? ring - 1 : 0, outer = ring < TF_RINGS - 1 ? ring + 1 : ring;
        const double R = ring_radius(ring), speed2 = disc->circular_speed2[ring][0];
        const double slope = log(disc->circular_speed2[outer][0] / disc->circular_speed2[inner][0]) /
                             ((outer - inner) * ring_step());
        disc->epicycle_ratio2[ring] = fmin(fmax((2 + slope) / 4, 0.1), 1);
        const double kappa = 2 * sqrt(disc->epicycle_ratio2[ring] * speed2) / R,
                     surface_density = disc->mass / (2 * M_PI) * exp(-R);
        disc->central_dispersion = fmax(disc->central_dispersion, disc->toomre_q * 3.36 * surface_density /
                                                                      kappa / sqrt(pressure_ratio(R)));
    }
}

void tf_disc_solve(tf_disc *disc, const double radius[TF_NODES], const double round_mass[TF_NODES])
{
    for (int ring = 0; ring < TF_RINGS; ring++)
        for (int layer = 0; layer < TF_LAYERS; layer++) {
            const double R = ring_radius(ring), z = layer * disc->height / layers_per_height, r = hypot(R, z);
            const double a_over_r = tf_interpolate(round_mass, tf_locate_radius(radius, r)) / (r * r * r);
            disc->circular_speed2[ring][layer] = a_over_r * R * R;
            disc->vertical_dispersion2[ring][layer] = a_over_r * z;
        }
    add_self_gravity(disc, disc->vertical_dispersion2);
    for (int ring = 0; ring < TF_RINGS; ring++)
        support_column(disc, disc->vertical_dispersion2[ring]);
    choose_dispersion(disc);
}

static double look_up(const double table[TF_RINGS][TF_LAYERS], tf_between ring, tf_between layer)
{
    const double pair[] = {tf_interpolate(table[ring.index], layer),
                           tf_interpolate(table[ring.index + 1], layer)};
    return tf_interpolate(pair, (tf_between){0, ring.into});
}

void tf_disc_draw(const tf_disc *disc, tf_random *random, double position[3], double velocity[3])
{
    const double first = tf_random_uniform(random), R = -log(first * tf_random_uniform(random));
    const double heights = atanh(2 * tf_random_uniform(random) - 1),
                 angle = 2 * M_PI * tf_random_uniform(random);
    const tf_between ring = tf_locate(log(R / first_ring) / ring_step(), TF_RINGS),
                     layer = tf_locate(fabs(heights) * layers_per_height, TF_LAYERS);

    /* The radial Jeans equation gives the mean square of v_phi. */
    const double radial2 = pow(disc->central_dispersion, 2) * pressure_ratio(R);
    const double mean_square =
        fmax(look_up(disc->circular_speed2, ring, layer) + radial2 * (1 - R - R * R / hypot(R, 1)), 0);
    const double azimuthal2 = fmin(radial2 * tf_interpolate(disc->epicycle_ratio2, ring), mean_square);
    const double outwards = sqrt(radial2) * tf_random_normal(random);
    const double around = sqrt(mean_square - azimuthal2) + sqrt(azimuthal2) * tf_random_normal(random);
    position[0] = R * cos(angle);
    position[1] = R * sin(angle);
    position[2] = heights * disc->height;
    velocity[0] = outwards * cos(angle) - around * sin(angle);
    velocity[1] = outwards * sin(angle) + around * cos(angle);
    velocity[2] = sqrt(look_up(disc->vertical_dispersion2, ring, layer)) * tf_random_normal(random);
}
