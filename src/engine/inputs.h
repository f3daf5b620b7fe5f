/* Small text files that options name. Checkpoints hold them, so that a resume needs none. */
#ifndef TF_ENGINE_INPUTS_H
#define TF_ENGINE_INPUTS_H

#include "src/engine/run.h"

enum { TF_MAX_INPUT_FILES = 4096, TF_MAX_INPUT_BYTES = 256 << 20 }; /* of a run, in all */

/* Before the plans end: gives the text of a file for one of a stage's options, which lasts as long as the
 * pipeline. `name` tells it from that option's other files, wherever the run is moved. A resume refuses a
 * file that has changed, unless the option may. */
TF_STATUS tf_read_input(tf_run *run, const tf_stage *stage, const char *option, const char *path,
                        const char *name, const char **text, tf_error *error);

/* For the plan. The first fills the tables and the lists that name files, and the second comes last. */
TF_STATUS tf_open_inputs(tf_run *run, tf_error *error);
void tf_keep_inputs(tf_run *run);

#endif
