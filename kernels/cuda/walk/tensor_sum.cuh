/* P2P and M2P on tensor cores, for tiles of 16 targets x and 8 sources y.
 *
 * One matrix product gives r^2 = x^2 + y^2 - 2 x.y, from float16 values that are split into a high and a low
 * part. The lanes turn that into weights w, such as m / r^3. A second product, in tf32, takes the weights
 * where they lie and sums w y and w. The acceleration is the first sum less x times the second.
 *
 * A near cell's quadrupole adds G / r^5 to psi, where G = d.K d, d = x - y, and K is three times the
 * traceless part of its mass times tf_multipole's moments. G is a polynomial in x, and so a third product. A
 * fourth sums its coefficients over r^5, which gives the part of the acceleration that goes as the gradient
 * of G.
 *
 * All this is less precise than float32, so a guard bounds the round-off. */
#ifndef TF_CUDA_WALK_TENSOR_SUM_CUH
#define TF_CUDA_WALK_TENSOR_SUM_CUH

#include <cuda_fp16.h>

#include "kernels/cuda/walk/walk.cuh"

/* tf32 keeps ten bits of a weight. It cuts off the rest, which takes 3.5e-4 on average, with this scatter. */
constexpr float TF_WEIGHT_BIAS = 3.5e-4F, TF_WEIGHT_NOISE = 2e-4F;
constexpr float TF_SQUARE_NOISE = 1.5e-7F; /* of r^2 between nearby bodies, in the group's frame */

constexpr float TF_MAX_SQUARE = 0x1p15F; /* float16 holds twice this */

/* The round-off in a near cell's pull. The terms of r^2 and of G cancel where it is close to a target. */
__device__ inline float tf_cell_noise(const tf_multipole &cell, const tf_mac_result &mac)
{
    return mac.monopole * (TF_WEIGHT_NOISE + mac.to_gap2 * (1.5F * TF_SQUARE_NOISE +
                                                            10 * TF_WEIGHT_NOISE * cell.trace * mac.to_gap2));
}

struct tf_tensor_memory {
    float4 targets[TF_GROUP_BODIES]; /* w has the bits of the index. Spare entries repeat the last */
    union {
        /* A batch of sources. Rows are padded so that the lanes of a product read different banks. */
        struct {
            uint2 distance[TF_WARP][4];
            float moments[8][TF_WARP + 8]; /* the high and low parts of the mass times y, and of the mass */
            float mass[TF_WARP], trace[TF_WARP];
            float constant[TF_WARP]; /* of G; for a body, the bits of its index */
            float coefficients[8][TF_WARP + 8];
        };
        /* The results, by target. */
        struct {
            float4 sums[TF_GROUP_BODIES], psi[TF_GROUP_BODIES], slopes[TF_GROUP_BODIES][2];
        };
    };
};

/* A lane's four entries of a tile, for its two targets and two sources. */
struct tf_tile {
    float at[4];
};

struct tf_weights {
    tf_tile a_over_r, inverse5;
    float psi[2];
};

__device__ inline float tf_for_entry(float2 sources, int entry)
{
    return entry % 2 ? sources.y : sources.x;
}

/* The spline's two are not inlined, since copies for every tile would overflow the instruction cache. */
__device__ __noinline__ static tf_weights tf_spline_pairs(tf_softening softening, tf_tile squares,
                                                          float2 mass)
{
    tf_weights weights = {};
    TF_UNROLL
    for (int e = 0; e < 4; e++) {
        const tf_pair pair = tf_spline_pair(softening, fmaxf(squares.at[e], softening.floor), 1);
        weights.psi[e / 2] += tf_for_entry(mass, e) * pair.psi;
        weights.a_over_r.at[e] = pair.a_over_r;
    }
    return weights;
}

