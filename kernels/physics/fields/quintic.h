/* Quintic Hermite pieces, which match the value, the slope and the curvature at both ends. */
#ifndef TF_PHYSICS_FIELDS_QUINTIC_H
#define TF_PHYSICS_FIELDS_QUINTIC_H

#include "kernels/physics/portable.h"

typedef struct tf_knot {
    double of_order[3];
} tf_knot;

/* The weights of two knots at a point between them. */
typedef struct tf_quintic {
    size_t first; /* of the two */
    double value[2][3], slope[2][3];
} tf_quintic;

TF_INLINE tf_quintic tf_quintic_at(const double *grid, size_t count, double x)
{
    tf_quintic piece;
    piece.first = 0;
    for (size_t high = count - 1; high - piece.first > 1;) {
        const size_t middle = (piece.first + high) / 2;
        if (grid[middle] <= x)
            piece.first = middle;
        else
            high = middle;
    }
    const double width = grid[piece.first + 1] - grid[piece.first], per_width = 1 / width,
                 into = (x - grid[piece.first]) * per_width;
    TF_UNROLL
    for (int end = 0; end < 2; end++) {
        const double s = end ? 1 - into : into, r = 1 - s, r2 = r * r, step = end ? -width : width;
        piece.value[end][0] = r2 * r * (1 + s * (3 + 6 * s));
        piece.value[end][1] = step * s * r2 * r * (1 + 3 * s);
        piece.value[end][2] = 0.5 * step * step * s * s * r2 * r;
        piece.slope[end][0] = (end ? 30 : -30) * per_width * s * s * r2;
        piece.slope[end][1] = r2 * (1 + s * (2 - 15 * s));
        piece.slope[end][2] = 0.5 * step * s * r2 * (2 - 5 * s);
    }
    return piece;
}

TF_INLINE double tf_blend_knots(const double weights[2][3], const tf_knot *first, const tf_knot *second)
{
    return tf_inner(weights[0], first->of_order) + tf_inner(weights[1], second->of_order);
}

#endif
