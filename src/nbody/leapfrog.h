/* The passes over the bodies that make up the leapfrog.
 *
 * With a shared step, the last external potential and the closing kick are put off. If nothing looks at the
 * bodies before the next step begins, one pass does them together with its kick and drift. The bits are the
 * same either way. */
#ifndef TF_NBODY_LEAPFROG_H
#define TF_NBODY_LEAPFROG_H

#include "src/engine/run.h"

/* Does what was put off, and then an opening kick, and a drift over a difference of tf_phase_at. */
TF_STATUS tf_leap(tf_run *run, float phases, tf_error *error);

/* Does only what was put off. */
TF_STATUS tf_catch_up(tf_run *run, tf_error *error);

#endif
