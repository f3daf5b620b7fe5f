/* The bare pair loop, against which a benchmark measures the walk. */
#include "kernels/cuda/device.cuh"
#include "kernels/physics/gravity/interactions.h"

namespace
{
constexpr int TARGETS = TF_PAIR_LOOP_TILE / TF_BLOCK;

__device__ float4 rounded(const tf_body &body)
{
    return make_float4(static_cast<float>(body.position[0]), static_cast<float>(body.position[1]),
                       static_cast<float>(body.position[2]), static_cast<float>(body.mass));
}

__global__ void sum_all_pairs(const tf_body *bodies, uint32_t count, tf_force *force)
{
    __shared__ float4 tile[TF_BLOCK];
    const tf_softening softening = tf_softening_of(TF_PLUMMER_KERNEL, 1);
    tf_target targets[TARGETS];
    for (int t = 0; t < TARGETS; t++) {
        const float4 body = rounded(bodies[TARGETS * tf_thread() + t]);
        targets[t] = {{body.x, body.y, body.z}};
    }
    for (uint32_t first = 0; first < count; first += TF_BLOCK) {
        tile[threadIdx.x] = rounded(bodies[first + threadIdx.x]);
        __syncthreads();
#pragma unroll 16
        for (const float4 &source : tile) {
            const float position[3] = {source.x, source.y, source.z};
            for (tf_target &target : targets)
                tf_p2p(&target, TF_PLUMMER_KERNEL, softening, position, source.w, false);
        }
        __syncthreads();
    }
    for (int t = 0; t < TARGETS; t++) {
        const float *a = targets[t].acceleration;
        force[TARGETS * tf_thread() + t] = {{a[0], a[1], a[2]}, -targets[t].psi};
    }
}

} // namespace

tf_status tf_cuda_sum_all_pairs(tf_device *device, const tf_all_pairs *work, tf_error *error)
{
    sum_all_pairs<<<work->count / TF_PAIR_LOOP_TILE, TF_BLOCK, 0, tf_stream(device)>>>(
        work->bodies, work->count, work->force);
    return tf_launched("summing all pairs", error);
}
