#include "src/device/arena.h"

#include <string.h>

#include "src/base/host.h"
#include "src/base/text.h"

void tf_arena_declare(tf_arena *arena, tf_buffer buffer)
{
    size_t *used = buffer.lifetime == TF_SCRATCH ? &arena->scratch_in_use : &arena->lasting_bytes;
    buffer.offset = *used;
    *used += tf_aligned(buffer.bytes);
    if (arena->scratch_in_use > arena->scratch_bytes)
        arena->scratch_bytes = arena->scratch_in_use;
    if (arena->count < TF_MAX_BUFFERS)
        arena->buffers[arena->count++] = buffer;
    else
        arena->is_overfull = true;
}

void tf_arena_reuse_scratch(tf_arena *arena)
{
    arena->scratch_in_use = 0;
}

size_t tf_arena_bytes(const tf_arena *arena)
{
    return arena->lasting_bytes + arena->scratch_bytes;
}

static tf_status require(const char *where, size_t needed, size_t available, tf_error *error)
{
    if (needed <= available)
        return TF_OK;
    return TF_REFUSE(
        error, "the run is too large for %s: it needs %zu bytes (%s), and %zu bytes (%s) are free", where,
        needed, tf_bytes((double)needed).text, available, tf_bytes((double)available).text);
}

tf_status tf_require_memory(tf_device *device, size_t on_device, size_t on_host, tf_error *error)
{
    size_t available = 0;
    TF_TRY(device->ops->free_bytes(device, &available, error));
    if (device->backend == TF_BACKEND_CPU)
        return require("the host's memory", on_device + on_host, available, error);
    TF_TRY(require("the GPU's memory", on_device, available, error));
    return require("the host's memory", on_host, tf_host_free_bytes(), error);
}

static void *memory_of(const tf_buffer *buffer)
{
    void *memory = NULL;
    memcpy(&memory, buffer->pointer, sizeof memory);
    return memory;
}

static void point_to(const tf_buffer *buffer, void *memory)
{
    memcpy(buffer->pointer, &memory, sizeof memory);
}

static tf_status allocate_alone(tf_arena *arena, tf_buffer *buffer, tf_error *error)
{
    tf_device *device = arena->device;
    if (buffer->own_memory)
        device->ops->release(device, buffer->own_memory);
    buffer->own_memory = NULL;
    const tf_status status = device->ops->allocate(device, buffer->bytes, &buffer->own_memory, error);
    point_to(buffer, buffer->own_memory);
    return tf_in_context(status, error, "%s", buffer->name);
}

tf_status tf_arena_allocate(tf_arena *arena, tf_device *device, tf_error *error)
{
    if (arena->is_overfull)
        return TF_REFUSE(error, "the stages need more than %d buffers", TF_MAX_BUFFERS);
    arena->device = device;
    void *memory = NULL;
    if (!arena->is_scattered)
        TF_TRY(device->ops->allocate(device, tf_arena_bytes(arena), &memory, error));
    arena->memory = memory;
    for (tf_buffer *buffer = arena->buffers; buffer < arena->buffers + arena->count; buffer++)
        if (arena->is_scattered)
            TF_TRY(allocate_alone(arena, buffer, error));
        else
            point_to(buffer, arena->memory + buffer->offset +
                                 (buffer->lifetime == TF_SCRATCH ? arena->lasting_bytes : 0));
    return TF_OK;
}

tf_status tf_arena_regrow(tf_arena *arena, const void *pointer, size_t bytes, tf_error *error)
{
    for (tf_buffer *buffer = arena->buffers; buffer < arena->buffers + arena->count; buffer++)
        if (buffer->pointer == pointer) {
            buffer->bytes = bytes;
            return allocate_alone(arena, buffer, error);
        }
    return TF_FAIL(error, "cannot regrow a buffer that was never declared");
}

tf_status tf_arena_reserve(tf_arena *arena, const void *pointer, size_t bytes, tf_error *error)
{
    for (const tf_buffer *buffer = arena->buffers; buffer < arena->buffers + arena->count; buffer++)
        if (buffer->pointer == pointer && buffer->bytes >= bytes)
            return TF_OK;
    return tf_arena_regrow(arena, pointer, bytes + bytes / 4, error);
}

tf_status tf_arena_spoil_scratch(tf_arena *arena, tf_error *error)
{
    for (const tf_buffer *buffer = arena->buffers; buffer < arena->buffers + arena->count; buffer++)
        if (buffer->lifetime == TF_SCRATCH)
            TF_TRY(tf_fill(arena->device, memory_of(buffer), 0xff, buffer->bytes, error));
    return TF_OK;
}

void tf_arena_release(tf_arena *arena)
{
    if (!arena->device)
        return;
    for (size_t i = 0; i < arena->count; i++)
        if (arena->buffers[i].own_memory)
            arena->device->ops->release(arena->device, arena->buffers[i].own_memory);
    if (arena->memory)
        arena->device->ops->release(arena->device, arena->memory);
    arena->device = NULL;
}
