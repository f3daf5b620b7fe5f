#include "src/domain/migration.h"

tf_status tf_migration_plan(tf_migration *migration, tf_run *run, tf_error *error)
{
    tf_arena *arena = &run->arena;
    tf_tree *list = &migration->list;
    const size_t n = run->rows.capacity, searches = (size_t)TF_MAX(run->ranks, TF_MAX_CLASSES) + 1;
    list->workspace_bytes = tf_tree_workspace_bytes(n);
    TF_DECLARE(arena, "migrants' keys", TF_SCRATCH, list->keys, n);
    TF_DECLARE(arena, "migrants' spare keys", TF_SCRATCH, list->spare_keys, n);
    TF_DECLARE(arena, "migrants' rows", TF_SCRATCH, list->order, n);
    TF_DECLARE(arena, "migrants' spare rows", TF_SCRATCH, list->spare_order, n);
    TF_DECLARE_BYTES(arena, "migrants' workspace", TF_SCRATCH, list->workspace, list->workspace_bytes);
    TF_DECLARE(arena, "leavers", TF_SCRATCH, migration->leavers, n);
    TF_DECLARE(arena, "wanted keys", TF_SCRATCH, migration->wanted, searches);
    TF_DECLARE(arena, "found keys", TF_SCRATCH, migration->found, searches);
    TF_DECLARE(arena, "outbox", TF_SCRATCH, migration->outbox, n * TF_MAX_ROW_BYTES);
    TF_DECLARE(arena, "inbox", TF_SCRATCH, migration->inbox, n * TF_MAX_ROW_BYTES);
    run->host_bytes +=
        2 * n * TF_MAX_ROW_BYTES; /* pinned: at the start nearly all rows leave, and as many arrive */
    return tf_route_open(&migration->exchange.route, run->ranks, error);
}

static tf_status search(const tf_migration *migration, tf_device *device, const uint64_t *keys,
                        uint32_t key_count, const uint64_t *wanted, uint32_t count, uint32_t *found,
                        tf_error *error)
{
    const tf_key_search work = {keys, migration->wanted, key_count, count, migration->found};
    TF_TRY(tf_upload(device, migration->wanted, wanted, count * sizeof *wanted, error));
    TF_TRY(tf_sharing_of(device)->find_keys(device, &work, error));
    return tf_download(device, found, migration->found, count * sizeof *found, error);
}

tf_status tf_count_rows_before(const tf_migration *migration, const tf_run *run,
                               const uint64_t *global_indices, uint32_t count, uint32_t *rows,
                               tf_error *error)
{
    return search(migration, run->device, run->rows.global_indices, (uint32_t)run->rows.count, global_indices,
                  count, rows, error);
}

/* Lists the leavers in order of their new ranks, and agrees on the route. */
static tf_status list_leavers(tf_migration *migration, tf_device *device, tf_local_rows local,
                              tf_decomposition decomposition, tf_error *error)
{
    tf_tree *list = &migration->list;
    const uint32_t ranks = decomposition.ranks;
    TF_TRY(tf_upload(device, migration->wanted, decomposition.cuts, (ranks + 1) * sizeof *decomposition.cuts,
                     error));
    decomposition.cuts = migration->wanted;
    TF_TRY(tf_fill(device, migration->found, 0, sizeof *migration->found, error));
    TF_TRY(tf_sharing_of(device)->list_leavers(
        device, &(tf_leaver_list){local, decomposition, list->keys, list->order, migration->found}, error));
    TF_TRY(tf_download(device, &list->count, migration->found, sizeof list->count, error));
    TF_TRY(tf_kernels_of(device)->sort(device, list, error));
    TF_TRY(tf_copy(device, migration->leavers, list->order, list->count * sizeof *list->order, error));

    uint64_t lowest[ranks + 1];
    uint32_t begin[ranks + 1];
    for (uint32_t rank = 0; rank <= ranks; rank++)
        lowest[rank] = (uint64_t)rank << 32;
    TF_TRY(search(migration, device, list->keys, list->count, lowest, ranks + 1, begin, error));
    for (uint32_t rank = 0; rank <= ranks; rank++)
        migration->exchange.route.out[rank] = begin[rank];
    return tf_comm_complete_route(device->comm, &migration->exchange.route, error);
}

