/* The runs that a command line asks for, each with its own directory. */
#ifndef TF_CLI_RUNS_H
#define TF_CLI_RUNS_H

#include "src/cli/cli.h"

/* Starts as {0}. Without --sweep it has the one run. */
typedef struct tf_sweep {
    const char *output; /* before the values are added to it */
    size_t count;
    tf_arguments *runs;
    tf_document strings; /* owns all that, and is the caller's to free */
} tf_sweep;

TF_STATUS tf_list_runs(const tf_arguments *arguments, tf_sweep *sweep, tf_error *error);

#endif
