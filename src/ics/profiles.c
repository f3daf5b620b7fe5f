/* Each profile is drawn with G = mass = radius = 1 and a virial ratio of 1, and then scaled. */
#include "src/ics/profiles.h"

#include "src/base/host.h"

void tf_draw_direction(tf_random *random, double length, double vector[3])
{
    const double z = 2 * tf_random_uniform(random) - 1, angle = 2 * M_PI * tf_random_uniform(random);
    vector[0] = length * sqrt(1 - z * z) * cos(angle);
    vector[1] = length * sqrt(1 - z * z) * sin(angle);
    vector[2] = length * z;
}

/* Gaussian, with 2 K = 3 sigma^2 = |W|. */
static void draw_thermal_velocity(tf_random *random, double binding_energy, double velocity[3])
{
    for (int a = 0; a < 3; a++)
        velocity[a] = sqrt(binding_energy / 3) * tf_random_normal(random);
}

/* Untruncated. The speed over the escape speed has the density q^2 (1 - q^2)^3.5, which stays below 0.1. */
static void draw_plummer(tf_random *random, double position[3], double velocity[3])
{
    const double radius = 1 / sqrt(expm1(-2.0 / 3 * log(tf_random_uniform(random))));
    double q = 0;
    do
        q = tf_random_uniform(random);
    while (0.1 * tf_random_uniform(random) > q * q * pow(1 - q * q, 3.5));
    tf_draw_direction(random, radius, position);
    tf_draw_direction(random, q * sqrt(2 / sqrt(1 + radius * radius)), velocity);
}

static void draw_body(tf_profile_kind kind, tf_random *random, double position[3], double velocity[3])
{
    switch (kind) {
    case TF_PLUMMER:
        draw_plummer(random, position, velocity);
        break;
    case TF_UNIFORM_SPHERE:
        tf_draw_direction(random, cbrt(tf_random_uniform(random)), position);
        draw_thermal_velocity(random, 0.6, velocity);
        break;
    default:
        for (int a = 0; a < 3; a++)
            position[a] = 2 * tf_random_uniform(random) - 1;
        draw_thermal_velocity(random, 1.8823126444 / 4, velocity); /* the mean 1/r in a unit cube */
        break;
    }
}

tf_status tf_realise_profile(const tf_profile *profile, tf_portion portion, tf_error *error)
{
    const tf_particles into = portion.rows;
#pragma omp parallel for if (into.count > TF_FEW_ROWS)
    for (size_t i = 0; i < into.count; i++) {
        tf_random random = tf_random_stream(profile->seed, portion.first + i);
        draw_body(profile->kind, &random, into.bodies[i].position, &into.velocities[3 * i]);
    }

    double centre[3] = {0}, drift[3] = {0};
    for (size_t i = 0; i < into.count; i++)
        for (int a = 0; a < 3; a++) {
            centre[a] += into.bodies[i].position[a];
            drift[a] += into.velocities[3 * i + a];
        }
    TF_TRY(tf_comm_sum_reals(profile->comm, centre, 3, error));
    TF_TRY(tf_comm_sum_reals(profile->comm, drift, 3, error));
    const double count = (double)portion.whole, speed = tf_profile_speed(profile);
#pragma omp parallel for if (into.count > TF_FEW_ROWS)
    for (size_t i = 0; i < into.count; i++) {
        into.bodies[i].mass = profile->mass / count;
        for (int a = 0; a < 3; a++) {
            into.bodies[i].position[a] = profile->radius * (into.bodies[i].position[a] - centre[a] / count);
            into.velocities[3 * i + a] = speed * (into.velocities[3 * i + a] - drift[a] / count);
        }
    }
    return TF_OK;
}
