/* Moments from the leaves up: the lanes that finish a cell's last child go on to the cell. Several lanes
 * share a cell, so that its parts are loaded at once: the climb is a chain of waits for memory. */
#include <cooperative_groups.h>

#include "kernels/cuda/device.cuh"
#include "kernels/physics/moments.h"

namespace cg = cooperative_groups;

namespace
{
constexpr int LANES = 4;
using cell_lanes = cg::thread_block_tile<LANES>;

__device__ void add_up(cell_lanes lanes, double &value)
{
    TF_UNROLL
    for (int distance = LANES / 2; distance > 0; distance /= 2)
        value += lanes.shfl_xor(value, distance);
}

template <bool are_bodies>
__device__ void sum_parts(const tf_tree &tree, cell_lanes lanes, uint32_t cell, uint32_t first,
                          uint32_t count)
{
    constexpr int most = (are_bodies ? TF_LEAF_BODIES : 8) / LANES;
    tf_part parts[most], sums = {};
    double origin[3] = {};
    bool has_mass = false;
    TF_UNROLL
    for (int j = 0; j < most; j++) {
        const uint32_t k = j * LANES + lanes.thread_rank();
        parts[j] = tf_part_at(&tree, are_bodies, first + TF_MIN(k, count - 1));
        parts[j].mass = k < count ? parts[j].mass : 0;
        TF_UNROLL
        for (int a = 0; a < 3; a++)
            origin[a] = has_mass ? origin[a] : parts[j].centre[a];
        has_mass = has_mass || parts[j].mass > 0;
    }
    const int origin_lane = TF_MAX(__ffs(static_cast<int>(lanes.ballot(has_mass))) - 1, 0);
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        origin[a] = lanes.shfl(origin[a], origin_lane);

    TF_UNROLL
    for (int j = 0; j < most; j++)
        tf_add_to_centre(&sums, origin, &parts[j]);
    add_up(lanes, sums.mass);
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        add_up(lanes, sums.centre[a]);
    tf_finish_centre(&sums, origin);

    TF_UNROLL
    for (int j = 0; j < most; j++)
        if (j * LANES < count)
            tf_add_to_moments(&sums, &parts[j]);
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        add_up(lanes, sums.square[a]);
        add_up(lanes, sums.cross[a]);
    }
    TF_UNROLL
    for (int distance = LANES / 2; distance > 0; distance /= 2)
        sums.radius = fmax(sums.radius, lanes.shfl_xor(sums.radius, distance));
    if (lanes.thread_rank() == 0)
        tree.cells[cell] = tf_finish_cell(sums, are_bodies, first, count);
}

__global__ void sum_moments(const __grid_constant__ tf_tree tree)
{
    const cell_lanes lanes = cg::tiled_partition<LANES>(cg::this_thread_block());
    if (tf_thread() / LANES >= tree.counts.cells)
        return;
    const auto leaf = static_cast<uint32_t>(tf_thread() / LANES);
    const uint32_t begin = tree.spans[leaf].begin, count = tree.spans[leaf].end - begin;
    if (count > TF_LEAF_BODIES)
        return;
    sum_parts<true>(tree, lanes, leaf, begin, count);
    for (uint32_t cell = tree.spans[leaf].parent; cell != TF_NO_CELL;) {
        const uint32_t parent = tree.spans[cell].parent, first = tree.cells[cell].first,
                       children = tree.cells[cell].children;
        lanes.sync();
        __threadfence(); /* publishes the child */
        if (lanes.shfl(lanes.thread_rank() == 0 ? atomicSub(&tree.spans[cell].waiting, 1) : 0, 0) > 1)
            return;
        __threadfence(); /* sees its siblings */
        if (lanes.thread_rank() == 0)
            tree.spans[cell].waiting = children;
        sum_parts<false>(tree, lanes, cell, first, children);
        cell = parent;
    }
}

} // namespace

tf_status tf_cuda_sum_moments(tf_device *device, const tf_tree *tree, tf_error *error)
{
    constexpr int block = 64; /* small, since a block lasts as long as its longest climb */
    sum_moments<<<tf_blocks_for(tree->counts.cells, block / LANES), block, 0, tf_stream(device)>>>(*tree);
    return tf_launched("summing moments", error);
}
