/* Moves the rows of all persistent fields to the ranks that own their bodies, and keeps each rank's in order
 * of place. */
#ifndef TF_DOMAIN_MIGRATION_H
#define TF_DOMAIN_MIGRATION_H

#include "src/device/exchange.h"
#include "src/engine/run.h"
#include "src/tree/octree.h"

/* Starts as {0}. */
typedef struct tf_migration {
    tf_exchange exchange;

    /* Scratch. */
    tf_tree list; /* only what a sort needs */
    uint32_t *leavers, *found;
    uint64_t *wanted;
    char *outbox, *inbox;
} tf_migration;

TF_STATUS tf_migration_plan(tf_migration *migration, tf_run *run, tf_error *error);

/* Collective. Nothing moves unless every rank then `*fits` its capacity. The division's cuts are on the host.
 */
TF_STATUS tf_migrate(tf_migration *migration, tf_run *run, tf_local_rows local,
                     tf_decomposition decomposition, bool *fits, tf_error *error);

/* How many of this rank's rows come before each of up to TF_MAX_CLASSES + 1 places. */
TF_STATUS tf_count_rows_before(const tf_migration *migration, const tf_run *run,
                               const uint64_t *global_indices, uint32_t count, uint32_t *rows,
                               tf_error *error);

#endif
