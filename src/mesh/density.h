/* The transform of the bodies' density on a mesh. Every rank holds the whole of it. */
#ifndef TF_MESH_DENSITY_H
#define TF_MESH_DENSITY_H

#include "kernels/physics/mesh/assignment.h"
#include "src/device/arena.h"

/* Starts as {0}. */
typedef struct tf_density {
    tf_mesh mesh;
    tf_tally *tallies; /* scratch, as are the values. Between assignments it is the transforms' workspace */
    int64_t *piece;    /* on the host, for the sum over the ranks */
} tf_density;

/* At least `fewest` cells, and two for each mean spacing. If the bodies may form a lattice, the cells are a
 * whole multiple of its side, which makes the mesh several times as accurate while the lattice lasts. */
uint32_t tf_cells_for(int64_t bodies, uint32_t fewest);

/* Whether cuFFT transforms a side of so many cells within tf_transform_bytes. */
bool tf_is_smooth(uint32_t cells);

size_t tf_transform_bytes(uint32_t cells); /* of workspace */

/* In place, with a workspace of tf_transform_bytes. */
TF_STATUS tf_transform_mesh(tf_device *device, tf_mesh mesh, bool is_forward, void *workspace,
                            tf_error *error);

TF_STATUS tf_density_declare(tf_density *density, uint32_t cells, double box, int ranks, tf_arena *arena,
                             tf_error *error);
void tf_density_free(tf_density *density);

/* Fills the assignment's mesh, which is as large as the density's own, with the sums of exp(-i k.x) over the
 * clouds, each weighted by its share of the mass. Wave 0 has no meaning. Collective. */
TF_STATUS tf_density_find(const tf_density *density, tf_device *device, tf_assignment assignment,
                          tf_error *error);

/* Transforms its own mesh back. */
TF_STATUS tf_density_invert(const tf_density *density, tf_device *device, tf_error *error);

#endif
