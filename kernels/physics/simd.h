/* tf_vfloat: as many float32 values as one thread computes on at once.
 *
 * That is one on a GPU, and a SIMD register on a CPU, as wide as the compiler's flags allow. Arithmetic and
 * comparisons are written as for scalars; everything else goes through the functions here. */
#ifndef TF_PHYSICS_SIMD_H
#define TF_PHYSICS_SIMD_H

#include "kernels/physics/portable.h"

#ifdef __CUDACC__

typedef float tf_vfloat;
typedef bool tf_mask;

TF_INLINE tf_vfloat tf_splat(float value)
{
    return value;
}
TF_INLINE tf_vfloat tf_select(tf_mask mask, tf_vfloat yes, tf_vfloat no)
{
    return mask ? yes : no;
}
TF_INLINE bool tf_any(tf_mask mask)
{
    return mask;
}
TF_INLINE tf_vfloat tf_abs(tf_vfloat value)
{
    return fabsf(value);
}
TF_INLINE tf_vfloat tf_max(tf_vfloat a, tf_vfloat b)
{
    return fmaxf(a, b);
}
TF_INLINE tf_vfloat tf_min(tf_vfloat a, tf_vfloat b)
{
    return fminf(a, b);
}
TF_INLINE tf_vfloat tf_rsqrt(tf_vfloat square)
{
    return rsqrtf(square);
}

#else

#if defined(__AVX512F__)
#include <immintrin.h>
#define TF_LANES 16
#define TF_RSQRT_ESTIMATE _mm512_rsqrt14_ps
#define TF_LANE_MAX _mm512_max_ps
#define TF_LANE_MIN _mm512_min_ps
#define TF_LANE_BITS(mask) _mm512_test_epi32_mask((__m512i)(mask), (__m512i)(mask))
#elif defined(__AVX2__)
#include <immintrin.h>
#define TF_LANES 8
#define TF_RSQRT_ESTIMATE _mm256_rsqrt_ps
#define TF_LANE_MAX _mm256_max_ps
#define TF_LANE_MIN _mm256_min_ps
#define TF_LANE_BITS(mask) _mm256_movemask_ps((__m256)(mask))
#else
#define TF_LANES 4
#define TF_LANE_MAX(a, b) tf_select((a) > (b), a, b)
#define TF_LANE_MIN(a, b) tf_select((a) < (b), a, b)
#define TF_LANE_BITS(mask) (((mask)[0] & 1) | ((mask)[1] & 2) | ((mask)[2] & 4) | ((mask)[3] & 8))
#endif

typedef float tf_vfloat __attribute__((vector_size(TF_LANES * sizeof(float))));
typedef int32_t tf_mask __attribute__((vector_size(TF_LANES * sizeof(int32_t))));

TF_INLINE tf_vfloat tf_splat(float value)
{
    return value - (tf_vfloat){0};
}

TF_INLINE tf_vfloat tf_select(tf_mask mask, tf_vfloat yes, tf_vfloat no)
{
    return (tf_vfloat)((mask & (tf_mask)yes) | (~mask & (tf_mask)no));
}

/* Bit k is set if lane k is. */
TF_INLINE unsigned tf_lane_bits(tf_mask mask)
{
    return (unsigned)TF_LANE_BITS(mask);
}
TF_INLINE bool tf_any(tf_mask mask)
{
    return tf_lane_bits(mask) != 0;
}
TF_INLINE tf_vfloat tf_abs(tf_vfloat value)
{
    return (tf_vfloat)((tf_mask)value & INT32_MAX);
}
TF_INLINE tf_vfloat tf_max(tf_vfloat a, tf_vfloat b)
{
    return TF_LANE_MAX(a, b);
}
TF_INLINE tf_vfloat tf_min(tf_vfloat a, tf_vfloat b)
{
    return TF_LANE_MIN(a, b);
}

/* 2 / sqrt(square), by one of Newton's steps from an estimate. An estimate of 0 stays 0. */
TF_INLINE tf_vfloat tf_refine_twice_rsqrt(tf_vfloat square, tf_vfloat estimate)
{
    return estimate * (3.0F - (square * estimate) * estimate);
}

/* An operation cheaper than tf_rsqrt, for loops that can halve their sums afterwards. */
TF_INLINE tf_vfloat tf_twice_rsqrt(tf_vfloat square)
{
#ifdef TF_RSQRT_ESTIMATE
    return tf_refine_twice_rsqrt(square, TF_RSQRT_ESTIMATE(square));
#else
    tf_vfloat root = square;
    for (int lane = 0; lane < TF_LANES; lane++)
        root[lane] = sqrtf(square[lane]);
    return 2.0F / root;
#endif
}

TF_INLINE tf_vfloat tf_rsqrt(tf_vfloat square)
{
#ifdef TF_RSQRT_ESTIMATE
    const tf_vfloat estimate = TF_RSQRT_ESTIMATE(square);
    return (0.5F * estimate) * (3.0F - (square * estimate) * estimate);
#else
    return 0.5F * tf_twice_rsqrt(square);
#endif
}

#endif

TF_INLINE tf_vfloat tf_dot(const tf_vfloat a[3], const tf_vfloat b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

#endif
