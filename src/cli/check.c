/* treefall check. Its output is itself a pipeline: the resolved options, and the rest as comments. */
#include <inttypes.h>
#include <stdio.h>

#include "src/cli/cli.h"
#include "src/cli/console.h"
#include "src/engine/execute.h"
#include "src/engine/plan.h"

static tf_status print_plan(void *context, tf_run *run, tf_error *error)
{
    if (run->pipeline->model->preflight)
        TF_TRY(run->pipeline->model->preflight(run, error));
    const double arena = (double)tf_arena_bytes(&run->arena), host = (double)tf_run_host_bytes(run);
    const bool is_uneven = tf_clock_is_logarithmic(&run->clock);
    fputs(run->resolved.data, stdout);
    printf("\n%s# steps:    %" PRId64 " of %s%s\n", run->contents.data ? run->contents.data : "",
           run->clock.steps, is_uneven ? "up to " : "",
           tf_step_words(&run->clock, is_uneven ? run->clock.longest : run->clock.dt).text);
    if (run->ranks > 1)
        printf("# ranks:    %d, each of which needs\n", run->ranks);
    printf("# on a GPU: %s of its memory, and %s of the host's\n", tf_bytes(arena).text, tf_bytes(host).text);
    printf("# on a CPU: %s of memory\n", tf_bytes(arena + host).text);
    printf("# disk:     about %s\n", tf_bytes(run->disk_bytes).text);
    return TF_OK;
}

tf_status tf_with_plan(const tf_arguments *arguments, bool in_directory, tf_plan_user *use, void *context,
                       tf_error *error)
{
    tf_console console;
    tf_pipeline pipeline = {0};
    tf_run run = {.pipeline = &pipeline, .log = tf_console_open(&console, false), .ranks = arguments->ranks};
    tf_status status = tf_load_pipeline(&pipeline, arguments, error);
    if (status == TF_OK && in_directory)
        status = tf_directory_inspect(&run.directory, pipeline.output, error);

    if (status == TF_OK)
        status = tf_run_plan(&run, error);
    if (status == TF_OK)
        status = use(context, &run, error);
    tf_run_free(&run);
    tf_pipeline_free(&pipeline);
    return status;
}

static tf_status execute(const tf_arguments *arguments, tf_error *error)
{
    return tf_with_plan(arguments, false, print_plan, NULL, error);
}

const tf_command tf_check_command = {
    .name = "check",
    .operand = "PIPELINE.yaml",
    .needs_operand = true,
    .help = "Validate a pipeline and its input; print its options, needs and warnings. Needs no GPU.",
    .flags = "output set ranks",
    .execute = execute,
};
