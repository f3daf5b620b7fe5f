/* Times whole steps, each with a new tree, at a measured accuracy. Nothing is written. */
#ifndef TF_CLI_BENCH_STEPS_H
#define TF_CLI_BENCH_STEPS_H

#include "src/gravity/solver.h"
#include "src/ics/profiles.h"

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
