/* Moves rows between the ranks' devices: straight where MPI takes device memory, and else through pinned
 * memory. */
#ifndef TF_ENGINE_CHANNEL_H
#define TF_ENGINE_CHANNEL_H

#include "src/base/device.h"
#include "src/base/team.h"

/* Starts as {0}, with a route that its owner opens and sets. */
typedef struct tf_channel {
    tf_route route;
    tf_device *device;
    tf_staging pinned; /* what leaves, and behind it what arrives */
    size_t pinned_bytes;

    /* Of the transfer under way. */
    char *to, *landing;
    size_t row_bytes;
} tf_channel;

void tf_channel_close(tf_channel *channel);

/* Starts a transfer along the route, on which no rank sends to itself. The device may be given other work
 * until it is received. */
TF_STATUS tf_channel_send(tf_channel *channel, tf_device *device, size_t row_bytes, const void *from,
                          void *to, tf_error *error);
TF_STATUS tf_channel_receive(tf_channel *channel, tf_error *error);

#endif
