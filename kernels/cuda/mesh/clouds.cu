/* Mass assignment and interpolation. A warp has a tile in shared memory, and adds one body at a time to it,
 * with a lane for each column of the cloud. So only the emptying of a tile takes atomics. */
#include "kernels/cuda/device.cuh"
#include "kernels/physics/mesh/assignment.h"

namespace
{
constexpr int COLUMNS = TF_SPLINE_ORDER * TF_SPLINE_ORDER;

struct alignas(16) staged_cloud {
    float along_x[TF_SPLINE_ORDER];
    int place;
    uint32_t tile;
    float along_y[TF_SPLINE_ORDER], along_z[TF_SPLINE_ORDER];
};

__device__ void stage(const tf_assignment &work, const tf_body &body, staged_cloud &staged)
{
    const tf_cloud cloud = tf_cloud_of(&work.mesh, &body, work.shift);
    const auto share = static_cast<float>(body.mass * work.per_mass);
    staged_cloud own = {{}, tf_place_of_cloud(&cloud), tf_tile_of(&cloud)};
    tf_spline_weights(cloud.offset[0], own.along_x);
    tf_spline_weights(cloud.offset[1], own.along_y);
    tf_spline_weights(cloud.offset[2], own.along_z);
    for (float &weight : own.along_x)
        weight *= share;
    staged = own;
}

/* Adds the tile to the tallies, and zeroes it. A lane takes one (j, k) through all planes. */
__device__ void empty_tile(const tf_assignment &work, uint32_t tile, float *values)
{
    for (int node = threadIdx.x; node < TF_TILE_NODES * TF_TILE_NODES; node += TF_WARP) {
        TF_UNROLL
        for (int i = 0; i < TF_TILE_NODES; i++)
            tf_empty_node(&work, tile, values, i, node / TF_TILE_NODES, node % TF_TILE_NODES);
    }
    __syncwarp();
}

__global__ void __launch_bounds__(TF_WARP) assign_mass(const __grid_constant__ tf_assignment work)
{
    __shared__ float values[TF_TILE_VALUES];
    __shared__ staged_cloud staged[TF_WARP];
    for (int k = threadIdx.x; k < TF_TILE_VALUES; k += TF_WARP)
        values[k] = 0;
    const int j = threadIdx.x % COLUMNS / TF_SPLINE_ORDER, k = threadIdx.x % TF_SPLINE_ORDER;
    const uint32_t end = TF_MIN((blockIdx.x + 1) * TF_ASSIGNED_RUN, work.count);
    uint32_t tile = UINT32_MAX;
    for (uint32_t first = blockIdx.x * TF_ASSIGNED_RUN; first < end; first += TF_WARP) {
        stage(work, work.bodies[TF_MIN(first + threadIdx.x, end - 1)], staged[threadIdx.x]);
        __syncwarp();
        for (uint32_t body = 0; body < TF_MIN(end - first, TF_WARP); body++) {
            const staged_cloud &cloud = staged[body];
            if (cloud.tile != tile && tile != UINT32_MAX)
                empty_tile(work, tile, values);
            tile = cloud.tile;
            const float weight = cloud.along_y[j] * cloud.along_z[k];
            float *column = values + cloud.place + tf_place_in_tile(0, j, k), sums[TF_SPLINE_ORDER];
            if (threadIdx.x < COLUMNS) {
                TF_UNROLL
                for (int i = 0; i < TF_SPLINE_ORDER; i++)
                    sums[i] = column[tf_place_in_tile(i, 0, 0)] + weight * cloud.along_x[i];
                TF_UNROLL
                for (int i = 0; i < TF_SPLINE_ORDER; i++)
                    column[tf_place_in_tile(i, 0, 0)] = sums[i];
            }
            __syncwarp();
        }
    }
    if (tile != UINT32_MAX)
        empty_tile(work, tile, values);
}

} // namespace

tf_status tf_cuda_assign_mass(tf_device *device, const tf_assignment *work, tf_error *error)
{
    assign_mass<<<tf_blocks_for(work->count, TF_ASSIGNED_RUN), TF_WARP, 0, tf_stream(device)>>>(*work);
    return tf_launched("assigning the mass to a mesh", error);
}

tf_status tf_cuda_interpolate(tf_device *device, const tf_interpolation *work, tf_error *error)
{
    return tf_for_each_row<tf_read_mesh>(device, work, work->targets.count, "reading the mesh", error);
}