/* `trace` includes the mass. The square is kept from 0, where round-off in G would be magnified. */
__device__ __noinline__ static tf_weights tf_spline_cells(tf_softening softening, tf_tile squares, tf_tile G,
                                                          float2 mass, float2 trace)
{
    tf_weights weights = {};
    TF_UNROLL
    for (int e = 0; e < 4; e++) {
        const float square = fmaxf(squares.at[e], 1e-5F * softening.support2);
        tf_radial radial = tf_radial_at(TF_PLUMMER_KERNEL, softening, square);
        tf_soften_radial(&radial, softening, square);
        const float *c = radial.c, inverse2 = radial.inverse * radial.inverse,
                    inverse3 = inverse2 * radial.inverse;
        const float m = tf_for_entry(mass, e), isotropic = tf_for_entry(trace, e) * inverse2,
                    along = (G.at[e] * inverse2 * inverse2 + isotropic) * (1.0F / 3);
        weights.psi[e / 2] += radial.inverse * (m * c[0] + isotropic * c[1] + along * c[2]);
        weights.a_over_r.at[e] = -inverse3 * (m * c[1] + 5.0F / 3 * isotropic * c[2] + along * c[3]);
        weights.inverse5.at[e] = c[2] * (1.0F / 3) * inverse3 * inverse2;
    }
    return weights;
}

/* In a product, lane 4 g + t has the entries in rows g and g + 8, and columns 2 t and 2 t + 1. */
template <tf_softening_kernel shape> struct tf_tensor_sum {
    static constexpr int TILES = TF_GROUP_BODIES / TF_TILE_TARGETS, BLOCKS = TF_WARP / 8;

    tf_tensor_memory &shared;
    const uint32_t count;

    const uint32_t g = threadIdx.x / 4, t = threadIdx.x % 4;
    tf_softening softening = {};
    uint32_t targets[TILES][4] = {};
    tf_tile sums[TILES] = {}, monomials[TILES] = {}, slopes[TILES] = {};
    float psi[TILES][2] = {};
    float least_mass = FLT_MAX, most_mass = 0;     /* of the bodies that this lane has staged */
    float cbrt_least_mass = 0, cbrt_most_mass = 0; /* of the whole warp's, after `finish` */
    uint32_t largest_square = 0; /* the bits of that of any source, so that a NaN counts as large */

    /* The leading bits, which both float16 and tf32 hold exactly. */
    __device__ static float high(float value)
    {
        return __uint_as_float(__float_as_uint(value) & 0xffffe000U);
    }
    __device__ static float rounded_to_tf32(float value)
    {
        return __uint_as_float(__float_as_uint(value) + 0x1000U);
    }
    __device__ static uint32_t halves(float first, float second)
    {
        const __half2 both = __floats2half2_rn(first, second);
        return *reinterpret_cast<const uint32_t *>(&both);
    }

    __device__ tf_tile find_squares(int tile, uint2 sources) const
    {
        tf_tile d = {};
#if __CUDA_ARCH__ >= 800
        const uint32_t *a = targets[tile];
        asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
            "{%10,%10,%10,%10};"
            : "=f"(d.at[0]), "=f"(d.at[1]), "=f"(d.at[2]), "=f"(d.at[3])
            : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(sources.x), "r"(sources.y), "f"(0.0F));
#endif
        return d;
    }

    /* `a` is laid out as a result is. That permutes the inner index, so `b` holds rows 2 t and 2 t + 1 of
     * column g. */
    __device__ static void add_product(tf_tile &sum, const tf_tile &a, float2 b)
    {
#if __CUDA_ARCH__ >= 800
        asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
            "{%0,%1,%2,%3};"
            : "+f"(sum.at[0]), "+f"(sum.at[1]), "+f"(sum.at[2]), "+f"(sum.at[3])
            : "r"(__float_as_uint(a.at[0])), "r"(__float_as_uint(a.at[2])), "r"(__float_as_uint(a.at[1])),
              "r"(__float_as_uint(a.at[3])), "r"(__float_as_uint(b.x)), "r"(__float_as_uint(b.y)));
