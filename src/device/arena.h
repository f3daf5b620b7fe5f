/* All of a run's device memory: its users declare named buffers, and one allocation serves them all. */
#ifndef TF_DEVICE_ARENA_H
#define TF_DEVICE_ARENA_H

#include <stdbool.h>

#include "kernels/physics/kernels.h"

typedef enum tf_lifetime {
    TF_LASTING,
    TF_SCRATCH /* lasts for one call of one stage, and overlaps other stages' scratch */
} tf_lifetime;

typedef struct tf_buffer {
    const char *name;
    tf_lifetime lifetime;
    size_t bytes;
    void *pointer; /* the address of the pointer that is to lead to the buffer */

    size_t offset;
    void *own_memory; /* if it lies outside the shared allocation */
} tf_buffer;

enum { TF_MAX_BUFFERS = 256 };

/* Starts as {0}. */
typedef struct tf_arena {
    tf_buffer buffers[TF_MAX_BUFFERS];
    size_t count, lasting_bytes, scratch_bytes, scratch_in_use;
    tf_device *device;
    char *memory;
    bool is_overfull;
    bool is_scattered; /* an allocation for each buffer, so that sanitizers see an overrun of any one */
} tf_arena;

/* The count of buffers is checked when they are allocated. */
void tf_arena_declare(tf_arena *arena, tf_buffer buffer);

/* Declares `count` elements for a typed pointer to lead to. */
#define TF_DECLARE(arena, label, kind, target, count)                                                        \
    tf_arena_declare(arena, (tf_buffer){.name = (label),                                                     \
                                        .lifetime = (kind),                                                  \
                                        .bytes = sizeof *(target) * (count),                                 \
                                        .pointer = &(target)})

/* The same for memory without a type. */
#define TF_DECLARE_BYTES(arena, label, kind, target, size)                                                   \
    tf_arena_declare(                                                                                        \
        arena, (tf_buffer){.name = (label), .lifetime = (kind), .bytes = (size), .pointer = &(target)})

/* Scratch declared from here on may overlap the scratch declared before. */
void tf_arena_reuse_scratch(tf_arena *arena);

size_t tf_arena_bytes(const tf_arena *arena);

/* Refuses, with the bytes needed and the bytes free, what the device or the host cannot hold. */
TF_STATUS tf_require_memory(tf_device *device, size_t on_device, size_t on_host, tf_error *error);

/* Sets every declared pointer. */
TF_STATUS tf_arena_allocate(tf_arena *arena, tf_device *device, tf_error *error);

/* Gives a buffer that outgrew its estimate new memory. Its contents are lost. */
TF_STATUS tf_arena_regrow(tf_arena *arena, const void *pointer, size_t bytes, tf_error *error);

/* The same, with room to spare, but only if the buffer is smaller than that. */
TF_STATUS tf_arena_reserve(tf_arena *arena, const void *pointer, size_t bytes, tf_error *error);

/* Fills all scratch with NaN, so that a stage that relies on it shows. */
TF_STATUS tf_arena_spoil_scratch(tf_arena *arena, tf_error *error);

void tf_arena_release(tf_arena *arena);

#endif
