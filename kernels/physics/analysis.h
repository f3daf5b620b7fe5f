/* The kernels that measure the bodies: totals, histograms, unbinding and picking. */
#ifndef TF_PHYSICS_ANALYSIS_H
#define TF_PHYSICS_ANALYSIS_H

#include <float.h>
#include <string.h>

#include "kernels/physics/motion.h"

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
    TF_TOTAL_WORK,
    TF_TOTAL_MOMENTUM,
    TF_TOTAL_ANGULAR_MOMENTUM = TF_TOTAL_MOMENTUM + 3,
    TF_TOTAL_MASS_MOMENT = TF_TOTAL_ANGULAR_MOMENTUM + 3,
    TF_TOTALS = TF_TOTAL_MASS_MOMENT + 3,
    TF_TOTAL_PARTS = 512 /* summed separately and then in order, whatever the number of threads */
};
typedef struct tf_totals {
    double sum[TF_TOTALS];
} tf_totals;

/* Sums over the bodies within a sphere, with positions taken from its centre. Without velocities they rest.
 */
typedef struct tf_totals_sum {
    tf_motion motion;
    tf_weight weight;
    double centre[3], radius;
    tf_totals *parts;           /* TF_TOTAL_PARTS */
    double potential_centre[3]; /* for the external virial */
    const tf_work_done *work;   /* by row, or NULL */
    tf_membership members;
} tf_totals_sum;

/* Histograms sum integers, whose order does not matter. The weights of all bodies add up to TF_WHOLE_TALLY.
 */
typedef unsigned long long tf_tally;
#define TF_WHOLE_TALLY 0x1p61

/* What goes into a histogram. */
typedef struct tf_weighted_bodies {
    const tf_body *bodies;
    uint32_t count;
    tf_weight weight; /* in units of the tally */
    double centre[3];
    const uint32_t *indices; /* by row; unless it is NULL, only those bodies count whose index is ... */
    uint32_t first, members; /* ... among so many from the first on */
} tf_weighted_bodies;

/* A shell is a value of the leading bits of a radius in float32: it is under 0.2% thick. */
enum { TF_SHELL_SHIFT = 14, TF_SHELLS = 1 << (31 - TF_SHELL_SHIFT) };
typedef struct tf_shell_count {
    tf_weighted_bodies source;
    tf_tally *shells; /* is added to */
} tf_shell_count;

typedef struct tf_pixel {
    tf_tally weight, bodies;
} tf_pixel;

/* The centre falls in the middle of the picture, whose rows go upwards. */
typedef struct tf_projection {
    tf_weighted_bodies source;
    double right[3], up[3]; /* in pixels per unit of length */
    uint32_t width, height;
    tf_pixel *pixels; /* is added to */
    double sight[3];  /* per half the depth of the slab that is shown; zeros show all */
    double box;       /* in which each body is taken at its image that is nearest to the centre, or 0 */
} tf_projection;

/* Takes the mass from each body that is too fast for its potential, seen at `velocity`. */
typedef struct tf_unbinding {
    tf_motion motion;
    double velocity[3];
    bool counts_bound; /* then each of the others gets a mass of 1 */
} tf_unbinding;

/* Copies out the positions and the velocities of some bodies, wherever their rows are. */
typedef struct tf_picking {
    tf_motion motion;
    const uint32_t *indices;        /* each row's global index is in one of these two, ... */
    const uint64_t *global_indices; /* ... or else is its number */
    const int64_t *wanted;          /* pairs of a global index and a slot; the indices rise */
    uint32_t count;                 /* of those */
    double *states;                 /* all slots' positions, and then their velocities */
} tf_picking;

/* Finds the body whose potential is deepest, to the precision of float32. */
typedef struct tf_depth_search {
    tf_motion motion;
    tf_tally *deepest; /* is raised: its low 32 bits are then the row */
} tf_depth_search;

TF_INLINE double tf_weigh(tf_weight weight, const tf_body *body)
{
    return weight.per_mass * body->mass + weight.each;
}

TF_INLINE void tf_offset_from(const double centre[3], const tf_body *body, double offset[3])
{
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        offset[a] = body->position[a] - centre[a];
}

