/* The data of the kernels that only look at the bodies: totals, histograms and unbinding. */
#ifndef TF_PHYSICS_ANALYSIS_DATA_H
#define TF_PHYSICS_ANALYSIS_DATA_H

#include "kernels/physics/nbody_data.h"

/* A body counts as this much. Tracers have no mass, so they are counted by number. */
typedef struct tf_weight {
    double per_mass, each;
} tf_weight;

static inline tf_weight tf_weight_by_mass(void)
{
    const tf_weight weight = {1, 0};
    return weight;
}

static inline tf_weight tf_weight_by_number(double bodies)
{
    const tf_weight weight = {0, 1 / bodies};
    return weight;
}

enum {
    TF_TOTAL_BODIES, /* that have weight */
    TF_TOTAL_MASS,
    TF_TOTAL_KINETIC,
    TF_TOTAL_POTENTIAL,
    TF_TOTAL_EXTERNAL_POTENTIAL,
    TF_TOTAL_EXTERNAL_VIRIAL, /* m x . a */
    TF_TOTAL_MOMENTUM,
    TF_TOTAL_ANGULAR_MOMENTUM = TF_TOTAL_MOMENTUM + 3,
    TF_TOTAL_MASS_MOMENT = TF_TOTAL_ANGULAR_MOMENTUM + 3,
    TF_TOTALS = TF_TOTAL_MASS_MOMENT + 3,
    TF_TOTAL_PARTS = 512 /* summed separately and then in order, whatever the number of threads */
};
typedef struct tf_totals {
    double sum[TF_TOTALS];
} tf_totals;

/* Sums over the bodies within a sphere, with positions taken from its centre. */
typedef struct tf_totals_sum {
    tf_motion motion;
    tf_weight weight;
    double centre[3], radius;
    tf_totals *parts;           /* TF_TOTAL_PARTS */
    double potential_centre[3]; /* for the external virial */
} tf_totals_sum;

/* Histograms sum integers, whose order does not matter. The weights of all bodies add up to this many. */
typedef unsigned long long tf_tally;
#define TF_WHOLE_TALLY 0x1p61

/* What goes into a histogram. */
typedef struct tf_weighted_bodies {
    const tf_body *bodies;
    uint32_t count;
    tf_weight weight; /* in units of the tally */
    double centre[3];
} tf_weighted_bodies;

/* A shell is a value of the leading bits of a radius in float32: it is under 0.2% thick. */
enum { TF_SHELL_SHIFT = 14, TF_SHELLS = 1 << (31 - TF_SHELL_SHIFT) };
typedef struct tf_shell_count {
    tf_weighted_bodies sample;
    tf_tally *shells; /* is added to */
} tf_shell_count;

typedef struct tf_pixel {
    tf_tally weight, bodies;
} tf_pixel;

/* The centre falls in the middle of the picture, whose rows go upwards. */
typedef struct tf_projection {
    tf_weighted_bodies sample;
    double right[3], up[3]; /* in pixels per unit of length */
    uint32_t width, height;
    tf_pixel *pixels; /* is added to */
} tf_projection;

/* Takes the mass from each body that is too fast for its potential, seen at `velocity`. */
typedef struct tf_unbinding {
    tf_motion motion;
    double velocity[3];
} tf_unbinding;

/* Finds the body whose potential is deepest, to the precision of float32. */
typedef struct tf_depth_search {
    tf_motion motion;
    tf_tally *deepest; /* is raised: its low 32 bits are then the row */
} tf_depth_search;

#endif
