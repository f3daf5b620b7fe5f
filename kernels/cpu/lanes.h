/* What only the CPU does with its lanes. */
#ifndef TF_CPU_LANES_H
#define TF_CPU_LANES_H

#include <string.h>

#include "kernels/physics/simd.h"

typedef float tf_four_floats __attribute__((vector_size(4 * sizeof(float))));
typedef double tf_four_doubles __attribute__((vector_size(4 * sizeof(double))));

/* A pair is a long chain of operations. Loops take so many sources in step, which keeps a processor busy. */
enum { TF_AT_ONCE = 4 };

TF_INLINE unsigned tf_lowest_lane(unsigned lanes)
{
    return (unsigned)__builtin_ctz(lanes);
}

/* As tf_twice_rsqrt, but 0 in the lanes that are not above `least`. The others get their bits in `beyond`. */
TF_INLINE tf_vfloat tf_twice_rsqrt_beyond(tf_vfloat square, tf_vfloat least, uint16_t *beyond)
{
#if TF_LANES == 16 /* GCC would take the mask through a vector register, and work out both cases */
    *beyond = _mm512_cmp_ps_mask(square, least, _CMP_NLE_UQ);
    return tf_refine_twice_rsqrt(square, _mm512_maskz_rsqrt14_ps(*beyond, square));
#elif TF_LANES == 8 /* GCC would spend two more instructions on inverting a comparison */
    const tf_vfloat is_beyond = _mm256_cmp_ps(square, least, _CMP_NLE_UQ);
    *beyond = (uint16_t)tf_lane_bits((tf_mask)is_beyond);
    return tf_refine_twice_rsqrt(square, _mm256_and_ps(is_beyond, TF_RSQRT_ESTIMATE(square)));
#else
    const tf_mask is_beyond = ~(square <= least);
    *beyond = (uint16_t)tf_lane_bits(is_beyond);
    return tf_select(is_beyond, tf_twice_rsqrt(square), tf_splat(0));
#endif
}

TF_INLINE tf_mask tf_lanes_outside(unsigned lanes)
{
    tf_mask bits;
    for (int lane = 0; lane < TF_LANES; lane++)
        bits[lane] = 1 << lane;
    return (bits & (int32_t)lanes) == 0;
}

/* Reads TF_LANES sets of lanes, of which `count` matter. The rest may be unset. Returns a bit for each set
 * that lacks a lane. */
TF_INLINE unsigned tf_not_all_lanes(const uint16_t *sets, int count)
{
    uint16_t __attribute__((vector_size(TF_LANES * sizeof(uint16_t)))) narrow;
    memcpy(&narrow, sets, sizeof narrow);
    return tf_lane_bits(__builtin_convertvector(narrow, tf_mask) != (1 << TF_LANES) - 1) &
           ((1U << TF_MIN(count, TF_LANES)) - 1);
}

#endif
