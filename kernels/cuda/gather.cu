/* Gather and scatter through an index table. */
#include "kernels/cuda/device.cuh"
#include "kernels/physics/gather.h"

namespace
{

/* Threads along x take an element's components, and threads along y take elements. */
template <bool scatter> __global__ void move_all(const __grid_constant__ tf_table_copy copy)
{
    const uint32_t element = blockIdx.x * blockDim.y + threadIdx.y;
    if (element < copy.count)
        for (uint32_t component = threadIdx.x; component < copy.components; component += blockDim.x)
            tf_table_move(&copy, scatter, element, component);
}

template <bool scatter> tf_status launch(tf_device *device, const tf_table_copy *copy, tf_error *error)
{
    const dim3 block(4, TF_BLOCK / 4);
    move_all<scatter><<<tf_blocks_for(copy->count, block.y), block, 0, tf_stream(device)>>>(*copy);
    return tf_launched("copying through a table", error);
}

} // namespace

tf_status tf_cuda_gather(tf_device *device, const tf_table_copy *copy, tf_error *error)
{
    return launch<false>(device, copy, error);
}
tf_status tf_cuda_scatter(tf_device *device, const tf_table_copy *copy, tf_error *error)
{
    return launch<true>(device, copy, error);
}
