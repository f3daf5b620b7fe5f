/* P2M and M2M: a cell's mass, centre, radius and second moments, in float64, from bodies or children. */
#ifndef TF_PHYSICS_MOMENTS_H
#define TF_PHYSICS_MOMENTS_H

#include <float.h>

#include "kernels/physics/tree.h"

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

/* The centre of mass is a mean of offsets from one of the masses, so that a single mass is hit exactly. */
TF_INLINE void tf_add_to_centre(tf_part *sums, const double origin[3], const tf_part *part)
{
    sums->mass += part->mass;
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        sums->centre[a] += part->mass * (part->centre[a] - origin[a]);
}

TF_INLINE void tf_finish_centre(tf_part *sums, const double origin[3])
{
    const double per_mass = sums->mass > 0 ? 1 / sums->mass : 0;
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        sums->centre[a] = origin[a] + sums->centre[a] * per_mass;
}

/* `sums` must have its final centre. Massless parts do not count towards the radius. */
TF_INLINE void tf_add_to_moments(tf_part *sums, const tf_part *part)
{
    const double d[3] = {part->centre[0] - sums->centre[0], part->centre[1] - sums->centre[1],
                         part->centre[2] - sums->centre[2]};
    const double reach = sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]) + part->radius;
    sums->radius = part->mass > 0 ? TF_MAX(sums->radius, reach) : sums->radius;
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        sums->square[a] += part->mass * (part->square[a] + d[a] * d[a]);
        sums->cross[a] += part->mass * (part->cross[a] + d[(a + 1) % 3] * d[(a + 2) % 3]);
    }
}

TF_INLINE tf_cell tf_finish_cell(tf_part whole, bool are_bodies, uint32_t first, uint32_t count)
{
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

#endif
