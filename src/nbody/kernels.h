/* The N-body model's kernels on a device. */
#ifndef TF_NBODY_KERNELS_H
#define TF_NBODY_KERNELS_H

#include "kernels/cpu/cpu.h"
#include "kernels/cuda/cuda.h"

static inline const tf_nbody_kernels *tf_kernels_of(const tf_device *device)
{
    return device->backend == TF_BACKEND_CUDA ? &tf_cuda_nbody_kernels : &tf_cpu_nbody_kernels;
}

static inline const tf_sharing_kernels *tf_sharing_of(const tf_device *device)
{
    return device->backend == TF_BACKEND_CUDA ? &tf_cuda_sharing_kernels : &tf_cpu_sharing_kernels;
}

#endif
