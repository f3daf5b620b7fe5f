/* Moves rows between the ranks' devices: directly if MPI takes device memory, else through pinned memory. */
#ifndef TF_DEVICE_EXCHANGE_H
#define TF_DEVICE_EXCHANGE_H

#include "src/base/device.h"
#include "src/comm/comm.h"

/* Starts as {0}, with a route that its owner opens and sets. */
typedef struct tf_exchange {
    tf_route route;
    tf_device *device;
    tf_staging pinned; /* what leaves, and behind it what arrives */
    size_t pinned_bytes;

    /* These describe the transfer under way. */
    char *to, *landing;
    size_t row_bytes;
} tf_exchange;

void tf_exchange_close(tf_exchange *exchange);

/* Starts a transfer along the route, on which no rank sends to itself. The device may be given other work
 * until it is received. */
TF_STATUS tf_exchange_send(tf_exchange *exchange, tf_device *device, size_t row_bytes, const void *from,
                           void *to, tf_error *error);
TF_STATUS tf_exchange_receive(tf_exchange *exchange, tf_error *error);

#endif
