/* --sweep KEY=A,B,...: the runs that several lists of values make, in all their combinations. */
#ifndef TF_CLI_SWEEP_H
#define TF_CLI_SWEEP_H

#include "src/cli/cli.h"

/* 1 if there are no sweeps. */
TF_STATUS tf_count_cases(const char *const *sweeps, size_t *count, tf_error *error);

/* The arguments of one run: its values follow the overrides, and its directory is named after them, beside
 * `output`. The last sweep varies fastest. New strings belong to `document`. */
TF_STATUS tf_make_case(const tf_arguments *arguments, const char *output, size_t number,
                       tf_document *document, tf_arguments *made, tf_error *error);

#endif
