/* The extent of all bodies. */
#include <cub/device/device_reduce.cuh>
#include <thrust/iterator/transform_iterator.h>

#include "kernels/cuda/device.cuh"
#include "kernels/physics/keys.h"

namespace
{
struct extent_of_body {
    __device__ tf_extent operator()(const tf_body &body) const
    {
        return tf_extent_of(&body);
    }
};

struct join_extents {
    __device__ tf_extent operator()(const tf_extent &a, const tf_extent &b) const
    {
        return tf_join_extents(a, b);
    }
};

} // namespace

tf_status tf_cuda_bound(tf_device *device, const tf_bounding *bounding, tf_error *error)
{
    const thrust::transform_iterator<extent_of_body, const tf_body *, tf_extent, tf_extent> extents(
        bounding->bodies, extent_of_body{});
    const tf_extent empty = {{{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}}, 0};
    return tf_run_cub(bounding, "bounding the bodies", error, [&](void *storage, size_t &bytes) {
        return cub::DeviceReduce::Reduce(storage, bytes, extents, bounding->extent,
                                         static_cast<int>(bounding->count), join_extents{}, empty,
                                         tf_stream(device));
    });
}
