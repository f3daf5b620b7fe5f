/* The float64 direct sum. It must fill the GPU even for one target, so threads divide the sources: a warp
 * takes a few targets and one slice of the sources, and a second kernel adds the slices in order. The slices
 * depend on the number of sources alone, so a target's result does not depend on its company. */
#include "kernels/cuda/device.cuh"
#include "kernels/physics/direct.h"

namespace
{
constexpr int WARP_TARGETS = 4, BLOCK_WARPS = 4, LEAST_SLICE = 2048;

struct target {
    double position[3], softening, acceleration[3], psi;
    uint32_t self;
};

template <tf_softening_kernel shape>
__device__ void add_class(target (&targets)[WARP_TARGETS], const tf_sources &sources, int source_class)
{
    double softening[WARP_TARGETS];
    TF_UNROLL
    for (int t = 0; t < WARP_TARGETS; t++)
        softening[t] = TF_MAX(targets[t].softening, sources.classes.softening[source_class]);
    const uint32_t end = sources.classes.begin[source_class + 1];
    for (uint32_t j = sources.classes.begin[source_class] + blockIdx.y * TF_WARP + threadIdx.x; j < end;
         j += gridDim.y * TF_WARP) {
        const tf_body source = sources.bodies[j];
        TF_UNROLL
        for (int t = 0; t < WARP_TARGETS; t++) {
            target &on = targets[t];
            const double d[3] = {source.position[0] - on.position[0], source.position[1] - on.position[1],
                                 source.position[2] - on.position[2]};
            double a_over_r = 0, psi = 0;
            tf_direct_pair(shape, softening[t], d[0] * d[0] + d[1] * d[1] + d[2] * d[2],
                           j == on.self ? 0 : source.mass, &a_over_r, &psi);
            on.psi += psi;
            TF_UNROLL
            for (int a = 0; a < 3; a++)
                on.acceleration[a] += a_over_r * d[a];
        }
    }
}

template <tf_softening_kernel shape> __global__ void sum_slices(const __grid_constant__ tf_direct_sum sum)
{
    const tf_targets &all = sum.targets;
    const uint32_t first = (blockIdx.x * BLOCK_WARPS + threadIdx.y) * WARP_TARGETS;
    if (first >= all.count)
        return;
    target targets[WARP_TARGETS] = {};
    TF_UNROLL
    for (int t = 0; t < WARP_TARGETS; t++) {
        const uint32_t index = tf_target_index(&all, TF_MIN(first + t, all.count - 1));
        TF_UNROLL
        for (int a = 0; a < 3; a++)
            targets[t].position[a] = all.bodies[index].position[a];
        targets[t].softening = all.classes.softening[tf_class_of(&all.classes, index)];
        targets[t].self = all.bodies == sum.sources.bodies ? index : UINT32_MAX;
    }
    for (int source_class = 0; source_class < sum.sources.classes.count; source_class++)
        add_class<shape>(targets, sum.sources, source_class);

    const auto add = [](double a, double b) { return a + b; };
    TF_UNROLL
    for (int t = 0; t < WARP_TARGETS; t++) {
        tf_force slice;
        TF_UNROLL
        for (int a = 0; a < 3; a++)
            slice.acceleration[a] = tf_warp_reduce(targets[t].acceleration[a], add);
        slice.potential = -tf_warp_reduce(targets[t].psi, add);
        if (threadIdx.x == 0 && first + t < all.count)
            sum.workspace[blockIdx.y * all.count + first + t] = slice;
    }
}

__global__ void add_slices(const __grid_constant__ tf_direct_sum sum, unsigned slices)
{
    const auto k = static_cast<uint32_t>(tf_thread());
    if (k >= sum.targets.count)
        return;
    tf_force force = {};
    for (unsigned s = 0; s < slices; s++) {
        const tf_force slice = sum.workspace[s * sum.targets.count + k];
        TF_UNROLL
        for (int a = 0; a < 3; a++)
            force.acceleration[a] += sum.law.G * slice.acceleration[a];
        force.potential += sum.law.G * slice.potential;
    }
    sum.force[k] = force;
    if (!tf_force_is_finite(&force))
        atomicMin(sum.first_broken, tf_target_index(&sum.targets, k));
}

} // namespace

tf_status tf_cuda_sum_directly(tf_device *device, const tf_direct_sum *sum, tf_error *error)
{
    const tf_softening_classes &sources = sum->sources.classes;
    const unsigned slices =
        TF_MIN(tf_blocks_for(sources.begin[sources.count], LEAST_SLICE), unsigned{TF_DIRECT_SLICES});
    const dim3 grid(tf_blocks_for(sum->targets.count, size_t{BLOCK_WARPS} * WARP_TARGETS), slices),
        block(TF_WARP, BLOCK_WARPS);
    const auto kernel =
        sum->law.shape == TF_PLUMMER_KERNEL ? sum_slices<TF_PLUMMER_KERNEL> : sum_slices<TF_SPLINE_KERNEL>;
    kernel<<<grid, block, 0, tf_stream(device)>>>(*sum);
    add_slices<<<tf_blocks_for(sum->targets.count), TF_BLOCK, 0, tf_stream(device)>>>(*sum, slices);
    return tf_launched("summing exact forces", error);
}