TF_INLINE void tf_add_to_totals(tf_totals *totals, const tf_totals_sum *request, size_t row)
{
    const tf_motion *motion = &request->motion;
    const tf_body body = motion->bodies[row];
    const double mass = tf_weigh(request->weight, &body);
    double x[3], v[3];
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        v[a] = motion->velocities ? motion->velocities[3 * row + a] : 0;
    tf_offset_from(request->centre, &body, x);
    if (tf_inner(x, x) > request->radius * request->radius || !tf_is_member(&request->members, row))
        return;
    totals->sum[TF_TOTAL_BODIES] += mass > 0 ? 1 : 0;
    totals->sum[TF_TOTAL_MASS] += mass;
    totals->sum[TF_TOTAL_KINETIC] += 0.5 * mass * tf_inner(v, v);
    if (motion->force)
        totals->sum[TF_TOTAL_POTENTIAL] += 0.5 * mass * motion->force[row].potential;
    if (request->work)
        totals->sum[TF_TOTAL_WORK] += mass * request->work[row].work;
    if (motion->external) {
        const tf_force external = motion->external[row];
        totals->sum[TF_TOTAL_EXTERNAL_POTENTIAL] += mass * external.potential;
        double offset[3];
        tf_offset_from(request->potential_centre, &body, offset);
        totals->sum[TF_TOTAL_EXTERNAL_VIRIAL] += mass * tf_inner(offset, external.acceleration);
    }
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        const int b = (a + 1) % 3, c = (a + 2) % 3;
        totals->sum[TF_TOTAL_MOMENTUM + a] += mass * v[a];
        totals->sum[TF_TOTAL_ANGULAR_MOMENTUM + a] += mass * (x[b] * v[c] - x[c] * v[b]);
        totals->sum[TF_TOTAL_MASS_MOMENT + a] += mass * x[a];
    }
}

/* Rises with the value. */
TF_INLINE uint32_t tf_bits_of_positive(double value)
{
    const float rounded = value > 0 ? (float)TF_MIN(value, FLT_MAX) : 0;
    uint32_t bits = 0;
    memcpy(&bits, &rounded, sizeof bits);
    return bits;
}

TF_INLINE tf_tally tf_tally_of(const tf_weighted_bodies *set, size_t row)
{
    return set->indices && set->indices[row] - set->first >= set->members
               ? 0
               : (tf_tally)tf_weigh(set->weight, &set->bodies[row]);
}

TF_INLINE void tf_add_to_shells(const tf_shell_count *count, size_t row)
{
    const tf_body body = count->source.bodies[row];
    const tf_tally weight = tf_tally_of(&count->source, row);
    double x[3];
    tf_offset_from(count->source.centre, &body, x);
    if (weight > 0)
        TF_ATOMIC_ADD(&count->shells[tf_bits_of_positive(sqrt(tf_inner(x, x))) >> TF_SHELL_SHIFT], weight);
}

TF_INLINE void tf_add_to_picture(const tf_projection *projection, size_t row)
{
    const tf_body body = projection->source.bodies[row];
    const tf_tally weight = tf_tally_of(&projection->source, row);
    double x[3];
    tf_offset_from(projection->source.centre, &body, x);
    for (int a = 0; projection->box > 0 && a < 3; a++)
        x[a] = TF_NEAREST_IMAGE(x[a], projection->box, 1 / projection->box);
    if (fabs(tf_inner(x, projection->sight)) > 1)
        return;
    const double right = tf_inner(x, projection->right) + 0.5 * projection->width,
                 up = tf_inner(x, projection->up) + 0.5 * projection->height;
    if (!(weight > 0 && right >= 0 && right < projection->width && up >= 0 && up < projection->height))
        return;
    tf_pixel *pixel = &projection->pixels[(size_t)up * projection->width + (size_t)right];
    TF_ATOMIC_ADD(&pixel->weight, weight);
    TF_ATOMIC_ADD(&pixel->bodies, 1ULL);
}

TF_INLINE void tf_unbind(const tf_unbinding *unbinding, size_t row)
{
    const tf_motion *motion = &unbinding->motion;
    double v[3];
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        v[a] = motion->velocities[3 * row + a] - unbinding->velocity[a];
    if (0.5 * tf_inner(v, v) + motion->force[row].potential > 0)
        motion->bodies[row].mass = 0;
    else if (unbinding->counts_bound)
        motion->bodies[row].mass = 1;
}

TF_INLINE void tf_pick(const tf_picking *picking, size_t row)
{
    const int64_t index = (int64_t)(picking->indices          ? picking->indices[row]
                                    : picking->global_indices ? picking->global_indices[row]
                                                              : row);
    const int64_t *pair = picking->wanted;
    for (size_t left = picking->count; left > 1; left -= left / 2)
        pair += pair[2 * (left / 2)] <= index ? 2 * (left / 2) : 0;
    for (int a = 0; a < 3 && pair[0] == index; a++) {
        picking->states[3 * pair[1] + a] = picking->motion.bodies[row].position[a];
        picking->states[3 * (picking->count + pair[1]) + a] = picking->motion.velocities[3 * row + a];
    }
}

TF_INLINE tf_tally tf_depth_of(const tf_motion *motion, size_t row)
{
    return (tf_tally)tf_bits_of_positive(-motion->force[row].potential) << 32 | row;
}

#endif
