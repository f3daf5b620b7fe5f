/* A lattice that is displaced by Lagrangian perturbation theory of the second order (2LPT: Scoccimarro 1998).
 *
 * x = q - D grad phi1 + D2 grad phi2. The Laplacian of phi1 is the density contrast today, and that of phi2
 * the sum over i < j of phi1_ii phi1_jj - phi1_ij^2. The sites q are the nodes of a mesh. */
#ifndef TF_ICS_LPT_H
#define TF_ICS_LPT_H

#include "kernels/physics/mesh/perturbations.h"
#include "src/cosmology/linear_power.h"
#include "src/device/arena.h"
#include "src/particles/view.h"

/* Starts as {0}, and must not move. All of its memory is scratch. */
typedef struct tf_lattice {
    tf_mesh contrast, source, work[2];
    float *amplitudes;
    void *workspace;
} tf_lattice;

void tf_lattice_declare(tf_lattice *lattice, uint32_t side, double box, tf_arena *arena);

/* Leaves the transform of a Gaussian field in `contrast`. `draw` has the seed and the flags. */
TF_STATUS tf_draw_contrast(const tf_lattice *lattice, tf_device *device, const tf_linear_power *power,
                           tf_wave_draw draw, tf_error *error);

/* From that, sets the positions and the velocities of some sites, which are numbered with z fastest. The
 * velocities are GADGET's: the peculiar ones over sqrt(a). */
TF_STATUS tf_displace_lattice(const tf_lattice *lattice, tf_device *device, const tf_cosmology *cosmology,
                              double a, tf_portion sites, tf_error *error);

#endif
