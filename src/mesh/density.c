#include "src/mesh/density.h"

#include <stdlib.h>

#include "src/comm/comm.h"

enum { PIECE = 1 << 18 };

/* A larger prime factor takes Bluestein's algorithm. */
bool tf_is_smooth(uint32_t cells)
{
    for (uint32_t factor = 2; factor <= 127; factor++)
        while (cells % factor == 0)
            cells /= factor;
    return cells == 1;
}

uint32_t tf_cells_for(int64_t bodies, uint32_t fewest)
{
    const int64_t side = TF_MAX(llround(cbrt((double)bodies)), 1);
    const bool is_lattice = side * side * side == bodies && tf_is_smooth((uint32_t)side);
    const uint32_t step = is_lattice ? 2 * (uint32_t)side : 16;
    uint32_t cells = step;
    while (cells < TF_MAX(2 * side, fewest) || !tf_is_smooth(cells))
        cells += step;
    return cells;
}

size_t tf_transform_bytes(uint32_t cells)
{
    return 2 * tf_mesh_values(cells) * sizeof(float) + ((size_t)1 << 20);
}

tf_status tf_density_declare(tf_density *density, uint32_t cells, double box, int ranks, tf_arena *arena,
                             tf_error *error)
{
    if (cells > TF_MOST_MESH_CELLS)
        return TF_REFUSE(error, "the mesh would have %u^3 cells, and the limit is %d^3", cells,
                         TF_MOST_MESH_CELLS);
    density->mesh = (tf_mesh){cells, box};
    TF_DECLARE(arena, "mesh", TF_SCRATCH, density->mesh.values, tf_mesh_values(cells));
    TF_DECLARE_BYTES(arena, "mesh tallies", TF_SCRATCH, density->tallies, tf_transform_bytes(cells));
    density->piece = ranks > 1 ? malloc(PIECE * sizeof *density->piece) : NULL;
    return ranks == 1 || density->piece ? TF_OK : TF_OUT_OF_MEMORY(error);
}

void tf_density_free(tf_density *density)
{
    free(density->piece);
}

tf_status tf_transform_mesh(tf_device *device, tf_mesh mesh, bool is_forward, void *workspace,
                            tf_error *error)
{
    const tf_transform work = {mesh, is_forward, workspace, tf_transform_bytes(mesh.cells)};
    return device->kernels->transform(device, &work, error);
}

tf_status tf_density_find(const tf_density *density, tf_device *device, tf_assignment assignment,
                          tf_error *error)
{
    const size_t cells = density->mesh.cells, nodes = cells * cells * cells;
    tf_tally *tallies = assignment.tallies = density->tallies;
    TF_TRY(tf_fill(device, tallies, 0, nodes * sizeof *tallies, error));
    TF_TRY(device->kernels->assign_mass(device, &assignment, error));
    for (size_t first = 0; device->comm && first < nodes; first += PIECE) {
        const size_t count = TF_MIN(nodes - first, PIECE);
        TF_TRY(tf_download(device, density->piece, tallies + first, count * sizeof *tallies, error));
        TF_TRY(tf_comm_allreduce(device->comm, TF_SUM, density->piece, count, error));
        TF_TRY(tf_upload(device, tallies + first, density->piece, count * sizeof *tallies, error));
    }
    TF_TRY(device->kernels->take_tallies(device, &assignment, error));
    return tf_transform_mesh(device, assignment.mesh, true, density->tallies, error);
}

tf_status tf_density_invert(const tf_density *density, tf_device *device, tf_error *error)
{
    return tf_transform_mesh(device, density->mesh, false, density->tallies, error);
}
