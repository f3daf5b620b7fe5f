/* tf_real: as many float32 values as one thread computes on at once.
 *
 * That is one on a GPU, and a SIMD register on a CPU, as wide as the compiler's flags allow. Arithmetic and
 * comparisons are written as for scalars; everything else goes through the functions here. */
#ifndef TF_PHYSICS_LANES_H
#define TF_PHYSICS_LANES_H

#include "kernels/physics/portable.h"

#ifdef __CUDACC__

typedef float tf_real;
typedef bool tf_mask;

TF_INLINE tf_real tf_splat(float value)
{
    return value;
}
TF_INLINE tf_real tf_select(tf_mask mask, tf_real yes, tf_real no)
{
    return mask ? yes : no;
}
TF_INLINE bool tf_any(tf_mask mask)
{
    return mask;
}
TF_INLINE tf_real tf_abs(tf_real value)
{
    return fabsf(value);
}
TF_INLINE tf_real tf_max(tf_real a, tf_real b)
{
    return fmaxf(a, b);
}
TF_INLINE tf_real tf_rsqrt(tf_real square)
{
    return rsqrtf(square);
}

#else

#if defined(__AVX512F__)
#include <immintrin.h>
#define TF_LANES 16
#define TF_RSQRT_ESTIMATE _mm512_rsqrt14_ps
#define TF_LANE_MAX _mm512_max_ps
#define TF_LANE_BITS(mask) _mm512_test_epi32_mask((__m512i)(mask), (__m512i)(mask))
#elif defined(__AVX2__)
#include <immintrin.h>
#define TF_LANES 8
#define TF_RSQRT_ESTIMATE _mm256_rsqrt_ps
#define TF_LANE_MAX _mm256_max_ps
#define TF_LANE_BITS(mask) _mm256_movemask_ps((__m256)(mask))
#else
#define TF_LANES 4
#define TF_LANE_MAX(a, b) tf_select((a) > (b), a, b)
#define TF_LANE_BITS(mask) (((mask)[0] & 1) | ((mask)[1] & 2) | ((mask)[2] & 4) | ((mask)[3] & 8))
#endif

typedef float tf_real __attribute__((vector_size(TF_LANES * sizeof(float))));
typedef int32_t tf_mask __attribute__((vector_size(TF_LANES * sizeof(int32_t))));

TF_INLINE tf_real tf_splat(float value)
{
    return value - (tf_real){0};
}

TF_INLINE tf_real tf_select(tf_mask mask, tf_real yes, tf_real no)
{
    return (tf_real)((mask & (tf_mask)yes) | (~mask & (tf_mask)no));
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
TF_INLINE tf_real tf_abs(tf_real value)
{
    return (tf_real)((tf_mask)value & INT32_MAX);
}
TF_INLINE tf_real tf_max(tf_real a, tf_real b)
{
    return TF_LANE_MAX(a, b);
}

TF_INLINE tf_real tf_rsqrt(tf_real square)
{
#ifdef TF_RSQRT_ESTIMATE
    const tf_real estimate = TF_RSQRT_ESTIMATE(square);
    return (0.5F * estimate) * (3.0F - (square * estimate) * estimate); /* one Newton step */
#else
    tf_real root = square;
    for (int lane = 0; lane < TF_LANES; lane++)
        root[lane] = sqrtf(square[lane]);
    return 1.0F / root;
#endif
}

#endif

TF_INLINE tf_real tf_dot(const tf_real a[3], const tf_real b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

#endif
