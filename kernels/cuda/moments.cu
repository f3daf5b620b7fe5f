/* Moments, with a thread for each cell: all leaves at once, and then the other cells level by level. */
#include <cooperative_groups.h>

#include "kernels/cuda/device.cuh"
#include "kernels/physics/moments.h"

namespace
{
__global__ void sum_levels(const __grid_constant__ tf_tree tree)
{
    /* The last level holds only leaves. */
    for (uint32_t end = tree.spans[tree.counts.cells - 1].level_begin; end > 0;) {
        const uint32_t begin = tree.spans[end - 1].level_begin;
        for (size_t cell = begin + tf_thread(); cell < end; cell += tf_threads())
            tf_sum_children(&tree, cell);
        cooperative_groups::this_grid().sync();
        end = begin;
    }
}

} // namespace

tf_status tf_cuda_sum_moments(tf_device *device, const tf_tree *tree, tf_error *error)
{
    TF_TRY(tf_for_each_row<tf_sum_leaf>(device, tree, tree->counts.cells, "summing moments", error));
    return tf_launch_together(sum_levels, device, tree, tree->counts.cells / 4, "summing moments", error);
}
