/* Stands in for the CUDA back end in a build without it. */
#include "kernels/cuda/cuda.h"

tf_status tf_cuda_open(int number, tf_device **device, tf_error *error)
{
    return TF_FAIL(error, "this treefall was built without CUDA");
}

/* Never called, since no device opens. */
const tf_nbody_kernels tf_cuda_nbody_kernels = {0};
const tf_sharing_kernels tf_cuda_sharing_kernels = {0};
const tf_vegetation_kernels tf_cuda_vegetation_kernels = {0};
