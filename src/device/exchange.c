#include "src/device/exchange.h"

static void unpin(tf_exchange *exchange)
{
    if (exchange->pinned_bytes > 0)
        exchange->device->ops->close_staging(exchange->device, &exchange->pinned);
    exchange->pinned = (tf_staging){0};
    exchange->pinned_bytes = 0;
}

void tf_exchange_close(tf_exchange *exchange)
{
    unpin(exchange);
    tf_route_close(&exchange->route);
}

static tf_status pin(tf_exchange *exchange, size_t bytes, tf_error *error)
{
    if (bytes < exchange->pinned_bytes)
        return TF_OK;
    unpin(exchange);
    exchange->pinned_bytes = tf_aligned(bytes + bytes / 4 + 1);
    return exchange->device->ops->open_staging(exchange->device, &exchange->pinned, exchange->pinned_bytes,
                                               error);
}

tf_status tf_exchange_send(tf_exchange *exchange, tf_device *device, size_t row_bytes, const void *from,
                           void *to, tf_error *error)
{
    tf_comm *comm = device->comm;
    const size_t *out = exchange->route.out, *in = exchange->route.in;
    exchange->device = device;
    exchange->to = exchange->landing = to;
    exchange->row_bytes = row_bytes;
    if (device->backend != TF_BACKEND_CPU && !comm->takes_device_memory) {
        TF_TRY(device->ops->synchronize(device, error)); /* the last arrivals may still be on their way up */
        TF_TRY(pin(exchange, (out[comm->size] + in[comm->size]) * row_bytes, error));
        TF_TRY(tf_copy(device, exchange->pinned.data, from, out[comm->size] * row_bytes, error));
        from = exchange->pinned.data;
        exchange->landing = exchange->pinned.data + out[comm->size] * row_bytes;
    }
    TF_TRY(device->ops->synchronize(device, error));
    return tf_comm_send(comm, &exchange->route, row_bytes, from, exchange->landing, error);
}

tf_status tf_exchange_receive(tf_exchange *exchange, tf_error *error)
{
    tf_device *device = exchange->device;
    tf_comm_wait(device->comm);
    return exchange->landing == exchange->to
               ? TF_OK
               : tf_copy(device, exchange->to, exchange->landing,
                         exchange->route.in[device->comm->size] * exchange->row_bytes, error);
}
