/* The leapfrog of a cosmological run (Quinn et al. 1997), with the mesh kicking at whole steps alone
 * (Springel 2005).
 *
 * The forces are the comoving field. The velocities are p / a^1.5, where p = a^2 dx/dt and a is the scale
 * factor at which the run's step began. So between two steps they are those of GADGET's files. */
#ifndef TF_NBODY_COMOVING_H
#define TF_NBODY_COMOVING_H

#include "src/engine/run.h"

/* Before a pass moves the clock. */
void tf_begin_comoving_pass(tf_run *run);

/* What a velocity is multiplied by to drift over the whole step, and the share of that up to a tick. The
 * share is a multiple of 2^-24, so that differences are exact in float32. In other runs: the step, and its
 * share. */
double tf_step_drift(const tf_run *run);
float tf_phase_at(const tf_run *run, int64_t tick);

/* Gives the active bodies their opening kick, and then drifts those of the pass. */
TF_STATUS tf_open_comoving_steps(const tf_run *run, double drift, tf_error *error);

/* Gives them their closing kick, once the clock has moved. */
TF_STATUS tf_close_comoving_steps(const tf_run *run, tf_error *error);

/* The run's step as the rule for a body's own takes it: over H a^1.5. In other runs it is the step itself. */
double tf_step_for_rule(const tf_run *run);

#endif
