/* treefall run */

#include <math.h>
#include <signal.h>

#include "src/base/host.h"
#include "src/cli/cli.h"
#include "src/cli/console.h"
#include "src/device/open.h"
#include "src/engine/execute.h"

static atomic_int arrived_signal;

static void note_signal(int number)
{
    arrived_signal = number;
}

static bool is_under_nohup(void)
{
    struct sigaction hangup;
    return sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN;
}

static void catch_signals(bool ignores_hangup)
{
    const struct sigaction stop = {.sa_handler = note_signal, .sa_flags = SA_RESTART},
                           ignore = {.sa_handler = SIG_IGN};
    sigaction(SIGUSR1, &stop, NULL);
    sigaction(SIGTERM, &stop, NULL);
    sigaction(SIGXCPU, &stop, NULL);
    sigaction(SIGINT, &stop, NULL);
    sigaction(SIGHUP, ignores_hangup ? &ignore : &stop, NULL);
    signal(SIGPIPE, SIG_IGN); /* losing the log is no reason to lose the run */
}

static tf_status run_on_device(tf_run *run, const tf_arguments *arguments, tf_console *console,
                               double deadline, tf_error *error)
{
    TF_TRY(tf_load_pipeline(run->pipeline, arguments, error));
    TF_TRY(tf_open_device(arguments->backend, arguments->threads, run->comm, &run->log, &run->device, error));
    tf_run_controls controls = {.fresh = arguments->fresh,
                                .stop = {&arrived_signal, deadline},
                                .on_step = tf_console_progress,
                                .context = console};
    TF_TRY(tf_run_start(run, run->device, &controls, error));
    return run->is_complete ? TF_OK : tf_run_advance(run, &controls, INFINITY, error);
}

/* A launcher kills all ranks once one has left with a failure, so the message must be out before any does. */
static void leave_comm(tf_comm *comm, tf_status status, tf_error *error)
{
    if (!comm)
        return;
    if (status != TF_OK && comm->rank == 0)
        tf_print_error(error);
    *error->message = '\0';
    tf_comm_close(comm);
}

static tf_status execute(const tf_arguments *arguments, tf_error *error)
{
    const bool ignores_hangup = is_under_nohup();
    catch_signals(ignores_hangup);
    const double deadline = tf_deadline(tf_wall_seconds(), arguments->max_walltime);
    tf_console console;
    tf_pipeline pipeline = {0};
    tf_run run = {.pipeline = &pipeline, .log = tf_console_open(&console, arguments->quiet)};
    tf_status status = tf_comm_open(&run.comm, &run.log, error);
    catch_signals(ignores_hangup); /* again, since UCX takes SIGHUP when MPI starts */
    run.ranks = tf_ranks(run.comm);
    if (tf_rank(run.comm) > 0)
        console.is_quiet = console.is_silent = true;
    if (status == TF_OK)
        status = run_on_device(&run, arguments, &console, deadline, error);
    status = tf_run_conclude(&run, status, error);
    tf_console_clear(&console);
    if ((status == TF_OK && !run.is_complete) || status == TF_STOPPED)
        tf_console_timings(&console, &run);
    tf_run_free(&run);
    if (run.device)
        run.device->ops->close(run.device);
    tf_pipeline_free(&pipeline);
    leave_comm(run.comm, status, error);
    return status;
}

const tf_command tf_run_command = {
    .name = "run",
    .operand = "PIPELINE.yaml",
    .needs_operand = true,
    .help = "Start a run, or resume it from its newest checkpoint.",
    .flags = "output set backend threads max-walltime fresh quiet",
    .execute = execute,
};
