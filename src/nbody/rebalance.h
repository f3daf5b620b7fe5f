/* When a run on several ranks moves its bodies and cuts its domain anew, and what that has cost. */
#ifndef TF_NBODY_REBALANCE_H
#define TF_NBODY_REBALANCE_H

#include "src/domain/decompose.h"
#include "src/domain/migration.h"

/* Starts as {0}. */
typedef struct tf_rebalance {
    tf_domain domain;
    tf_migration migration;
    int timer;
    bool has_warned;

    /* Of the whole steps since this start, but for the first, which has the bodies' way from home in it. */
    int64_t step_ends, first_bytes, last_bytes, migrated_bytes;
    double busiest_work, mean_work;
} tf_rebalance;

/* The model's own calls. */
TF_STATUS tf_rebalance_plan(tf_run *run, tf_error *error);
TF_STATUS tf_rebalance_rows(tf_run *run, tf_error *error);
TF_STATUS tf_rebalance_report(tf_run *run, tf_error *error);
void tf_rebalance_free(tf_rebalance *rebalance);

#endif
