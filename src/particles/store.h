/* The particle store: the columns that make up the state of a run, on the devices of all ranks.
 *
 * Loading, migration, checkpoints and snapshots loop over its columns, so a new one needs no code in them.
 *
 * A row's global index is its number in the order of files, and no file depends on where the rows have been.
 *
 * On several ranks rows may move from rank to rank, but each rank keeps its own in order of global index. A
 * row's home is the rank whose equal share of the indices holds it. Rows start there, and go back there to be
 * written.
 *
 * On one rank a store may be sortable, so that its rows can take any order. Its constant columns then stay on
 * the host, in order of global index. */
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

    bool is_sortable;
    uint32_t *indices; /* then each row's global index, on the device; otherwise NULL */
    uint32_t *inverse; /* scratch, as is the next */
    char *piece;
    /* The indices and the first narrow columns lie one after another in memory as large as the spare column.
     * Once they are permuted, the two change places, and nothing is copied back. */
    char *bundle;
    size_t bundled_bytes; /* of a row, without the index */

    /* On the host, for sending rows home. */
    tf_route route;
    uint64_t *host_indices;
    char *leaving, *arriving;
} tf_store;

/* The most that a rank's rows may exceed an equal share by. */
#define TF_ROW_HEADROOM 1.5

/* `comm` is NULL in a run that is only planned, whatever its ranks. */
void tf_store_plan(tf_store *store, size_t total, int ranks, const tf_comm *comm, tf_arena *arena);

/* Before any column is added. One of those must be spare, and as wide as a body. No other that is not
 * constant may be wider. */
void tf_store_make_sortable(tf_store *store);

/* Declares a column with room for `capacity` rows. Too many are refused when the arena is allocated. */
void tf_store_add(tf_store *store, tf_column column);

/* Enough for any one column, or for the global indices. */
size_t tf_store_column_bytes(const tf_store *store);
size_t tf_store_host_bytes(const tf_store *store);

/* Needs the arena to be allocated. Every row starts at home. */
TF_STATUS tf_store_open(tf_store *store, tf_error *error);
void tf_store_close(tf_store *store);

/* Sets a column of rows that have not moved yet, from the host. */
TF_STATUS tf_store_fill(const tf_store *store, const tf_column *column, const void *values, tf_error *error);

/* Brings one row of the column with this name to the host. */
TF_STATUS tf_store_read(const tf_store *store, const char *name, uint32_t row, void *value, tf_error *error);

const tf_column *tf_spare_column(const tf_store *store);

/* For a sortable store: row k becomes what row order[k] was. Columns may change their addresses. */
TF_STATUS tf_store_permute(tf_store *store, const uint32_t *order, tf_error *error);

/* Copies this rank's equal share of a range of global indices to the host. Collective. */
TF_STATUS tf_store_stage(tf_store *store, const tf_column *column, tf_window wanted, tf_staging *to,
                         size_t offset, tf_error *error);

#endif
