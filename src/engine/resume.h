/* Reads a checkpoint back. */
#ifndef TF_ENGINE_RESUME_H
#define TF_ENGINE_RESUME_H

#include "src/engine/run.h"

/* Opens the newest checkpoint that verifies. A run that never had one starts over. */
TF_STATUS tf_resume_choose(tf_run *run, tf_error *error);
TF_STATUS tf_resume_restore(tf_run *run, tf_error *error);

/* Whether there is such a checkpoint, and it holds a column. */
bool tf_resumes_column(tf_run *run, const char *column);

/* Reads some rows of a column of that checkpoint, from the `first` on. */
TF_STATUS tf_resume_read(tf_run *run, const char *column, size_t first, tf_array values);

/* Renames the checkpoints that were passed over, so that pruning does not count them. */
TF_STATUS tf_resume_set_aside(tf_run *run, tf_error *error);

#endif
