/* The direct sum of few sources in float32, which is three times as fast as float64 on the best cards.
 *
 * Bodies are in no order, so there is no compact frame. Each offset from the block's first target is held as
 * the sum of two floats instead. The unit of length is far larger than the block's extent. A pair that is too
 * close for two floats then overflows r^-3, which sends the warp to float64. */
#ifndef TF_CUDA_DIRECT_FLOAT_CUH
#define TF_CUDA_DIRECT_FLOAT_CUH

#include <cfloat>

#include "kernels/cuda/device.cuh"
#include "kernels/physics/gravity/direct.h"
#include "kernels/physics/gravity/softening.h"

/* A warp takes a few targets, and its lanes divide the sources. */
constexpr int TF_WARP_TARGETS = 4, TF_BLOCK_WARPS = 4;

struct tf_split_body {
    alignas(16) float high[3];
    float mass, low[3];
};

template <tf_softening_kernel shape> struct tf_float_sum {
    static constexpr int TILE = TF_BLOCK_WARPS * TF_WARP;

    struct target {
        tf_split_body at;
        uint32_t self;
        double length; /* its softening, in the unit */
        tf_softening softening;
        float acceleration[3], psi, pulls; /* the last is the sum of their sizes */
    };

    const tf_direct_sum &sum;
    double origin[3] = {}, per_length = 0, per_mass = 1 / sum.sources.mass_unit;
    target targets[TF_WARP_TARGETS] = {};

    __device__ tf_split_body split(const tf_body &body) const
    {
        tf_split_body parts;
        TF_UNROLL
        for (int a = 0; a < 3; a++) {
            const double offset = (body.position[a] - origin[a]) * per_length;
            parts.high[a] = tf_to_float(offset);
            parts.low[a] = tf_to_float(offset - parts.high[a]);
        }
        parts.mass = tf_to_float(body.mass * per_mass);
        return parts;
    }

    /* The unit follows from the block's targets, and from some sources in case there is only one. */
    __device__ void load_targets(uint32_t first)
    {
        const tf_targets &all = sum.targets;
        const auto index_of = [&](uint32_t k) { return tf_target_index(&all, TF_MIN(k, all.count - 1)); };
        const uint32_t block = blockIdx.x * TF_BLOCK_WARPS * TF_WARP_TARGETS,
                       sources = sum.sources.classes.begin[sum.sources.classes.count];
        const tf_body zero = all.bodies[index_of(block)],
                      other = threadIdx.x < TF_BLOCK_WARPS * TF_WARP_TARGETS
                                  ? all.bodies[index_of(block + threadIdx.x)]
                                  : sum.sources.bodies[threadIdx.x % sources];
        double extent = 0;
        TF_UNROLL
        for (int a = 0; a < 3; a++) {
            origin[a] = zero.position[a];
            extent += fabs(other.position[a] - origin[a]);
        }
        per_length = 0x1p-16F / tf_warp_max(tf_to_float(extent));
        TF_UNROLL
        for (int t = 0; t < TF_WARP_TARGETS; t++) {
            const uint32_t index = index_of(first + t);
            targets[t].at = split(all.bodies[index]);
            targets[t].self = all.bodies == sum.sources.bodies ? index : UINT32_MAX;
            targets[t].length = all.classes.softening[tf_class_of(&all.classes, index)] * per_length;
        }
    }

    /* `is_special`: the source may be a target, or massless and on top of one. */
    template <bool is_special> __device__ void add_source(const tf_split_body &source, uint32_t index)
    {
        TF_UNROLL
        for (target &on : targets) {
            float d[3], square = on.softening.floor;
            TF_UNROLL
            for (int a = 0; a < 3; a++) {
                d[a] = (source.high[a] - on.at.high[a]) + (source.low[a] - on.at.low[a]);
                square += d[a] * d[a];
            }
            const bool is_void = is_special && (index == on.self || source.mass == 0);
            const float mass = is_void ? 0 : source.mass;
            square = is_void ? 1 : square;
            const float inverse = rsqrtf(square);
            tf_pair pair = tf_plummer_pair(square, 1);
            if (shape == TF_SPLINE_KERNEL && square < on.softening.support2)
                pair = tf_spline_pair(on.softening, square, 1);
            const float a_over_r = mass * pair.a_over_r;
            on.psi += mass * pair.psi;
            on.pulls +=
                shape == TF_SPLINE_KERNEL ? a_over_r * (square * inverse) : mass * (inverse * inverse);
            TF_UNROLL
            for (int a = 0; a < 3; a++)
                on.acceleration[a] += a_over_r * d[a];
        }
    }

    __device__ void add_class(int source_class, tf_split_body *tile)
    {
        const tf_softening_classes &classes = sum.sources.classes;
        const uint32_t end = classes.begin[source_class + 1], own = threadIdx.y * TF_WARP + threadIdx.x;
        uint32_t lowest = UINT32_MAX, highest = 0;
        TF_UNROLL
        for (target &on : targets) {
            on.softening =
                tf_softening_of(shape, TF_MAX(on.length, classes.softening[source_class] * per_length));
            lowest = min(lowest, on.self);
            highest = max(highest, on.self);
        }
        uint32_t first = classes.begin[source_class];
        for (tf_body next = sum.sources.bodies[TF_MIN(first + own, end - 1)]; first < end; first += TILE) {
            tf_split_body source = split(next);
            next = sum.sources.bodies[TF_MIN(first + TILE + own, end - 1)];
            source.mass = first + own < end ? source.mass : 0;
            __syncthreads();
            tile[own] = source;
            const bool has_void = __syncthreads_or(source.mass == 0);
            if (has_void || (lowest < first + TILE && highest >= first)) {
#pragma unroll 1
                for (uint32_t k = threadIdx.x; k < TILE; k += TF_WARP)
                    add_source<true>(tile[k], first + k);
            } else {
                TF_UNROLL
                for (int k = 0; k < TILE; k += TF_WARP)
                    add_source<false>(tile[k + threadIdx.x], 0);
            }
        }
    }

    /* Lane t gets the force on target first + t, for G = 1. Returns whether all of the warp's are precise
     * enough. */
    __device__ bool run(uint32_t first, tf_force &force)
    {
        __shared__ tf_split_body tile[TILE];
        load_targets(first);
        for (int source_class = 0; source_class < sum.sources.classes.count; source_class++)
            add_class(source_class, tile);
        float a[3] = {}, psi = 0, pulls = 0;
        TF_UNROLL
        for (int t = 0; t < TF_WARP_TARGETS; t++) {
            const auto take = [&](float &own, float part) {
                const float whole = tf_warp_sum(part);
                own = threadIdx.x % TF_WARP_TARGETS == t ? whole : own;
            };
            TF_UNROLL
            for (int axis = 0; axis < 3; axis++)
                take(a[axis], targets[t].acceleration[axis]);
            take(psi, targets[t].psi);
            take(pulls, targets[t].pulls);
        }
        const double unit = sum.sources.mass_unit * per_length;
        force = {{a[0] * unit * per_length, a[1] * unit * per_length, a[2] * unit * per_length}, -psi * unit};
        const float magnitude = fabsf(a[0]) + fabsf(a[1]) + fabsf(a[2]), underflow = 1e-18F;
        return __all_sync(TF_WHOLE_WARP, magnitude > underflow && magnitude + psi < FLT_MAX &&
                                             8 * FLT_EPSILON * pulls <= sum.round_off * magnitude);
    }
};

#endif
