#include "src/cosmology/background.h"

#include <math.h>

#include "src/base/units.h"

static const double hubble_constant = 100;

/* Integrals from the big bang begin at this share of the scale factor, where matter is taken to be all. */
static const double early = 1e-9;

/* Over the critical density of today. */
static double matter_at(const tf_cosmology *c, double a)
{
    return c->omega_matter / (a * a * a);
}

static double dark_energy_at(const tf_cosmology *c, double a)
{
    return (1 - c->omega_matter) * exp(-3 * (1 + c->w0 + c->wa) * log(a) - 3 * c->wa * (1 - a));
}

double tf_hubble_rate(const tf_cosmology *cosmology, double a)
{
    return hubble_constant * sqrt(matter_at(cosmology, a) + dark_energy_at(cosmology, a));
}

double tf_mean_density(const tf_cosmology *cosmology, double G)
{
    return 3 * hubble_constant * hubble_constant * cosmology->omega_matter / (8 * M_PI * G);
}

/* Of dt / a^power, by the rule of Gauss with three points, in panels so narrow that it is good to 1e-12. */
static double integrate(const tf_cosmology *c, int power, double from, double span)
{
    const int panels = (int)ceil(fabs(span) / 0.05);
    double sum = 0;
    for (int panel = 0; panel < panels; panel++)
        for (int point = -1; point <= 1; point++) {
            const double a = from * exp((panel + 0.5 + point * sqrt(0.15)) * span / panels);
            sum += (point == 0 ? 8.0 : 5.0) / 18 * span / panels / (pow(a, power) * tf_hubble_rate(c, a));
        }
    return sum;
}

double tf_kick_factor(const tf_cosmology *cosmology, double a, double span)
{
    return integrate(cosmology, 1, a, span);
}

double tf_drift_factor(const tf_cosmology *cosmology, double a, double span)
{
    return integrate(cosmology, 2, a, span);
}

double tf_age_in_gyr(const tf_cosmology *cosmology, double a)
{
    return integrate(cosmology, 0, early * a, -log(early)) * tf_cosmological_units().in_cgs[TF_TIME] /
           cosmology->h / TF_GYR_IN_S;
}

/* D, D2, and the derivative of each by ln a. */
typedef struct growth {
    double at[4];
} growth;

/* The rates at y + step * slope. */
static growth rates(const tf_cosmology *c, double a, growth y, double step, growth slope)
{
    for (int k = 0; k < 4; k++)
        y.at[k] += step * slope.at[k];
    const double omega = matter_at(c, a) / (matter_at(c, a) + dark_energy_at(c, a)),
                 drag = 0.5 - 1.5 * (1 - omega) * (c->w0 + c->wa * (1 - a));
    return (growth){{y.at[2], y.at[3], 1.5 * omega * y.at[0] - drag * y.at[2],
                     1.5 * omega * (y.at[1] - y.at[0] * y.at[0]) - drag * y.at[3]}};
}

/* By the classical rule of Runge and Kutta. D starts as the scale factor. */
static growth grow_to(const tf_cosmology *c, double end)
{
    enum { STEPS = 4096 };
    const double first = early * end, step = -log(early) / STEPS;
    growth y = {{first, -3.0 / 7 * first * first, first, -6.0 / 7 * first * first}};
    for (int n = 0; n < STEPS; n++) {
        const double a = first * exp(n * step), middle = a * exp(step / 2);
        const growth k1 = rates(c, a, y, 0, y), k2 = rates(c, middle, y, step / 2, k1),
                     k3 = rates(c, middle, y, step / 2, k2), k4 = rates(c, a * exp(step), y, step, k3);
        for (int k = 0; k < 4; k++)
            y.at[k] += step / 6 * (k1.at[k] + 2 * k2.at[k] + 2 * k3.at[k] + k4.at[k]);
    }
    return y;
}

tf_growth_factors tf_growth_at(const tf_cosmology *cosmology, double a)
{
    const growth y = grow_to(cosmology, a);
    const double today = grow_to(cosmology, 1).at[0];
    return (tf_growth_factors){.D = y.at[0] / today,
                               .f = y.at[2] / y.at[0],
                               .D2 = y.at[1] / (today * today),
                               .f2 = y.at[3] / y.at[1]};
}
