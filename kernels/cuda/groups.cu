/* The lists of groups and of regions, from the marks that the split left. */
#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>

#include "kernels/cuda/device.cuh"

namespace
{
struct starts_region {
    const uint8_t *marks;
    __device__ bool operator()(uint32_t body) const
    {
        return marks[body] == TF_REGION_MARK;
    }
};

} // namespace

tf_status tf_cuda_list_groups(tf_device *device, const tf_tree *tree, tf_error *error)
{
    const auto nowhere = thrust::make_discard_iterator();
    TF_TRY(tf_run_cub(tree, "listing groups", error, [&](void *storage, size_t &bytes) {
        return cub::DeviceSelect::Flagged(storage, bytes, thrust::counting_iterator<uint32_t>(0), tree->marks,
                                          tree->group_begin, nowhere, static_cast<int>(tree->count + 1),
                                          tf_stream(device));
    }));
    /* More regions than are kept go by way of a larger array, which the sort has finished with. */
    const uint32_t most = tree->max_regions;
    uint32_t *all =
        tree->counts.regions <= most ? tree->region_begin : reinterpret_cast<uint32_t *>(tree->spare_keys);
    TF_TRY(tf_run_cub(tree, "listing regions", error, [&](void *storage, size_t &bytes) {
        return cub::DeviceSelect::If(storage, bytes, tree->group_begin, all, nowhere,
                                     static_cast<int>(tree->counts.groups + 1), starts_region{tree->marks},
                                     tf_stream(device));
    }));
    return all == tree->region_begin
               ? TF_OK
               : tf_copy(device, tree->region_begin, all, (most + 1) * sizeof *all, error);
}
