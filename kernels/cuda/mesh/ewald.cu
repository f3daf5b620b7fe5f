/* The waves of Ewald's sum. A block takes a part of the bodies, and each of its threads a line of waves. */
#include "kernels/cuda/device.cuh"
#include "kernels/physics/mesh/long_range.h"

namespace
{
constexpr int LINES = TF_EWALD_SIDE * TF_EWALD_SIDE, BATCH = 40;

__global__ void __launch_bounds__(LINES) sum_waves(const __grid_constant__ tf_wave_sum work)
{
    __shared__ tf_complex phases[BATCH][3][TF_EWALD_SIDE];
    __shared__ double masses[BATCH];
    tf_complex sums[TF_EWALD_LINE] = {};
    const uint32_t end = tf_part_begin(&work, blockIdx.x + 1);
    for (uint32_t first = tf_part_begin(&work, blockIdx.x); first < end; first += BATCH) {
        const uint32_t count = TF_MIN(end - first, BATCH), own = threadIdx.x / 3, axis = threadIdx.x % 3;
        if (own < count)
            tf_list_phases(-work.bodies[first + own].position[axis] * work.per_box, phases[own][axis]);
        if (threadIdx.x < count)
            masses[threadIdx.x] = work.bodies[first + threadIdx.x].mass;
        __syncthreads();
        for (uint32_t b = 0; b < count; b++) {
            const tf_complex both = tf_times_complex(phases[b][0][threadIdx.x / TF_EWALD_SIDE],
                                                     phases[b][1][threadIdx.x % TF_EWALD_SIDE]);
            const double real = masses[b] * both.real, imaginary = masses[b] * both.imaginary;
            TF_UNROLL
            for (int z = 0; z < TF_EWALD_LINE; z++) {
                const tf_complex along = phases[b][2][TF_EWALD_NUMBER + z];
                sums[z].real = sums[z].real + real * along.real - imaginary * along.imaginary;
                sums[z].imaginary = sums[z].imaginary + real * along.imaginary + imaginary * along.real;
            }
        }
        __syncthreads();
    }
    TF_UNROLL
    for (int z = 0; z < TF_EWALD_LINE; z++)
        work.sums[tf_thread() * TF_EWALD_LINE + z] = sums[z];
}

} // namespace

tf_status tf_cuda_sum_waves(tf_device *device, const tf_wave_sum *work, tf_error *error)
{
    sum_waves<<<work->parts, LINES, 0, tf_stream(device)>>>(*work);
    return tf_launched("summing exact forces", error);
}

tf_status tf_cuda_add_waves(tf_device *device, const tf_wave_addition *work, tf_error *error)
{
    return tf_for_each_row<tf_add_waves>(device, work, work->to.targets.count, "summing exact forces", error);
}
