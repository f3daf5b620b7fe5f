/* The CUDA back end, as C code sees it. */
#ifndef TF_CUDA_CUDA_H
#define TF_CUDA_CUDA_H

#include "kernels/physics/nbody_kernels.h"
#include "kernels/physics/sharing_kernels.h"
#include "kernels/physics/vegetation.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Counts round and round the GPUs that CUDA_VISIBLE_DEVICES allows, from 0 to `number`. Without a usable one,
 * the message says why not. */
TF_STATUS tf_cuda_open(int number, tf_device **device, tf_error *error);

extern const tf_nbody_kernels tf_cuda_nbody_kernels;
extern const tf_sharing_kernels tf_cuda_sharing_kernels;
extern const tf_vegetation_kernels tf_cuda_vegetation_kernels;

#ifdef __cplusplus
}
#endif
#endif
