/* Before and after a walk: the active targets in what is left of their groups, and their error estimates. */
#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include "kernels/cuda/device.cuh"
#include "kernels/physics/walk.h"

namespace
{
struct is_active {
    tf_activity activity;
    const uint32_t *row;
    __device__ bool operator()(uint32_t index) const
    {
        return tf_is_active(activity, row ? row[index] : index);
    }
};

/* How many of the chosen come before a target. */
struct rank_among {
    const uint32_t *chosen;
    uint32_t count;
    __host__ __device__ uint32_t operator()(uint32_t index) const
    {
        uint32_t low = 0;
        for (uint32_t high = count; low < high;) {
            const uint32_t middle = low + (high - low) / 2;
            if (chosen[middle] < index)
                low = middle + 1;
            else
                high = middle;
        }
        return low;
    }
};

/* A run without active targets begins where the next one does, so it drops out. */
tf_status narrow(tf_device *device, const tf_active_selection *selection, const uint32_t *begin,
                 uint32_t runs, uint32_t *narrowed, uint32_t *entries, tf_error *error)
{
    const auto slots =
        thrust::make_transform_iterator(begin, rank_among{selection->chosen, selection->count});
    return tf_run_cub(selection, "listing active groups", error, [&](void *storage, size_t &bytes) {
        return cub::DeviceSelect::Unique(storage, bytes, slots, narrowed, entries, static_cast<int>(runs + 1),
                                         tf_stream(device));
    });
}

} // namespace

tf_status tf_cuda_select_active(tf_device *device, const tf_active_selection *selection, tf_error *error)
{
    const tf_targets &all = selection->all;
    TF_TRY(tf_run_cub(selection, "listing active bodies", error, [&](void *storage, size_t &bytes) {
        return cub::DeviceSelect::If(storage, bytes, thrust::counting_iterator<uint32_t>(0),
                                     selection->chosen, thrust::make_discard_iterator(),
                                     static_cast<int>(all.count), is_active{selection->activity, all.row},
                                     tf_stream(device));
    }));
    if (!all.group_begin)
        return TF_OK;
    TF_TRY(narrow(device, selection, all.group_begin, all.groups, selection->group_begin, selection->entries,
                  error));
    return narrow(device, selection, all.region_begin, all.regions, selection->region_begin,
                  selection->entries + 1, error);
}

tf_status tf_cuda_count_estimates(tf_device *device, const tf_estimate_histogram *histogram, tf_error *error)
{
    return tf_for_each_row<tf_count_estimate>(device, histogram, histogram->targets.count,
                                              "counting the error estimates", error);
}

tf_status tf_cuda_keep_scales(tf_device *device, const tf_scale_keeping *work, tf_error *error)
{
    return tf_for_each_row<tf_keep_scale>(device, work, work->targets.count,
                                          "keeping the scales of the forces", error);
}
