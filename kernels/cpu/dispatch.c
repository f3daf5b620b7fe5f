/* The tables of CPU kernels, and the choice among instruction sets. */
#include <stdlib.h>
#include <string.h>

#include "config.h"
#include "kernels/cpu/internal.h"

static bool always(void)
{
    return true;
}

#ifdef TF_HAVE_X86_SIMD
static bool has_avx2(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}
static bool has_avx512(void)
{
    return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq");
}
#endif

#define INSTRUCTION_SET(name, test)                                                                          \
    {                                                                                                        \
#name, test, tf_cpu_walk_regions_##name, tf_cpu_walk_groups_##name, tf_cpu_sum_directly_##name,      \
            tf_cpu_sum_all_pairs_##name, tf_cpu_grow_32_##name, tf_cpu_grow_64_##name                        \
    }

/* The fastest comes first. */
static const tf_simd instruction_sets[] = {
#ifdef TF_HAVE_X86_SIMD
    INSTRUCTION_SET(avx512, has_avx512),
    INSTRUCTION_SET(avx2, has_avx2),
#endif
    INSTRUCTION_SET(portable, always),
};

tf_status tf_choose_simd(const tf_simd **simd, tf_error *error)
{
    const char *wanted = getenv("TREEFALL_SIMD");
    for (size_t i = 0; i < TF_COUNT(instruction_sets); i++) {
        *simd = &instruction_sets[i];
        if ((*simd)->is_supported() && (!wanted || !*wanted || strcmp(wanted, (*simd)->name) == 0))
            return TF_OK;
    }
    return TF_REFUSE(
        error, "TREEFALL_SIMD=%s: expected one of portable, avx2 and avx512 that this processor has", wanted);
}

static tf_status walk_regions(tf_device *device, const tf_walk *walk, tf_error *error)
{
    return ((tf_cpu_device *)device)->simd->walk_regions(device, walk, error);
}

static tf_status walk_groups(tf_device *device, const tf_walk *walk, tf_error *error)
{
    return ((tf_cpu_device *)device)->simd->walk_groups(device, walk, error);
}

static tf_status sum_directly(tf_device *device, const tf_direct_sum *sum, tf_error *error)
{
    return ((tf_cpu_device *)device)->simd->sum_directly(device, sum, error);
}

static tf_status sum_all_pairs(tf_device *device, const tf_body *bodies, uint32_t count, tf_force *force,
                               tf_error *error)
{
    return ((tf_cpu_device *)device)->simd->sum_all_pairs(device, bodies, count, force, error);
}

const tf_nbody_kernels tf_cpu_nbody_kernels = {
    .bound = tf_cpu_bound,
    .make_keys = tf_cpu_make_keys,
    .sort = tf_cpu_sort,
    .plant_roots = tf_cpu_plant_roots,
    .split = tf_cpu_split,
    .refine_keys = tf_cpu_refine_keys,
    .list_groups = tf_cpu_list_groups,
    .sum_moments = tf_cpu_sum_moments,
    .gather = tf_cpu_gather,
    .scatter = tf_cpu_scatter,
    .walk_regions = walk_regions,
    .walk_groups = walk_groups,
    .count_estimates = tf_cpu_count_estimates,
    .sum_directly = sum_directly,
    .sum_all_pairs = sum_all_pairs,
    .advance = tf_cpu_advance,
    .select_active = tf_cpu_select_active,
    .choose_levels = tf_cpu_choose_levels,
    .apply_potential = tf_cpu_apply_potential,
    .sum_totals = tf_cpu_sum_totals,
    .count_shells = tf_cpu_count_shells,
    .project = tf_cpu_project,
    .unbind = tf_cpu_unbind,
    .find_deepest = tf_cpu_find_deepest,
};

static tf_status grow32(tf_device *device, const tf_growth *growth, tf_error *error)
{
    return ((tf_cpu_device *)device)->simd->grow32(device, growth, error);
}

static tf_status grow64(tf_device *device, const tf_growth *growth, tf_error *error)
{
    return ((tf_cpu_device *)device)->simd->grow64(device, growth, error);
}

const tf_vegetation_kernels tf_cpu_vegetation_kernels = {
    .grow32 = grow32, .grow64 = grow64, .sum_cells = tf_cpu_sum_cells, .coarsen = tf_cpu_coarsen};
