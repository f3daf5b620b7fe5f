/* Moments from the leaves up: the thread that finishes a cell's last child goes on to the cell. */
#include "kernels/physics/moments.h"

#include "kernels/cpu/internal.h"

static void climb_from(const tf_tree *tree, uint32_t cell)
{
    for (cell = tree->spans[cell].parent; cell != TF_NO_CELL; cell = tree->spans[cell].parent) {
        if (__atomic_sub_fetch(&tree->spans[cell].waiting, 1, __ATOMIC_ACQ_REL) > 0)
            return;
        tf_sum_children(tree, cell);
    }
}

tf_status tf_cpu_sum_moments(tf_device *device, const tf_tree *tree, uint32_t cells, tf_error *error)
{
#pragma omp parallel for schedule(dynamic, 256) num_threads(tf_threads_for(device, tree->count))
    for (uint32_t cell = 0; cell < cells; cell++)
        if (tf_sum_leaf(tree, cell))
            climb_from(tree, cell);
    return TF_OK;
}
