#include "src/domain/migration.h"

#include "kernels/physics/gather.h"

tf_status tf_migration_declare(tf_migration *migration, tf_store *store, tf_error *error)
{
    tf_arena *arena = store->arena;
    tf_sort *list = &migration->list;
    const size_t n = store->capacity, searches = (size_t)TF_MAX(store->ranks, TF_MAX_CLASSES) + 1;
    migration->store = store;
    list->workspace_bytes = tf_tree_workspace_bytes(n);
    TF_DECLARE(arena, "migrants' keys", TF_SCRATCH, list->keys, n);
    TF_DECLARE(arena, "migrants' spare keys", TF_SCRATCH, list->spare_keys, n);
    TF_DECLARE(arena, "migrants' rows", TF_SCRATCH, list->order, n);
    TF_DECLARE(arena, "migrants' spare rows", TF_SCRATCH, list->spare_order, n);
    TF_DECLARE_BYTES(arena, "migrants' workspace", TF_SCRATCH, list->workspace, list->workspace_bytes);
    TF_DECLARE(arena, "leavers", TF_SCRATCH, migration->leavers, n);
    TF_DECLARE(arena, "wanted keys", TF_SCRATCH, migration->wanted, searches);
    TF_DECLARE(arena, "found keys", TF_SCRATCH, migration->found, searches);
    TF_DECLARE(arena, "outbox", TF_SCRATCH, migration->outbox, tf_store_column_bytes(store));
    TF_DECLARE(arena, "inbox", TF_SCRATCH, migration->inbox, tf_store_column_bytes(store));
    return tf_route_open(&migration->exchange.route, store->ranks, error);
}

static tf_status search(const tf_migration *migration, tf_device *device, const uint64_t *keys,
                        uint32_t key_count, const uint64_t *wanted, uint32_t count, uint32_t *found,
                        tf_error *error)
{
    const tf_key_search work = {keys, migration->wanted, key_count, count, migration->found};
    TF_TRY(tf_upload(device, migration->wanted, wanted, count * sizeof *wanted, error));
    TF_TRY(device->kernels->find_keys(device, &work, error));
    return tf_download(device, found, migration->found, count * sizeof *found, error);
}

tf_status tf_count_rows_before(const tf_migration *migration, const uint64_t *global_indices, uint32_t count,
                               uint32_t *rows, tf_error *error)
{
    const tf_store *store = migration->store;
    return search(migration, store->arena->device, store->global_indices, (uint32_t)store->count,
                  global_indices, count, rows, error);
}

