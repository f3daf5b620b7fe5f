/* Before and after a walk: the active targets in what is left of their groups, and their error estimates. */
#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>

#include "kernels/cuda/device.cuh"
#include "kernels/physics/gravity/walk.h"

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

struct ranking {
    const tf_targets targets;
    const uint32_t *begin;
    uint32_t *ranks;
};

__device__ void rank_run(const ranking *work, size_t run)
{
    work->ranks[run] = tf_rank_among(work->targets.chosen, work->targets.count, work->begin[run]);
}

/* A run without active targets begins where the next one does, so it drops out. */
tf_status narrow(tf_device *device, const tf_group_narrowing *work, const uint32_t *begin, uint32_t runs,
                 uint32_t *narrowed, uint32_t *entries, tf_error *error)
{
    const ranking all = {work->targets, begin, work->ranks};
    TF_TRY(tf_for_each_row<rank_run>(device, &all, runs + 1, "listing active groups", error));
    return tf_run_cub(work, "listing active groups", error, [&](void *storage, size_t &bytes) {
        return cub::DeviceSelect::Unique(storage, bytes, work->ranks, narrowed, entries,
                                         static_cast<int>(runs + 1), tf_stream(device));
    });
}

} // namespace

tf_status tf_cuda_select_active(tf_device *device, const tf_active_selection *selection, tf_error *error)
{
    const auto select_from = [&](auto candidates) {
        return tf_run_cub(selection, "listing active bodies", error, [&](void *storage, size_t &bytes) {
            return cub::DeviceSelect::If(storage, bytes, candidates, selection->chosen,
                                         thrust::make_discard_iterator(),
                                         static_cast<int>(selection->candidate_count),
                                         is_active{selection->activity, selection->row}, tf_stream(device));
        });
    };
    return selection->candidates ? select_from(selection->candidates)
                                 : select_from(thrust::counting_iterator<uint32_t>(0));
}

tf_status tf_cuda_narrow_groups(tf_device *device, const tf_group_narrowing *work, tf_error *error)
{
    const tf_targets &all = work->targets;
    TF_TRY(narrow(device, work, all.group_begin, all.groups, work->group_begin, work->entries, error));
    return narrow(device, work, all.region_begin, all.regions, work->region_begin, work->entries + 1, error);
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
