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
#define TF_EXACT_RSQRT(square) rsqrt(square)
#else
#define TF_INLINE static inline __attribute__((always_inline))
#define TF_UNROLL _Pragma("GCC unroll 8")
#define TF_LEADING_ZEROS(bits) __builtin_clzll(bits)
#define TF_EXACT_RSQRT(square) (1 / sqrt(square))
#endif

/* Unlike fmin and fmax, these compile to one instruction on every processor. */
#define TF_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TF_MAX(a, b) ((a) > (b) ? (a) : (b))

#endif
