#include "src/engine/stop.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "src/base/host.h"

enum { TIME_LIMIT = 1, STOP_FILE, SIGNALS /* and the signal's number */ };

double tf_deadline(double start, double max_walltime)
{
    const double requeue_seconds = 10;
    double deadline = max_walltime > 0 ? start + max_walltime : INFINITY;
    const char *job_end = getenv("SLURM_JOB_END_TIME");
    const double unix_time = job_end ? strtod(job_end, NULL) : 0;
    if (unix_time > 0)
        deadline = fmin(deadline, tf_wall_seconds() + unix_time - (double)time(NULL) - requeue_seconds);
    /* A little is held back for the process to end. */
    return isinf(deadline) ? 0 : deadline - fmin(0.02 * fabs(deadline - start), 60);
}

/* Until a checkpoint has been timed, it and the output ahead of it are taken to go to a slow disk. */
static double seconds_to_stop(const tf_run *run)
{
    const double slow_disk = 100e6, measured = run->checkpoints.longest_seconds;
    return measured > 0 ? measured : 0.1 + (double)run->host_bytes * run->ranks / slow_disk;
}

const char *tf_stop_words(int reason)
{
    static const char *const words[] = {
        [TIME_LIMIT] = "the time limit",           [STOP_FILE] = ("the " TF_STOP_FILE " file"),
        [SIGNALS + SIGUSR1] = "SIGUSR1",           [SIGNALS + SIGINT] = "SIGINT",
        [SIGNALS + SIGXCPU] = "SIGXCPU",           [SIGNALS + SIGHUP] = "SIGHUP",
        [SIGNALS + TF_STOP_REQUEST] = "on request"};
    return (size_t)reason < TF_COUNT(words) && words[reason] ? words[reason] : "SIGTERM";
}

int tf_stop_reason(tf_stop *stop, tf_run *run)
{
    const double now = tf_wall_seconds(), file_interval = 0.25; /* spares a cluster's metadata server */
    const bool has_stepped = stop->looks++ > 0;
    stop->longest_step = has_stepped ? fmax(stop->longest_step, now - stop->last_look) : 0;
    stop->last_look = now;
    const int signal = stop->signal ? *stop->signal : 0;
    if (signal != 0)
        return SIGNALS + signal;
    if (tf_rank(run->comm) > 0) /* only rank 0 completes checkpoints, and so knows how long they take */
        return 0;
    if (now >= stop->next_file_look) {
        stop->next_file_look = now + file_interval;
        if (tf_directory_has(&run->directory, TF_STOP_FILE))
            return STOP_FILE;
    }
    /* Every start takes a step, so that a job that is too short still ends some day. */
    const bool is_late =
        stop->deadline != 0 && now + 2 * (stop->longest_step + seconds_to_stop(run)) >= stop->deadline;
    return has_stepped && is_late ? TIME_LIMIT : 0;
}

tf_status tf_stop_acknowledge(const tf_run *run, tf_error *error)
{
    tf_path request, receipt;
    TF_TRY(tf_directory_file(&run->directory, TF_STOP_FILE, &request, error));
    TF_TRY(tf_directory_file(&run->directory, TF_STOPPED_FILE, &receipt, error));
    if (tf_exists(request.text) && rename(request.text, receipt.text) != 0)
        return TF_FAIL_ERRNO(error, "cannot rename %s", request.text);
    return TF_OK;
}
