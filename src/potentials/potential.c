#include "src/potentials/potential.h"

const char *const tf_preset_names[] = {"MWPotential2014", "MilkyWayPotential", NULL};

/* In Msun and kpc. The first is Bovy's (2015), as galpy has it, and the second is version 1 of gala's. */
static const tf_potential presets[] = {
    {3,
     {{TF_POWER_LAW_POTENTIAL, 4.5013654e9, 1.9, 1.8},
      {TF_DISC_POTENTIAL, 6.8193903e10, 3, 0.28},
      {TF_NFW_POTENTIAL, 4.3683325e11, 16}}},
    {4,
     {{TF_DISC_POTENTIAL, 6.8e10, 3, 0.28},
      {TF_HERNQUIST_POTENTIAL, 5e9, 1},
      {TF_HERNQUIST_POTENTIAL, 1.71e9, 0.07},
      {TF_NFW_POTENTIAL, 5.4e11, 15.62}}},
};

static tf_gamma_series series_of(double slope)
{
    /* At a slope of 2 both outer terms have a pole. Stepping aside costs 1e-7 of the potential. */
    const double t = fabs(1 - 0.5 * slope) < 1e-7 ? 1e-7 : 1 - 0.5 * slope, s = t + 0.5;
    tf_gamma_series series = {t, tgamma(t) / tgamma(s)};
    for (int n = 0; n < TF_GAMMA_TERMS; n++) {
        series.inner[n] = (n > 0 ? series.inner[n - 1] : 1 / tgamma(s)) / (s + n);
        series.outer[n] = (n > 0 ? series.outer[n - 1] : 1 / tgamma(s)) / (t + n);
    }
    return series;
}

tf_potential tf_potential_of(const tf_potential_term *terms, int count)
{
    tf_potential potential = {count};
    for (int k = 0; k < count; k++) {
        potential.terms[k] = terms[k];
        if (terms[k].kind == TF_POWER_LAW_POTENTIAL)
            potential.series = series_of(terms[k].shape);
    }
    return potential;
}

tf_potential tf_preset_potential(int preset, const tf_units *units)
{
    const double kpc = 1e3 * TF_PARSEC_IN_CM / units->in_cgs[TF_LENGTH],
                 solar_mass = TF_SOLAR_MASS_IN_G / units->in_cgs[TF_MASS];
    tf_potential potential = tf_potential_of(presets[preset].terms, presets[preset].count);
    for (tf_potential_term *term = potential.terms; term < potential.terms + potential.count; term++) {
        term->strength *= units->G * solar_mass;
        term->radius *= kpc;
        term->shape *= term->kind == TF_DISC_POTENTIAL ? kpc : 1;
    }
    return potential;
}

double tf_nfw_enclosed(double x)
{
    return log1p(x) - x / (1 + x);
}

tf_potential tf_potential_at(const tf_moving_potential *moving, double time)
{
    tf_potential potential = moving->potential;
    tf_time_table_at(&moving->centre, time, potential.centre);
    return potential;
}

void tf_follow_orbit(const tf_moving_potential *const *potentials, size_t count, double from, double to,
                     int64_t steps, double position[3], double velocity[3])
{
    const double dt = (to - from) / (double)steps;
    for (int64_t step = 0; step <= steps && steps > 0; step++) {
        tf_force force = {{0}};
        for (size_t k = 0; k < count; k++) {
            const tf_potential potential = tf_potential_at(potentials[k], from + (double)step * dt);
            tf_add_potential(&force, &potential, position);
        }
        for (int a = 0; a < 3; a++) {
            velocity[a] += (step == 0 || step == steps ? dt / 2 : dt) * force.acceleration[a];
            position[a] += step < steps ? dt * velocity[a] : 0;
        }
    }
}
