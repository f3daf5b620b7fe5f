/* What may differ between a run and its continuation. */
#ifndef TF_ENGINE_RESUME_CHECK_H
#define TF_ENGINE_RESUME_CHECK_H

#include "src/engine/run.h"

/* Refuses, listing each with both values, options that differ from the earlier run's and must not. */
TF_STATUS tf_check_changes(tf_run *run, tf_error *error);

/* From a plan, for the file of a stage's option `file`. A resumed run does not need it, but one that has
 * changed means that its user expects another run. `*fingerprint` is the stage's, and is kept. */
TF_STATUS tf_run_watch_input(tf_run *run, const tf_stage *stage, const char *path, int64_t *fingerprint,
                             tf_error *error);

#endif
