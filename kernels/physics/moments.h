/* Mass, centre, radius and second moments of a cell, summed in float64 from its bodies or its children. */
#ifndef TF_PHYSICS_MOMENTS_H
#define TF_PHYSICS_MOMENTS_H

#include <float.h>

#include "kernels/physics/nbody_data.h"

/* A body, or a child, as a part of a cell. Second moments are per unit mass. */
typedef struct tf_part {
    double centre[3], mass, radius, square[3], cross[3];
} tf_part;

TF_INLINE tf_part tf_part_at(const tf_tree *tree, bool is_body, uint32_t index)
{
    tf_part part = {{0, 0, 0}, 0, 0, {0, 0, 0}, {0, 0, 0}};
    if (is_body) {
        const tf_body body = tree->bodies[index];
        part.mass = body.mass * (1 / tree->mass_unit);
        TF_UNROLL
        for (int a = 0; a < 3; a++)
            part.centre[a] = body.position[a];
        return part;
    }
    const tf_cell child = tree->cells[index];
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

/* Massless parts are left out, and the mean is taken of offsets, so that a single mass is hit exactly. */
TF_INLINE tf_part tf_centre_of_parts(const tf_tree *tree, bool are_bodies, uint32_t first, uint32_t count)
{
    tf_part whole = {{0, 0, 0}, 0, 0, {0, 0, 0}, {0, 0, 0}};
    double moment[3] = {0, 0, 0};
    for (uint32_t k = first; k < first + count; k++) {
        const tf_part part = tf_part_at(tree, are_bodies, k);
        TF_UNROLL
        for (int a = 0; a < 3; a++) {
            whole.centre[a] = whole.mass > 0 ? whole.centre[a] : part.centre[a];
            moment[a] += part.mass * (part.centre[a] - whole.centre[a]);
        }
        whole.mass += part.mass;
    }
    const double per_mass = whole.mass > 0 ? 1 / whole.mass : 0;
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        whole.centre[a] += moment[a] * per_mass;
    return whole;
}

TF_INLINE tf_cell tf_cell_of_parts(const tf_tree *tree, bool are_bodies, uint32_t first, uint32_t count)
{
    tf_part whole = tf_centre_of_parts(tree, are_bodies, first, count);
    for (uint32_t k = first; k < first + count; k++) {
        const tf_part part = tf_part_at(tree, are_bodies, k);
        const double d[3] = {part.centre[0] - whole.centre[0], part.centre[1] - whole.centre[1],
                             part.centre[2] - whole.centre[2]};
        const double reach = sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]) + part.radius;
        whole.radius = part.mass > 0 ? TF_MAX(whole.radius, reach) : whole.radius;
        TF_UNROLL
        for (int a = 0; a < 3; a++) {
            whole.square[a] += part.mass * (part.square[a] + d[a] * d[a]);
            whole.cross[a] += part.mass * (part.cross[a] + d[(a + 1) % 3] * d[(a + 2) % 3]);
        }
    }

    tf_cell cell;
    cell.mass = (float)whole.mass;
    cell.radius = whole.radius > 0 ? (float)(whole.radius * (1 + FLT_EPSILON) + FLT_MIN) : 0; /* rounded up */
    const double scale = whole.radius > 0 ? 1 / (whole.mass * cell.radius * cell.radius) : 0;
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        cell.centre[a] = whole.centre[a];
        cell.square[a] = (float)(whole.square[a] * scale);
        cell.cross[a] = (float)(whole.cross[a] * scale);
    }
    cell.first = first;
    cell.children = (uint16_t)(are_bodies ? 0 : count);
    cell.bodies = (uint16_t)(are_bodies ? count : 0);
    return cell;
}

/* Returns false, and does nothing, unless the cell is a leaf. */
TF_INLINE bool tf_sum_leaf(const tf_tree *tree, uint32_t cell)
{
    const uint32_t begin = tree->spans[cell].begin, count = tree->spans[cell].end - begin;
    if (count <= TF_LEAF_BODIES)
        tree->cells[cell] = tf_cell_of_parts(tree, true, begin, count);
    return count <= TF_LEAF_BODIES;
}

TF_INLINE void tf_sum_children(const tf_tree *tree, uint32_t cell)
{
    tree->cells[cell] = tf_cell_of_parts(tree, false, tree->cells[cell].first, tree->cells[cell].children);
}

#endif
