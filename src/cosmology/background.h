/* The expansion of a flat universe of matter and dark energy, with w = w0 + wa (1 - a), and without
 * radiation. Lengths are in Mpc/h and speeds in km/s, so H is 100 today. `a` is the scale factor. */
#ifndef TF_COSMOLOGY_BACKGROUND_H
#define TF_COSMOLOGY_BACKGROUND_H

/* What is not known is 0. */
typedef struct tf_cosmology {
    double omega_matter, omega_baryon, h, sigma8, n_s, w0, wa;
} tf_cosmology;

double tf_hubble_rate(const tf_cosmology *cosmology, double a);

/* Comoving, of the matter. */
double tf_mean_density(const tf_cosmology *cosmology, double G);

/* With p = a^2 dx/dt, a kick adds the comoving field times the first to p, and a drift adds p times the
 * second to x (Quinn et al. 1997). They go from `a` over a span in ln a, which may be negative. */
double tf_kick_factor(const tf_cosmology *cosmology, double a, double span);
double tf_drift_factor(const tf_cosmology *cosmology, double a, double span);

double tf_age_in_gyr(const tf_cosmology *cosmology, double a);

/* Of the first and the second order, and their logarithmic derivatives by a. The first is 1 today. */
typedef struct tf_growth_factors {
    double D, f, D2, f2;
} tf_growth_factors;

tf_growth_factors tf_growth_at(const tf_cosmology *cosmology, double a);

#endif
