#include "src/particles/store.h"

#include <stdlib.h>

#include "src/comm/splitters.h"

void tf_store_plan(tf_store *store, size_t total, int ranks, const tf_comm *comm, tf_arena *arena)
{
    const size_t small_run = 256; /* whose shares scatter widely */
    *store = (tf_store){.arena = arena,
                        .ranks = ranks,
                        .total = total,
                        .capacity = total,
                        .count = tf_own_share(comm, total).count};
    if (ranks == 1)
        return;
    const size_t room = (size_t)(TF_ROW_HEADROOM * (double)total / ranks) + small_run;
    store->capacity = room < total ? room : total;
    TF_DECLARE(arena, "global indices", TF_LASTING, store->global_indices, store->capacity);
}

void tf_store_add(tf_store *store, tf_column column)
{
    if (store->columns.count == TF_MAX_COLUMNS) {
        store->arena->is_overfull = true;
        return;
    }
    tf_column *added = &store->columns.at[store->columns.count++];
    *added = column;
    tf_arena_declare(store->arena, (tf_buffer){.name = added->name.text,
                                               .lifetime = TF_LASTING,
                                               .bytes = store->capacity * tf_column_bytes(added),
                                               .pointer = added->pointer ? added->pointer : &added->data});
}

size_t tf_store_column_bytes(const tf_store *store)
{
    const size_t widest = tf_widest_row(&store->columns);
    return store->capacity * (widest > sizeof(uint64_t) ? widest : sizeof(uint64_t));
}

size_t tf_store_host_bytes(const tf_store *store)
{
    return store->ranks > 1 ? store->capacity * sizeof *store->host_indices + 2 * tf_store_column_bytes(store)
                            : 0;
}

tf_status tf_store_open(tf_store *store, tf_error *error)
{
    tf_device *device = store->arena->device;
    if (!device->comm)
        return TF_OK;
    TF_TRY(tf_route_open(&store->route, store->ranks, error));
    store->host_indices = malloc(store->capacity * sizeof *store->host_indices);
    store->leaving = malloc(tf_store_column_bytes(store));
    store->arriving = malloc(tf_store_column_bytes(store));
    if (!store->host_indices || !store->leaving || !store->arriving)
        return TF_OUT_OF_MEMORY(error);
    /* Rows migrate before some of their columns are first computed. */
    for (const tf_column *column = store->columns.at; column < store->columns.at + store->columns.count;
         column++)
        TF_TRY(tf_fill(device, tf_column_data(column), 0, store->capacity * tf_column_bytes(column), error));
    const tf_window home = tf_own_share(device->comm, store->total);
    for (size_t row = 0; row < home.count; row++)
        store->host_indices[row] = home.first + row;
    return tf_upload(device, store->global_indices, store->host_indices, home.count * sizeof(uint64_t),
                     error);
}

void tf_store_close(tf_store *store)
{
    tf_route_close(&store->route);
    free(store->host_indices);
    free(store->leaving);
    free(store->arriving);
}

/* Sets the route, and puts the global indices of the rows that will arrive in host_indices. */
static tf_status route_home(tf_store *store, tf_window wanted, tf_error *error)
{
    tf_device *device = store->arena->device;
    uint64_t *own = (uint64_t *)store->leaving;
    TF_TRY(tf_download(device, own, store->global_indices, store->count * sizeof *own, error));
    for (int rank = 0; rank <= store->ranks; rank++)
        store->route.out[rank] =
            tf_keys_below(own, store->count, wanted.first + tf_share(wanted.count, rank, store->ranks).first);
    TF_TRY(tf_comm_complete_route(device->comm, &store->route, error));
    return tf_comm_alltoallv(device->comm, &store->route, sizeof *own, own, store->host_indices, error);
}

tf_status tf_store_stage(tf_store *store, const tf_column *column, tf_window wanted, tf_staging *to,
                         size_t offset, tf_error *error)
{
    tf_device *device = store->arena->device;
    const size_t row_bytes = tf_column_bytes(column);
    if (!device->comm)
        return device->ops->stage(device, to, offset, tf_column_rows(column, wanted).data,
                                  wanted.count * row_bytes, error);
    TF_TRY(route_home(store, wanted, error));
    const tf_route *route = &store->route;
    const tf_window home = tf_own_share(device->comm, wanted.count);
    if (route->in[store->ranks] != home.count)
        return TF_FAIL(error, "%zu rows came home where %zu should, which is a bug in treefall",
                       route->in[store->ranks], home.count);
    const size_t first = route->out[0] * row_bytes, end = route->out[store->ranks] * row_bytes;
    TF_TRY(tf_download(device, store->leaving + first, (char *)tf_column_data(column) + first, end - first,
                       error));
    TF_TRY(tf_comm_alltoallv(device->comm, route, row_bytes, store->leaving, store->arriving, error));
    for (size_t k = 0; k < home.count; k++)
        memcpy(to->data + offset + (store->host_indices[k] - wanted.first - home.first) * row_bytes,
               store->arriving + k * row_bytes, row_bytes);
    return TF_OK;
}
