#define TF_BITS 32
#include "kernels/cuda/grow.cuh"

tf_status tf_cuda_grow_32(tf_device *device, const tf_growth *growth, tf_error *error)
{
    return launch_growth(device, growth, error);
}
