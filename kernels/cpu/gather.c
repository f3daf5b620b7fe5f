/* Gather and scatter through an index table. */
#include "kernels/physics/gather.h"

#include "kernels/cpu/internal.h"

static tf_status move_all(const tf_device *device, const tf_table_copy *copy, bool scatter)
{
#pragma omp parallel for num_threads(tf_threads_for(device, copy->count))
    for (uint32_t element = 0; element < copy->count; element++)
        for (uint32_t component = 0; component < copy->components; component++)
            tf_table_move(copy, scatter, element, component);
    return TF_OK;
}

tf_status tf_cpu_gather(tf_device *device, const tf_table_copy *copy, tf_error *error)
{
    return move_all(device, copy, false);
}
tf_status tf_cpu_scatter(tf_device *device, const tf_table_copy *copy, tf_error *error)
{
    return move_all(device, copy, true);
}
