/* The part of a plan that sets the clock. */
#ifndef TF_ENGINE_PLAN_TIME_H
#define TF_ENGINE_PLAN_TIME_H

#include "src/engine/run.h"

/* Once the stages have counted. It also resolves the pipeline, and compares it with an earlier run's. */
TF_STATUS tf_plan_clock(tf_run *run, tf_error *error);

#endif
