/* Totals, histograms and unbinding. */
#include "kernels/physics/analysis.h"

#include "kernels/cpu/internal.h"

tf_status tf_cpu_sum_totals(tf_device *device, const tf_totals_sum *request, tf_error *error)
{
    const size_t count = request->motion.count;
#pragma omp parallel for num_threads(tf_threads_for(device, count))
    for (size_t part = 0; part < TF_TOTAL_PARTS; part++) {
        tf_totals totals = {{0}};
        for (size_t row = count * part / TF_TOTAL_PARTS; row < count * (part + 1) / TF_TOTAL_PARTS; row++)
            tf_add_to_totals(&totals, request, row);
        request->parts[part] = totals;
    }
    return TF_OK;
}

tf_status tf_cpu_count_shells(tf_device *device, const tf_shell_count *count, tf_error *error)
{
    TF_FOR_EACH_ROW(device, tf_add_to_shells, count, count->source.count);
    return TF_OK;
}

tf_status tf_cpu_project(tf_device *device, const tf_projection *projection, tf_error *error)
{
    TF_FOR_EACH_ROW(device, tf_add_to_picture, projection, projection->source.count);
    return TF_OK;
}

tf_status tf_cpu_unbind(tf_device *device, const tf_unbinding *unbinding, tf_error *error)
{
    TF_FOR_EACH_ROW(device, tf_unbind, unbinding, unbinding->motion.count);
    return TF_OK;
}

tf_status tf_cpu_pick(tf_device *device, const tf_picking *picking, tf_error *error)
{
    TF_FOR_EACH_ROW(device, tf_pick, picking, picking->motion.count);
    return TF_OK;
}

tf_status tf_cpu_find_deepest(tf_device *device, const tf_depth_search *search, tf_error *error)
{
    tf_tally deepest = *search->deepest;
#pragma omp parallel for reduction(max : deepest) num_threads(tf_threads_for(device, search->motion.count))
    for (size_t row = 0; row < search->motion.count; row++)
        deepest = TF_MAX(deepest, tf_depth_of(&search->motion, row));
    *search->deepest = deepest;
    return TF_OK;
}
