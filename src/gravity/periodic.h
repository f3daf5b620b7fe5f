/* The long range of gravity in a periodic box: by a mesh beside the walk (TreePM: Xu 1995, Bagla 2002), and
 * by Ewald's waves beside the direct sum. kernels/physics/gravity/screening.h has the split. */
#ifndef TF_GRAVITY_PERIODIC_H
#define TF_GRAVITY_PERIODIC_H

#include "src/gravity/gravity.h"

#define TF_MESH_COLUMN "mesh_forces"

/* The cutoff that usually gives an accuracy, in the mesh's cells. */
double tf_usual_reach(double accuracy);

/* The mesh's error falls about as this power of the cutoff. */
enum { TF_MESH_ERROR_POWER = 4 };

/* The largest that the box allows. */
static inline double tf_widest_reach(const tf_periodic *periodic)
{
    return 0.25 * periodic->density.mesh.cells;
}

/* The spline must end within the widest cutoff. */
TF_STATUS tf_check_periodic_law(tf_gravity_law law, double softening, bool has_own_lengths, tf_error *error);

/* With no cells there is no mesh, and only Ewald's sum. */
TF_STATUS tf_periodic_declare(tf_periodic *periodic, uint32_t cells, double box, uint32_t sources, int ranks,
                              tf_arena *arena, tf_error *error);
void tf_periodic_free(tf_periodic *periodic);

/* Of the mesh's forces, for sources of this mass. */
tf_long_range tf_long_range_of(const tf_periodic *periodic, double G, double mass);

/* Makes the walk, and the direct sum, take the short range that goes with the mesh. */
void tf_use_mesh_split(tf_gravity *gravity);

/* Finds the mesh's forces on all targets. Collective. */
TF_STATUS tf_solve_mesh(tf_gravity *gravity, tf_error *error);

/* Adds those. After a walk it completes the estimates, if it made any, and the scales. */
TF_STATUS tf_add_mesh_forces(const tf_gravity *gravity, tf_partial_forces to, const tf_walk *walk,
                             tf_error *error);

/* Makes the direct sum take the short range of Ewald's sum. */
void tf_use_ewald_split(tf_gravity *gravity);

/* Adds the rest of that. Collective. */
TF_STATUS tf_add_ewald_waves(const tf_gravity *gravity, tf_partial_forces to, tf_error *error);

#endif
