/* The functions that launch the kernels, one translation unit for each phase. */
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
tf_histogram_kernel tf_cuda_count_estimates;
tf_direct_kernel tf_cuda_sum_directly;
tf_pair_loop tf_cuda_sum_all_pairs;
tf_advance_kernel tf_cuda_advance;
tf_selection_kernel tf_cuda_select_active;
tf_level_kernel tf_cuda_choose_levels;
tf_external_kernel tf_cuda_apply_potential;
tf_totals_kernel tf_cuda_sum_totals;
tf_shell_kernel tf_cuda_count_shells;
tf_projection_kernel tf_cuda_project;
tf_unbinding_kernel tf_cuda_unbind;
tf_depth_kernel tf_cuda_find_deepest;

tf_growth_kernel tf_cuda_grow_32, tf_cuda_grow_64;
tf_vegetation_census_kernel tf_cuda_sum_cells;
tf_coarsening_kernel tf_cuda_coarsen;

#ifdef __cplusplus
}
#endif
#endif
