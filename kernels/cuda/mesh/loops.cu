/* The kernels of a periodic box that are plain loops over nodes, waves or bodies. */
#include "kernels/cuda/device.cuh"
#include "kernels/physics/mesh/friends.h"
#include "kernels/physics/mesh/long_range.h"
#include "kernels/physics/mesh/perturbations.h"
#include "kernels/physics/mesh/poisson.h"

namespace
{
constexpr unsigned ROWS = TF_BLOCK / TF_WARP;

/* A warp takes one of the mesh's rows. */
template <auto body, typename Work>
__global__ void node_kernel(const __grid_constant__ Work work, uint32_t cells, uint32_t length)
{
    const uint32_t j = blockIdx.x * ROWS + threadIdx.y;
    TF_OVERLAP_LOADS
    for (uint32_t k = threadIdx.x; j < cells && k < length; k += TF_WARP)
        body(&work, blockIdx.y, j, k);
}

/* Each row has `length` nodes or waves. */
template <auto body, typename Work>
tf_status for_each_node(tf_device *device, const Work *work, uint32_t cells, uint32_t length, tf_error *error)
{
    node_kernel<body><<<dim3(tf_blocks_for(cells, ROWS), cells), dim3(TF_WARP, ROWS), 0, tf_stream(device)>>>(
        *work, cells, length);
    return tf_launched("working on a mesh", error);
}

template <auto body, typename Work>
tf_status for_each_wave(tf_device *device, const Work *work, uint32_t cells, tf_error *error)
{
    return for_each_node<body>(device, work, cells, cells / 2 + 1, error);
}

} // namespace

tf_status tf_cuda_take_tallies(tf_device *device, const tf_assignment *work, tf_error *error)
{
    return for_each_node<tf_take_tally>(device, work, work->mesh.cells, work->mesh.cells, error);
}

tf_status tf_cuda_solve_poisson(tf_device *device, const tf_poisson *work, tf_error *error)
{
    TF_TRY(tf_for_each_row<tf_tabulate_green>(device, work, tf_squared_numbers(work->mesh.cells),
                                              "working on a mesh", error));
    return for_each_wave<tf_apply_green>(device, work, work->mesh.cells, error);
}

tf_status tf_cuda_add_mesh_forces(tf_device *device, const tf_mesh_addition *work, tf_error *error)
{
    return tf_for_each_row<tf_add_mesh_force>(device, work, work->to.targets.count, "adding forces", error);
}

tf_status tf_cuda_sum_power(tf_device *device, const tf_power_sum *work, tf_error *error)
{
    return tf_for_each_row<tf_sum_power>(device, work, size_t{work->bins} * (2 * work->bins + 1),
                                         "summing the power", error);
}

tf_status tf_cuda_draw_waves(tf_device *device, const tf_wave_draw *work, tf_error *error)
{
    return for_each_wave<tf_draw_wave>(device, work, work->mesh.cells, error);
}

tf_status tf_cuda_differentiate(tf_device *device, const tf_derivative *work, tf_error *error)
{
    return for_each_wave<tf_differentiate>(device, work, work->result.cells, error);
}

tf_status tf_cuda_add_product(tf_device *device, const tf_mesh_product *work, tf_error *error)
{
    return for_each_node<tf_add_product>(device, work, work->sum.cells, work->sum.cells, error);
}

tf_status tf_cuda_link_friends(tf_device *device, const tf_linking *work, tf_error *error)
{
    const char *doing = "linking friends";
    TF_TRY(tf_for_each_row<tf_start_set>(device, work, work->tree.count, doing, error));
    TF_TRY(tf_for_each_row<tf_link_friends>(device, work, work->tree.count, doing, error));
    return tf_for_each_row<tf_label_body>(device, work, work->tree.count, doing, error);
}
