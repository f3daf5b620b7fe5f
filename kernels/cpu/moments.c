/* Moments from the leaves up: the thread that finishes a cell's last child goes on to the cell. */
#include "kernels/physics/moments.h"

#include "kernels/cpu/internal.h"

TF_INLINE tf_cell sum_parts(const tf_tree *tree, bool are_bodies, uint32_t first, uint32_t count)
{
    tf_part parts[TF_LEAF_BODIES], sums = {0};
    const tf_part *origin = &sums;
    for (uint32_t k = 0; k < count; k++) {
        parts[k] = tf_part_at(tree, are_bodies, first + k);
        origin = sums.mass > 0 ? origin : &parts[k];
        tf_add_to_centre(&sums, origin->centre, &parts[k]);
    }
    tf_finish_centre(&sums, origin->centre);
    for (uint32_t k = 0; k < count; k++)
        tf_add_to_moments(&sums, &parts[k]);
    return tf_finish_cell(sums, are_bodies, first, count);
}

static void climb_from(const tf_tree *tree, uint32_t cell)
{
    for (cell = tree->spans[cell].parent; cell != TF_NO_CELL; cell = tree->spans[cell].parent) {
        if (__atomic_sub_fetch(&tree->spans[cell].waiting, 1, __ATOMIC_ACQ_REL) > 0)
            return;
        tree->spans[cell].waiting = tree->cells[cell].children;
        tree->cells[cell] = sum_parts(tree, false, tree->cells[cell].first, tree->cells[cell].children);
    }
}

tf_status tf_cpu_sum_moments(tf_device *device, const tf_tree *tree, tf_error *error)
{
#pragma omp parallel for schedule(dynamic, 256) num_threads(tf_threads_for(device, tree->count))
    for (uint32_t cell = 0; cell < tree->counts.cells; cell++) {
        const uint32_t begin = tree->spans[cell].begin, count = tree->spans[cell].end - begin;
        if (count <= TF_LEAF_BODIES) {
            tree->cells[cell] = sum_parts(tree, true, begin, count);
            climb_from(tree, cell);
        }
    }
    return TF_OK;
}
