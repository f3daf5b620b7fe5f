/* The CUDA back end, as C code sees it. */
#ifndef TF_CUDA_CUDA_H
#define TF_CUDA_CUDA_H

#include "kernels/physics/kernels.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Counts round and round the GPUs that CUDA_VISIBLE_DEVICES allows, from 0 to `number`. Without a usable one,
 * the message says why not. */
TF_STATUS tf_cuda_open(int number, tf_device **device, tf_error *error);

#ifdef __cplusplus
}
#endif
#endif
