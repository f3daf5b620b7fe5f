/* The particle store: the columns that make up the state of a run, on the devices of all ranks.
 *
 * Loading, migration, checkpoints and snapshots loop over its columns, so a new one needs no code in them.
 *
 * A row's global index is its number in a run on one rank. Rows may move from rank to rank, but each rank
 * keeps its own in order of global index. A row's home is the rank whose equal share of the indices holds it.
 * Rows start there, and go back there to be written, so no file depends on where they have been. */
#ifndef TF_PARTICLES_STORE_H
#define TF_PARTICLES_STORE_H

#include "src/comm/comm.h"
#include "src/device/arena.h"
#include "src/particles/columns.h"

/* Starts as {0}, and must not move. */
typedef struct tf_store {
    tf_columns columns;
    tf_arena *arena;
    int ranks;
    size_t total;             /* rows on all ranks */
    size_t capacity, count;   /* on this rank */
    uint64_t *global_indices; /* on the device; NULL on one rank */

    /* On the host, for sending rows home. */
    tf_route route;
    uint64_t *host_indices;
    char *leaving, *arriving;
} tf_store;

/* The most that a rank's rows may exceed an equal share by. */
#define TF_ROW_HEADROOM 1.5

/* `comm` is NULL in a run that is only planned, whatever its ranks. */
void tf_store_plan(tf_store *store, size_t total, int ranks, const tf_comm *comm, tf_arena *arena);

/* Declares a column with room for `capacity` rows. Too many are refused when the arena is allocated. */
void tf_store_add(tf_store *store, tf_column column);

/* Enough for any one column, or for the global indices. */
size_t tf_store_column_bytes(const tf_store *store);
size_t tf_store_host_bytes(const tf_store *store);

/* Needs the arena to be allocated. Every row starts at home. */
TF_STATUS tf_store_open(tf_store *store, tf_error *error);
void tf_store_close(tf_store *store);

/* Copies this rank's equal share of a range of global indices to the host. Collective. */
TF_STATUS tf_store_stage(tf_store *store, const tf_column *column, tf_window wanted, tf_staging *to,
                         size_t offset, tf_error *error);

#endif
