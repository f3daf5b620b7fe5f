/* The choice among the kinds of pass under block steps, which goes by counts alone, and sparse passes. */
#ifndef TF_NBODY_PASSES_H
#define TF_NBODY_PASSES_H

#include "src/engine/run.h"

void tf_plan_passes(tf_run *run);

/* Opens the steps of the bodies that were active, and drifts those that will be after the run's stride. */
TF_STATUS tf_begin_sparse_pass(tf_run *run, tf_error *error);

/* Once the levels are chosen. If the next pass is a full one, all bodies are afterwards at the present. */
TF_STATUS tf_choose_next_pass(tf_run *run, tf_error *error);

#endif
