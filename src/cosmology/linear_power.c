#include "src/cosmology/linear_power.h"

#include <math.h>

/* Their equations 26 and 28 to 31, for a background radiation of 2.7255 K. */
double tf_eisenstein_hu_transfer(const tf_cosmology *cosmology, double k)
{
    const double h = cosmology->h, omega = cosmology->omega_matter * h * h,
                 baryons = cosmology->omega_baryon / cosmology->omega_matter;
    const double horizon = 44.5 * log(9.83 / omega) / sqrt(1 + 10 * pow(baryons * omega, 0.75)),
                 alpha =
                     1 - 0.328 * baryons * log(431 * omega) + 0.38 * baryons * baryons * log(22.3 * omega),
                 shape = cosmology->omega_matter * h *
                         (alpha + (1 - alpha) / (1 + pow(0.43 * k * h * horizon, 4))),
                 q = k * pow(2.7255 / 2.7, 2) / shape, logarithm = log(2 * M_E + 1.8 * q);
    return logarithm / (logarithm + (14.2 + 731 / (1 + 62.5 * q)) * q * q);
}

double tf_linear_power_at(const tf_linear_power *power, double k)
{
    if (power->rows == 0)
        return power->factor * pow(k, power->cosmology->n_s) *
               pow(tf_eisenstein_hu_transfer(power->cosmology, k), 2);
    size_t low = 0;
    for (size_t high = power->rows - 1; high - low > 1;) {
        const size_t middle = low + (high - low) / 2;
        *(power->table[middle][0] <= k ? &low : &high) = middle;
    }
    const double *below = power->table[low], *above = power->table[low + 1];
    return power->factor * below[1] * pow(above[1] / below[1], log(k / below[0]) / log(above[0] / below[0]));
}

/* By the midpoint rule in ln k. */
double tf_sigma8_of(const tf_linear_power *power)
{
    enum { POINTS = 8192 };
    const double radius = 8, lowest = 1e-4, step = log(100 / lowest) / POINTS;
    double variance = 0;
    for (int point = 0; point < POINTS; point++) {
        const double k = lowest * exp((point + 0.5) * step), x = k * radius,
                     top_hat = 3 * (sin(x) - x * cos(x)) / (x * x * x);
        variance += step * k * k * k * tf_linear_power_at(power, k) * top_hat * top_hat / (2 * M_PI * M_PI);
    }
    return sqrt(variance);
}
