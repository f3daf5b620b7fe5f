#include "src/engine/channel.h"

static void unpin(tf_channel *channel)
{
    if (channel->pinned_bytes > 0)
        channel->device->ops->close_staging(channel->device, &channel->pinned);
    channel->pinned = (tf_staging){0};
    channel->pinned_bytes = 0;
}

void tf_channel_close(tf_channel *channel)
{
    unpin(channel);
    tf_route_close(&channel->route);
}

static tf_status pin(tf_channel *channel, size_t bytes, tf_error *error)
{
    if (bytes < channel->pinned_bytes)
        return TF_OK;
    unpin(channel);
    channel->pinned_bytes = tf_aligned(bytes + bytes / 4 + 1);
    return channel->device->ops->open_staging(channel->device, &channel->pinned, channel->pinned_bytes,
                                              error);
}

tf_status tf_channel_send(tf_channel *channel, tf_device *device, size_t row_bytes, const void *from,
                          void *to, tf_error *error)
{
    tf_team *team = device->team;
    const size_t *out = channel->route.out, *in = channel->route.in;
    channel->device = device;
    channel->to = channel->landing = to;
    channel->row_bytes = row_bytes;
    if (device->backend != TF_BACKEND_CPU && !team->takes_device_memory) {
        TF_TRY(device->ops->settle(device, error)); /* the last arrivals may still be on their way up */
        TF_TRY(pin(channel, (out[team->size] + in[team->size]) * row_bytes, error));
        TF_TRY(tf_copy(device, channel->pinned.data, from, out[team->size] * row_bytes, error));
        from = channel->pinned.data;
        channel->landing = channel->pinned.data + out[team->size] * row_bytes;
    }
    TF_TRY(device->ops->settle(device, error));
    return tf_team_send(team, &channel->route, row_bytes, from, channel->landing, error);
}

tf_status tf_channel_receive(tf_channel *channel, tf_error *error)
{
    tf_device *device = channel->device;
    tf_team_wait(device->team);
    return channel->landing == channel->to
               ? TF_OK
               : tf_copy(device, channel->to, channel->landing,
                         channel->route.in[device->team->size] * channel->row_bytes, error);
}
