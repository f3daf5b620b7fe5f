/* Radial profiles, and the axes of a disc. */
#include "src/analysis/structure.h"

static void cross(const double a[3], const double b[3], double product[3])
{
    for (int k = 0; k < 3; k++)
        product[k] = a[(k + 1) % 3] * b[(k + 2) % 3] - a[(k + 2) % 3] * b[(k + 1) % 3];
}

static void normalise(double vector[3])
{
    const double length = hypot(hypot(vector[0], vector[1]), vector[2]);
    for (int a = 0; a < 3; a++)
        vector[a] = length > 0 ? vector[a] / length : a == 2;
}

tf_status tf_align_with_spin(tf_listed_bodies *set, double radius, tf_error *error)
{
    static const double unit[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    double spin[3] = {0};
    memcpy(set->axes, unit, sizeof unit);
    for (size_t k = 0; k < set->count; k++) {
        const tf_seen_body body = tf_see_body(set, k);
        double own[3];
        cross(body.x, body.v, own);
        for (int a = 0; a < 3 && tf_inner(body.x, body.x) <= radius * radius; a++)
            spin[a] += body.weight * own[a];
    }
    TF_TRY(tf_comm_sum_reals(set->comm, spin, 3, error));
    normalise(spin);
    memcpy(set->axes[2], spin, sizeof spin);
    cross(spin, unit[fabs(spin[0]) < 0.99 ? 0 : 1], set->axes[1]);
    normalise(set->axes[1]);
    cross(set->axes[1], spin, set->axes[0]);
    return TF_OK;
}

/* All but the first are weighted. */
typedef struct bin {
    double bodies, mass, radial, radial_square, velocity[3], speed_square;
    double ring_mass, rotation;
    double disc_mass, offset[3], acceleration[3], virial;
} bin;

/* The first has all that lies within the profile, and the last all that lies beyond it. */
static size_t bin_of(const tf_bins *bins, double radius)
{
    const double count = (double)bins->count,
                 place = count * log(radius / bins->inner) / log(bins->outer / bins->inner);
    return (size_t)(1 + fmin(fmax(place, -1), count));
}

static void add_to_shell(bin *sums, const tf_bins *bins, tf_seen_body body)
{
    const double r = sqrt(tf_inner(body.x, body.x)), radial = r > 0 ? tf_inner(body.x, body.v) / r : 0;
    bin *shell = &sums[bin_of(bins, r)];
    shell->bodies++;
    shell->mass += body.weight;
    shell->radial += body.weight * radial;
    shell->radial_square += body.weight * radial * radial;
    shell->speed_square += body.weight * tf_inner(body.v, body.v);
    for (int a = 0; a < 3; a++)
        shell->velocity[a] += body.weight * body.v[a];
}

static void add_to_disc(bin *sums, const tf_bins *bins, const tf_listed_bodies *disc, size_t k)
{
    const tf_seen_body body = tf_see_body(disc, k);
    const double R = sqrt(body.x[0] * body.x[0] + body.x[1] * body.x[1]);
    bin *ring = &sums[bin_of(bins, R)], *shell = &sums[bin_of(bins, sqrt(tf_inner(body.x, body.x)))];
    ring->ring_mass += body.weight;
    ring->rotation += R > 0 ? body.weight * (body.x[0] * body.v[1] - body.x[1] * body.v[0]) / R : 0;
    tf_force force = disc->all.force ? disc->all.force[disc->rows[k]] : (tf_force){{0}};
    if (disc->all.external)
        tf_add_force(&force, &disc->all.external[disc->rows[k]]);
    shell->disc_mass += body.weight;
    for (int a = 0; a < 3; a++) {
        const double pull = body.weight * tf_inner(disc->axes[a], force.acceleration);
        shell->offset[a] += body.weight * body.x[a];
        shell->acceleration[a] += pull;
        shell->virial += pull * body.x[a];
    }
}

/* What has no bodies to go by is NaN. A shell's mean velocity and its mean acceleration are left out, so that
 * a satellite's fall does not count. */
static void fill_row(const bin *sum, double inner, double outer, double enclosed,
                     double row[TF_PROFILE_VALUES])
{
    const double mean = sum->radial / sum->mass,
                 drift = tf_inner(sum->velocity, sum->velocity) / (3 * sum->mass * sum->mass);
    const double radial = fabs(sum->radial_square / sum->mass - mean * mean - drift),
                 tangential = fabs((sum->speed_square - sum->radial_square) / (2 * sum->mass) - drift);
    const double virial =
        (sum->virial - tf_inner(sum->offset, sum->acceleration) / sum->disc_mass) / sum->disc_mass;
    const double values[TF_PROFILE_VALUES] = {sqrt(inner * outer),
                                              inner,
                                              outer,
                                              sum->bodies,
                                              sum->mass / (4 * M_PI / 3 * (pow(outer, 3) - pow(inner, 3))),
                                              enclosed,
                                              sqrt(radial),
                                              sqrt(tangential),
                                              1 - tangential / radial,
                                              sum->ring_mass / (M_PI * (outer * outer - inner * inner)),
                                              sum->rotation / sum->ring_mass,
                                              sqrt(-virial)};
    for (int k = 0; k < TF_PROFILE_VALUES; k++)
        row[k] = isfinite(values[k]) ? values[k] : NAN;
}

tf_status tf_measure_profile(const tf_listed_bodies *set, const tf_listed_bodies *disc, const tf_bins *bins,
                             double rows[][TF_PROFILE_VALUES], tf_error *error)
{
    bin sums[TF_MAX_BINS + 2] = {{0}};
    for (size_t k = 0; k < set->count; k++)
        add_to_shell(sums, bins, tf_see_body(set, k));
    for (size_t k = 0; k < disc->count; k++)
        add_to_disc(sums, bins, disc, k);
    TF_TRY(tf_comm_sum_reals(set->comm, (double *)sums,
                             (size_t)(bins->count + 1) * (sizeof(bin) / sizeof(double)), error));
    const double growth = pow(bins->outer / bins->inner, 1 / (double)bins->count);
    double enclosed = sums[0].mass;
    for (int k = 0; k < bins->count; k++) {
        enclosed += sums[k + 1].mass;
        fill_row(&sums[k + 1], bins->inner * pow(growth, k), bins->inner * pow(growth, k + 1), enclosed,
                 rows[k]);
    }
    return TF_OK;
}
