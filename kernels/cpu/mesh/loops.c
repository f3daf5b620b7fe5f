/* The kernels of a periodic box that are plain loops over nodes, waves or bodies. */
#include "kernels/cpu/internal.h"
#include "kernels/physics/mesh/friends.h"
#include "kernels/physics/mesh/long_range.h"
#include "kernels/physics/mesh/perturbations.h"
#include "kernels/physics/mesh/poisson.h"

/* For rows whose costs differ. */
#define FOR_EACH_ROW(body, count)                                                                            \
    TF_PRAGMA(omp parallel for schedule(dynamic, 256) num_threads(tf_threads_for(device, count)))            \
    for (size_t row = 0; row < (count); row++)                                                               \
    body(work, row)

/* Each of the mesh's rows has `length` nodes or waves. */
#define FOR_EACH_NODE(body, mesh, length)                                                                    \
    TF_PRAGMA(omp parallel for num_threads(tf_threads_for(device, tf_mesh_values((mesh).cells))))            \
    for (uint32_t i = 0; i < (mesh).cells; i++)                                                              \
        for (uint32_t j = 0; j < (mesh).cells; j++)                                                          \
            for (uint32_t k = 0; k < (length); k++)                                                          \
    body(work, i, j, k)

#define FOR_EACH_WAVE(body, mesh) FOR_EACH_NODE(body, mesh, (mesh).cells / 2 + 1)

tf_status tf_cpu_take_tallies(tf_device *device, const tf_assignment *work, tf_error *error)
{
    FOR_EACH_NODE(tf_take_tally, work->mesh, work->mesh.cells);
    return TF_OK;
}

tf_status tf_cpu_solve_poisson(tf_device *device, const tf_poisson *work, tf_error *error)
{
    FOR_EACH_ROW(tf_tabulate_green, tf_squared_numbers(work->mesh.cells));
    FOR_EACH_WAVE(tf_apply_green, work->mesh);
    return TF_OK;
}

tf_status tf_cpu_add_mesh_forces(tf_device *device, const tf_mesh_addition *work, tf_error *error)
{
    FOR_EACH_ROW(tf_add_mesh_force, work->to.targets.count);
    return TF_OK;
}

tf_status tf_cpu_sum_power(tf_device *device, const tf_power_sum *work, tf_error *error)
{
    FOR_EACH_ROW(tf_sum_power, (size_t)work->bins * (2 * work->bins + 1));
    return TF_OK;
}

tf_status tf_cpu_draw_waves(tf_device *device, const tf_wave_draw *work, tf_error *error)
{
    FOR_EACH_WAVE(tf_draw_wave, work->mesh);
    return TF_OK;
}

tf_status tf_cpu_differentiate(tf_device *device, const tf_derivative *work, tf_error *error)
{
    FOR_EACH_WAVE(tf_differentiate, work->result);
    return TF_OK;
}

tf_status tf_cpu_add_product(tf_device *device, const tf_mesh_product *work, tf_error *error)
{
    FOR_EACH_NODE(tf_add_product, work->sum, work->sum.cells);
    return TF_OK;
}

tf_status tf_cpu_link_friends(tf_device *device, const tf_linking *work, tf_error *error)
{
    FOR_EACH_ROW(tf_start_set, work->tree.count);
    FOR_EACH_ROW(tf_link_friends, work->tree.count);
    FOR_EACH_ROW(tf_label_body, work->tree.count);
    return TF_OK;
}
