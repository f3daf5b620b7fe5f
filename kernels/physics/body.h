/* Bodies, the forces on them, and the force law. Here and in the other headers of this folder, pointers lead
 * to device memory.
 *
 * A body and its force take 32 bytes each: one memory sector, however they are permuted. */
#ifndef TF_PHYSICS_BODY_H
#define TF_PHYSICS_BODY_H

#include "kernels/physics/portable.h"

typedef struct tf_body {
    alignas(16) double position[3];
    double mass;
} tf_body;

/* Per unit mass. */
typedef struct tf_force {
    alignas(16) double acceleration[3];
    double potential;
} tf_force;

TF_INLINE void tf_add_force(tf_force *sum, const tf_force *more)
{
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        sum->acceleration[a] += more->acceleration[a];
    sum->potential += more->potential;
}

TF_INLINE bool tf_force_is_finite(const tf_force *force)
{
    return isfinite(force->acceleration[0]) && isfinite(force->acceleration[1]) &&
           isfinite(force->acceleration[2]) && isfinite(force->potential);
}

/* Users choose one of the first two. In a periodic box the walk takes the last, which is the spline less the
 * mesh's part, and the third where it knows that a pair is beyond the spline's support. */
typedef enum tf_softening_kernel {
    TF_PLUMMER_KERNEL = 0,
    TF_SPLINE_KERNEL = 1,
    TF_SHORT_NEWTON_KERNEL = 2,
    TF_SHORT_SPLINE_KERNEL = TF_SPLINE_KERNEL | TF_SHORT_NEWTON_KERNEL
} tf_softening_kernel;

#define TF_HAS_SUPPORT(shape) (((shape)&TF_SPLINE_KERNEL) != 0)
#define TF_IS_SHORT(shape) (((shape)&TF_SHORT_NEWTON_KERNEL) != 0)
#define TF_BEYOND_SUPPORT(shape) ((tf_softening_kernel)((shape)&TF_SHORT_NEWTON_KERNEL))

#define TF_SPLINE_SUPPORT 2.8 /* the spline's reach, over the softening length */

/* A softening class is a run of rows with one softening length, or with lengths of their own and then 0 for
 * the class's. Each class has a tree of its own, so that no cell and no group mixes classes. Class c has the
 * same range in rows and in tree order, and cell c is its root. */
enum { TF_MAX_CLASSES = 6 };
typedef struct tf_softening_classes {
    int count;
    uint32_t begin[TF_MAX_CLASSES + 1];
    double softening[TF_MAX_CLASSES];
} tf_softening_classes;

TF_INLINE int tf_class_of(const tf_softening_classes *classes, uint32_t index)
{
    int s = 0;
    while (index >= classes->begin[s + 1])
        s++;
    return s;
}

/* `lengths` has one for each body if any has its own, and is otherwise NULL. */
TF_INLINE double tf_length_of(const tf_softening_classes *classes, const double *lengths, uint32_t index)
{
    return lengths ? lengths[index] : classes->softening[tf_class_of(classes, index)];
}

typedef struct tf_gravity_law {
    double G;
    tf_softening_kernel shape;
    double box; /* the side of a periodic cube, or 0 for open space */

    /* The solver sets these in a box. */
    double per_box, cutoff;    /* the second is the reach of the walk */
    double least_acceleration; /* that an error is measured against, since a lattice feels none */
} tf_gravity_law;

/* Of a separation, or of a vector of them. Adding and subtracting the constant rounds to a whole number. */
#define TF_NEAREST_IMAGE(apart, box, per_box) ((apart) - (box) * ((apart) * (per_box) + 0x1.8p52 - 0x1.8p52))

/* Into [0, box). A NaN stays. */
TF_INLINE double tf_wrap(double x, double box)
{
    if (x >= 0 && x < box)
        return x;
    const double wrapped = x - box * floor(x / box);
    return wrapped < 0 || wrapped >= box ? 0 : wrapped;
}

/* The part of a body's force that a periodic mesh gives. */
typedef struct tf_mesh_force {
    alignas(16) float acceleration[3];
    float potential;
} tf_mesh_force;

typedef struct tf_long_range {
    tf_mesh_force *of_row; /* NULL without a mesh */
    double acceleration_unit, potential_unit;
} tf_long_range;

typedef struct tf_box {
    double low[3], high[3];
} tf_box;

/* The bodies of some populations. */
typedef struct tf_membership {
    const uint8_t *of_row; /* each row's population; NULL: all are members */
    uint64_t chosen[4];    /* a bit for each */
} tf_membership;

TF_INLINE bool tf_is_member(const tf_membership *members, size_t row)
{
    return !members->of_row ||
           (members->chosen[members->of_row[row] / 64] >> members->of_row[row] % 64 & 1) != 0;
}

/* With block steps a body of level k takes 2^k steps for each of the run's. Those from some level up are
 * active: a step of theirs ends, and the next begins, at the present moment. */
enum { TF_MAX_LEVELS = 24 };
typedef struct tf_activity {
    uint8_t *levels; /* by row; NULL with one shared step */
    int lowest;
} tf_activity;

TF_INLINE bool tf_is_active(tf_activity activity, size_t row)
{
    return activity.lowest == 0 || activity.levels[row] >= activity.lowest;
}

/* As a fraction of the run's. */
TF_INLINE double tf_step_of(tf_activity activity, size_t row)
{
    return activity.levels ? 1 / (double)(1U << activity.levels[row]) : 1;
}

#endif
