/* The loop that takes a run from its start, or its checkpoint, to its end. */
#ifndef TF_ENGINE_EXECUTE_H
#define TF_ENGINE_EXECUTE_H

#include "src/engine/stop.h"

typedef struct tf_run_controls {
    bool fresh;
    tf_stop stop;
    void (*on_step)(void *context, const tf_run *run);
    void *context;
} tf_run_controls;

/* Starts or resumes the run, and takes it to its end or to TF_STOPPED. The device must outlive the run. */
TF_STATUS tf_run_execute(tf_run *run, tf_device *device, const tf_run_controls *controls, tf_error *error);

/* Every rank comes here, however far it got, and leaves with the same status and message. */
TF_STATUS tf_run_conclude(tf_run *run, tf_status status, tf_error *error);

void tf_run_free(tf_run *run);

#endif
