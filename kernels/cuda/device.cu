/* One GPU as a device: its stream, memory and timers. */
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "kernels/cuda/device.cuh"
#include "kernels/physics/gravity/walk.h"
#include "src/base/host.h"

namespace
{
/* A kernel to ask for, to learn whether the build holds code for this card. */
__global__ void probe()
{
}

void close_device(tf_device *device)
{
    tf_cuda_device *gpu = tf_cuda(device);
    if (gpu->plans)
        gpu->free_plans(gpu->plans);
    for (cudaEvent_t event : gpu->events)
        if (event)
            cudaEventDestroy(event);
    if (gpu->stream)
        cudaStreamDestroy(gpu->stream);
    free(gpu);
}

tf_status free_bytes(tf_device *, size_t *bytes, tf_error *error)
{
    size_t total = 0;
    return tf_check(cudaMemGetInfo(bytes, &total), "asking for its free memory", error);
}

tf_status allocate(tf_device *, size_t bytes, void **memory, tf_error *error)
{
    if (cudaMalloc(memory, bytes) == cudaSuccess)
        return TF_OK;
    return TF_FAIL(error, "cannot allocate %zu bytes on the GPU: %s", bytes,
                   cudaGetErrorString(cudaGetLastError()));
}

void release(tf_device *, void *memory)
{
    cudaFree(memory);
}

tf_status fill(tf_device *device, void *to, int byte, size_t bytes, tf_error *error)
{
    return tf_check(cudaMemsetAsync(to, byte, bytes, tf_stream(device)), "filling memory", error);
}

tf_status copy(tf_device *device, void *to, const void *from, size_t bytes, tf_error *error)
{
    return tf_check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, tf_stream(device)), "computing",
                    error);
}

tf_status synchronize(tf_device *device, tf_error *error)
{
    return tf_check(cudaStreamSynchronize(tf_stream(device)), "computing", error);
}

tf_status copy_and_wait(tf_device *device, void *to, const void *from, size_t bytes, tf_error *error)
{
    TF_TRY(copy(device, to, from, bytes, error));
    return synchronize(device, error);
}

cudaEvent_t arrival_of(const tf_staging *staging)
{
    return static_cast<cudaEvent_t>(staging->arrival);
}

tf_status open_staging(tf_device *, tf_staging *staging, size_t bytes, tf_error *error)
{
    cudaEvent_t arrival = nullptr;
    TF_TRY(tf_check(cudaEventCreateWithFlags(&arrival, cudaEventBlockingSync | cudaEventDisableTiming),
                    "creating an event", error));
    staging->arrival = arrival;
    /* cudaMallocHost touches the pages on one thread, and takes seven times as long. */
    staging->data = static_cast<char *>(tf_allocate_pages(bytes));
    if (!staging->data)
        return TF_OUT_OF_MEMORY(error);
    tf_touch_pages(staging->data, bytes);
    return tf_check(cudaHostRegister(staging->data, bytes + (bytes == 0), cudaHostRegisterDefault),
                    "pinning host memory for output", error);
}

void close_staging(tf_device *, tf_staging *staging)
{
    if (staging->arrival) {
        cudaEventSynchronize(arrival_of(staging)); /* a run that has failed may still be copying */
        cudaEventDestroy(arrival_of(staging));
    }
    if (staging->data && cudaHostUnregister(staging->data) != cudaSuccess)
        cudaGetLastError(); /* it was never pinned, and no later launch is to be blamed for that */
    free(staging->data);
}

/* The copy uses the one stream: the next step changes the same columns, so it would wait anyway. */
tf_status stage(tf_device *device, tf_staging *to, size_t offset, const void *from, size_t bytes,
                tf_error *error)
{
    TF_TRY(
        tf_check(cudaMemcpyAsync(to->data + offset, from, bytes, cudaMemcpyDeviceToHost, tf_stream(device)),
                 "copying output", error));
    return tf_check(cudaEventRecord(arrival_of(to), tf_stream(device)), "copying output", error);
}

/* Each thread chooses its GPU anew, and would otherwise take memory on the first. */
tf_status await_staging(tf_device *device, const tf_staging *staging, tf_error *error)
{
    TF_TRY(tf_check(cudaSetDevice(device->number), "copying output", error));
    return tf_check(cudaEventSynchronize(arrival_of(staging)), "computing", error);
}

tf_status read_oldest_timer(tf_cuda_device *gpu, tf_error *error)
{
    const uint64_t start = gpu->read % TF_TIMER_EVENTS, stop = (gpu->read + 1) % TF_TIMER_EVENTS;
    float milliseconds = 0;
    TF_TRY(tf_check(cudaEventSynchronize(gpu->events[stop]), "computing", error));
    TF_TRY(tf_check(cudaEventElapsedTime(&milliseconds, gpu->events[start], gpu->events[stop]), "timing",
                    error));
    gpu->base.seconds[gpu->timers[start]] += 1e-3 * milliseconds;
    gpu->read++;
    return TF_OK;
}

tf_status switch_timer(tf_device *device, int timer, tf_error *error)
{
    tf_cuda_device *gpu = tf_cuda(device);
    /* A switch within a microsecond of the last only relabels that: no work can have been queued since, and
     * recording an event takes three. */
    const auto now = [] {
        return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
    };
    if (gpu->recorded > gpu->read && now() - gpu->last_switch < 1e-6) {
        gpu->timers[(gpu->recorded - 1) % TF_TIMER_EVENTS] = timer;
        return TF_OK;
    }
    if (gpu->recorded - gpu->read == TF_TIMER_EVENTS)
        TF_TRY(read_oldest_timer(gpu, error));
    const uint64_t slot = gpu->recorded++ % TF_TIMER_EVENTS;
    gpu->timers[slot] = timer;
    const cudaError_t result = cudaEventRecord(gpu->events[slot], gpu->stream);
    gpu->last_switch = now();
    return tf_check(result, "computing", error);
}

