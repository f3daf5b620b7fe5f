/* The CPU back end: OpenMP threads, and the widest SIMD instructions that the processor has. */
#ifndef TF_CPU_CPU_H
#define TF_CPU_CPU_H

#include "kernels/physics/kernels.h"

/* With threads = 0 OpenMP decides: OMP_NUM_THREADS, or else every core that the process may use.
 * TREEFALL_SIMD (portable, avx2 or avx512) in the environment overrides the choice of instructions. */
TF_STATUS tf_cpu_open(int threads, tf_device **device, tf_error *error);

#endif
