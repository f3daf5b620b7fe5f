/* Sums and radial profiles of the bodies on all ranks' devices, brought to the host. */
#ifndef TF_ANALYSIS_TOTALS_H
#define TF_ANALYSIS_TOTALS_H

#include "kernels/physics/analysis.h"
#include "src/comm/comm.h"
#include "src/device/arena.h"

TF_STATUS tf_sum_totals(tf_device *device, const tf_totals_sum *request, tf_totals *totals, tf_error *error);

/* Turns a weight, of which the bodies have `total` in all, into one for histograms. */
tf_weight tf_in_tallies(tf_weight weight, double total);

/* Starts as {0}. */
typedef struct tf_shells {
    tf_tally *on_device; /* scratch */
    tf_tally *on_host;
} tf_shells;

TF_STATUS tf_shells_declare(tf_shells *shells, tf_arena *arena, tf_error *error);
void tf_shells_free(tf_shells *shells);

/* Counts the sets together. */
TF_STATUS tf_shells_count(tf_shells *shells, tf_device *device, const tf_weighted_bodies *sets, size_t count,
                          tf_error *error);

/* The radius that holds this share of the weight; 0 if there is none. */
double tf_shells_radius(const tf_shells *shells, double share);

#endif
