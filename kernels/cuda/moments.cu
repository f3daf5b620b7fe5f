/* Moments: all leaves at once, and then the other cells level by level. */
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include "kernels/cuda/device.cuh"
#include "kernels/physics/cell_motions.h"

namespace cg = cooperative_groups;

namespace
{
constexpr int OCTANTS = 8;

/* So many threads share a cell. The last level holds only leaves. */
template <int threads, typename Sum> __device__ void from_the_leaves_up(const tf_tree &tree, Sum sum)
{
    uint32_t end = tree.spans[tree.counts.cells - 1].level_begin;
    for (uint32_t begin = end > 0 ? tree.spans[end - 1].level_begin : 0; end > 0;) {
        const uint32_t next = begin > 0 ? tree.spans[begin - 1].level_begin : 0; /* is on its way meanwhile */
        for (size_t cell = begin + tf_thread() / threads; cell < end; cell += tf_threads() / threads)
            sum(cell);
        cg::this_grid().sync();
        end = begin;
        begin = next;
    }
}

/* As tf_sum_children, with a lane for each child: most levels are small, and take as long as one cell does.
 */
__device__ void sum_children(const tf_tree &tree, size_t cell)
{
    const auto lanes = cg::tiled_partition<OCTANTS>(cg::this_thread_block());
    const auto sum = [&](double value) { return cg::reduce(lanes, value, cg::plus<double>()); };
    const uint32_t children = tree.spans[cell].children, own = lanes.thread_rank();
    if (children == 0)
        return;
    const uint32_t first = tree.cells[cell].first;
    const tf_part part = own < children ? tf_part_at(&tree, nullptr, false, first + own) : tf_part{};
    const int origin = TF_MAX(__ffs(lanes.ballot(part.mass > 0)) - 1, 0);
    tf_part whole = {.mass = sum(part.mass)};
    const double share = whole.mass > 0 ? part.mass / whole.mass : 0;
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        const double start = lanes.shfl(part.centre[a], origin);
        whole.centre[a] = start + sum(share * (part.centre[a] - start));
    }
    if (part.mass > 0)
        tf_add_part(&whole, &part, false);
    whole.radius = cg::reduce(lanes, whole.radius, cg::greater<double>());
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        whole.square[a] = sum(whole.square[a]);
        whole.cross[a] = sum(whole.cross[a]);
    }
    if (own == 0)
        tree.cells[cell] = tf_cell_of(&tree, whole, false, first, children);
}

__global__ void sum_levels(const __grid_constant__ tf_tree tree)
{
    from_the_leaves_up<OCTANTS>(tree, [&](size_t cell) { sum_children(tree, cell); });
}

template <bool are_leaves> __device__ void remeasure(const tf_remeasuring *work, size_t cell)
{
    if (tf_is_outdated(&work->lag, cell) && (work->tree.spans[cell].children == 0) == are_leaves)
        tf_remeasure(work, cell, are_leaves);
}

__global__ void remeasure_levels(const __grid_constant__ tf_remeasuring work)
{
    from_the_leaves_up<1>(work.tree, [&](size_t cell) { remeasure<false>(&work, cell); });
}

} // namespace

tf_status tf_cuda_sum_moments(tf_device *device, const tf_tree *tree, tf_error *error)
{
    TF_TRY(tf_for_each_row<tf_sum_leaf>(device, tree, tree->counts.cells, "summing moments", error));
    return tf_launch_together(sum_levels, device, tree, tree->counts.cells, "summing moments", error);
}

tf_status tf_cuda_remeasure(tf_device *device, const tf_remeasuring *work, tf_error *error)
{
    const size_t cells = work->tree.counts.cells;
    TF_TRY(tf_for_each_row<remeasure<true>>(device, work, cells, "summing moments", error));
    return tf_launch_together(remeasure_levels, device, work, cells / 4, "summing moments", error);
}
