/* Mass assignment by B-splines of order 5 (Hockney and Eastwood 1988), and the force from their derivatives.
 *
 * Bodies in tree order come tile by tile. So a run of them is summed in a tile of float32 values, in order,
 * and each tile is added to tallies in fixed point, where the order does not matter. */
#ifndef TF_PHYSICS_MESH_ASSIGNMENT_H
#define TF_PHYSICS_MESH_ASSIGNMENT_H

#include "kernels/physics/analysis.h"
#include "kernels/physics/gravity/walk.h"
#include "kernels/physics/mesh/mesh.h"

enum {
    TF_SPLINE_ORDER = 5,
    TF_TILE_CELLS = 8,
    TF_TILE_NODES = TF_TILE_CELLS + TF_SPLINE_ORDER - 1,
    TF_TILE_ROW = TF_TILE_NODES + 1, /* which puts a cloud's rows in different banks of a GPU's memory */
    TF_TILE_VALUES = TF_TILE_NODES * TF_TILE_NODES * TF_TILE_ROW,
    TF_ASSIGNED_RUN = 256 /* bodies */
};

typedef struct tf_assignment {
    tf_mesh mesh;
    const tf_body *bodies;
    uint32_t count;
    double per_mass;   /* of all bodies on all ranks */
    double shift;      /* of the bodies along each axis, in cells */
    tf_tally *tallies; /* one for each node; are added to */
} tf_assignment;

/* A body's cell, and its offset from the node there in cells. */
typedef struct tf_cloud {
    int cell[3];
    float offset[3];
} tf_cloud;

TF_INLINE tf_cloud tf_cloud_of(const tf_mesh *mesh, const tf_body *body, double shift)
{
    const double cells = mesh->cells, per_cell = cells / mesh->box;
    tf_cloud cloud;
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        const double x = tf_wrap(body->position[a] * per_cell + shift, cells);
        cloud.cell[a] = x >= 0 ? (int)x : 0;
        cloud.offset[a] = (float)(x - cloud.cell[a] - 0.5);
    }
    return cloud;
}

/* For the nodes from two below the cell's own to two above it. */
TF_INLINE void tf_spline_weights(float f, float weights[TF_SPLINE_ORDER])
{
    const float f2 = f * f, below = (0.5F - f) * (0.5F - f), above = (0.5F + f) * (0.5F + f),
                even = 19.0F / 96 + f2 * (0.25F - f2 * (1.0F / 6)), odd = f * (11.0F / 24 - f2 * (1.0F / 6));
    weights[0] = below * below * (1.0F / 24);
    weights[1] = even - odd;
    weights[2] = 115.0F / 192 + f2 * (0.25F * f2 - 0.625F);
    weights[3] = even + odd;
    weights[4] = above * above * (1.0F / 24);
}

TF_INLINE void tf_spline_slopes(float f, float slopes[TF_SPLINE_ORDER])
{
    const float f2 = f * f, below = 0.5F - f, above = 0.5F + f, odd = f * (0.5F - f2 * (2.0F / 3)),
                even = 11.0F / 24 - 0.5F * f2;
    slopes[0] = below * below * below * (-1.0F / 6);
    slopes[1] = odd - even;
    slopes[2] = f * (f2 - 1.25F);
    slopes[3] = odd + even;
    slopes[4] = above * above * above * (1.0F / 6);
}

/* A tile's three coordinates, in ten bits each. */
TF_INLINE uint32_t tf_tile_of(const tf_cloud *cloud)
{
    return (uint32_t)(cloud->cell[0] / TF_TILE_CELLS << 20 | cloud->cell[1] / TF_TILE_CELLS << 10 |
                      cloud->cell[2] / TF_TILE_CELLS);
}
enum { TF_MOST_MESH_CELLS = 4096 };

TF_INLINE int tf_place_in_tile(int i, int j, int k)
{
    return (i * TF_TILE_NODES + j) * TF_TILE_ROW + k;
}

/* Of its lowest node. */
TF_INLINE int tf_place_of_cloud(const tf_cloud *cloud)
{
    return tf_place_in_tile(cloud->cell[0] % TF_TILE_CELLS, cloud->cell[1] % TF_TILE_CELLS,
                            cloud->cell[2] % TF_TILE_CELLS);
}

