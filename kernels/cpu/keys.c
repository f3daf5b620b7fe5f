/* Bounding boxes, and the keys within them. */
#include "kernels/physics/keys.h"

#include <string.h>

#include "kernels/cpu/internal.h"

tf_status tf_cpu_bound(tf_device *device, const tf_bounding *bounding, tf_error *error)
{
    *bounding->box = tf_empty_box();
#pragma omp parallel num_threads(tf_threads_for(device, bounding->count))
    {
        tf_box box = tf_empty_box();
#pragma omp for nowait
        for (uint32_t row = 0; row < bounding->count; row++)
            box = tf_join_boxes(box, tf_box_of(&bounding->bodies[row]));
#pragma omp critical
        *bounding->box = tf_join_boxes(*bounding->box, box);
    }
    return TF_OK;
}

static double quantile(const double *values, uint32_t count, float share)
{
    uint32_t k = 0;
    while (k + 1 < count && !tf_is_quantile(values, count, k, share))
        k++;
    return values[k];
}

tf_status tf_cpu_find_core(tf_device *device, const tf_tree *tree, tf_error *error)
{
#pragma omp parallel for num_threads(tf_threads_for(device, tree->count / 16))
    for (size_t row = 0; row < tree->count; row++)
        tf_sample_for_core(tree, row);
    const uint32_t count = tf_core_samples(tree);
    tf_core *core = &tree->report->core;
    for (int a = 0; a < 3; a++)
        core->centre[a] = quantile(tf_core_sample(tree, a), count, 0.5F);
    double reaches[TF_CORE_SAMPLE];
    for (uint32_t k = 0; k < count; k++)
        reaches[k] = tf_reach_from(core->centre, tf_core_sample(tree, 0)[k], tf_core_sample(tree, 1)[k],
                                   tf_core_sample(tree, 2)[k]);
    core->reach = quantile(reaches, count, TF_CORE_SHARE);
    return TF_OK;
}

tf_status tf_cpu_make_keys(tf_device *device, const tf_tree *tree, tf_error *error)
{
#pragma omp parallel for num_threads(tf_threads_for(device, tree->count))
    for (uint32_t row = 0; row < tree->count; row++)
        tf_make_key(tree, row);
    return TF_OK;
}

static void bound_crowd(const tf_tree *tree, uint32_t crowd)
{
    tf_box box = tf_empty_box();
    for (uint32_t i = crowd; i < tree->count && tree->keys[i] == tree->keys[crowd]; i++)
        box = tf_join_boxes(box, tf_box_of(&tree->rows[tree->order[i]]));
    *tf_crowd_box(tree, crowd) = box;
}

tf_status tf_cpu_refine_keys(tf_device *device, const tf_tree *tree, tf_error *error)
{
#pragma omp parallel num_threads(tf_threads_for(device, tree->count))
    {
#pragma omp for
        for (uint32_t i = 0; i < tree->count; i++)
            if ((i == 0 || tree->keys[i - 1] != tree->keys[i]) && tf_crowd_of(tree, i) == i)
                bound_crowd(tree, i);
        uint32_t crowd = TF_NO_CROWD, last = 0;
#pragma omp for
        for (uint32_t i = 0; i < tree->count; i++) {
            if (last == 0 || tree->keys[i] != tree->keys[last])
                crowd = tf_crowd_of(tree, i);
            last = i;
            tree->spare_keys[i] = tf_refined_key(tree, i, crowd);
        }
    }
    tree->report->crowded = 0;
    memcpy(tree->keys, tree->spare_keys, tree->count * sizeof *tree->keys);
    return TF_OK;
}

tf_status tf_cpu_find_keys(tf_device *device, const tf_key_search *work, tf_error *error)
{
    TF_FOR_EACH_ROW(device, tf_find_key, work, work->count);
    return TF_OK;
}

tf_status tf_cpu_order_ties(tf_device *device, const tf_tree *work, tf_error *error)
{
    TF_FOR_EACH_ROW(device, tf_order_ties, work, work->count);
    return TF_OK;
}
