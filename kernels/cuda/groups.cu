/* The list of groups, from the marks that the split left. */
#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>

#include "kernels/cuda/device.cuh"

tf_status tf_cuda_list_groups(tf_device *device, const tf_tree *tree, tf_error *error)
{
    return tf_run_cub(tree, "listing groups", error, [&](void *storage, size_t &bytes) {
        return cub::DeviceSelect::Flagged(
            storage, bytes, thrust::counting_iterator<uint32_t>(0), tree->starts_group, tree->group_begin,
            thrust::make_discard_iterator(), static_cast<int>(tree->count + 1), tf_stream(device));
    });
}