/* Moves one of a tile's values to its tally. */
TF_INLINE void tf_empty_node(const tf_assignment *work, uint32_t tile, float *values, int i, int j, int k)
{
    float *value = &values[tf_place_in_tile(i, j, k)];
    if (*value == 0)
        return;
    const uint32_t cells = work->mesh.cells;
    const size_t x = tf_mesh_index((int)(tile >> 20) * TF_TILE_CELLS + i - 2, cells),
                 y = tf_mesh_index((int)(tile >> 10 & 1023) * TF_TILE_CELLS + j - 2, cells),
                 z = tf_mesh_index((int)(tile & 1023) * TF_TILE_CELLS + k - 2, cells);
    TF_ATOMIC_ADD(&work->tallies[(x * cells + y) * cells + z],
                  (tf_tally)(int64_t)(*value * (float)TF_WHOLE_TALLY));
    *value = 0;
}

/* A node gets its share of the mass, less the mean, which would only add round-off. */
TF_INLINE void tf_take_tally(const tf_assignment *work, uint32_t i, uint32_t j, uint32_t k)
{
    const size_t cells = work->mesh.cells;
    const int64_t mean = (int64_t)((float)TF_WHOLE_TALLY / (float)(cells * cells * cells));
    tf_row_at(&work->mesh, i, j)[k] =
        (float)((int64_t)work->tallies[(i * cells + j) * cells + k] - mean) * (float)(1 / TF_WHOLE_TALLY);
}

/* Reads the long range off a mesh that holds its potential, in units of GM / box. */
typedef struct tf_interpolation {
    tf_mesh mesh;
    tf_targets targets;
    double mean_potential, own_potential; /* are added, the second for each unit of a target's mass */
    tf_mesh_force *of_row;
} tf_interpolation;

TF_INLINE void tf_read_mesh(const tf_interpolation *work, size_t index)
{
    const tf_body body = work->targets.bodies[index];
    const tf_cloud cloud = tf_cloud_of(&work->mesh, &body, 0);
    float weights[3][TF_SPLINE_ORDER], slopes[3][TF_SPLINE_ORDER], value = 0, slope[3] = {0, 0, 0};
    uint32_t nodes[3][TF_SPLINE_ORDER];
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        tf_spline_weights(cloud.offset[a], weights[a]);
        tf_spline_slopes(cloud.offset[a], slopes[a]);
        TF_UNROLL
        for (int n = 0; n < TF_SPLINE_ORDER; n++)
            nodes[a][n] = tf_mesh_index(cloud.cell[a] + n - 2, work->mesh.cells);
    }
    /* The potential is far larger than its differences, which are therefore taken first. */
    const float middle = tf_row_at(&work->mesh, nodes[0][2], nodes[1][2])[nodes[2][2]];
    TF_UNROLL
    for (int i = 0; i < TF_SPLINE_ORDER; i++) {
        float plane = 0, along_y = 0, along_z = 0;
        TF_UNROLL
        for (int j = 0; j < TF_SPLINE_ORDER; j++) {
            const float *row = tf_row_at(&work->mesh, nodes[0][i], nodes[1][j]);
            float line = 0, rise = 0;
            TF_UNROLL
            for (int k = 0; k < TF_SPLINE_ORDER; k++) {
                const float node = row[nodes[2][k]] - middle;
                line += weights[2][k] * node;
                rise += slopes[2][k] * node;
            }
            plane += weights[1][j] * line;
            along_y += slopes[1][j] * line;
            along_z += weights[1][j] * rise;
        }
        value += weights[0][i] * plane;
        slope[0] += slopes[0][i] * plane;
        slope[1] += weights[0][i] * along_y;
        slope[2] += weights[0][i] * along_z;
    }
    const float down = -(float)work->mesh.cells;
    const tf_mesh_force force = {
        {down * slope[0], down * slope[1], down * slope[2]},
        (float)(work->mean_potential + work->own_potential * body.mass + middle + value)};
    work->of_row[tf_row_of(&work->targets, (uint32_t)index)] = force;
}

#endif
