/* The tables of CUDA kernels. */
#include "kernels/cuda/launchers.h"

const tf_nbody_kernels tf_cuda_nbody_kernels = {
    .bound = tf_cuda_bound,
    .make_keys = tf_cuda_make_keys,
    .sort = tf_cuda_sort,
    .plant_roots = tf_cuda_plant_roots,
    .split = tf_cuda_split,
    .refine_keys = tf_cuda_refine_keys,
    .list_groups = tf_cuda_list_groups,
    .sum_moments = tf_cuda_sum_moments,
    .gather = tf_cuda_gather,
    .scatter = tf_cuda_scatter,
    .walk_regions = tf_cuda_walk_regions,
    .walk_groups = tf_cuda_walk_groups,
    .count_estimates = tf_cuda_count_estimates,
    .sum_directly = tf_cuda_sum_directly,
    .sum_all_pairs = tf_cuda_sum_all_pairs,
    .advance = tf_cuda_advance,
    .select_active = tf_cuda_select_active,
    .choose_levels = tf_cuda_choose_levels,
    .apply_potential = tf_cuda_apply_potential,
    .sum_totals = tf_cuda_sum_totals,
    .count_shells = tf_cuda_count_shells,
    .project = tf_cuda_project,
    .unbind = tf_cuda_unbind,
    .find_deepest = tf_cuda_find_deepest,
};

const tf_vegetation_kernels tf_cuda_vegetation_kernels = {.grow32 = tf_cuda_grow_32,
                                                          .grow64 = tf_cuda_grow_64,
                                                          .sum_cells = tf_cuda_sum_cells,
                                                          .coarsen = tf_cuda_coarsen};
