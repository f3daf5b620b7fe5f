/* What kernels.def becomes: a struct of function pointers, which each back end fills. */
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

#ifdef __cplusplus
}
#endif

#endif
