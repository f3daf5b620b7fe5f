/* Splines through at least two knots on a rising grid. Each takes `count` numbers of scratch. */
#ifndef TF_POTENTIALS_SPLINES_H
#define TF_POTENTIALS_SPLINES_H

#include "kernels/physics/fields/quintic.h"

/* Sets the slopes and curvatures from the values. Its ends have no curvature, or the first no slope. */
void tf_fit_cubic(const double *grid, tf_knot *knots, size_t count, bool starts_level, double *scratch);

/* Sets the curvatures from the values and slopes. */
void tf_fit_quintic(const double *grid, tf_knot *knots, size_t count, double *scratch);

/* Limits the slopes, so that cubic Hermite pieces do not overshoot where the values are monotonic (Hyman
 * 1983). */
void tf_limit_slopes(const double *grid, tf_knot *knots, size_t count);

#endif
