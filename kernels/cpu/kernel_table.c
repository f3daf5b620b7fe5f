/* The CPU's kernels for one instruction set. */
#include "kernels/cpu/internal.h"

#define KERNEL(name, work)
#define SIMD_KERNEL(name, work) tf_##name##_kernel TF_FOR_THIS_SIMD(tf_cpu_##name);
#include "kernels/physics/kernels.def"

const tf_kernels TF_FOR_THIS_SIMD(tf_cpu_kernels) = {
#define KERNEL(name, work) .name = tf_cpu_##name,
#define SIMD_KERNEL(name, work) .name = TF_FOR_THIS_SIMD(tf_cpu_##name),
#include "kernels/physics/kernels.def"
};
