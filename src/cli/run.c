/* treefall run */

#include <math.h>
#include <signal.h>

#include "src/base/host.h"
#include "src/cli/console.h"
#include "src/cli/runs.h"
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

static tf_log open_console(tf_console *console, const tf_arguments *arguments, const tf_comm *comm)
{
    const tf_log log = tf_console_open(console, arguments->quiet);
    if (tf_rank(comm) > 0)
        console->is_quiet = console->is_silent = true;
    return log;
}

static tf_status run_one(const tf_arguments *arguments, tf_comm *comm, double deadline, tf_error *error)
{
    tf_console console;
    tf_pipeline pipeline = {0};
    tf_run run = {&pipeline, open_console(&console, arguments, comm), tf_ranks(comm), comm};
    const tf_status status =
        tf_run_conclude(&run, run_on_device(&run, arguments, &console, deadline, error), error);
    tf_console_clear(&console);
    if ((status == TF_OK && !run.is_complete) || status == TF_STOPPED)
        tf_console_timings(&console, &run);
    tf_run_free(&run);
    if (run.device)
        run.device->ops->close(run.device);
    tf_pipeline_free(&pipeline);
    return status;
}

/* A typing error in the last value should not wait for the runs before it. */
static tf_status read_sweep(const tf_arguments *arguments, tf_sweep *sweep, tf_error *error)
{
    TF_TRY(tf_list_runs(arguments, sweep, error));
    for (const tf_arguments *run = sweep->runs; run < sweep->runs + sweep->count; run++) {
        tf_pipeline pipeline = {0};
        const tf_status status = tf_load_pipeline(&pipeline, run, error);
        tf_pipeline_free(&pipeline);
        TF_TRY(tf_in_context(status, error, "%s", run->output));
    }
    return TF_OK;
}

/* A run that fails does not hold up the others, but a stop does. */
static tf_status run_all(const tf_arguments *arguments, const tf_sweep *sweep, tf_comm *comm, double deadline,
                         tf_error *error)
{
    tf_console console;
    const tf_log log = open_console(&console, arguments, comm);
    tf_status first_failure = TF_OK;
    size_t failures = 0;
    for (size_t k = 0; k < sweep->count; k++) {
        const tf_arguments *run = &sweep->runs[k];
        tf_say(&log, TF_NOTE, "run %zu of %zu: %s", k + 1, sweep->count, run->output);
        const tf_status status = tf_in_context(run_one(run, comm, deadline, error), error, "%s", run->output);
        if (status == TF_STOPPED)
            return status;
        if (status != TF_OK && tf_rank(comm) == 0)
            tf_print_error(error);
        failures += status != TF_OK;
        first_failure = first_failure == TF_OK ? status : first_failure;
    }
    tf_error_set(error, "%zu of the %zu runs failed", failures, sweep->count);
    return first_failure;
}

static tf_status execute(const tf_arguments *arguments, tf_error *error)
{
    const bool ignores_hangup = is_under_nohup();
    catch_signals(ignores_hangup);
    const double deadline = tf_deadline(tf_wall_seconds(), arguments->max_walltime);
    tf_console console;
    const tf_log log = open_console(&console, arguments, NULL);
    tf_comm *comm = NULL;
    tf_sweep sweep = {0};
    tf_status status = tf_comm_open(&comm, &log, error);
    catch_signals(ignores_hangup); /* again, since UCX takes SIGHUP when MPI starts */
    if (status == TF_OK && arguments->sweeps[0])
        status = read_sweep(arguments, &sweep, error);
    status = tf_comm_conclude(comm, status, error);
    if (status == TF_OK)
        status = arguments->sweeps[0] ? run_all(arguments, &sweep, comm, deadline, error)
                                      : run_one(arguments, comm, deadline, error);
    tf_document_free(&sweep.strings);
    leave_comm(comm, status, error);
    return status;
}

const tf_command tf_run_command = {
    .name = "run",
    .operand = "PIPELINE.yaml",
    .needs_operand = true,
    .help = "Start a run, or resume it from its newest checkpoint.",
    .flags = "output set backend threads max-walltime fresh quiet sweep",
    .execute = execute,
};
