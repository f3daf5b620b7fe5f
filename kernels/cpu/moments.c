/* Moments from the leaves up: level by level, or in a sparse pass along the paths to the active bodies. */
#include "kernels/cpu/internal.h"
#include "kernels/physics/cell_motions.h"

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

static void remeasure_subtree(const tf_remeasuring *work, uint32_t cell)
{
    enum { BODIES_FOR_TASKS = 1 << 14 };
    const tf_span span = work->tree.spans[cell];
    if (span.children == 0) {
        tf_remeasure(work, cell, true);
        return;
    }
    const bool is_large = span.end - span.begin > BODIES_FOR_TASKS;
    const uint32_t first = work->tree.cells[cell].first;
    for (uint32_t child = first; child < first + span.children; child++) {
        if (!tf_is_outdated(&work->lag, child))
            continue;
        if (is_large) {
#pragma omp task
            remeasure_subtree(work, child);
        } else {
            remeasure_subtree(work, child);
        }
    }
    if (is_large) {
#pragma omp taskwait
    }
    tf_remeasure(work, cell, false);
}

tf_status tf_cpu_remeasure(tf_device *device, const tf_remeasuring *work, tf_error *error)
{
#pragma omp parallel for num_threads(tf_threads_for(device, work->tree.count))
    for (int root = 0; root < work->tree.classes.count; root++)
        if (tf_is_outdated(&work->lag, (size_t)root))
            remeasure_subtree(work, (uint32_t)root);
    return TF_OK;
}
