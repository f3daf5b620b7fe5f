/* treefall run */
#include <omp.h>

#include "src/cli/cli.h"
#include "src/cli/console.h"
#include "src/engine/backend.h"

static tf_status run_on_device(tf_pipeline *pipeline, const tf_arguments *arguments, tf_error *error)
{
    tf_console console;
    tf_run run = {.pipeline = pipeline, .log = tf_console_open(&console, arguments->quiet)};
    tf_device *device = NULL;
    if (arguments->threads > 0)
        omp_set_num_threads(arguments->threads); /* for the host's own loops too */
    TF_TRY(tf_open_device(arguments->backend, arguments->threads, &run.log, &device, error));
    const tf_run_controls controls = {
        .fresh = arguments->fresh, .on_step = tf_console_progress, .context = &console};
    const tf_status status = tf_run_execute(&run, device, &controls, error);
    tf_console_clear(&console);
    if (status == TF_OK)
        tf_console_timings(&console, &run);
    tf_run_free(&run);
    device->ops->close(device);
    return status;
}

static tf_status execute(const tf_arguments *arguments, tf_error *error)
{
    tf_pipeline pipeline = {0};
    tf_status status = tf_load_pipeline(&pipeline, arguments, error);
    if (status == TF_OK)
        status = run_on_device(&pipeline, arguments, error);
    tf_pipeline_free(&pipeline);
    return status;
}

const tf_command tf_run_command = {
    .name = "run",
    .operand = "PIPELINE.yaml",
    .needs_operand = true,
    .help = "Run a pipeline.",
    .flags = "osbtfq",
    .execute = execute,
};
