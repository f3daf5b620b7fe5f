/* The float64 direct sum. It must fill the GPU even for one target, so threads divide the sources: a warp
 * takes a few targets and one slice of the sources, and a second kernel adds the slices in order, if there
 * are several. The slices depend on the number of sources alone, so a target's result does not depend on
 * the other targets. In float32 (round_off > 0) it does, so the targets must then come in a repeatable order.
 */

#include "kernels/cuda/direct_float.cuh"

namespace
{
constexpr int LEAST_SLICE = 2048;

struct target {
    double position[3], softening, acceleration[3], psi;
    uint32_t self;
};

/* The pairs of one source. */
struct pairs {
    double d[TF_WARP_TARGETS][3], square[TF_WARP_TARGETS], softening[TF_WARP_TARGETS];
};

template <tf_softening_kernel formula>
__device__ void add_pairs(target (&targets)[TF_WARP_TARGETS], const pairs &with, uint32_t source, double mass)
{
    TF_UNROLL
    for (int t = 0; t < TF_WARP_TARGETS; t++) {
        target &on = targets[t];
        const tf_direct_pair pair = tf_direct_pair_at(formula, with.softening[t], with.square[t], mass,
                                                      source == on.self || mass == 0);
        on.psi += pair.psi;
        TF_UNROLL
        for (int a = 0; a < 3; a++)
            on.acceleration[a] += pair.a_over_r * with.d[t][a];
    }
}

template <tf_softening_kernel shape>
__device__ void add_class(target (&targets)[TF_WARP_TARGETS], const tf_sources &sources, int source_class)
{
    pairs with;
    TF_UNROLL
    for (int t = 0; t < TF_WARP_TARGETS; t++)
        with.softening[t] = TF_MAX(targets[t].softening, sources.classes.softening[source_class]);
    const uint32_t end = sources.classes.begin[source_class + 1];
    const uint32_t stride = gridDim.y * TF_WARP;
    uint32_t j = sources.classes.begin[source_class] + blockIdx.y * TF_WARP + threadIdx.x;
    for (tf_body next = j < end ? sources.bodies[j] : tf_body{}; j < end; j += stride) {
        const tf_body source = next;
        next = sources.bodies[TF_MIN(j + stride, end - 1)];
        if (sources.softenings) {
            TF_UNROLL
            for (int t = 0; t < TF_WARP_TARGETS; t++)
                with.softening[t] = TF_MAX(targets[t].softening, sources.softenings[j]);
        }
        bool is_soft = false;
        TF_UNROLL
        for (int t = 0; t < TF_WARP_TARGETS; t++) {
            with.square[t] = tf_direct_floor(shape, with.softening[t]);
            TF_UNROLL
            for (int a = 0; a < 3; a++) {
                with.d[t][a] = source.position[a] - targets[t].position[a];
                with.square[t] += with.d[t][a] * with.d[t][a];
            }
            const double support = TF_SPLINE_SUPPORT * with.softening[t];
            is_soft |= shape == TF_SPLINE_KERNEL && with.square[t] < support * support;
        }
        if (is_soft)
            add_pairs<shape>(targets, with, j, source.mass);
        else
            add_pairs<TF_PLUMMER_KERNEL>(targets, with, j, source.mass);
    }
}

/* In a box, where few sources are within a target's cutoff. */
__device__ void add_short_range(target (&targets)[TF_WARP_TARGETS], const tf_direct_sum &sum,
                                int source_class)
{
    const tf_softening_classes &classes = sum.sources.classes;
    const double per_cutoff = 1 / sum.screening.cutoff;
    for (uint32_t j = classes.begin[source_class] + blockIdx.y * TF_WARP + threadIdx.x;
         j < classes.begin[source_class + 1]; j += gridDim.y * TF_WARP) {
        const tf_body source = sum.sources.bodies[j];
        TF_UNROLL
        for (int t = 0; t < TF_WARP_TARGETS; t++) {
            target &on = targets[t];
            double d[3], value = 0, slope = 0;
            TF_UNROLL
            for (int a = 0; a < 3; a++)
                d[a] = TF_NEAREST_IMAGE(source.position[a] - on.position[a], sum.law.box, sum.law.per_box);
            const double square = tf_inner(d, d), u = 1 - square * (per_cutoff * per_cutoff);
            if (u <= 0 || j == on.self || source.mass == 0)
                continue;
            for (int term = sum.screening.degree; term >= 0; term--)
                tf_horner_step(&sum.screening, term, u, &value, &slope);
            const double length = TF_MAX(on.softening, classes.softening[source_class]);
            const tf_direct_pair pair = square < TF_SPLINE_SUPPORT * TF_SPLINE_SUPPORT * length * length
                                            ? tf_short_pair_at(TF_SPLINE_KERNEL, length, square, source.mass,
                                                               false, per_cutoff, value, slope)
                                            : tf_short_pair_at(TF_PLUMMER_KERNEL, 0, square, source.mass,
                                                               false, per_cutoff, value, slope);
            on.psi += pair.psi;
            TF_UNROLL
            for (int a = 0; a < 3; a++)
                on.acceleration[a] += pair.a_over_r * d[a];
        }
    }
}

__device__ void store_force(const tf_direct_sum &sum, uint32_t k, tf_force force)
{
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        force.acceleration[a] *= sum.law.G;
    force.potential *= sum.law.G;
    sum.force[k] = force;
    if (!tf_force_is_finite(&force))
        atomicMin(sum.first_broken, tf_target_index(&sum.targets, k));
}

template <tf_softening_kernel shape> __device__ void sum_slice(const tf_direct_sum &sum, uint32_t first)
{
    const tf_targets &all = sum.targets;
    target targets[TF_WARP_TARGETS] = {};
    TF_UNROLL
    for (int t = 0; t < TF_WARP_TARGETS; t++) {
        const uint32_t index = tf_target_index(&all, TF_MIN(first + t, all.count - 1));
        TF_UNROLL
        for (int a = 0; a < 3; a++)
            targets[t].position[a] = all.bodies[index].position[a];
        targets[t].softening = tf_length_of(&all.classes, all.softenings, index);
        targets[t].self = all.bodies == sum.sources.bodies ? index : UINT32_MAX;
    }
    for (int source_class = 0; source_class < sum.sources.classes.count; source_class++)
        if constexpr (TF_IS_SHORT(shape))
            add_short_range(targets, sum, source_class);
        else
            add_class<shape>(targets, sum.sources, source_class);

    TF_UNROLL
    for (int t = 0; t < TF_WARP_TARGETS; t++) {
        tf_force slice;
        TF_UNROLL
        for (int a = 0; a < 3; a++)
            slice.acceleration[a] = tf_warp_sum(targets[t].acceleration[a]);
        slice.potential = -tf_warp_sum(targets[t].psi);
        if (threadIdx.x > 0 || first + t >= all.count)
            continue;
        if (gridDim.y == 1)
            store_force(sum, first + t, slice);
        else
            sum.workspace[blockIdx.y * all.count + first + t] = slice;
    }
}

template <tf_softening_kernel shape, bool tries_float32>
__global__ void __launch_bounds__(TF_BLOCK_WARPS *TF_WARP, tries_float32 ? 5 : 3)
    sum_slices(const __grid_constant__ tf_direct_sum sum)
{
    const uint32_t first = (blockIdx.x * TF_BLOCK_WARPS + threadIdx.y) * TF_WARP_TARGETS;
    tf_force force = {};
    if (tries_float32 && tf_float_sum<shape>{sum}.run(first, force)) {
        if (threadIdx.x < TF_WARP_TARGETS && first + threadIdx.x < sum.targets.count)
            store_force(sum, first + threadIdx.x, force);
    } else if (first < sum.targets.count) {
        sum_slice<shape>(sum, first);
    }
}

template <tf_softening_kernel shape> auto kernel_for(bool tries_float32)
{
    return tries_float32 ? sum_slices<shape, true> : sum_slices<shape, false>;
}

__global__ void add_slices(const __grid_constant__ tf_direct_sum sum, unsigned slices)
{
    const auto k = static_cast<uint32_t>(tf_thread());
    if (k >= sum.targets.count)
        return;
    tf_force force = {};
    for (unsigned s = 0; s < slices; s++)
        tf_add_force(&force, &sum.workspace[s * sum.targets.count + k]);
    store_force(sum, k, force);
}

} // namespace

