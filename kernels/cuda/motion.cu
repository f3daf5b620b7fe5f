/* Kicks and drifts, the choice of their lengths, and the external potentials. */
#include "kernels/cuda/device.cuh"
#include "kernels/physics/comoving.h"
#include "kernels/physics/fields/drag.h"
#include "kernels/physics/levels.h"
#include "kernels/physics/prediction.h"

namespace
{
__global__ void kick_drift(const __grid_constant__ tf_kick_drift step)
{
    const size_t k = tf_thread() / 3;
    if (k < step.motion.count)
        tf_kick_drift_axis(&step, tf_moving_row(&step.motion, k), static_cast<int>(tf_thread() % 3));
}

__device__ void leap_comoving(const tf_comoving_leap *leap, size_t thread)
{
    tf_leap_comoving(leap, tf_moving_row(&leap->motion, thread / 3), static_cast<int>(thread % 3));
}

/* A block counts many rows in shared memory, since most bodies fall on a few levels. */
__global__ void choose_levels(const __grid_constant__ tf_level_choice choice)
{
    __shared__ uint32_t bodies[TF_MAX_LEVELS];
    if (threadIdx.x < TF_MAX_LEVELS)
        bodies[threadIdx.x] = 0;
    __syncthreads();
    uint32_t too_fast = 0;
    int deepest = 0;
    for (size_t k = tf_thread(); k < choice.motion.count; k += tf_threads()) {
        int wanted = 0;
        atomicAdd(&bodies[tf_choose_level(&choice, tf_moving_row(&choice.motion, k), &wanted)], 1);
        too_fast += wanted >= choice.levels;
        deepest = TF_MAX(deepest, wanted);
    }
    too_fast = tf_warp_sum(too_fast);
    deepest = tf_warp_highest(deepest);
    if (threadIdx.x % TF_WARP == 0 && deepest > 0) {
        atomicAdd(&choice.report->too_fast, too_fast);
        atomicMax(&choice.report->deepest_wanted, static_cast<uint32_t>(deepest));
    }
    __syncthreads();
    if (threadIdx.x < TF_MAX_LEVELS && bodies[threadIdx.x] > 0)
        atomicAdd(&choice.report->bodies[threadIdx.x], bodies[threadIdx.x]);
}

template <bool is_axisymmetric> __device__ void apply_potential(const tf_potential_work *pass, size_t k)
{
    const size_t row = tf_moving_row(&pass->step.motion, k);
    if (!tf_apply_potential(pass, row, is_axisymmetric))
        atomicMin(pass->first_broken, static_cast<uint32_t>(row));
}

} // namespace

tf_status tf_cuda_kick_drift(tf_device *device, const tf_kick_drift *step, tf_error *error)
{
    kick_drift<<<tf_blocks_for(3 * size_t{step->motion.count}), TF_BLOCK, 0, tf_stream(device)>>>(*step);
    return tf_launched("moving the bodies", error);
}

tf_status tf_cuda_leap_comoving(tf_device *device, const tf_comoving_leap *leap, tf_error *error)
{
    return tf_for_each_row<leap_comoving>(device, leap, 3 * size_t{leap->motion.count}, "moving the bodies",
                                          error);
}

tf_status tf_cuda_wrap(tf_device *device, const tf_wrapping *work, tf_error *error)
{
    return tf_for_each_row<tf_wrap_body>(device, work, work->count, "moving the bodies", error);
}

tf_status tf_cuda_drift(tf_device *device, const tf_drift *drift, tf_error *error)
{
    return tf_for_each_row<tf_drift_row>(device, drift, drift->count, "moving the bodies", error);
}

tf_status tf_cuda_choose_levels(tf_device *device, const tf_level_choice *choice, tf_error *error)
{
    const size_t per_block = choice->motion.count < 1 << 21 ? TF_BLOCK : 8 * TF_BLOCK;
    choose_levels<<<tf_blocks_for(choice->motion.count, per_block), TF_BLOCK, 0, tf_stream(device)>>>(
        *choice);
    return tf_launched("choosing the bodies' steps", error);
}

tf_status tf_cuda_apply_potential(tf_device *device, const tf_potential_work *pass, tf_error *error)
{
    const auto launch = tf_is_axisymmetric(&pass->potential)
                            ? tf_for_each_row<apply_potential<true>, tf_potential_work>
                            : tf_for_each_row<apply_potential<false>, tf_potential_work>;
    return launch(device, pass, pass->step.motion.count, "adding an external field", error);
}

tf_status tf_cuda_apply_drag(tf_device *device, const tf_drag *drag, tf_error *error)
{
    return tf_for_each_row<tf_apply_drag>(device, drag, drag->motion.count, "adding friction", error);
}
