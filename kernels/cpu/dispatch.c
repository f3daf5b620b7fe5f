/* The table of CPU kernels, and the choice among instruction sets. */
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

/* The fastest comes first. */
static const tf_simd instruction_sets[] = {
#ifdef TF_HAVE_X86_SIMD
    {"avx512", has_avx512, tf_cpu_walk_avx512, tf_cpu_sum_exactly_avx512},
    {"avx2", has_avx2, tf_cpu_walk_avx2, tf_cpu_sum_exactly_avx2},
#endif
    {"portable", always, tf_cpu_walk_portable, tf_cpu_sum_exactly_portable},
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

static tf_status walk(tf_device *device, const tf_walk *job, tf_error *error)
{
    return ((tf_cpu_device *)device)->simd->walk(device, job, error);
}

static tf_status sum_exactly(tf_device *device, const tf_exact_sum *sum, tf_error *error)
{
    return ((tf_cpu_device *)device)->simd->sum_exactly(device, sum, error);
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
    .walk = walk,
    .sum_exactly = sum_exactly,
    .advance = tf_cpu_advance,
    .sum_totals = tf_cpu_sum_totals,
};
