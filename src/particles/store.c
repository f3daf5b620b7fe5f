#include "src/particles/store.h"

#include <stdlib.h>

#include "kernels/physics/body.h"
#include "kernels/physics/gather.h"
#include "src/base/host.h"
#include "src/comm/splitters.h"

enum { PIECE_BYTES = 1 << 25 }; /* of a column that is being put back in order */

static const tf_column *end_of(const tf_store *store)
{
    return store->columns.at + store->columns.count;
}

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

static bool is_on_host(const tf_store *store, const tf_column *column)
{
    return store->is_sortable && column->is_constant;
}

static size_t piece_bytes(const tf_store *store)
{
    return TF_MIN(store->capacity * sizeof(tf_body), PIECE_BYTES);
}

void tf_store_make_sortable(tf_store *store)
{
    store->is_sortable = true;
    TF_DECLARE(store->arena, "narrow columns", TF_LASTING, store->bundle, store->capacity * sizeof(tf_body));
    TF_DECLARE(store->arena, "rows by index", TF_SCRATCH, store->inverse, store->capacity);
    TF_DECLARE(store->arena, "rows for output", TF_SCRATCH, store->piece, piece_bytes(store));
}

void tf_store_add(tf_store *store, tf_column column)
{
    if (store->columns.count == TF_MAX_COLUMNS) {
        store->arena->is_overfull = true;
        return;
    }
    tf_column *added = &store->columns.at[store->columns.count++];
    *added = column;
    if (is_on_host(store, added))
        return;
    const size_t bytes = tf_column_bytes(added), alignment = bytes & -bytes;
    added->is_bundled = store->is_sortable && alignment >= sizeof *store->indices &&
                        store->bundled_bytes % alignment == 0 &&
                        store->bundled_bytes + bytes + sizeof *store->indices <= sizeof(tf_body);
    if (added->is_bundled) {
        store->bundled_bytes += bytes;
        return;
    }
    tf_arena_declare(store->arena, (tf_buffer){.name = added->name.text,
                                               .lifetime = TF_LASTING,
                                               .bytes = store->capacity * bytes,
                                               .pointer = added->pointer ? added->pointer : &added->data});
}

size_t tf_store_column_bytes(const tf_store *store)
{
    const size_t widest = tf_widest_row(&store->columns);
    return store->capacity * (widest > sizeof(uint64_t) ? widest : sizeof(uint64_t));
}

size_t tf_store_host_bytes(const tf_store *store)
{
    size_t bytes = store->ranks > 1
                       ? store->capacity * sizeof *store->host_indices + 2 * tf_store_column_bytes(store)
                       : 0;
    for (const tf_column *column = store->columns.at; column < end_of(store); column++)
        bytes += is_on_host(store, column) ? store->capacity * tf_column_bytes(column) : 0;
    return bytes;
}

static tf_status number_rows(const tf_store *store, tf_error *error)
{
    uint32_t *numbers = tf_allocate_pages(store->count * sizeof *numbers);
    if (!numbers)
        return TF_OUT_OF_MEMORY(error);
#pragma omp parallel for if (store->count > TF_FEW_ROWS)
    for (size_t row = 0; row < store->count; row++)
        numbers[row] = (uint32_t)row;
    const tf_status status =
        tf_upload(store->arena->device, store->indices, numbers, store->count * sizeof *numbers, error);
    free(numbers);
    return status;
}

static void place_bundle(tf_store *store, char *memory)
{
    store->bundle = memory;
    for (tf_column *column = store->columns.at; column < end_of(store); column++)
        if (column->is_bundled) {
            tf_set_column_data(column, memory);
            memory += store->capacity * tf_column_bytes(column);
        }
    store->indices = (uint32_t *)memory;
}

/* Rows move before some of their columns are first computed, so all start as zeros. */
static tf_status open_columns(tf_store *store, tf_error *error)
{
    for (tf_column *column = store->columns.at; column < end_of(store); column++) {
        const size_t bytes = store->capacity * tf_column_bytes(column);
        if (is_on_host(store, column))
            tf_set_column_data(column, tf_allocate_pages(bytes));
        else if (!column->is_loaded || store->ranks > 1)
            TF_TRY(tf_fill(store->arena->device, tf_column_data(column), 0, bytes, error));
        if (bytes > 0 && !tf_column_data(column))
            return TF_OUT_OF_MEMORY(error);
    }
    return TF_OK;
}

tf_status tf_store_open(tf_store *store, tf_error *error)
{
    tf_device *device = store->arena->device;
    place_bundle(store, store->bundle);
    TF_TRY(open_columns(store, error));
    if (!device->comm)
        return store->is_sortable ? number_rows(store, error) : TF_OK;
    TF_TRY(tf_route_open(&store->route, store->ranks, error));
    store->host_indices = malloc(store->capacity * sizeof *store->host_indices);
    store->leaving = malloc(tf_store_column_bytes(store));
    store->arriving = malloc(tf_store_column_bytes(store));
    if (!store->host_indices || !store->leaving || !store->arriving)
        return TF_OUT_OF_MEMORY(error);

    const tf_window home = tf_own_share(device->comm, store->total);
    for (size_t row = 0; row < home.count; row++)
        store->host_indices[row] = home.first + row;
    return tf_upload(device, store->global_indices, store->host_indices, home.count * sizeof(uint64_t),
                     error);
}

