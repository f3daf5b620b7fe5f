/* The back ends, as other code sees them: kernels.def becomes a struct of functions, which each fills. */
#ifndef TF_PHYSICS_KERNELS_H
#define TF_PHYSICS_KERNELS_H

#include "src/base/device.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KERNEL(name, work)                                                                                   \
    struct work;                                                                                             \
    typedef tf_status tf_##name##_kernel(tf_device *, const struct work *, tf_error *);                      \
    tf_##name##_kernel tf_cpu_##name, tf_cuda_##name;
#define SIMD_KERNEL KERNEL
#include "kernels/physics/kernels.def"

/* Each only queues its work on the device. */
typedef struct tf_kernels {
#define KERNEL(name, work) tf_##name##_kernel *name;
#define SIMD_KERNEL KERNEL
#include "kernels/physics/kernels.def"
} tf_kernels;

/* Opens the CPU, with OpenMP's threads and the widest SIMD instructions, or those that TREEFALL_SIMD names
 * (portable, avx2 or avx512). With threads = 0, OMP_NUM_THREADS decides, or else the usable cores. */
TF_STATUS tf_cpu_open(int threads, tf_device **device, tf_error *error);

/* Opens one of the GPUs that CUDA_VISIBLE_DEVICES allows: `number`, modulo their count. */
TF_STATUS tf_cuda_open(int number, tf_device **device, tf_error *error);

/* For a library, which shares the process with other users of CUDA. */

/* The calling thread's GPU, or -1 if there is none. */
int tf_cuda_current(void);
void tf_cuda_make_current(int number);

/* The number of the GPU whose memory this is, or one of these constants. */
enum { TF_HOST_MEMORY = -1, TF_SHARED_MEMORY = -2 /* managed or pinned, so both can reach it */ };
int tf_cuda_holder(const void *memory);

/* Waits for every stream of the current GPU. */
TF_STATUS tf_cuda_await_all(tf_error *error);

#ifdef __cplusplus
}
#endif

#endif
