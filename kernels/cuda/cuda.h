/* The CUDA back end, as C code sees it. */
#ifndef TF_CUDA_CUDA_H
#define TF_CUDA_CUDA_H

#include "kernels/physics/bog_kernels.h"
#include "kernels/physics/nbody_kernels.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Takes the first GPU that CUDA_VISIBLE_DEVICES allows. Without a usable one, the message says why not. */
TF_STATUS tf_cuda_open(tf_device **device, tf_error *error);

extern const tf_nbody_kernels tf_cuda_nbody_kernels;
extern const tf_bog_kernels tf_cuda_bog_kernels;

#ifdef __cplusplus
}
#endif
#endif
