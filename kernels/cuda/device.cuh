/* What the files of the CUDA back end share. All state lives in the device object: a variable at file scope
 * would exist once in every translation unit. */
#ifndef TF_CUDA_DEVICE_CUH
#define TF_CUDA_DEVICE_CUH

#include <cuda_runtime.h>

#include "kernels/physics/kernels.h"
#include "kernels/physics/tree.h"

constexpr int TF_WARP = 32, TF_BLOCK = 256, TF_TIMER_EVENTS = 256;
constexpr unsigned TF_WHOLE_WARP = 0xffffffffU;

/* For each multiprocessor of an architecture; sets the walks' register budget. Some older GPUs hold only 16
 * blocks. */
__host__ __device__ constexpr int tf_traversing_warps(int architecture)
{
    return architecture < 89 ? 16 : 20;
}

struct tf_cuda_device {
    tf_device base;
    cudaStream_t stream;
    bool overlaps_kernels; /* by programmatic dependent launch */
    int multiprocessors;
    size_t traversing_warps; /* on all of them */
    void *plans;             /* of the last mesh that was transformed, or NULL */
    void (*free_plans)(void *plans);

    /* A ring of timer switches. Those from `read` to `recorded` are not yet in base.seconds. */
    cudaEvent_t events[TF_TIMER_EVENTS];
    int timers[TF_TIMER_EVENTS];
    uint64_t read, recorded;
    double last_switch; /* when the last was recorded, in seconds */
};

inline tf_cuda_device *tf_cuda(tf_device *device)
{
    return reinterpret_cast<tf_cuda_device *>(device);
}
inline cudaStream_t tf_stream(tf_device *device)
{
    return tf_cuda(device)->stream;
}

inline TF_STATUS tf_check(cudaError_t result, const char *doing, tf_error *error)
{
    if (result == cudaSuccess)
        return TF_OK;
    cudaGetLastError(); /* clears it, or the thread's next launch would be blamed */
    return TF_FAIL(error, "the GPU failed while %s: %s", doing, cudaGetErrorString(result));
}

inline TF_STATUS tf_launched(const char *doing, tf_error *error)
{
    return tf_check(cudaGetLastError(), doing, error);
}

inline unsigned tf_blocks_for(size_t items, size_t per_block = TF_BLOCK)
{
    return static_cast<unsigned>(items == 0 ? 1 : (items + per_block - 1) / per_block);
}

__device__ inline size_t tf_thread()
{
    return size_t{blockIdx.x} * blockDim.x + threadIdx.x;
}
__device__ inline size_t tf_threads()
{
    return size_t{gridDim.x} * blockDim.x;
}

/* Every lane gets the same result. */
template <typename Value, typename Join> __device__ inline Value tf_warp_reduce(Value value, Join join)
{
    TF_UNROLL
    for (int distance = TF_WARP / 2; distance > 0; distance /= 2)
        value = join(value, __shfl_xor_sync(TF_WHOLE_WARP, value, distance));
    return value;
}

template <typename Value> __device__ inline Value tf_warp_lowest(Value value)
{
    return tf_warp_reduce(value, [](Value a, Value b) { return TF_MIN(a, b); });
}

template <typename Value> __device__ inline Value tf_warp_highest(Value value)
{
    return tf_warp_reduce(value, [](Value a, Value b) { return TF_MAX(a, b); });
}

template <typename Value> __device__ inline Value tf_warp_sum(Value value)
{
    return tf_warp_reduce(value, [](Value a, Value b) { return a + b; });
}

#if __CUDA_ARCH__ >= 800
__device__ inline uint32_t tf_warp_sum(uint32_t value)
{
    return __reduce_add_sync(TF_WHOLE_WARP, value);
}
#endif

/* Floats of one sign are ordered as their bits are, so this serves for them too. */
__device__ inline uint32_t tf_warp_max(uint32_t value)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(TF_WHOLE_WARP, value);
#else
    return tf_warp_highest(value);
#endif
}

__device__ inline float tf_warp_max(float size)
{
    return __uint_as_float(tf_warp_max(__float_as_uint(size)));
}

__device__ inline tf_box tf_warp_box(tf_box box)
{
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        box.low[a] = tf_warp_lowest(box.low[a]);
        box.high[a] = tf_warp_highest(box.high[a]);
    }
    return box;
}

/* Runs a CUB algorithm, given as a function of its storage and that size, in the owner's workspace. */
template <typename Owner, typename Algorithm>
inline TF_STATUS tf_run_cub(const Owner *owner, const char *doing, tf_error *error, Algorithm algorithm)
{
    size_t bytes = 0;
    TF_TRY(tf_check(algorithm(nullptr, bytes), doing, error));
    if (bytes > owner->workspace_bytes)
        return TF_FAIL(error, "%s takes %zu bytes of workspace, and only %zu are set aside", doing, bytes,
                       owner->workspace_bytes);
    return tf_check(algorithm(owner->workspace, bytes), doing, error);
}

template <auto body, typename Work>
__global__ void tf_row_kernel(const __grid_constant__ Work work, size_t rows)
{
    if (tf_thread() < rows)
        body(&work, tf_thread());
}

/* Calls body(work, row) for every row, each in a thread of its own. */
template <auto body, typename Work>
inline TF_STATUS tf_for_each_row(tf_device *device, const Work *work, size_t rows, const char *doing,
                                 tf_error *error)
{
    tf_row_kernel<body><<<tf_blocks_for(rows), TF_BLOCK, 0, tf_stream(device)>>>(*work, rows);
    return tf_launched(doing, error);
}

/* Launches up to so many threads that can wait for each other, for which they must all be resident. */
template <typename Work>
inline TF_STATUS tf_launch_together(void (*kernel)(Work), tf_device *device, const Work *work, size_t threads,
                                    const char *doing, tf_error *error)
{
    int per_multiprocessor = 0;
    TF_TRY(tf_check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_multiprocessor, kernel, TF_BLOCK, 0),
                    doing, error));
    const auto resident = static_cast<unsigned>(per_multiprocessor * tf_cuda(device)->multiprocessors);
    void *arguments[] = {const_cast<Work *>(work)};
    return tf_check(cudaLaunchCooperativeKernel(reinterpret_cast<const void *>(kernel),
                                                TF_MIN(resident, tf_blocks_for(threads)), TF_BLOCK, arguments,
                                                0, tf_stream(device)),
                    doing, error);
}

#endif
