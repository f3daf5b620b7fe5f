/* What lets the headers of this directory compile both as C11 and as CUDA C++. */
#ifndef TF_PHYSICS_PORTABLE_H
#define TF_PHYSICS_PORTABLE_H

#include <math.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define TF_INLINE static __device__ __forceinline__
#define TF_UNROLL _Pragma("unroll")
#define TF_LEADING_ZEROS(bits) __clzll((long long)(bits))
#define TF_RSQRT64(square) rsqrt(square)
#define TF_ATOMIC_ADD(integer, value) atomicAdd(integer, value)
#else
#define TF_INLINE static inline __attribute__((always_inline))
#define TF_UNROLL _Pragma("GCC unroll 8")
#define TF_LEADING_ZEROS(bits) __builtin_clzll(bits)
#define TF_RSQRT64(square) (1 / sqrt(square))
#define TF_ATOMIC_ADD(integer, value) __atomic_fetch_add(integer, value, __ATOMIC_RELAXED)
#endif

/* Unlike fmin and fmax, these compile to one instruction on every processor. */
#define TF_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TF_MAX(a, b) ((a) > (b) ? (a) : (b))

TF_INLINE double tf_inner(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

#endif