tf_status synchronize_timers(tf_device *device, tf_error *error)
{
    while (tf_cuda(device)->read + 1 < tf_cuda(device)->recorded)
        TF_TRY(read_oldest_timer(tf_cuda(device), error));
    return TF_OK;
}

constexpr tf_device_ops ops = {
    .close = close_device,
    .free_bytes = free_bytes,
    .allocate = allocate,
    .release = release,
    .fill = fill,
    .upload = copy_and_wait,
    .download = copy_and_wait,
    .copy = copy,
    .synchronize = synchronize,
    .open_staging = open_staging,
    .close_staging = close_staging,
    .stage = stage,
    .await_staging = await_staging,
    .switch_timer = switch_timer,
    .synchronize_timers = synchronize_timers,
};

constexpr tf_kernels kernels = {
#define KERNEL(name, work) .name = tf_cuda_##name,
#define SIMD_KERNEL KERNEL
#include "kernels/physics/kernels.def"
};

/* CUDA calls a missing driver an insufficient one, which sends people the wrong way. */
tf_status find_gpu(int *number, cudaDeviceProp *properties, int *compiled_for, tf_error *error)
{
    int driver = 0, count = 0;
    if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0)
        return TF_FAIL(error, "this machine has no NVIDIA driver");
    const cudaError_t result = cudaGetDeviceCount(&count);
    if (result == cudaErrorInsufficientDriver)
        return TF_FAIL(error,
                       "the NVIDIA driver supports CUDA %d.%d, and this treefall was built with CUDA %d.%d",
                       driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
    if (result == cudaErrorNoDevice)
        return TF_FAIL(error, "no GPU is visible (see nvidia-smi and CUDA_VISIBLE_DEVICES)");
    TF_TRY(tf_check(result, "starting", error));
    *number %= count;
    TF_TRY(tf_check(cudaSetDevice(*number), "starting", error));
    TF_TRY(tf_check(cudaGetDeviceProperties(properties, *number), "starting", error));

    cudaFuncAttributes attributes = {};
    const cudaError_t loaded = cudaFuncGetAttributes(&attributes, probe);
    if (loaded == cudaErrorNoKernelImageForDevice || loaded == cudaErrorInvalidDeviceFunction ||
        loaded == cudaErrorUnsupportedPtxVersion)
        return TF_FAIL(error,
                       "this treefall holds no code for the %s: configure it with --with-cuda-arch=%d%d",
                       properties->name, properties->major, properties->minor);
    *compiled_for = attributes.ptxVersion;
    return tf_check(loaded, "starting", error);
}

tf_status create_handles(tf_cuda_device *gpu, tf_error *error)
{
    TF_TRY(tf_check(cudaStreamCreateWithFlags(&gpu->stream, cudaStreamNonBlocking), "starting", error));
    for (cudaEvent_t &event : gpu->events)
        TF_TRY(tf_check(cudaEventCreate(&event), "starting", error));
    return TF_OK;
}

} // namespace

tf_status tf_cuda_open(int number, tf_device **device, tf_error *error)
{
    cudaDeviceProp properties;
    int compiled_for = 0; /* an older card's code may run on a newer one */
    TF_TRY(find_gpu(&number, &properties, &compiled_for, error));
    int float64_slowness = 0;
    TF_TRY(tf_check(
        cudaDeviceGetAttribute(&float64_slowness, cudaDevAttrSingleToDoublePrecisionPerfRatio, number),
        "starting", error));
    auto *gpu = static_cast<tf_cuda_device *>(calloc(1, sizeof(tf_cuda_device)));
    if (!gpu)
        return TF_OUT_OF_MEMORY(error);
    gpu->base.ops = &ops;
    gpu->base.kernels = &kernels;
    gpu->base.backend = TF_BACKEND_CUDA;
    gpu->base.float64_slowness = float64_slowness;
    const char *tensor_cores = getenv("TREEFALL_TENSOR_CORES");
    gpu->base.has_tensor_cores = compiled_for >= 80 && !(tensor_cores && strcmp(tensor_cores, "no") == 0);
    gpu->base.few_bodies = TF_FEW_SOURCES;
    gpu->base.lone_targets = 16 * static_cast<size_t>(properties.multiProcessorCount);
    gpu->base.number = number;
    gpu->overlaps_kernels = compiled_for >= 90;
    gpu->multiprocessors = properties.multiProcessorCount;
    gpu->traversing_warps = static_cast<size_t>(tf_traversing_warps(compiled_for)) * gpu->multiprocessors;
    snprintf(gpu->base.name, sizeof gpu->base.name, "GPU (%s)", properties.name);
    const tf_status status = create_handles(gpu, error);
    if (status == TF_OK)
        *device = &gpu->base;
    else
        close_device(&gpu->base);
    return status;
}

int tf_cuda_current(void)
{
    int number = -1;
    return cudaGetDevice(&number) == cudaSuccess ? number : -1;
}

/* A failure shows in the next call. */
void tf_cuda_make_current(int number)
{
    cudaSetDevice(number);
}

int tf_cuda_holder(const void *memory)
{
    cudaPointerAttributes about = {};
    cudaPointerGetAttributes(&about, memory);
    return about.type == cudaMemoryTypeDevice         ? about.device
           : about.type == cudaMemoryTypeUnregistered ? TF_HOST_MEMORY
                                                      : TF_SHARED_MEMORY;
}

tf_status tf_cuda_await_all(tf_error *error)
{
    return tf_check(cudaDeviceSynchronize(), "waiting for the caller's work", error);
}
