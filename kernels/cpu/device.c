/* The host as a device: every call has finished its work when it returns. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "config.h"
#include "kernels/cpu/internal.h"
#include "src/base/host.h"

static void close_device(tf_device *device)
{
    free(device);
}

static tf_status free_bytes(tf_device *device, size_t *bytes, tf_error *error)
{
    *bytes = tf_host_free_bytes();
    return TF_OK;
}

static tf_status allocate(tf_device *device, size_t bytes, void **memory, tf_error *error)
{
    *memory = tf_allocate_pages(bytes);
    return *memory ? TF_OK : TF_FAIL(error, "out of memory: cannot allocate %zu bytes", bytes);
}

static void release(tf_device *device, void *memory)
{
    free(memory);
}

static tf_status fill(tf_device *device, void *to, int byte, size_t bytes, tf_error *error)
{
    memset(to, byte, bytes);
    return TF_OK;
}

static tf_status copy(tf_device *device, void *to, const void *from, size_t bytes, tf_error *error)
{
    memcpy(to, from, bytes);
    return TF_OK;
}

static tf_status open_staging(tf_device *device, tf_staging *staging, size_t bytes, tf_error *error)
{
    void *memory = NULL;
    TF_TRY(allocate(device, bytes, &memory, error));
    staging->data = memory;
    return TF_OK;
}

static void close_staging(tf_device *device, tf_staging *staging)
{
    free(staging->data);
}

static tf_status stage(tf_device *device, tf_staging *to, size_t offset, const void *from, size_t bytes,
                       tf_error *error)
{
    return copy(device, to->data + offset, from, bytes, error);
}

static tf_status await_staging(tf_device *device, const tf_staging *staging, tf_error *error)
{
    return TF_OK;
}

static tf_status switch_timer(tf_device *device, int timer, tf_error *error)
{
    tf_cpu_device *cpu = (tf_cpu_device *)device;
    const double now = tf_wall_seconds();
    device->seconds[cpu->timer] += now - cpu->timer_start;
    cpu->timer = timer;
    cpu->timer_start = now;
    return TF_OK;
}

static tf_status synchronize(tf_device *device, tf_error *error)
{
    return TF_OK;
}

static const tf_device_ops ops = {
    .close = close_device,
    .free_bytes = free_bytes,
    .allocate = allocate,
    .release = release,
    .fill = fill,
    .upload = copy,
    .download = copy,
    .copy = copy,
    .synchronize = synchronize,
    .open_staging = open_staging,
    .close_staging = close_staging,
    .stage = stage,
    .await_staging = await_staging,
    .switch_timer = switch_timer,
    .synchronize_timers = synchronize,
};

typedef struct instruction_set {
    const char *name;
    const tf_kernels *kernels;
    bool is_supported;
} instruction_set;

static tf_status choose_instructions(instruction_set *chosen, tf_error *error)
{
    const char *wanted = getenv("TREEFALL_SIMD");
    const instruction_set fastest_first[] = {
#ifdef TF_HAVE_X86_SIMD
        {"avx512", &tf_cpu_kernels_avx512,
         __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
             __builtin_cpu_supports("fma")},
        {"avx2", &tf_cpu_kernels_avx2, __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")},
#endif
        {"portable", &tf_cpu_kernels_portable, true},
    };
    for (size_t k = 0; k < TF_COUNT(fastest_first); k++) {
        *chosen = fastest_first[k];
        if (chosen->is_supported && (!wanted || !*wanted || strcmp(wanted, chosen->name) == 0))
            return TF_OK;
    }
    return TF_REFUSE(
        error, "TREEFALL_SIMD=%s: expected one of portable, avx2 and avx512 that this processor has", wanted);
}

tf_status tf_cpu_open(int threads, tf_device **device, tf_error *error)
{
    instruction_set simd;
    TF_TRY(choose_instructions(&simd, error));
    tf_cpu_device *cpu = malloc(sizeof *cpu);
    if (!cpu)
        return TF_OUT_OF_MEMORY(error);
    *cpu = (tf_cpu_device){
        .base = {.ops = &ops, .kernels = simd.kernels, .backend = TF_BACKEND_CPU, .float64_slowness = 2},
        .threads = threads > 0 ? threads : omp_get_max_threads(),
        .timer_start = tf_wall_seconds(),
    };
    snprintf(cpu->base.name, sizeof cpu->base.name, "CPU (%d thread%s, %s)", cpu->threads,
             cpu->threads == 1 ? "" : "s", simd.name);
    *device = &cpu->base;
    return TF_OK;
}
