/* The reasons to stop a run early, in good order. */
#ifndef TF_ENGINE_STOP_H
#define TF_ENGINE_STOP_H

#include <stdatomic.h>

#include "src/engine/run.h"

enum { TF_STOP_REQUEST = 128 }; /* in place of a signal's number, from a program that uses the library */

/* The caller sets the first two, and may leave them 0. */
typedef struct tf_stop {
    const atomic_int *signal; /* the number of one that has arrived */
    double deadline;          /* in wall seconds */

    double last_look, longest_step, next_file_look;
    int64_t looks;
} tf_stop;

/* The end of the Slurm job, if any, or `max_walltime` from `start`, if that is earlier and not 0. */
double tf_deadline(double start, double max_walltime);

/* Returns why the run should stop now, or 0; a higher reason is more urgent. Call it once between steps. */
int tf_stop_reason(tf_stop *stop, tf_run *run);
const char *tf_stop_words(int reason);

/* To be called once the checkpoint is safe. */
TF_STATUS tf_stop_acknowledge(const tf_run *run, tf_error *error);

#endif
