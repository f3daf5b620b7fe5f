/* The stages' way into the run directory. Nothing there changes until a run has shown that it can start. */
#ifndef TF_ENGINE_OUTPUTS_H
#define TF_ENGINE_OUTPUTS_H

#include "src/engine/run.h"

/* From a plan: has the engine open, sync, roll back and close a CSV file. Its length is kept under `owner`. A
 * pipeline may have TF_MAX_CSVS. */
void tf_run_add_csv(tf_run *run, const char *owner, tf_csv *csv);

/* Every rank calls this before any output. The first call rolls the directory back to the run's state. */
TF_STATUS tf_run_open_outputs(tf_run *run, tf_error *error);

/* For the engine. */

/* Makes a numbered file the run's own, before it is written. Collective. */
TF_STATUS tf_run_name_file(tf_run *run, tf_ledger_entry *own, const tf_numbered *names, int64_t number,
                           tf_path *path, tf_error *error);

/* The start of a part's stamp: a hash of the pipeline, the moment and the rank. It is continued with the
 * part's values, which tell apart runs of one pipeline, while equal runs still give equal files. */
uint64_t tf_run_stamp(const tf_run *run);

#endif
