/* treefall run */
#include <omp.h>
#include <signal.h>

#include "src/base/host.h"
#include "src/cli/cli.h"
#include "src/cli/console.h"
#include "src/engine/backend.h"

static atomic_int arrived_signal;

static void note_signal(int number)
{
    arrived_signal = number;
}

static void catch_signals(void)
{
    const struct sigaction stop = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    struct sigaction hangup;
    sigaction(SIGUSR1, &stop, NULL);
    sigaction(SIGTERM, &stop, NULL);
    sigaction(SIGINT, &stop, NULL);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* nohup keeps its meaning */
        sigaction(SIGHUP, &stop, NULL);
    signal(SIGPIPE, SIG_IGN); /* losing the log is no reason to lose the run */
}

static tf_status run_on_device(tf_pipeline *pipeline, const tf_arguments *arguments, double deadline,
                               tf_error *error)
{
    tf_console console;
    tf_run run = {.pipeline = pipeline, .log = tf_console_open(&console, arguments->quiet)};
    tf_device *device = NULL;
    if (arguments->threads > 0)
        omp_set_num_threads(arguments->threads); /* for the host's own loops too */
    TF_TRY(tf_open_device(arguments->backend, arguments->threads, &run.log, &device, error));
    const tf_run_controls controls = {.fresh = arguments->fresh,
                                      .stop = {&arrived_signal, deadline},
                                      .on_step = tf_console_progress,
                                      .context = &console};
    const tf_status status = tf_run_execute(&run, device, &controls, error);
    tf_console_clear(&console);
    if ((status == TF_OK && !run.is_complete) || status == TF_STOPPED)
        tf_console_timings(&console, &run);
    tf_run_free(&run);
    device->ops->close(device);
    return status;
}

static tf_status execute(const tf_arguments *arguments, tf_error *error)
{
    catch_signals();
    const double deadline = tf_deadline(tf_wall_seconds(), arguments->max_walltime);
    tf_pipeline pipeline = {0};
    tf_status status = tf_load_pipeline(&pipeline, arguments, error);
    if (status == TF_OK)
        status = run_on_device(&pipeline, arguments, deadline, error);
    tf_pipeline_free(&pipeline);
    return status;
}

const tf_command tf_run_command = {
    .name = "run",
    .operand = "PIPELINE.yaml",
    .needs_operand = true,
    .help = "Start a run, or resume it from its newest checkpoint.",
    .flags = "osbtwfq",
    .execute = execute,
};
