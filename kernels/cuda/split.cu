/* Cells from sorted keys. One launch makes all levels, and eight lanes share a cell, one for each octant. */
#include <cooperative_groups.h>

#include "kernels/cuda/device.cuh"
#include "kernels/physics/split.h"

namespace cg = cooperative_groups;

namespace
{
constexpr int OCTANTS = 8;

__global__ void plant_roots(const __grid_constant__ tf_tree tree)
{
    tf_plant_roots(&tree);
}

/* Returns the mark of this lane's cut. */
__device__ uint8_t split_cell(const tf_tree &tree, uint32_t cell, uint32_t level_end, uint32_t *claimed,
                              cg::thread_block_tile<OCTANTS> lanes)
{
    const tf_span span = tree.spans[cell];
    const auto octant = static_cast<int>(lanes.thread_rank());
    if (!tf_wants_split(&tree, span))
        return TF_NO_MARK;
    if (tf_is_crowded(&tree, span)) {
        if (octant == 0)
            atomicAdd(&tree.report->crowded, 1);
        return TF_NO_MARK;
    }
    const uint32_t begin = tf_octant_begin(&tree, span, octant);
    const auto cut = [&](int before) {
        const uint32_t theirs = lanes.shfl(begin, before % OCTANTS);
        return before < OCTANTS ? theirs : span.end;
    };
    const uint32_t end = cut(octant + 1), occupied = lanes.ballot(begin < end), children = __popc(occupied);
    const uint32_t halved_begin = cut(octant - tf_cut_reach(octant)),
                   halved_end = cut(octant + tf_cut_reach(octant));
    const uint32_t first = level_end + lanes.shfl(octant == 0 ? atomicAdd(claimed, children) : 0, 0);
    if (first + children > tree.cell_capacity)
        return TF_NO_MARK;
    if (octant == 0)
        tf_link_children(&tree, cell, first, children);
    if (begin < end)
        tf_start_cell(&tree, first + __popc(occupied & ((1U << octant) - 1)), begin, end, level_end);
    const uint8_t mark = tf_mark_of_cut(&tree, halved_begin, begin, halved_end);
    if (mark != TF_NO_MARK)
        tree.marks[begin] = mark;
    return mark;
}

__device__ void count(uint32_t *counter, uint32_t own)
{
    const uint32_t sum = tf_warp_sum(own);
    if (threadIdx.x % TF_WARP == 0 && sum > 0)
        atomicAdd(counter, sum);
}

/* A level counts its children in one counter while the last level's is read and the next one's is cleared, so
 * one barrier for each level is enough. */
__global__ void split(const __grid_constant__ tf_tree tree)
{
    const auto lanes = cg::tiled_partition<OCTANTS>(cg::this_thread_block());
    tf_tree_report *report = tree.report;
    if (report->unordered > 0)
        return;
    uint32_t level = 0, groups = 0, regions = 0, end = report->cells;
    for (uint32_t begin = 0; begin < end && end <= tree.cell_capacity; level++) {
        uint32_t *claimed = &report->claimed[level % 3];
        if (tf_thread() == 0)
            report->claimed[(level + 1) % 3] = 0;
        for (size_t cell = begin + tf_thread() / OCTANTS; cell < end; cell += tf_threads() / OCTANTS) {
            const uint8_t mark = split_cell(tree, static_cast<uint32_t>(cell), end, claimed, lanes);
            groups += mark != TF_NO_MARK;
            regions += mark == TF_REGION_MARK;
        }
        cg::this_grid().sync();
        begin = end;
        end += *static_cast<volatile uint32_t *>(claimed);
    }
    count(&report->groups, groups);
    count(&report->regions, regions);
    if (tf_thread() == 0) {
        report->claimed[(level + 1) % 3] = 0;
        report->cells = end;
        report->depth += level;
    }
}

} // namespace

tf_status tf_cuda_plant_roots(tf_device *device, const tf_tree *tree, tf_error *error)
{
    TF_TRY(tf_fill(device, tree->marks, TF_NO_MARK, tree->count, error));
    plant_roots<<<1, 1, 0, tf_stream(device)>>>(*tree);
    return tf_launched("building the tree", error);
}

tf_status tf_cuda_split(tf_device *device, const tf_tree *tree, tf_error *error)
{
    return tf_launch_together(split, device, tree, tree->count / 2, "building the tree", error);
}

tf_status tf_cuda_mark_edges(tf_device *device, const tf_edge_marking *work, tf_error *error)
{
    return tf_for_each_row<tf_mark_edge>(device, work, work->count, "marking edges", error);
}
