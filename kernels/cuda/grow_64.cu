#define TF_BITS 64
#include "kernels/cuda/grow.cuh"

tf_status tf_cuda_grow_64(tf_device *device, const tf_growth *growth, tf_error *error)
{
    return launch_growth(device, growth, error);
}
