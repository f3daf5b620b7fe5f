/* One cell's step in the vegetation model; docs/vegetation.md has the equations.
 *
 * It is compiled once for each precision, with TF_BITS as 32 or 64. */
#ifndef TF_PHYSICS_VEGETATION_STEP_H
#define TF_PHYSICS_VEGETATION_STEP_H

#include <string.h>

#include "kernels/physics/vegetation.h"

#if TF_BITS == 32
typedef float tf_real;
#else
typedef double tf_real;
#endif

/* Right to two units in the last place, and without the branch that holds up a GPU's loads. */
#if TF_BITS == 32 && defined(__CUDACC__)
#define TF_QUOTIENT(a, b) __fdividef(a, b)
#else
#define TF_QUOTIENT(a, b) ((a) / (b))
#endif

/* The parameters as a step uses them. Every flux is per cell size, so that its difference is a divergence. */
typedef struct tf_step_terms {
    tf_real dt, precipitation, nutrient_input, growth, content, recycling, decay, spreading, transpiration,
        evaporation;
    tf_real conductance[2], fall[2], mixing, per_porosity, nutrient_loss, wilting_head, per_range;
} tf_step_terms;

static inline tf_step_terms tf_step_terms_of(const tf_growth *growth)
{
    const tf_vegetation_parameters *p = &growth->vegetation;
    const double per_area = 1 / (p->cell_size * p->cell_size);
    const tf_step_terms terms = {
        .dt = (tf_real)growth->dt,
        .precipitation = (tf_real)p->precipitation,
        .nutrient_input = (tf_real)p->nutrient_input,
        .growth = (tf_real)p->growth,
        .content = (tf_real)(p->uptake / p->growth),
        .recycling = (tf_real)p->recycling,
        .decay = (tf_real)(p->recycling + p->plant_loss),
        .spreading = (tf_real)(p->plant_diffusion * per_area),
        .transpiration = (tf_real)p->transpiration,
        .evaporation = (tf_real)p->evaporation,
        .conductance = {(tf_real)(p->conductivity * per_area),
                        (tf_real)(p->anisotropy * p->conductivity * per_area)},
        .fall = {(tf_real)(p->slope * p->cell_size), 0},
        .mixing = (tf_real)(p->porosity * p->nutrient_diffusion * per_area),
        .per_porosity = (tf_real)(1 / p->porosity),
        .nutrient_loss = (tf_real)p->nutrient_loss,
        .wilting_head = (tf_real)p->wilting_head,
        .per_range = (tf_real)(1 / (p->unstressed_head - p->wilting_head)),
    };
    return terms;
}

typedef struct tf_patch {
    tf_real biomass, head, nutrient;
    tf_real dilution; /* 1 / (porosity head), which makes the nutrient a concentration */
} tf_patch;

TF_INLINE tf_patch tf_patch_of(const tf_step_terms *terms, tf_real biomass, tf_real head, tf_real nutrient)
{
    const tf_patch patch = {biomass, head, nutrient, TF_QUOTIENT(terms->per_porosity, head)};
    return patch;
}

typedef struct tf_face {
    tf_real water, nutrient;
    tf_real reach; /* bounds the share of a concentration that crosses it */
} tf_face;

/* From a cell to its neighbour further along the axis. The mixing is never less than upwinding needs. */
TF_INLINE tf_face tf_face_between(const tf_step_terms *terms, int axis, tf_patch left, tf_patch right)
{
    const tf_real half = 0.5F, depth = half * (left.head + right.head);
    const tf_real before = left.nutrient * left.dilution, after = right.nutrient * right.dilution;
    const tf_real water = terms->conductance[axis] * depth * (terms->fall[axis] - (right.head - left.head));
    const tf_real upwinding = half * TF_MAX(water, -water), diffusion = terms->mixing * depth,
                  mixing = TF_MAX(diffusion, upwinding);
    const tf_face face = {water, half * water * (before + after) - mixing * (after - before),
                          mixing + upwinding};
    return face;
}

TF_INLINE uint32_t tf_extreme_bits(tf_real value)
{
    const float rounded = (float)value;
    uint32_t bits = 0;
    memcpy(&bits, &rounded, sizeof bits);
    return bits;
}

typedef struct tf_grown {
    tf_real biomass, head, nutrient;
    uint32_t head_bits, biomass_bits, dilution_bits, rate_bits; /* the old cell's part in the extremes */
} tf_grown;

TF_INLINE tf_grown tf_grow_patch(const tf_step_terms *terms, tf_patch own, tf_patch west, tf_patch east,
                                 tf_patch south, tf_patch north)
{
    const tf_face in_x = tf_face_between(terms, 0, west, own), out_x = tf_face_between(terms, 0, own, east);
    const tf_face in_y = tf_face_between(terms, 1, south, own), out_y = tf_face_between(terms, 1, own, north);
    const tf_real rise = (own.head - terms->wilting_head) * terms->per_range,
                  wetness = TF_MIN(TF_MAX(rise, 0), 1);
    const tf_real appetite = terms->growth * own.biomass * wetness,
                  grown = appetite * own.nutrient * own.dilution;
    const tf_real around = (west.biomass - own.biomass) + (east.biomass - own.biomass) +
                           (south.biomass - own.biomass) + (north.biomass - own.biomass);
    const tf_real net_water =
        terms->precipitation - (terms->transpiration * own.biomass + terms->evaporation) * wetness;
    const tf_real fed = terms->nutrient_input - terms->nutrient_loss * own.nutrient +
                        terms->content * (terms->recycling * own.biomass - grown);
    const tf_real rate =
        terms->nutrient_loss +
        (terms->content * appetite + in_x.reach + out_x.reach + in_y.reach + out_y.reach) * own.dilution;
    const uint32_t without_sign = 0x7fffffff; /* round-off may leave a biomass just below 0 */
    const tf_grown next = {
        own.biomass + terms->dt * (grown - terms->decay * own.biomass + terms->spreading * around),
        own.head + terms->dt * terms->per_porosity *
                       (net_water - ((out_x.water - in_x.water) + (out_y.water - in_y.water))),
        own.nutrient +
            terms->dt * (fed - ((out_x.nutrient - in_x.nutrient) + (out_y.nutrient - in_y.nutrient))),
        tf_extreme_bits(own.head),
        tf_extreme_bits(own.biomass) & without_sign,
        tf_extreme_bits(own.dilution),
        tf_extreme_bits(rate) & without_sign,
    };
    return next;
}

#endif