#endif
    }

    /* This lane's two sources of a block. */
    __device__ float2 two_of(const float *row, int block) const
    {
        return *reinterpret_cast<const float2 *>(row + 8 * block + 2 * t);
    }
    __device__ const float4 &target_of(int tile, int half) const
    {
        return shared.targets[16 * tile + 8 * half + g];
    }

    /* Lanes with t below 3 take an axis, and the others x^2 and y^2. */
    __device__ void load_targets()
    {
        TF_UNROLL
        for (int k = 0; k < 2 * TILES; k++) {
            const float own = reinterpret_cast<const float *>(shared.targets)[k * TF_WARP + threadIdx.x];
            const float4 x = target_of(k / 2, k % 2);
            const float value = t < 3 ? -2 * own : x.x * x.x + x.y * x.y + x.z * x.z;
            targets[k / 2][k % 2] = halves(high(value), value - high(value));
            targets[k / 2][2 + k % 2] = t < 3 ? targets[k / 2][k % 2] : halves(1, 1);
        }
    }

    /* The products will see `scale` times r^2, of which `square` is y's part, and sum `factor` times the
     * weights. */
    __device__ void stage(const float (&y)[3], float square, float scale, float factor)
    {
        uint32_t parts[6];
        TF_UNROLL
        for (int a = 0; a < 4; a++) {
            const float moment = a < 3 ? factor * y[a] : factor;
            shared.moments[2 * a][threadIdx.x] = moment;
            shared.moments[2 * a + 1][threadIdx.x] = moment - high(moment);
            if (a < 3) {
                const float value = scale * y[a], rest = value - high(value);
                parts[2 * a] = halves(high(value), high(value));
                parts[2 * a + 1] = halves(rest, rest);
            }
        }
        square *= scale;
        largest_square = max(largest_square, __float_as_uint(square));
        auto *distance = reinterpret_cast<uint4 *>(shared.distance[threadIdx.x]);
        distance[0] = make_uint4(parts[0], parts[1], parts[2], parts[3]);
        distance[1] =
            make_uint4(parts[4], parts[5], halves(scale, scale), halves(high(square), square - high(square)));
    }

    /* Puts each target so far from itself that it feels nothing. */
    __device__ void hide_selves(tf_tile &squares, int tile, int block) const
    {
        const float2 sources = two_of(shared.constant, block);
        TF_UNROLL
        for (int e = 0; e < 4; e++)
            squares.at[e] =
                __float_as_uint(tf_for_entry(sources, e)) == __float_as_uint(target_of(tile, e / 2).w)
                    ? FLT_MAX
                    : squares.at[e];
    }

    /* Positive floats are ordered as integers are, of which the GPU compares three at once. */
    __device__ bool reaches_support(const tf_tile &squares) const
    {
        const float *r2 = squares.at;
        const int least = min(min(min(__float_as_int(r2[0]), __float_as_int(r2[1])), __float_as_int(r2[2])),
                              __float_as_int(r2[3]));
        return __any_sync(TF_WHOLE_WARP, least < __float_as_int(softening.support2));
    }

    __device__ void add_pairs(int tile, const tf_tile &squares, float2 mass, float2 moments)
    {
        tf_tile weights;
        TF_UNROLL
        for (int e = 0; e < 4; e++) {
            const tf_pair pair = tf_plummer_pair(squares.at[e], 1);
            psi[tile][e / 2] += tf_for_entry(mass, e) * pair.psi;
            weights.at[e] = pair.a_over_r;
        }
        add_product(sums[tile], weights, moments);
    }

    __device__ void add_weights(int tile, const tf_weights &weights, float2 moments)
    {
        psi[tile][0] += weights.psi[0];
        psi[tile][1] += weights.psi[1];
        add_product(sums[tile], weights.a_over_r, moments);
    }

    __device__ void add_plummer_batch(bool has_selves)
    {
        uint2 sources[BLOCKS];
        float2 moments[BLOCKS], masses[BLOCKS];
        TF_UNROLL
        for (int block = 0; block < BLOCKS; block++) {
            sources[block] = shared.distance[8 * block + g][t];
            moments[block] = two_of(shared.moments[g], block);
            masses[block] = two_of(shared.mass, block);
        }
        TF_UNROLL
        for (int tile = 0; tile < TILES; tile++) {
            if (tile > 0 && 16 * tile >= count)
                break;
            tf_tile squares[BLOCKS];
            TF_UNROLL
            for (int block = 0; block < BLOCKS; block++)
                squares[block] = find_squares(tile, sources[block]);
            if (has_selves) {
                TF_UNROLL
                for (int block = 0; block < BLOCKS; block++)
                    hide_selves(squares[block], tile, block);
            }
            TF_UNROLL
            for (int block = 0; block < BLOCKS; block++)
                add_pairs(tile, squares[block], masses[block], moments[block]);
        }
    }

    /* A block at a time, since unrolled loops would overflow the instruction cache. */
    __device__ void add_spline_block(int block, bool has_selves, bool may_be_soft)
    {
        const uint2 sources = shared.distance[8 * block + g][t];
        const float2 moments = two_of(shared.moments[g], block), masses = two_of(shared.mass, block);
        tf_tile squares[TILES];
        TF_UNROLL
        for (int tile = 0; tile < TILES; tile++)
            if (tile < 3 || count > 48)
                squares[tile] = find_squares(tile, sources);
        if (!has_selves && !may_be_soft) {
            add_pairs(0, squares[0], masses, moments);
            add_pairs(1, squares[1], masses, moments);
            if (count > 32)
                add_pairs(2, squares[2], masses, moments);
            if (count > 48)
                add_pairs(3, squares[3], masses, moments);
            return;
        }
        TF_UNROLL
        for (int tile = 0; tile < TILES; tile++) {
            if (tile > 0 && 16 * tile >= count)
                break;
            if (has_selves)
                hide_selves(squares[tile], tile, block);
            if (reaches_support(squares[tile]))
                add_weights(tile, tf_spline_pairs(softening, squares[tile], masses), moments);
            else
                add_pairs(tile, squares[tile], masses, moments);
        }
    }

    /* Each lane brings one body, and its index if that may be a target's. One that is 128 frame units away or
     * more has its r^2 scaled by a power of four into [2^12, 2^14), so that float16 holds it. For the last
     * two arguments, see add_cells. */
    __device__ void add_bodies(const float (&y)[3], float mass, uint32_t self, uint32_t batch, bool is_soft)
    {
        const float square = softening.floor + tf_dot(y, y);
        const int halvings = max((__float_as_int(square) >> 23) - 127 - 12, 0) / 2;
        const float shrink = __int_as_float((127 - halvings) << 23), scale = shrink * shrink;
        stage(y, square, scale, mass * shrink * scale);
        shared.mass[threadIdx.x] = mass * shrink;
        shared.constant[threadIdx.x] = __uint_as_float(self);
        least_mass = mass > 0 ? fminf(least_mass, mass) : least_mass;
        most_mass = fmaxf(most_mass, mass);
        const unsigned selves = __ballot_sync(TF_WHOLE_WARP, self != UINT32_MAX),
                       soft = shape == TF_SPLINE_KERNEL ? __ballot_sync(TF_WHOLE_WARP, is_soft) : 0;
        __syncwarp();
        if (shape == TF_PLUMMER_KERNEL)
            add_plummer_batch(selves != 0);
#pragma unroll 1
        for (int block = 0; shape == TF_SPLINE_KERNEL && block < BLOCKS && 8 * block < batch; block++)
            add_spline_block(block, selves >> 8 * block & 0xff, soft >> 8 * block & 0xff);
        __syncwarp();
    }

    /* G's terms go as xx - zz, yy - zz, yz, zx, xy, x, y and z. This lane has terms t and t + 4. */
    __device__ void find_monomials()
    {
        TF_UNROLL
        for (int k = 0; k < 2 * TILES; k++) {
            const float *x = reinterpret_cast<const float *>(&target_of(k / 2, k % 2));
            const float own = x[t % 3 > 0], z = x[2], other = x[t == 0 ? 1 : t - 1];
            monomials[k / 2].at[k % 2 * 2] = rounded_to_tf32(t < 2 ? own * own - z * z : own * z);
            monomials[k / 2].at[k % 2 * 2 + 1] = rounded_to_tf32(t == 0 ? own * other : other);
        }
    }

    /* With Plummer's formula the trace adds to psi only through the softening. */
    __device__ void stage_cell(const tf_multipole &cell)
    {
        const float *y = cell.position;
        float square[3], cross[3], ky[3];
        TF_UNROLL
        for (int a = 0; a < 3; a++) {
            square[a] = cell.mass * (3 * cell.square[a] - cell.trace);
            cross[a] = cell.mass * 3 * cell.cross[a];
        }
        TF_UNROLL
        for (int a = 0; a < 3; a++)
            ky[a] =
                square[a] * y[a] + cross[(a + 2) % 3] * y[(a + 1) % 3] + cross[(a + 1) % 3] * y[(a + 2) % 3];
        const float terms[8] = {square[0],    square[1],  2 * cross[0], 2 * cross[1],
                                2 * cross[2], -2 * ky[0], -2 * ky[1],   -2 * ky[2]};
        TF_UNROLL
        for (int k = 0; k < 8; k++)
            shared.coefficients[k][threadIdx.x] = rounded_to_tf32(terms[k]);
        shared.constant[threadIdx.x] = tf_dot(y, ky) - cell.mass * cell.trace * softening.floor;
        shared.mass[threadIdx.x] = cell.mass;
        if (shape == TF_SPLINE_KERNEL)
            shared.trace[threadIdx.x] = cell.mass * cell.trace;
        stage(cell.position, softening.floor + tf_dot(y, y), 1, 1);
    }

    __device__ static tf_weights plummer_cells(const tf_tile &squares, const tf_tile &G, float2 mass)
    {
        tf_weights weights;
        TF_UNROLL
        for (int e = 0; e < 4; e++) {
            const float inverse = rsqrtf(squares.at[e]), inverse2 = inverse * inverse;
            weights.inverse5.at[e] = inverse2 * inverse2 * inverse;
            const float monopole = tf_for_entry(mass, e) * inverse,
                        both = monopole + G.at[e] * weights.inverse5.at[e];
            weights.psi[e / 2] = e % 2 ? weights.psi[e / 2] + both : both;
            weights.a_over_r.at[e] = (both + 4 * (both - monopole)) * inverse2;
        }
        return weights;
    }

    /* Each lane brings one cell. Those from `batch` on are massless. `is_soft`: a target may be within its
     * support. */
    __device__ void add_cells(const tf_multipole &cell, uint32_t batch, bool is_soft)
    {
        stage_cell(cell);
        const unsigned soft = shape == TF_SPLINE_KERNEL ? __ballot_sync(TF_WHOLE_WARP, is_soft) : 0;
        __syncwarp();
#pragma unroll 1
        for (int block = 0; block < BLOCKS && 8 * block < batch; block++) {
            const uint2 sources = shared.distance[8 * block + g][t];
            const float2 moments = two_of(shared.moments[g], block), mass = two_of(shared.mass, block),
                         constant = two_of(shared.constant, block);
            const float2 by_source = two_of(shared.coefficients[g], block),
                         by_term = {shared.coefficients[t][8 * block + g],
                                    shared.coefficients[t + 4][8 * block + g]};
            const auto add_tile = [&](int tile, bool may_be_soft) {
                const tf_tile squares = find_squares(tile, sources);
                tf_tile G = {{constant.x, constant.y, constant.x, constant.y}};
                add_product(G, monomials[tile], by_term);
                const tf_weights weights =
                    may_be_soft ? tf_spline_cells(softening, squares, G, mass, two_of(shared.trace, block))
                                : plummer_cells(squares, G, mass);
                add_weights(tile, weights, moments);
                add_product(slopes[tile], weights.inverse5, by_source);
            };
            if (soft >> 8 * block & 0xff) {
                TF_UNROLL
                for (int tile = 0; tile < TILES; tile++)
                    if (16 * tile < count)
                        add_tile(tile, true);
                continue;
            }
            /* The first two go together, since a tile alone waits for its products. */
            add_tile(0, false);
            add_tile(1, false);
            if (count > 32)
                add_tile(2, false);
            if (count > 48)
                add_tile(3, false);
        }
        __syncwarp();
    }

    __device__ void finish()
    {
        TF_UNROLL
        for (int k = 0; k < 2 * TILES; k++) {
            const float *sum = sums[k / 2].at + k % 2 * 2, *slope = slopes[k / 2].at + k % 2 * 2;
            const uint32_t entry = k * TF_WARP + threadIdx.x;
            reinterpret_cast<float *>(shared.sums)[entry] = sum[0] + sum[1];
            reinterpret_cast<float *>(shared.psi)[entry] = psi[k / 2][k % 2];
            reinterpret_cast<float2 *>(shared.slopes)[entry] = make_float2(slope[0], slope[1]);
        }
        cbrt_least_mass = __powf(__uint_as_float(~tf_warp_max(~__float_as_uint(least_mass))), 1.0F / 3);
        cbrt_most_mass = __powf(tf_warp_max(most_mass), 1.0F / 3);
        __syncwarp();
    }

    /* After `finish`: the round-off in target k's acceleration by the bodies, or NaN if there is no telling.
     * With S the sum of m / r^3, no body is nearer than cbrt(least mass / S), and the root of the sum of the
     * squared pulls is at most cbrt(most mass S^2). It is typically half of that. `softening2` is the least
     * of any pair. */
    __device__ float round_off(uint32_t k, float softening2) const
    {
        const float S = fabsf(shared.sums[k].w), root = __powf(S, 1.0F / 3),
                    nearest = __fdividef(cbrt_least_mass, root);
        const float nearest2 = fmaxf(nearest * nearest, softening2);
        const float noise = 0.5F * TF_WEIGHT_NOISE * cbrt_most_mass * root * root +
                            1.5F * TF_SQUARE_NOISE * S * rsqrtf(nearest2);
        return nearest2 > 16 * TF_SQUARE_NOISE ? noise : NAN;
    }

    /* Whether float16 has held this lane's sources. */
    __device__ bool is_in_range() const
    {
        return largest_square < __float_as_uint(TF_MAX_SQUARE);
    }

    /* After `finish`: adds target k's sums to `far`. */
    __device__ tf_target_sums result(uint32_t k, float4 far) const
    {
        const float4 x = shared.targets[k], s = shared.sums[k], p = shared.psi[k], u = shared.slopes[k][0],
                     v = shared.slopes[k][1];
        const float a[3] = {s.x - x.x * s.w + (2 * u.x * x.x + u.w * x.z + v.x * x.y + v.y),
                            s.y - x.y * s.w + (2 * u.y * x.y + u.z * x.z + v.x * x.x + v.z),
                            s.z - x.z * s.w + (-2 * (u.x + u.y) * x.z + u.z * x.y + u.w * x.x + v.w)};
        constexpr float unbias = 1 + TF_WEIGHT_BIAS;
        return {{x.x, x.y, x.z},
                {far.x + unbias * a[0], far.y + unbias * a[1], far.z + unbias * a[2]},
                far.w + ((p.x + p.y) + (p.z + p.w)),
                0};
    }
};

#endif
