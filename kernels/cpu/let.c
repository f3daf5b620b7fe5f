/* Locally essential trees. */
#include "kernels/physics/gravity/let.h"

#include "kernels/cpu/internal.h"

tf_status tf_cpu_bound_regions(tf_device *device, const tf_region_bounds *work, tf_error *error)
{
#pragma omp parallel for num_threads(tf_threads_for(device, work->walk.targets.count))
    for (uint32_t region = 0; region <= work->walk.targets.regions; region++) {
        tf_box box = tf_empty_box();
        tf_force_scale scale = tf_no_scale();
        tf_bound_targets(&work->walk, region, 0, 1, &box, &scale);
        work->boxes[region] = tf_let_box_of(&work->walk, region, box, scale);
    }
    return TF_OK;
}

tf_status tf_cpu_select_let(tf_device *device, const tf_let_selection *work, tf_error *error)
{
    for (uint32_t depth = 0; depth < work->sources.depth; depth++) {
        const size_t begin = tf_let_nodes_above(work, depth), end = begin + work->at_depth[depth];
        if (end > work->room)
            break;
#pragma omp parallel for schedule(dynamic, 256) num_threads(tf_threads_for(device, 8 * (end - begin)))
        for (size_t k = begin; k < end; k++)
            tf_select_let_children(work, k, depth, end);
    }
    return TF_OK;
}

tf_status tf_cpu_pack_let(tf_device *device, const tf_let_packing *work, tf_error *error)
{
    TF_FOR_EACH_ROW(device, tf_pack_let_node, work, work->count);
    return TF_OK;
}

tf_status tf_cpu_add_forces(tf_device *device, const tf_force_sum *work, tf_error *error)
{
    TF_FOR_EACH_ROW(device, tf_add_local_and_remote, work, work->targets.count);
    return TF_OK;
}
