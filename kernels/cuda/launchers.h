/* The functions that launch the N-body kernels, one translation unit for each phase. */
#ifndef TF_CUDA_LAUNCHERS_H
#define TF_CUDA_LAUNCHERS_H

#include "kernels/cuda/cuda.h"

#ifdef __cplusplus
extern "C" {
#endif

tf_tree_phase tf_cuda_bound, tf_cuda_make_keys, tf_cuda_refine_keys, tf_cuda_sort;
tf_tree_phase tf_cuda_plant_roots, tf_cuda_split;
tf_counted_tree_phase tf_cuda_list_groups, tf_cuda_sum_moments;
tf_table_kernel tf_cuda_gather, tf_cuda_scatter;
tf_walk_kernel tf_cuda_walk_regions, tf_cuda_walk_groups;
tf_exact_kernel tf_cuda_sum_exactly;
tf_pair_loop tf_cuda_sum_all_pairs;
tf_advance_kernel tf_cuda_advance;
tf_totals_kernel tf_cuda_sum_totals;

#ifdef __cplusplus
}
#endif
#endif
