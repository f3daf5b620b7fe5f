/* The processor that a run computes on, and its memory.
 *
 * Work given to a device runs in order, but perhaps later: only the calls that say so wait for it.
 * Device pointers are never dereferenced outside kernels/. */
#ifndef TF_BASE_DEVICE_H
#define TF_BASE_DEVICE_H

#include <stdbool.h>
#include <stddef.h>

#include "src/base/error.h"

typedef enum tf_backend { TF_BACKEND_AUTO, TF_BACKEND_CUDA, TF_BACKEND_CPU } tf_backend;

enum { TF_MAX_TIMERS = 64, TF_MAX_THREADS = 4096 };

typedef struct tf_device tf_device;

/* Host memory that the device fills without holding up the calling thread. */
typedef struct tf_staging {
    char *data;
    void *arrival; /* the back end's own record of the last copy */
} tf_staging;

typedef struct tf_device_ops {
    void (*close)(tf_device *device);

    tf_status (*free_bytes)(tf_device *device, size_t *bytes, tf_error *error);
    /* The memory is aligned to TF_DEVICE_ALIGNMENT. */
    tf_status (*allocate)(tf_device *device, size_t bytes, void **memory, tf_error *error);
    void (*release)(tf_device *device, void *memory);

    tf_status (*fill)(tf_device *device, void *to, int byte, size_t bytes, tf_error *error);
    /* The host's copy may be changed as soon as this returns. */
    tf_status (*upload)(tf_device *device, void *to, const void *from, size_t bytes, tf_error *error);
    /* Waits for all earlier work, and reports its faults. */
    tf_status (*download)(tf_device *device, void *to, const void *from, size_t bytes, tf_error *error);
    /* Within the device, or between it and staging. */
    tf_status (*copy)(tf_device *device, void *to, const void *from, size_t bytes, tf_error *error);
    /* Waits for all earlier work. */
    tf_status (*synchronize)(tf_device *device, tf_error *error);

    tf_status (*open_staging)(tf_device *device, tf_staging *staging, size_t bytes, tf_error *error);
    void (*close_staging)(tf_device *device, tf_staging *staging);
    tf_status (*stage)(tf_device *device, tf_staging *to, size_t offset, const void *from, size_t bytes,
                       tf_error *error);
    /* Waits for the copies made by `stage`. The only call that another thread may make. */
    tf_status (*await_staging)(tf_device *device, const tf_staging *staging, tf_error *error);

    /* Charges the device's time from here to the next call to seconds[timer]. */
    tf_status (*switch_timer)(tf_device *device, int timer, tf_error *error);
    /* Waits for all earlier work and brings `seconds` up to the last switch. */
    tf_status (*synchronize_timers)(tf_device *device, tf_error *error);
} tf_device_ops;

enum { TF_DEVICE_ALIGNMENT = 256 };

struct tf_device {
    const tf_device_ops *ops;
    const struct tf_kernels *kernels; /* see kernels/physics/kernels.def */
    tf_backend backend;
    int number;           /* of a GPU, in CUDA */
    struct tf_comm *comm; /* the ranks whose devices work with this one; NULL if there are none */
    char name[320];
    int float64_slowness;  /* float32 operations in the time of one float64 operation, by its design */
    size_t few_bodies;     /* up to so many, summing all pairs is quicker than a tree */
    size_t lone_targets;   /* fewer active ones than this walk the tree each alone, in no groups */
    bool has_tensor_cores; /* that the walk may use */
    double seconds[TF_MAX_TIMERS];
};

/* The common operations, for short. */
static inline TF_STATUS tf_fill(tf_device *device, void *to, int byte, size_t bytes, tf_error *error)
{
    return device->ops->fill(device, to, byte, bytes, error);
}

static inline TF_STATUS tf_upload(tf_device *device, void *to, const void *from, size_t bytes,
                                  tf_error *error)
{
    return device->ops->upload(device, to, from, bytes, error);
}

static inline TF_STATUS tf_download(tf_device *device, void *to, const void *from, size_t bytes,
                                    tf_error *error)
{
    return device->ops->download(device, to, from, bytes, error);
}

static inline TF_STATUS tf_copy(tf_device *device, void *to, const void *from, size_t bytes, tf_error *error)
{
    return device->ops->copy(device, to, from, bytes, error);
}

static inline TF_STATUS tf_switch_timer(tf_device *device, int timer, tf_error *error)
{
    return device->ops->switch_timer(device, timer, error);
}

static inline size_t tf_aligned(size_t bytes)
{
    return (bytes + TF_DEVICE_ALIGNMENT - 1) / TF_DEVICE_ALIGNMENT * TF_DEVICE_ALIGNMENT;
}

#endif
