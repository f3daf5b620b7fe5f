/* What the files of the CPU back end share. */
#ifndef TF_CPU_INTERNAL_H
#define TF_CPU_INTERNAL_H

#include "kernels/cpu/cpu.h"

/* The inner loops are compiled once for each instruction set, with TF_SIMD as its name. */
typedef struct tf_simd {
    const char *name;
    bool (*is_supported)(void);
    tf_walk_kernel *walk_regions, *walk_groups;
    tf_direct_kernel *sum_directly;
    tf_pair_loop *sum_all_pairs;
    tf_growth_kernel *grow32, *grow64;
} tf_simd;

#define TF_JOIN_(name, suffix) name##_##suffix
#define TF_JOIN(name, suffix) TF_JOIN_(name, suffix)
#ifndef TF_SIMD
#define TF_SIMD portable
#endif
#define TF_FOR_THIS_SIMD(name) TF_JOIN(name, TF_SIMD)

typedef struct tf_cpu_device {
    tf_device base;
    const tf_simd *simd;
    int threads, timer;
    double timer_start;
} tf_cpu_device;

TF_STATUS tf_choose_simd(const tf_simd **simd, tf_error *error);

/* Waking the threads costs more than a short loop takes. */
static inline int tf_threads_for(const tf_device *device, size_t light_items)
{
    return light_items < 4096 ? 1 : ((const tf_cpu_device *)device)->threads;
}

tf_tree_phase tf_cpu_bound, tf_cpu_make_keys, tf_cpu_refine_keys, tf_cpu_sort;
tf_tree_phase tf_cpu_plant_roots, tf_cpu_split;
tf_counted_tree_phase tf_cpu_list_groups, tf_cpu_sum_moments;
tf_table_kernel tf_cpu_gather, tf_cpu_scatter;
tf_walk_kernel tf_cpu_walk_regions_portable, tf_cpu_walk_regions_avx2, tf_cpu_walk_regions_avx512;
tf_walk_kernel tf_cpu_walk_groups_portable, tf_cpu_walk_groups_avx2, tf_cpu_walk_groups_avx512;
tf_direct_kernel tf_cpu_sum_directly_portable, tf_cpu_sum_directly_avx2, tf_cpu_sum_directly_avx512;
tf_pair_loop tf_cpu_sum_all_pairs_portable, tf_cpu_sum_all_pairs_avx2, tf_cpu_sum_all_pairs_avx512;
tf_histogram_kernel tf_cpu_count_estimates;
tf_advance_kernel tf_cpu_advance;
tf_selection_kernel tf_cpu_select_active;
tf_level_kernel tf_cpu_choose_levels;
tf_external_kernel tf_cpu_apply_potential;
tf_totals_kernel tf_cpu_sum_totals;
tf_shell_kernel tf_cpu_count_shells;
tf_projection_kernel tf_cpu_project;
tf_unbinding_kernel tf_cpu_unbind;
tf_depth_kernel tf_cpu_find_deepest;

tf_growth_kernel tf_cpu_grow_32_portable, tf_cpu_grow_32_avx2, tf_cpu_grow_32_avx512;
tf_growth_kernel tf_cpu_grow_64_portable, tf_cpu_grow_64_avx2, tf_cpu_grow_64_avx512;
tf_vegetation_census_kernel tf_cpu_sum_cells;
tf_coarsening_kernel tf_cpu_coarsen;

#endif
