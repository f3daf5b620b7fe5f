/* What the files of the CPU back end share. */
#ifndef TF_CPU_INTERNAL_H
#define TF_CPU_INTERNAL_H

#include "kernels/physics/kernels.h"
#include "kernels/physics/portable.h"

/* The inner loops are compiled once for each instruction set, with TF_SIMD as its name. */
extern const tf_kernels tf_cpu_kernels_portable, tf_cpu_kernels_avx2, tf_cpu_kernels_avx512;

#define TF_JOIN_(name, suffix) name##_##suffix
#define TF_JOIN(name, suffix) TF_JOIN_(name, suffix)
#ifndef TF_SIMD
#define TF_SIMD portable
#endif
#define TF_FOR_THIS_SIMD(name) TF_JOIN(name, TF_SIMD)

typedef struct tf_cpu_device {
    tf_device base;

    int threads, timer;
    double timer_start;
} tf_cpu_device;

/* Waking the threads costs more than a short loop takes. */
static inline int tf_threads_for(const tf_device *device, size_t light_items)
{
    return light_items < 4096 ? 1 : ((const tf_cpu_device *)device)->threads;
}

#define TF_PRAGMA(text) _Pragma(#text)

/* Calls body(work, row) for every row, on the device's threads. */
#define TF_FOR_EACH_ROW(device, body, work, count)                                                           \
    TF_PRAGMA(omp parallel for num_threads(tf_threads_for(device, count)))                                   \
    for (size_t row = 0; row < (count); row++)                                                               \
    body(work, row)

#endif
