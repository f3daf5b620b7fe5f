/* Measures cells together with their motion, for the sparse passes of prediction.h. */
#ifndef TF_PHYSICS_CELL_MOTIONS_H
#define TF_PHYSICS_CELL_MOTIONS_H

#include "kernels/physics/moments.h"

/* Measures the outdated cells. */
typedef struct tf_remeasuring {
    tf_tree tree; /* whose bodies are the rows themselves */
    tf_lag lag;
} tf_remeasuring;

/* The motion of a body or a child at the present phase, in lengths and without scales. */
typedef struct tf_part_motion {
    double velocity[3], spread, mixed[6], dispersion[6];
} tf_part_motion;

TF_INLINE tf_part_motion tf_part_motion_at(const tf_remeasuring *work, bool is_body, uint32_t index)
{
    const tf_lag *lag = &work->lag;
    tf_part_motion part = {{0}, 0, {0}, {0}};
    if (is_body) {
        TF_UNROLL
        for (int a = 0; a < 3; a++)
            part.velocity[a] = lag->step * lag->velocities[3 * (size_t)index + a];
        return part;
    }
    const tf_cell_motion child = lag->motions[index];
    const double radius = work->tree.cells[index].radius, elapsed = lag->phase - child.phase;
    part.spread = child.spread;
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        part.velocity[a] = child.velocity[a];
    TF_UNROLL
    for (int k = 0; k < 6; k++) {
        part.dispersion[k] = child.dispersion[k] * part.spread * part.spread;
        part.mixed[k] = child.mixed[k] * radius * part.spread + elapsed * part.dispersion[k];
    }
    return part;
}

/* Adds a part to a whole that has its velocity already. `share` is of the mass, and `x` the offset from the
 * centre. As with radii, the spread of bodies is squared. */
TF_INLINE void tf_add_part_motion(tf_part_motion *whole, const tf_part_motion *part, bool is_body,
                                  double share, const double x[3])
{
    const double u[3] = {part->velocity[0] - whole->velocity[0], part->velocity[1] - whole->velocity[1],
                         part->velocity[2] - whole->velocity[2]};
    const double reach = is_body ? tf_inner(u, u) : sqrt(tf_inner(u, u)) + part->spread;
    whole->spread = share > 0 ? TF_MAX(whole->spread, reach) : whole->spread;
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        const int b = (a + 1) % 3, c = (a + 2) % 3;
        whole->mixed[a] += share * (part->mixed[a] + x[a] * u[a]);
        whole->mixed[3 + a] += share * (part->mixed[3 + a] + 0.5 * (x[b] * u[c] + x[c] * u[b]));
        whole->dispersion[a] += share * (part->dispersion[a] + u[a] * u[a]);
        whole->dispersion[3 + a] += share * (part->dispersion[3 + a] + u[b] * u[c]);
    }
}

TF_INLINE tf_cell_motion tf_motion_of_cell(const tf_part_motion *whole, const tf_cell *cell, float phase)
{
    tf_cell_motion motion;
    motion.phase = phase;
    motion.spread = tf_round_up(cell->bodies > 0 ? sqrt(whole->spread) : whole->spread);
    const double per_spread = motion.spread > 0 ? 1 / (double)motion.spread : 0,
                 per_radius = cell->radius > 0 ? 1 / (double)cell->radius : 0;
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        motion.velocity[a] = whole->velocity[a];
    TF_UNROLL
    for (int k = 0; k < 6; k++) {
        motion.mixed[k] = (float)(whole->mixed[k] * per_radius * per_spread);
        motion.dispersion[k] = (float)(whole->dispersion[k] * per_spread * per_spread);
    }
    return motion;
}

/* Of a cell that has just been measured. */
TF_INLINE tf_cell_motion tf_make_cell_motion(const tf_remeasuring *work, const tf_cell *cell)
{
    const bool are_bodies = cell->bodies > 0;
    const uint32_t end = cell->first + cell->bodies + cell->children;
    tf_part_motion whole = {{0}, 0, {0}, {0}};
    double mass = 0;
    for (uint32_t k = cell->first; k < end; k++) {
        const double own = tf_part_at(&work->tree, NULL, are_bodies, k).mass;
        const tf_part_motion part = tf_part_motion_at(work, are_bodies, k);
        mass += own;
        TF_UNROLL
        for (int a = 0; a < 3; a++)
            whole.velocity[a] += own * part.velocity[a];
    }
    const double per_mass = mass > 0 ? 1 / mass : 0;
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        whole.velocity[a] *= per_mass;
    for (uint32_t k = cell->first; k < end; k++) {
        const tf_part place = tf_part_at(&work->tree, &work->lag, are_bodies, k);
        const tf_part_motion part = tf_part_motion_at(work, are_bodies, k);
        const double x[3] = {place.centre[0] - cell->centre[0], place.centre[1] - cell->centre[1],
                             place.centre[2] - cell->centre[2]};
        tf_add_part_motion(&whole, &part, are_bodies, place.mass * per_mass, x);
    }
    return tf_motion_of_cell(&whole, cell, work->lag.phase);
}

/* From its bodies, or from children none of which is outdated any more. */
TF_INLINE void tf_remeasure(const tf_remeasuring *work, size_t index, bool are_bodies)
{
    const tf_tree *tree = &work->tree;
    const tf_span span = tree->spans[index];
    const uint32_t first = are_bodies ? span.begin : tree->cells[index].first,
                   count = are_bodies ? span.end - span.begin : span.children;
    const tf_cell cell = tf_make_cell(tree, &work->lag, are_bodies, first, count);
    const uint8_t *levels = are_bodies ? work->lag.activity.levels : work->lag.deepest;
    uint8_t deepest = 0;
    for (uint32_t k = first; k < first + count; k++)
        deepest = TF_MAX(deepest, levels[k]);
    work->lag.motions[index] = tf_make_cell_motion(work, &cell);
    work->lag.deepest[index] = deepest;
    tree->cells[index] = cell;
}

#endif
