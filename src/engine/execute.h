/* The loop that takes a run from its start, or its checkpoint, to its end. */
#ifndef TF_ENGINE_EXECUTE_H
#define TF_ENGINE_EXECUTE_H

#include "src/engine/stop.h"

typedef struct tf_run_controls {
    bool fresh;
    tf_stop stop;
    void (*on_step)(void *context, const tf_run *run);
    void *context;

    bool has_moved; /* since the start; set by tf_run_advance */
} tf_run_controls;

/* Starts or resumes the run. Unless it is_complete, its state is then on the device, which must outlive it.
 */
TF_STATUS tf_run_start(tf_run *run, tf_device *device, const tf_run_controls *controls, tf_error *error);

/* Goes on to the first whole step at or after `until`. It finishes the run at its end, and for TF_STOPPED. */
TF_STATUS tf_run_advance(tf_run *run, tf_run_controls *controls, double until, tf_error *error);

/* Between whole steps. It is safe when this returns. */
TF_STATUS tf_run_checkpoint(tf_run *run, tf_error *error);

/* Completes the output, and writes a checkpoint. The run cannot go on. */
TF_STATUS tf_run_finish(tf_run *run, tf_error *error);

/* Every rank comes here, however far it got, and leaves with the same status and message. */
TF_STATUS tf_run_conclude(tf_run *run, tf_status status, tf_error *error);

void tf_run_free(tf_run *run);

#endif