void tf_store_close(tf_store *store)
{
    for (const tf_column *column = store->columns.at; column < end_of(store); column++)
        if (is_on_host(store, column))
            free(tf_column_data(column));
    tf_route_close(&store->route);
    free(store->host_indices);
    free(store->leaving);
    free(store->arriving);
}

tf_status tf_store_fill(const tf_store *store, const tf_column *column, const void *values, tf_error *error)
{
    const size_t bytes = store->count * tf_column_bytes(column);
    if (!is_on_host(store, column))
        return tf_upload(store->arena->device, tf_column_data(column), values, bytes, error);
    tf_copy_in_parallel(tf_column_data(column), values, bytes);
    return TF_OK;
}

tf_status tf_store_read(const tf_store *store, const char *name, uint32_t row, void *value, tf_error *error)
{
    tf_device *device = store->arena->device;
    const tf_column *column = tf_find_column(&store->columns, name);
    if (!is_on_host(store, column))
        return tf_download(device, value, tf_column_rows(column, (tf_window){row}).data,
                           tf_column_bytes(column), error);
    TF_TRY(tf_download(device, &row, &store->indices[row], sizeof row, error));
    const char *values = tf_column_data(column);
    memcpy(value, &values[row * tf_column_bytes(column)], tf_column_bytes(column));
    return TF_OK;
}

const tf_column *tf_spare_column(const tf_store *store)
{
    const tf_column *column = store->columns.at;
    while (!column->is_spare)
        column++;
    return column;
}

static tf_status permute_bundle(tf_store *store, tf_column *spare, const uint32_t *order, tf_error *error)
{
    tf_device *device = store->arena->device;
    char *to = tf_column_data(spare);
    tf_gather move = {order, (uint32_t)store->count, .to = to};
    for (const tf_column *column = store->columns.at; column < end_of(store); column++)
        if (column->is_bundled) {
            move.row_bytes = tf_column_bytes(column);
            move.from = tf_column_data(column);
            TF_TRY(device->kernels->gather(device, &move, error));
            move.to = (char *)move.to + store->capacity * move.row_bytes;
        }
    move.row_bytes = sizeof *store->indices;
    move.from = store->indices;
    tf_set_column_data(spare, store->bundle);
    place_bundle(store, to);
    return device->kernels->gather(device, &move, error);
}

/* The rows go to the spare column. If the two are as wide they trade places, which saves copying back. */
static tf_status permute_column(tf_store *store, tf_column *column, tf_column *spare, const uint32_t *order,
                                tf_error *error)
{
    tf_device *device = store->arena->device;
    void *own = tf_column_data(column);
    const tf_gather move = {order, (uint32_t)store->count, tf_column_bytes(column), own,
                            tf_column_data(spare)};
    if (move.row_bytes > tf_column_bytes(spare))
        return TF_FAIL(error, "the column '%s' is too wide to be sorted, which is a bug in treefall",
                       column->name.text);
    TF_TRY(device->kernels->gather(device, &move, error));
    if (move.row_bytes < tf_column_bytes(spare))
        return tf_copy(device, own, move.to, move.count * move.row_bytes, error);
    tf_set_column_data(column, move.to);
    tf_set_column_data(spare, own);
    return TF_OK;
}

tf_status tf_store_permute(tf_store *store, const uint32_t *order, tf_error *error)
{
    tf_column *spare = &store->columns.at[tf_spare_column(store) - store->columns.at];
    for (tf_column *column = store->columns.at; column < end_of(store); column++)
        if (!column->is_constant && !column->is_spare && !column->is_bundled)
            TF_TRY(permute_column(store, column, spare, order, error));
    return permute_bundle(store, spare, order, error);
}

static tf_status stage_sorted(const tf_store *store, const tf_column *column, tf_window wanted,
                              tf_staging *to, size_t offset, tf_error *error)
{
    tf_device *device = store->arena->device;
    const size_t row_bytes = tf_column_bytes(column), rows = piece_bytes(store) / row_bytes;
    if (is_on_host(store, column)) {
        tf_copy_in_parallel(to->data + offset, tf_column_rows(column, wanted).data, wanted.count * row_bytes);
        return TF_OK;
    }
    TF_TRY(device->kernels->invert(
        device, &(tf_inversion){store->indices, (uint32_t)store->count, store->inverse}, error));
    for (size_t done = 0; done < wanted.count; done += rows) {
        const tf_gather move = {store->inverse + wanted.first + done,
                                (uint32_t)TF_MIN(wanted.count - done, rows), row_bytes,
                                tf_column_data(column), store->piece};
        TF_TRY(device->kernels->gather(device, &move, error));
        TF_TRY(device->ops->stage(device, to, offset + done * row_bytes, store->piece, move.count * row_bytes,
                                  error));
    }
    return TF_OK;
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
    if (store->is_sortable)
        return stage_sorted(store, column, wanted, to, offset, error);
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