tf_status tf_cuda_sum_directly(tf_device *device, const tf_direct_sum *sum, tf_error *error)
{
    const uint32_t sources = sum->sources.classes.begin[sum->sources.classes.count];
    const unsigned slices = sources <= TF_FEW_SOURCES
                                ? 1
                                : TF_MIN(tf_blocks_for(sources, LEAST_SLICE), unsigned{TF_DIRECT_SLICES});
    const dim3 grid(tf_blocks_for(sum->targets.count, size_t{TF_BLOCK_WARPS} * TF_WARP_TARGETS), slices),
        block(TF_WARP, TF_BLOCK_WARPS);
    const bool tries_float32 = sum->round_off > 0 && sources > 0 && slices == 1 && !sum->sources.softenings;
    const auto kernel = TF_IS_SHORT(sum->law.shape)           ? sum_slices<TF_SHORT_SPLINE_KERNEL, false>
                        : sum->law.shape == TF_PLUMMER_KERNEL ? kernel_for<TF_PLUMMER_KERNEL>(tries_float32)
                                                              : kernel_for<TF_SPLINE_KERNEL>(tries_float32);
    kernel<<<grid, block, 0, tf_stream(device)>>>(*sum);
    if (slices > 1)
        add_slices<<<tf_blocks_for(sum->targets.count), TF_BLOCK, 0, tf_stream(device)>>>(*sum, slices);
    return tf_launched("summing exact forces", error);
}
