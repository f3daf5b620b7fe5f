/* From a pipeline to its clock and its needs. */
#ifndef TF_ENGINE_PLAN_H
#define TF_ENGINE_PLAN_H

#include "src/engine/run.h"

/* Finds out all that can be known without a device, and writes nothing. If the directory was inspected or
 * claimed and holds a run, the plan is that of its continuation. */
TF_STATUS tf_run_plan(tf_run *run, tf_error *error);

/* Its first part alone: the stages are configured and have counted, and the clock is set. */
TF_STATUS tf_run_plan_time(tf_run *run, tf_error *error);

#endif
