/* A cubic mesh over a periodic box, in float32, and its Fourier transform, which takes the values' place.
 *
 * Node (i, j, k) lies in the middle of its cell. Wave (i, j, k) has the wave numbers of tf_wave_number, and
 * only those with k up to half the cells are stored. */
#ifndef TF_PHYSICS_MESH_MESH_H
#define TF_PHYSICS_MESH_MESH_H

#include "kernels/physics/body.h"

typedef struct tf_mesh {
    uint32_t cells; /* along a side; even */
    double box;
    float *values; /* see tf_mesh_values */
} tf_mesh;

typedef struct tf_wave {
    alignas(8) float real;
    float imaginary;
} tf_wave;

/* Forward it sums with exp(-i k.x), and back with exp(i k.x). Neither divides by the number of nodes. */
typedef struct tf_transform {
    tf_mesh mesh;
    bool is_forward;
    void *workspace; /* for a GPU */
    size_t workspace_bytes;
} tf_transform;

/* Each row has room for two more, which its waves need. */
static inline size_t tf_mesh_values(uint32_t cells)
{
    return (size_t)cells * cells * (cells + 2);
}

/* There is an entry for each squared wave number in a table of this length. */
static inline size_t tf_squared_numbers(uint32_t cells)
{
    return 3 * (size_t)(cells / 2) * (cells / 2) + 1;
}

TF_INLINE float *tf_row_at(const tf_mesh *mesh, uint32_t i, uint32_t j)
{
    return mesh->values + ((size_t)i * mesh->cells + j) * (mesh->cells + 2);
}

TF_INLINE tf_wave *tf_wave_at(const tf_mesh *mesh, uint32_t i, uint32_t j, uint32_t k)
{
    return (tf_wave *)tf_row_at(mesh, i, j) + k;
}

/* In periods over the box. */
TF_INLINE int tf_wave_number(uint32_t index, uint32_t cells)
{
    return 2 * index <= cells ? (int)index : (int)index - (int)cells;
}

/* Of a node or a wave number that is less than one period out of range. */
TF_INLINE uint32_t tf_mesh_index(int number, uint32_t cells)
{
    return (uint32_t)(number < 0 ? number + (int)cells : number >= (int)cells ? number - (int)cells : number);
}

#endif