/* The leavers' rows of one field go out, and the arrivals' come to the inbox. */
static tf_status trade(tf_migration *migration, const tf_run *run, void *column, size_t row_bytes,
                       tf_error *error)
{
    tf_device *device = run->device;
    const tf_row_move packing = {migration->leavers,
                                 (uint32_t)migration->exchange.route.out[run->ranks],
                                 (uint32_t)run->rows.count,
                                 (uint32_t)row_bytes,
                                 column,
                                 .to = migration->outbox};
    TF_TRY(tf_sharing_of(device)->move_rows(device, &packing, error));
    TF_TRY(tf_exchange_send(&migration->exchange, device, row_bytes, migration->outbox, migration->inbox,
                            error));
    return tf_exchange_receive(&migration->exchange, error);
}

/* Into the list's keys. */
static tf_status sort_indices(tf_tree *list, tf_device *device, const void *global_indices, size_t count,
                              tf_error *error)
{
    list->count = (uint32_t)count;
    TF_TRY(tf_copy(device, list->keys, global_indices, count * sizeof *list->keys, error));
    TF_TRY(tf_fill(device, list->order, 0, count * sizeof *list->order, error));
    return tf_kernels_of(device)->sort(device, list, error);
}

/* Comes after the trade of the places. Leaves in the list's order where each row is to come from. */
static tf_status merge_order(tf_migration *migration, const tf_run *run, tf_local_rows local, tf_error *error)
{
    tf_device *device = run->device;
    tf_tree *list = &migration->list;
    const size_t leaving = migration->exchange.route.out[run->ranks],
                 arriving = migration->exchange.route.in[run->ranks];
    TF_TRY(sort_indices(list, device, migration->outbox, leaving, error));
    TF_TRY(tf_copy(device, migration->outbox, list->keys, leaving * sizeof *list->keys, error));
    TF_TRY(sort_indices(list, device, migration->inbox, arriving, error));
    const tf_merge_order merge = {local,
                                  (uint32_t)leaving,
                                  (uint32_t)arriving,
                                  (const uint64_t *)migration->outbox,
                                  list->keys,
                                  (const uint64_t *)migration->inbox,
                                  list->order};
    return tf_sharing_of(device)->merge_order(device, &merge, error);
}

/* Comes after the field's trade. */
static tf_status merge_column(const tf_migration *migration, const tf_run *run, void *column,
                              size_t row_bytes, size_t count, tf_error *error)
{
    const tf_row_move move = {migration->list.order, (uint32_t)count, (uint32_t)run->rows.count,
                              (uint32_t)row_bytes,   column,          migration->inbox,
                              migration->outbox};
    return tf_sharing_of(run->device)->merge_rows(run->device, &move, error);
}

tf_status tf_migrate(tf_migration *migration, tf_run *run, tf_local_rows local,
                     tf_decomposition decomposition, bool *fits, tf_error *error)
{
    const tf_route *route = &migration->exchange.route;
    TF_TRY(list_leavers(migration, run->device, local, decomposition, error));
    const size_t count = local.count - route->out[run->ranks] + route->in[run->ranks];
    int64_t most[] = {(int64_t)count, (int64_t)route->out[run->ranks]};
    TF_TRY(tf_comm_allreduce(run->comm, TF_MAXIMUM, most, TF_COUNT(most), error));
    *fits = (size_t)most[0] <= run->rows.capacity;
    if (!*fits || most[1] == 0)
        return TF_OK;
    TF_TRY(trade(migration, run, run->rows.global_indices, sizeof *run->rows.global_indices, error));
    TF_TRY(merge_order(migration, run, local, error));
    TF_TRY(merge_column(migration, run, run->rows.global_indices, sizeof *run->rows.global_indices, count,
                        error));
    for (const tf_buffer *column = run->arena.buffers; column < run->arena.buffers + run->arena.count;
         column++)
        if (column->lifetime == TF_PERSISTENT) {
            TF_TRY(trade(migration, run, tf_buffer_memory(column), tf_row_bytes(&column->shape), error));
            TF_TRY(merge_column(migration, run, tf_buffer_memory(column), tf_row_bytes(&column->shape), count,
                                error));
        }
    run->rows.count = count;
    return TF_OK;
}
