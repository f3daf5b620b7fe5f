/* Kicks, drifts and totals. */
#include "kernels/physics/motion.h"

#include "kernels/cpu/internal.h"

tf_status tf_cpu_advance(tf_device *device, const tf_motion *motion, double kick, double drift,
                         tf_error *error)
{
#pragma omp parallel for num_threads(tf_threads_for(device, motion->count))
    for (size_t row = 0; row < motion->count; row++)
        for (int axis = 0; axis < 3; axis++)
            tf_advance_axis(motion, row, axis, kick, drift);
    return TF_OK;
}

tf_status tf_cpu_sum_totals(tf_device *device, const tf_motion *motion, tf_totals *parts, tf_error *error)
{
#pragma omp parallel for num_threads(tf_threads_for(device, motion->count))
    for (size_t part = 0; part < TF_TOTAL_PARTS; part++) {
        tf_totals totals = {{0}};
        const size_t end = motion->count * (part + 1) / TF_TOTAL_PARTS;
        for (size_t row = motion->count * part / TF_TOTAL_PARTS; row < end; row++)
            tf_add_to_totals(&totals, motion, row);
        parts[part] = totals;
    }
    return TF_OK;
}
