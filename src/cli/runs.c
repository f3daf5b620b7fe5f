#include "src/cli/runs.h"

#include <string.h>

#include "src/cli/sweep.h"

/* The pipeline may be whole only with a sweep's values, so it is read with the first of them. */
static tf_status find_output(const tf_arguments *arguments, tf_sweep *sweep, tf_error *error)
{
    tf_arguments first;
    tf_pipeline pipeline = {0};
    TF_TRY(tf_make_case(arguments, "", 0, &sweep->strings, &first, error));
    first.output = arguments->output;
    const tf_status status = tf_load_pipeline(&pipeline, &first, error);
    if (status == TF_OK)
        sweep->output = tf_document_text(&sweep->strings, pipeline.output, strlen(pipeline.output));
    tf_pipeline_free(&pipeline);
    TF_TRY(status);
    return sweep->output ? TF_OK : TF_OUT_OF_MEMORY(error);
}

tf_status tf_list_runs(const tf_arguments *arguments, tf_sweep *sweep, tf_error *error)
{
    TF_TRY(tf_count_cases(arguments->sweeps, &sweep->count, error));
    TF_TRY(find_output(arguments, sweep, error));
    sweep->runs = tf_document_memory(&sweep->strings, sweep->count * sizeof *sweep->runs);
    if (!sweep->runs)
        return TF_OUT_OF_MEMORY(error);
    for (size_t k = 0; k < sweep->count; k++) {
        tf_arguments *run = &sweep->runs[k];
        TF_TRY(tf_make_case(arguments, sweep->output, k, &sweep->strings, run, error));
        for (const tf_arguments *earlier = sweep->runs; earlier < run; earlier++)
            if (strcmp(earlier->output, run->output) == 0)
                return TF_REFUSE(error, "--sweep: two runs would share the directory %s", run->output);
    }
    return TF_OK;
}
