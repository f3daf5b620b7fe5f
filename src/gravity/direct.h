/* The direct sum over all sources, in float64, which in a box is Ewald's. An infinite force gives
 * TF_BAD_INPUT, naming IDs. */
#ifndef TF_GRAVITY_DIRECT_H
#define TF_GRAVITY_DIRECT_H

#include "src/gravity/gravity.h"

/* Sets the forces on the active targets. Collective. */
TF_STATUS tf_gravity_direct(tf_gravity *gravity, tf_error *error);

/* Likewise on one rank, to a relative accuracy for which float32 may do. Unless it `checks` that the forces
 * are finite, it does not wait for the device. */
TF_STATUS tf_gravity_sum_few(tf_gravity *gravity, double accuracy, bool checks, tf_error *error);

/* Brings to the host the forces on up to TF_DIRECT_BATCH targets. `with_mesh` takes the long range from that.
 * Collective. */
TF_STATUS tf_gravity_sample_direct(tf_gravity *gravity, const uint32_t *rows, uint32_t count, bool with_mesh,
                                   tf_force *force, tf_error *error);

/* Its two halves: the forces from this rank's sources, and those from all the others'. `rows` is on the
 * device, and NULL stands for 0, 1, ... `force` is by row. In a box they give the short range alone. */
typedef tf_status tf_direct_call(const tf_gravity *gravity, const uint32_t *rows, uint32_t count,
                                 tf_force *force, tf_error *error);
TF_MUST_USE tf_direct_call tf_direct_local;
TF_MUST_USE tf_direct_call tf_direct_remote; /* collective */

TF_STATUS tf_direct_remote_declare(tf_gravity *gravity, tf_arena *arena, tf_error *error);

#endif
