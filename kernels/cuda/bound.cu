/* The bounding box of all bodies. */
#include <cub/device/device_reduce.cuh>
#include <thrust/iterator/transform_iterator.h>

#include "kernels/cuda/device.cuh"
#include "kernels/physics/keys.h"

namespace
{
struct box_of_body {
    __device__ tf_box operator()(const tf_body &body) const
    {
        return tf_box_of(&body);
    }
};

struct join_boxes {
    __device__ tf_box operator()(const tf_box &a, const tf_box &b) const
    {
        return tf_join_boxes(a, b);
    }
};

} // namespace

tf_status tf_cuda_bound(tf_device *device, const tf_bounding *bounding, tf_error *error)
{
    const thrust::transform_iterator<box_of_body, const tf_body *, tf_box, tf_box> boxes(bounding->bodies,
                                                                                         box_of_body{});
    const tf_box empty = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    return tf_run_cub(bounding, "bounding the bodies", error, [&](void *storage, size_t &bytes) {
        return cub::DeviceReduce::Reduce(storage, bytes, boxes, bounding->box,
                                         static_cast<int>(bounding->count), join_boxes{}, empty,
                                         tf_stream(device));
    });
}
