/* P2M and M2M: a cell's mass, centre, radius and second moments, in float64, from bodies or children. */
#ifndef TF_PHYSICS_MOMENTS_H
#define TF_PHYSICS_MOMENTS_H

#include "kernels/physics/prediction.h"

/* A body, or a child, as a part of a cell. Second moments are per unit mass. */
typedef struct tf_part {
    double centre[3], mass, radius, square[3], cross[3];
} tf_part;

/* Here and below, `lag` is NULL unless the pass is sparse. */
TF_INLINE tf_part tf_part_at(const tf_tree *tree, const tf_lag *lag, bool is_body, uint32_t index)
{
    tf_part part = {{0, 0, 0}, 0, 0, {0, 0, 0}, {0, 0, 0}};
    if (is_body) {
        const tf_body body = lag ? tf_predict_body(lag, index) : tree->bodies[index];
        part.mass = body.mass * (1 / tree->mass_unit);
        TF_UNROLL
        for (int a = 0; a < 3; a++)
            part.centre[a] = body.position[a];
        return part;
    }
    tf_cell child = tree->cells[index];
    if (lag)
        tf_predict_cell(&child, &lag->motions[index], lag->phase);
    part.mass = child.mass;
    part.radius = child.radius;
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        part.centre[a] = child.centre[a];
        part.square[a] = child.square[a] * part.radius * part.radius;
        part.cross[a] = child.cross[a] * part.radius * part.radius;
    }
    return part;
}

/* The centre of mass is a mean of offsets from one of the masses, so that a single mass is hit exactly. */
TF_INLINE tf_part tf_find_centre(const tf_tree *tree, const tf_lag *lag, bool are_bodies, uint32_t first,
                                 uint32_t end)
{
    tf_part origin = tf_part_at(tree, lag, are_bodies, first);
    while (origin.mass == 0 && ++first < end)
        origin = tf_part_at(tree, lag, are_bodies, first);
    tf_part whole = {{0, 0, 0}, origin.mass, 0, {0, 0, 0}, {0, 0, 0}};
    TF_OVERLAP_LOADS
    for (uint32_t k = first + 1; k < end; k++) {
        const tf_part part = tf_part_at(tree, lag, are_bodies, k);
        whole.mass += part.mass;
        TF_UNROLL
        for (int a = 0; a < 3; a++)
            whole.centre[a] += part.mass * (part.centre[a] - origin.centre[a]);
    }
    const double per_mass = whole.mass > 0 ? 1 / whole.mass : 0;
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        whole.centre[a] = origin.centre[a] + whole.centre[a] * per_mass;
    return whole;
}

/* Adds a part's second moments about the whole's centre. Massless parts do not count towards the radius,
 * which for bodies is squared: that spares a root for each. */
TF_INLINE void tf_add_part(tf_part *whole, const tf_part *part, bool is_body)
{
    const double d[3] = {part->centre[0] - whole->centre[0], part->centre[1] - whole->centre[1],
                         part->centre[2] - whole->centre[2]};
    const double reach = is_body ? tf_inner(d, d) : sqrt(tf_inner(d, d)) + part->radius;
    whole->radius = part->mass > 0 ? TF_MAX(whole->radius, reach) : whole->radius;
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        whole->square[a] += part->mass * (part->square[a] + d[a] * d[a]);
        whole->cross[a] += part->mass * (part->cross[a] + d[(a + 1) % 3] * d[(a + 2) % 3]);
    }
}

TF_INLINE tf_part tf_sum_parts(const tf_tree *tree, const tf_lag *lag, bool are_bodies, uint32_t first,
                               uint32_t end)
{
    tf_part whole = tf_find_centre(tree, lag, are_bodies, first, end);
    TF_OVERLAP_LOADS
    for (uint32_t k = first; k < end; k++) {
        const tf_part part = tf_part_at(tree, lag, are_bodies, k);
        tf_add_part(&whole, &part, are_bodies);
    }
    whole.radius = are_bodies ? sqrt(whole.radius) : whole.radius;
    return whole;
}

TF_INLINE tf_bfloat16 tf_largest_softening(const tf_tree *tree, bool are_bodies, uint32_t first, uint32_t end)
{
    const double of_class = are_bodies ? tree->classes.softening[tf_class_of(&tree->classes, first)] : 0;
    double largest = 0;
    for (uint32_t k = first; k < end; k++) {
        const double own = are_bodies ? tree->softenings[k] : tf_from_bfloat16(tree->cells[k].softening);
        largest = TF_MAX(largest, own);
    }
    return tf_to_bfloat16(largest > of_class ? (float)largest : 0);
}

TF_INLINE float tf_round_up(double length)
{
    return length > 0 ? (float)(length * (1 + FLT_EPSILON) + FLT_MIN) : 0;
}

TF_INLINE tf_cell tf_cell_of(const tf_tree *tree, tf_part whole, bool are_bodies, uint32_t first,
                             uint32_t count)
{
    tf_cell cell;
    cell.mass = (float)whole.mass;
    cell.radius = tf_round_up(whole.radius);
    const double scale = whole.radius > 0 ? 1 / (whole.mass * cell.radius * cell.radius) : 0;
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        cell.centre[a] = whole.centre[a];
        cell.square[a] = (float)(whole.square[a] * scale);
        cell.cross[a] = (float)(whole.cross[a] * scale);
    }
    cell.softening = tree->softenings ? tf_largest_softening(tree, are_bodies, first, first + count) : 0;
    cell.first = first;
    cell.children = (uint8_t)(are_bodies ? 0 : count);
    cell.bodies = (uint8_t)(are_bodies ? count : 0);
    return cell;
}

TF_INLINE tf_cell tf_make_cell(const tf_tree *tree, const tf_lag *lag, bool are_bodies, uint32_t first,
                               uint32_t count)
{
    return tf_cell_of(tree, tf_sum_parts(tree, lag, are_bodies, first, first + count), are_bodies, first,
                      count);
}

/* P2M, if the cell is a leaf. */
TF_INLINE void tf_sum_leaf(const tf_tree *tree, size_t cell)
{
    const tf_span span = tree->spans[cell];
    if (span.children == 0)
        tree->cells[cell] = tf_make_cell(tree, NULL, true, span.begin, span.end - span.begin);
}

/* M2M, unless it is a leaf. Its children must be finished, so levels go from the last to the first. */
TF_INLINE void tf_sum_children(const tf_tree *tree, size_t cell)
{
    const uint32_t children = tree->spans[cell].children;
    if (children > 0)
        tree->cells[cell] = tf_make_cell(tree, NULL, false, tree->cells[cell].first, children);
}

#endif
