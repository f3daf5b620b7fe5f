/* The core of a system: a cube about most of its bodies.
 *
 * A few far outliers would make the keys too coarse for all the rest. Where there are such, keys are taken in
 * nested cubes instead of one box: the core, and then cubes that are TF_NEST_RATIO times as large each. */
#ifndef TF_PHYSICS_CORE_H
#define TF_PHYSICS_CORE_H

#include "kernels/physics/box.h"
#include "kernels/physics/tree.h"

enum {
    TF_NEST_RATIO = 64,
    TF_NESTS = 8,         /* one octal digit of a key */
    TF_CORE_SAMPLE = 128, /* at most */
    TF_CORE_BODIES = 4096 /* fewer than these are not sampled */
};

/* The sample goes by index, so it does not depend on the order of the rows. It is kept in the spare keys. */
TF_INLINE uint32_t tf_core_stride(const tf_tree *tree)
{
    return 1U << (64 - TF_LEADING_ZEROS((uint64_t)((tree->count - 1) / TF_CORE_SAMPLE)));
}

TF_INLINE uint32_t tf_core_samples(const tf_tree *tree)
{
    return (tree->count - 1) / tf_core_stride(tree) + 1;
}

TF_INLINE double *tf_core_sample(const tf_tree *tree, int axis)
{
    return (double *)tree->spare_keys + (size_t)axis * TF_CORE_SAMPLE;
}

TF_INLINE void tf_sample_for_core(const tf_tree *tree, size_t row)
{
    const uint32_t index = tree->indices ? tree->indices[row] : (uint32_t)row, stride = tf_core_stride(tree);
    for (int a = 0; (index & (stride - 1)) == 0 && a < 3; a++)
        tf_core_sample(tree, a)[index / stride] = tree->rows[row].position[a];
}

/* Whether value k is the one that this share of the values come before. */
TF_INLINE bool tf_is_quantile(const double *values, uint32_t count, uint32_t k, float share)
{
    uint32_t before = 0;
    for (uint32_t j = 0; j < count; j++)
        before += values[j] < values[k] || (values[j] == values[k] && j < k);
    return before == (uint32_t)(share * (float)count);
}

/* Half the side of the least cube about the centre that holds a point. */
TF_INLINE double tf_reach_from(const double centre[3], double x, double y, double z)
{
    return TF_MAX(fabs(x - centre[0]), TF_MAX(fabs(y - centre[1]), fabs(z - centre[2])));
}

/* The centre is the sample's median, and the cube holds this share of it. */
#define TF_CORE_SHARE 0.9F

TF_INLINE bool tf_is_nested(const tf_tree *tree)
{
    const tf_tree_report *report = tree->report;
    return tree->has_core && report->core.reach > 0 &&
           tf_longest_side(&report->box) > 2 * TF_NEST_RATIO * report->core.reach;
}

/* The first of the nested cubes that holds a body. The last is the box of all. */
TF_INLINE int tf_nest_of(const tf_tree_report *report, const tf_body *body, tf_box *cube)
{
    const double *centre = report->core.centre, *x = body->position,
                 own = tf_reach_from(centre, x[0], x[1], x[2]);
    double reach = report->core.reach;
    int nest = 0;
    for (; own > reach && nest < TF_NESTS - 1; nest++)
        reach *= TF_NEST_RATIO;
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        cube->low[a] = nest < TF_NESTS - 1 ? centre[a] - reach : report->box.low[a];
        cube->high[a] = nest < TF_NESTS - 1 ? centre[a] + reach : report->box.high[a];
    }
    return nest;
}

#endif
