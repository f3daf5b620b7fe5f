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

/* Returns whether this lane's cut starts a group. */
__device__ bool split_cell(const tf_tree &tree, uint32_t cell, cg::thread_block_tile<OCTANTS> lanes)
{
    const tf_span span = tree.spans[cell];
    const auto octant = static_cast<int>(lanes.thread_rank());
    if (!tf_wants_split(span))
        return false;
    if (tf_is_crowded(&tree, span)) {
        if (octant == 0)
            atomicAdd(&tree.report->crowded, 1);
        return false;
    }
    const uint32_t begin = tf_octant_begin(&tree, span, octant);
    const auto cut = [&](int before) {
        const uint32_t theirs = lanes.shfl(begin, before % OCTANTS);
        return before < OCTANTS ? theirs : span.end;
    };
    const uint32_t end = cut(octant + 1), occupied = lanes.ballot(begin < end), children = __popc(occupied);
    const uint32_t halved_begin = cut(octant - tf_cut_reach(octant)),
                   halved_end = cut(octant + tf_cut_reach(octant));
    const uint32_t first = lanes.shfl(octant == 0 ? atomicAdd(&tree.report->cells, children) : 0, 0);
    if (first + children > tree.cell_capacity)
        return false;
    if (octant == 0)
        tf_link_children(&tree, cell, first, children);
    if (begin < end)
        tf_start_cell(&tree, first + __popc(occupied & ((1U << octant) - 1)), begin, end, cell);
    const bool starts_group = tf_cut_starts_group(halved_begin, begin, halved_end);
    if (starts_group)
        tree.starts_group[begin] = 1;
    return starts_group;
}

__global__ void split(const __grid_constant__ tf_tree tree)
{
    const cg::grid_group grid = cg::this_grid();
    const auto lanes = cg::tiled_partition<OCTANTS>(cg::this_thread_block());
    uint32_t levels = 0, groups = 0;
    if (tf_thread() == 0)
        tree.report->crowded = 0;
    for (uint32_t begin = 0;; levels++) {
        const uint32_t end = *static_cast<volatile uint32_t *>(&tree.report->cells);
        if (begin == end || end > tree.cell_capacity)
            break;
        grid.sync(); /* all have read the count before it grows */
        for (size_t cell = begin + tf_thread() / OCTANTS; cell < end; cell += tf_threads() / OCTANTS)
            groups += split_cell(tree, static_cast<uint32_t>(cell), lanes);
        grid.sync();
        begin = end;
    }
    groups = tf_warp_reduce(groups, [](uint32_t a, uint32_t b) { return a + b; });
    if (threadIdx.x % TF_WARP == 0 && groups > 0)
        atomicAdd(&tree.report->groups, groups);
    if (tf_thread() == 0)
        tree.report->depth += levels;
}

} // namespace

tf_status tf_cuda_plant_roots(tf_device *device, const tf_tree *tree, tf_error *error)
{
    TF_TRY(device->ops->fill(device, tree->starts_group, 0, tree->count, error));
    plant_roots<<<1, 1, 0, tf_stream(device)>>>(*tree);
    return tf_launched("building the tree", error);
}

tf_status tf_cuda_split(tf_device *device, const tf_tree *tree, tf_error *error)
{
    /* Blocks that wait for each other must all be resident. */
    int per_multiprocessor = 0;
    TF_TRY(tf_check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_multiprocessor, split, TF_BLOCK, 0),
                    "building the tree", error));
    const auto resident = static_cast<unsigned>(per_multiprocessor * tf_cuda(device)->multiprocessors);
    const unsigned blocks = TF_MIN(resident, tf_blocks_for(tree->count / 2));
    void *arguments[] = {const_cast<tf_tree *>(tree)};
    return tf_check(cudaLaunchCooperativeKernel(split, blocks, TF_BLOCK, arguments, 0, tf_stream(device)),
                    "building the tree", error);
}
