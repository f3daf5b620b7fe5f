/* The N-body model's descriptor, and those of its calls that have files of their own. */
#ifndef TF_NBODY_MODEL_H
#define TF_NBODY_MODEL_H

#include "src/nbody/nbody.h"

extern const tf_model tf_nbody_model;

TF_STATUS tf_rebalance_plan(tf_run *run, tf_error *error);
TF_STATUS tf_rebalance_rows(tf_run *run, tf_error *error);
TF_STATUS tf_rebalance_report(tf_run *run, tf_error *error);
void tf_rebalance_free(tf_rebalance *rebalance);

TF_STATUS tf_upgrade_nbody(tf_run *run, const char *column, tf_window rows, void *values);
TF_STATUS tf_nbody_preflight(tf_run *run, tf_error *error);

#endif