/* Lists the leavers in order of their new ranks, and agrees on the route. */
static tf_status list_leavers(tf_migration *migration, tf_device *device, tf_local_rows local,
                              tf_decomposition domains, tf_error *error)
{
    tf_sort *list = &migration->list;
    const uint32_t ranks = domains.ranks;
    TF_TRY(tf_upload(device, migration->wanted, domains.cuts, (ranks + 1) * sizeof *domains.cuts, error));
    domains.cuts = migration->wanted;
    TF_TRY(tf_fill(device, migration->found, 0, sizeof *migration->found, error));
    TF_TRY(device->kernels->list_leavers(
        device, &(tf_leaver_list){local, domains, list->keys, list->order, migration->found}, error));
    TF_TRY(tf_download(device, &list->count, migration->found, sizeof list->count, error));
    TF_TRY(device->kernels->sort(device, list, error));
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

/* Sends the leavers' rows of one column from the outbox, and receives the arrivals' in the inbox. */
static tf_status exchange_column(tf_migration *migration, const tf_column *column, tf_error *error)
{
    tf_device *device = migration->store->arena->device;
    const tf_gather packing = {migration->leavers,
                               (uint32_t)migration->exchange.route.out[device->comm->size],
                               tf_column_bytes(column), tf_column_data(column), migration->outbox};
    TF_TRY(device->kernels->gather(device, &packing, error));
    TF_TRY(tf_exchange_send(&migration->exchange, device, packing.row_bytes, migration->outbox,
                            migration->inbox, error));
    return tf_exchange_receive(&migration->exchange, error);
}

/* The result is in the list's keys. */
static tf_status sort_indices(tf_sort *list, tf_device *device, const void *global_indices, size_t count,
                              tf_error *error)
{
    list->count = (uint32_t)count;
    TF_TRY(tf_copy(device, list->keys, global_indices, count * sizeof *list->keys, error));
    TF_TRY(tf_fill(device, list->order, 0, count * sizeof *list->order, error));
    return device->kernels->sort(device, list, error);
}

/* Sets the list's order to where each new row comes from. The outbox and the inbox must hold the global
 * indices of the rows that leave and arrive. */
static tf_status find_merge_order(tf_migration *migration, tf_device *device, tf_local_rows local,
                                  tf_error *error)
{
    tf_sort *list = &migration->list;
    const size_t leaving = migration->exchange.route.out[device->comm->size],
                 arriving = migration->exchange.route.in[device->comm->size];
    TF_TRY(sort_indices(list, device, migration->outbox, leaving, error));
    TF_TRY(tf_copy(device, migration->outbox, list->keys, leaving * sizeof *list->keys, error));
    TF_TRY(sort_indices(list, device, migration->inbox, arriving, error));
    const tf_merge_order merge = {.local = local,
                                  .leaving = (uint32_t)leaving,
                                  .arriving = (uint32_t)arriving,
                                  .gone = (const uint64_t *)migration->outbox,
                                  .come = list->keys,
                                  .arrivals = (const uint64_t *)migration->inbox,
                                  .order = list->order};
    return device->kernels->merge_order(device, &merge, error);
}

/* Merges the rows in the inbox with those of the column that stay, which gives `count` rows. */
static tf_status merge_column(const tf_migration *migration, const tf_column *column, size_t count,
                              tf_error *error)
{
    tf_device *device = migration->store->arena->device;
    const tf_gather move = {migration->list.order,
                            (uint32_t)count,
                            tf_column_bytes(column),
                            tf_column_data(column),
                            migration->outbox,
                            .more = migration->inbox,
                            .rows = (uint32_t)migration->store->count};
    return device->kernels->merge_rows(device, &move, error);
}

tf_status tf_migrate(tf_migration *migration, tf_local_rows local, tf_decomposition domains, bool *fits,
                     tf_error *error)
{
    tf_store *store = migration->store;
    tf_device *device = store->arena->device;
    const tf_route *route = &migration->exchange.route;
    TF_TRY(list_leavers(migration, device, local, domains, error));
    const size_t count = local.count - route->out[store->ranks] + route->in[store->ranks];
    int64_t most[] = {(int64_t)count, (int64_t)route->out[store->ranks]};
    TF_TRY(tf_comm_allreduce(device->comm, TF_MAXIMUM, most, TF_COUNT(most), error));
    *fits = (size_t)most[0] <= store->capacity;
    if (!*fits || most[1] == 0)
        return TF_OK;
    /* A stage may have added a wider column since these were declared. */
    TF_TRY(tf_arena_reserve(store->arena, &migration->outbox, tf_store_column_bytes(store), error));
    TF_TRY(tf_arena_reserve(store->arena, &migration->inbox, tf_store_column_bytes(store), error));
    const tf_column indices = {.type = TF_UINT64, .data = store->global_indices};
    TF_TRY(exchange_column(migration, &indices, error));
    TF_TRY(find_merge_order(migration, device, local, error));
    TF_TRY(merge_column(migration, &indices, count, error));
    for (size_t c = 0; c < store->columns.count; c++) {
        TF_TRY(exchange_column(migration, &store->columns.at[c], error));
        TF_TRY(merge_column(migration, &store->columns.at[c], count, error));
    }
    store->count = count;
    return TF_OK;
}
