/* Moments, with a thread for each cell: all leaves at once, and then the other cells level by level. */
#include <cooperative_groups.h>

#include "kernels/cuda/device.cuh"
#include "kernels/physics/cell_motions.h"

namespace
{
/* The last level holds only leaves. */
template <typename Sum> __device__ void from_the_leaves_up(const tf_tree &tree, Sum sum)
{
    for (uint32_t end = tree.spans[tree.counts.cells - 1].level_begin; end > 0;) {
        const uint32_t begin = tree.spans[end - 1].level_begin;
        for (size_t cell = begin + tf_thread(); cell < end; cell += tf_threads())
            sum(cell);
        cooperative_groups::this_grid().sync();
        end = begin;
    }
}

__global__ void sum_levels(const __grid_constant__ tf_tree tree)
{
    from_the_leaves_up(tree, [&](size_t cell) { tf_sum_children(&tree, cell); });
}

template <bool are_leaves> __device__ void remeasure(const tf_remeasuring *work, size_t cell)
{
    if (tf_is_outdated(work, cell) && (work->tree.spans[cell].children == 0) == are_leaves)
        tf_remeasure(work, cell, are_leaves);
}

__global__ void remeasure_levels(const __grid_constant__ tf_remeasuring work)
{
    from_the_leaves_up(work.tree, [&](size_t cell) { remeasure<false>(&work, cell); });
}

} // namespace

tf_status tf_cuda_sum_moments(tf_device *device, const tf_tree *tree, tf_error *error)
{
    TF_TRY(tf_for_each_row<tf_sum_leaf>(device, tree, tree->counts.cells, "summing moments", error));
    return tf_launch_together(sum_levels, device, tree, tree->counts.cells / 4, "summing moments", error);
}

tf_status tf_cuda_remeasure(tf_device *device, const tf_remeasuring *work, tf_error *error)
{
    const size_t cells = work->tree.counts.cells;
    TF_TRY(tf_for_each_row<remeasure<true>>(device, work, cells, "summing moments", error));
    return tf_launch_together(remeasure_levels, device, work, cells / 4, "summing moments", error);
}
