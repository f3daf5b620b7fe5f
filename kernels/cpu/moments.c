/* Moments, level by level from the leaves up. */
#include "kernels/physics/moments.h"

#include "kernels/cpu/internal.h"

tf_status tf_cpu_sum_moments(tf_device *device, const tf_tree *tree, tf_error *error)
{
    for (uint32_t end = tree->counts.cells; end > 0; end = tree->spans[end - 1].level_begin) {
        const uint32_t begin = tree->spans[end - 1].level_begin;
#pragma omp parallel for schedule(guided, 64) num_threads(tf_threads_for(device, 8 * (size_t)(end - begin)))
        for (uint32_t cell = begin; cell < end; cell++) {
            tf_sum_leaf(tree, cell);
            tf_sum_children(tree, cell);
        }
    }
    return TF_OK;
}
