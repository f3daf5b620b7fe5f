/* Times whole steps, each with a new tree, at a measured accuracy. Nothing is written. */
#ifndef TF_NBODY_BENCH_H
#define TF_NBODY_BENCH_H

#include "src/nbody/accuracy.h"
#include "src/nbody/profiles.h"

enum { TF_WALKING = TF_TREE_PHASES, TF_MOVING, TF_STEP_PHASES };

typedef struct tf_bench_result {
    double seconds[TF_STEP_PHASES]; /* of one step */
    double work;                    /* of one step, in pair interactions */
    tf_force_error error;           /* on a sample that the calibration did not see */
} tf_bench_result;

TF_STATUS tf_bench_steps(tf_device *device, tf_profile_kind profile, uint32_t bodies, double accuracy,
                         tf_bench_result *result, tf_error *error);

/* Pairs a second, in a loop that does nothing else. */
TF_STATUS tf_bench_all_pairs(tf_device *device, double *rate, tf_error *error);

#endif
