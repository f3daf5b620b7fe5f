#include "src/potentials/friction.h"

tf_status tf_tabulate_host(tf_friction *friction, const tf_field *host, double time, double distance,
                           tf_error *error)
{
    friction->host = host;
    const double *r = friction->radius;
    double halo[TF_NODES] = {0}, *shell = friction->shell, pressure = 0, last_weight = 0;
    tf_space_radii(friction->radius, 1e-6 * distance, 1e4 * distance);
    memset(friction->enclosed, 0, sizeof friction->enclosed);
    tf_add_round_mass(friction->host, time, TF_BY_ROTATION, 1, r, friction->enclosed);
    tf_add_round_mass(friction->host, time, TF_HALO_ALONE, 1, r, halo);
    const double step = log(r[1] / r[0]);
    for (int i = TF_NODES - 1; i >= 0; i--) {
        const int inner = TF_MAX(i - 1, 0), outer = TF_MIN(i + 1, TF_NODES - 1);
        shell[i] = fmax(halo[outer] - halo[inner], 0) / ((outer - inner) * step);
        const double density = shell[i] / pow(r[i], 3),
                     weight = density * fmax(friction->enclosed[i], 0) / r[i];
        /* The weight is taken to be a power law between the nodes. */
        const double fall = weight > 0 && last_weight > 0 ? log(weight / last_weight) : 0;
        pressure += step * (fabs(fall) > 1e-6 ? (weight - last_weight) / fall : (weight + last_weight) / 2);
        last_weight = weight;
        friction->dispersion2[i] = density > 0 ? pressure / density : 0;
    }
    return halo[TF_NODES - 1] - halo[0] > 1e-9 * fabs(halo[0])
               ? TF_OK
               : TF_REFUSE(error,
                           "%s has no halo about its centre, and discs, bars and points cause no friction",
                           host->name);
}

static double amplitude_of(const tf_friction *friction, double time)
{
    double amplitude = 1;
    tf_time_table_at(&friction->host->amplitude, time, &amplitude);
    return fmax(amplitude, 0);
}

double tf_host_within(const tf_friction *friction, double time, double r)
{
    return amplitude_of(friction, time) *
           fmax(tf_interpolate(friction->enclosed, tf_locate_radius(friction->radius, r)), 0);
}

void tf_add_friction(double acceleration[3], const tf_friction *friction, double GM, double time,
                     const double relative[6])
{
    const double *v = relative + 3, r = sqrt(tf_inner(relative, relative)), speed2 = tf_inner(v, v),
                 amplitude = amplitude_of(friction, time);
    if (!(r >= friction->radius[0] && r <= friction->radius[TF_NODES - 1] && speed2 > 0 && amplitude > 0))
        return;
    GM = fmin(GM, tf_host_within(friction, time, r));
    const tf_between at = tf_locate_radius(friction->radius, r);
    const double X2 = fmin(speed2 / (2 * amplitude * tf_interpolate(friction->dispersion2, at)), 1e3),
                 X = sqrt(X2),
                 slower = X < 1e-3 ? 2.0 / 3 * M_2_SQRTPI * X * X2 : erf(X) - M_2_SQRTPI * X * exp(-X2);
    const double logarithm = friction->coulomb_logarithm > 0
                                 ? friction->coulomb_logarithm
                                 : 0.5 * log1p(pow(r / fmax(friction->half_mass_radius, GM / speed2), 2));
    const double rate = GM * amplitude * tf_interpolate(friction->shell, at) / (r * r * r) * logarithm *
                        slower / (speed2 * sqrt(speed2));
    for (int a = 0; a < 3 && GM > 0; a++)
        acceleration[a] -= rate * v[a];
}
