#include "src/particles/store.h"

#include <stdlib.h>
#include <string.h>

#include "src/comm/splitters.h"
#include "src/engine/run.h"

void tf_rows_plan(tf_run *run, size_t total)
{
    const size_t small_run = 256; /* whose shares scatter widely */
    tf_rows *rows = &run->rows;
    rows->total = rows->capacity = total;
    rows->count = tf_own_share(run->comm, total).count;
    if (run->ranks == 1)
        return;
    const size_t room = (size_t)(TF_ROW_HEADROOM * (double)total / run->ranks) + small_run;
    rows->capacity = room < total ? room : total;
    TF_DECLARE(&run->arena, "places", TF_DERIVED, rows->global_indices, rows->capacity);
    run->host_bytes += rows->capacity * (sizeof *rows->host_indices + 2 * (size_t)TF_MAX_ROW_BYTES);
}

tf_status tf_rows_open(tf_run *run, tf_error *error)
{
    tf_rows *rows = &run->rows;
    if (!run->comm)
        return TF_OK;
    TF_TRY(tf_route_open(&rows->route, run->ranks, error));
    rows->host_indices = malloc(rows->capacity * sizeof *rows->host_indices);
    rows->leaving = malloc(rows->capacity * TF_MAX_ROW_BYTES);
    rows->arriving = malloc(rows->capacity * TF_MAX_ROW_BYTES);
    if (!rows->host_indices || !rows->leaving || !rows->arriving)
        return TF_OUT_OF_MEMORY(error);
    for (const tf_buffer *column = run->arena.buffers; column < run->arena.buffers + run->arena.count;
         column++) /* rows move before all of their fields are first computed */
        if (column->lifetime == TF_PERSISTENT)
            TF_TRY(tf_fill(run->device, tf_buffer_memory(column), 0, column->bytes, error));
    const tf_window home = tf_own_share(run->comm, rows->total);
    for (size_t row = 0; row < home.count; row++)
        rows->host_indices[row] = home.first + row;
    return tf_upload(run->device, rows->global_indices, rows->host_indices,
                     home.count * sizeof *rows->global_indices, error);
}

void tf_rows_close(tf_rows *rows)
{
    tf_route_close(&rows->route);
    free(rows->host_indices);
    free(rows->leaving);
    free(rows->arriving);
}

/* Leaves the places of the rows that will arrive. */
static tf_status find_way_home(tf_run *run, tf_window global_indices, tf_error *error)
{
    tf_rows *rows = &run->rows;
    uint64_t *own = (uint64_t *)rows->leaving;
    TF_TRY(tf_download(run->device, own, rows->global_indices, rows->count * sizeof *own, error));
    for (int rank = 0; rank <= run->ranks; rank++)
        rows->route.out[rank] = tf_keys_below(
            own, rows->count, global_indices.first + tf_share(global_indices.count, rank, run->ranks).first);
    TF_TRY(tf_comm_complete_route(run->comm, &rows->route, error));
    return tf_comm_alltoallv(run->comm, &rows->route, sizeof *own, own, rows->host_indices, error);
}

tf_status tf_rows_stage(tf_run *run, tf_staging *to, size_t offset, const void *column, size_t row_bytes,
                        tf_window global_indices, tf_error *error)
{
    tf_device *device = run->device;
    const tf_rows *rows = &run->rows;
    if (!run->comm)
        return device->ops->stage(device, to, offset, (const char *)column + global_indices.first * row_bytes,
                                  global_indices.count * row_bytes, error);
    TF_TRY(find_way_home(run, global_indices, error));
    const tf_window home = tf_own_share(run->comm, global_indices.count);
    if (rows->route.in[run->ranks] != home.count)
        return TF_FAIL(error, "%zu rows came home where %zu should, which is a bug in treefall",
                       rows->route.in[run->ranks], home.count);
    const size_t first = rows->route.out[0] * row_bytes, end = rows->route.out[run->ranks] * row_bytes;
    TF_TRY(tf_download(device, rows->leaving + first, (const char *)column + first, end - first, error));
    TF_TRY(tf_comm_alltoallv(run->comm, &rows->route, row_bytes, rows->leaving, rows->arriving, error));
    for (size_t k = 0; k < home.count; k++)
        memcpy(to->data + offset + (rows->host_indices[k] - global_indices.first - home.first) * row_bytes,
               rows->arriving + k * row_bytes, row_bytes);
    return TF_OK;
}
