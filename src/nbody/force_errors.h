/* Measures the error of the forces for the snapshots, and says when it is not what was asked for. */
#ifndef TF_NBODY_FORCE_ERRORS_H
#define TF_NBODY_FORCE_ERRORS_H

#include "src/nbody/nbody.h"

/* After each evaluation. */
void tf_note_forces(tf_run *run);

/* Measures the forces of this moment, at which all bodies must be active, and leaves the run as it is. Needs
 * a force stage. Collective. */
TF_STATUS tf_measure_forces(tf_run *run, tf_force_errors *errors, tf_error *error);

/* The force stage's closing notes. */
TF_STATUS tf_report_forces(tf_stage *stage, tf_run *run, tf_error *error);

#endif
