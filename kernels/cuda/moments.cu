/* Moments from the leaves up: the thread that finishes a cell's last child goes on to the cell. */
#include "kernels/cuda/device.cuh"
#include "kernels/physics/moments.h"

namespace
{

__global__ void sum_moments(const __grid_constant__ tf_tree tree, uint32_t cells)
{
    auto cell = static_cast<uint32_t>(tf_thread());
    if (cell >= cells || !tf_sum_leaf(&tree, cell))
        return;
    for (cell = tree.spans[cell].parent; cell != TF_NO_CELL; cell = tree.spans[cell].parent) {
        __threadfence(); /* publishes the child */
        if (atomicSub(&tree.spans[cell].waiting, 1) > 1)
            return;
        __threadfence(); /* sees its siblings */
        tf_sum_children(&tree, cell);
    }
}

} // namespace

tf_status tf_cuda_sum_moments(tf_device *device, const tf_tree *tree, uint32_t cells, tf_error *error)
{
    constexpr int block = 64; /* small, since a block lasts as long as its longest climb */
    sum_moments<<<tf_blocks_for(cells, block), block, 0, tf_stream(device)>>>(*tree, cells);
    return tf_launched("summing moments", error);
}
