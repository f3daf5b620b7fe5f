/* What lets the headers of this directory compile both as C11 and as CUDA C++. */
#ifndef TF_PHYSICS_PORTABLE_H
#define TF_PHYSICS_PORTABLE_H

#include <math.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define TF_INLINE static __device__ __forceinline__
#define TF_UNROLL _Pragma("unroll")
#define TF_OVERLAP_LOADS _Pragma("unroll 4") /* a GPU does not look ahead by itself */
#define TF_LEADING_ZEROS(bits) __clzll((long long)(bits))

#define TF_ATOMIC_ADD(integer, value) atomicAdd(integer, value)
#define TF_ATOMIC_REPLACE(integer, old, value) (atomicCAS(integer, old, value) == (old))
#else
#define TF_INLINE static inline __attribute__((always_inline))
#define TF_UNROLL _Pragma("GCC unroll 8")
#define TF_OVERLAP_LOADS
#define TF_LEADING_ZEROS(bits) __builtin_clzll(bits)

#define TF_ATOMIC_ADD(integer, value) __atomic_fetch_add(integer, value, __ATOMIC_RELAXED)
#define TF_ATOMIC_REPLACE(integer, old, value) __sync_bool_compare_and_swap(integer, old, value)
#endif

/* Unlike fmin and fmax, these compile to one instruction on every processor. */
#define TF_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TF_MAX(a, b) ((a) > (b) ? (a) : (b))

TF_INLINE double tf_inner(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

TF_INLINE double tf_distance(const double a[3], const double b[3])
{
    return hypot(hypot(a[0] - b[0], a[1] - b[1]), a[2] - b[2]);
}

/* A GPU's own cast would spend two more instructions on flushing subnormal values, as the next use does
 * anyway. */
TF_INLINE float tf_to_float(double value)
{
#ifdef __CUDACC__
    float rounded = 0;
    asm("cvt.rn.f32.f64 %0, %1;" : "=f"(rounded) : "d"(value));
    return rounded;
#else
    return (float)value;
#endif
}

/* A bfloat16: the upper half of a float32 that is not negative, rounded up. A NaN counts as infinite. */
typedef uint16_t tf_bfloat16;

TF_INLINE tf_bfloat16 tf_to_bfloat16(float value)
{
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return (tf_bfloat16)((TF_MIN(bits, 0x7f800000U) + 0xffffU) >> 16);
}

TF_INLINE float tf_from_bfloat16(tf_bfloat16 value)
{
    const uint32_t bits = (uint32_t)value << 16;
    float whole = 0;
    memcpy(&whole, &bits, sizeof whole);
    return whole;
}

#endif
