/* Moves the rows of all columns of the store to the ranks that own their bodies, and keeps each rank's in
 * order of global index. */
#ifndef TF_DOMAIN_MIGRATION_H
#define TF_DOMAIN_MIGRATION_H

#include "kernels/physics/domain.h"
#include "src/device/exchange.h"
#include "src/particles/store.h"

/* Starts as {0}. */
typedef struct tf_migration {
    tf_store *store;
    tf_exchange exchange;

    /* Scratch. */
    tf_sort list;
    uint32_t *leavers, *found;
    uint64_t *wanted;
    char *outbox, *inbox; /* for one column at a time */
} tf_migration;

TF_STATUS tf_migration_declare(tf_migration *migration, tf_store *store, tf_error *error);

/* Collective. Nothing moves unless every rank then `*fits` its capacity. The cuts are on the host. */
TF_STATUS tf_migrate(tf_migration *migration, tf_local_rows local, tf_decomposition domains, bool *fits,
                     tf_error *error);

/* How many of this rank's rows come before each of up to TF_MAX_CLASSES + 1 global indices. */
TF_STATUS tf_count_rows_before(const tf_migration *migration, const uint64_t *global_indices, uint32_t count,
                               uint32_t *rows, tf_error *error);

#endif
