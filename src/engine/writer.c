#include "src/engine/writer.h"

#include <omp.h>
#include <string.h>

/* These two are called, and return, with the lock held. */
static tf_status call_unlocked(tf_writer *writer, tf_status (*call)(void *, tf_error *), void *context)
{
    pthread_mutex_unlock(&writer->lock);
    const tf_status status = call(context, &writer->error);
    pthread_mutex_lock(&writer->lock);
    return status;
}

static tf_status do_job(tf_writer *writer, const tf_job *job)
{
    TF_TRY(call_unlocked(writer, job->write, job->context));
    writer->written = job->number;
    pthread_cond_broadcast(&writer->changed);
    while (writer->comm && writer->released < job->number) {
        if (writer->should_end)
            return TF_FAIL(&writer->error, "the run ended before every rank had written");
        pthread_cond_wait(&writer->changed, &writer->lock);
    }
    return job->commit && tf_rank(writer->comm) == 0 ? call_unlocked(writer, job->commit, job->context)
                                                     : TF_OK;
}

static void *work(void *argument)
{
    tf_writer *writer = argument;
    omp_set_num_threads(writer->threads); /* a new thread inherits neither of these */
    uselocale(writer->locale);
    pthread_mutex_lock(&writer->lock);
    while (writer->queue || !writer->should_end) {
        tf_job *job = writer->queue;
        if (!job) {
            pthread_cond_wait(&writer->changed, &writer->lock);
            continue;
        }
        if (writer->status == TF_OK)
            writer->status = do_job(writer, job);
        writer->queue = job->next;
        job->is_pending = false;
        pthread_cond_broadcast(&writer->changed);
    }
    pthread_mutex_unlock(&writer->lock);
    return NULL;
}

tf_status tf_writer_start(tf_writer *writer, tf_comm *comm, tf_error *error)
{
    *writer = (tf_writer){.lock = PTHREAD_MUTEX_INITIALIZER,
                          .changed = PTHREAD_COND_INITIALIZER,
                          .comm = comm,
                          .threads = omp_get_max_threads(),
                          .locale = uselocale((locale_t)0)};
    const int failure = pthread_create(&writer->thread, NULL, work, writer);
    writer->is_running = failure == 0;
    return failure ? TF_FAIL(error, "cannot start the thread that writes files: %s", strerror(failure))
                   : TF_OK;
}

void tf_writer_submit(tf_writer *writer, tf_job *job)
{
    pthread_mutex_lock(&writer->lock);
    tf_job **end = &writer->queue;
    while (*end)
        end = &(*end)->next;
    *end = job;
    job->next = NULL;
    job->number = ++writer->submitted;
    job->is_pending = true;
    pthread_cond_broadcast(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
}

bool tf_writer_is_done(tf_writer *writer, const tf_job *job)
{
    pthread_mutex_lock(&writer->lock);
    const bool is_done = !job->is_pending;
    pthread_mutex_unlock(&writer->lock);
    return is_done;
}

/* Waits until `*jobs` jobs are written, or wholly done, and sets it to the number written. */
static tf_status wait_for(tf_writer *writer, int64_t *jobs, bool wholly, tf_error *error)
{
    pthread_mutex_lock(&writer->lock);
    while (writer->queue && writer->queue->number <= *jobs && (wholly || writer->written < *jobs))
        pthread_cond_wait(&writer->changed, &writer->lock);
    const bool failed = writer->status != TF_OK;
    if (failed)
        *error = writer->error;
    *jobs = writer->written;
    pthread_mutex_unlock(&writer->lock);
    return failed ? TF_FAILED : TF_OK;
}

/* Waits until this rank has written so many jobs, and lets those that all ranks have written commit. */
static tf_status open_gate(tf_writer *writer, int64_t jobs, tf_error *error)
{
    TF_TRY(wait_for(writer, &jobs, false, error));
    if (!writer->comm || writer->released == writer->submitted)
        return TF_OK;
    TF_TRY(tf_comm_allreduce(writer->comm, TF_MINIMUM, &jobs, 1, error));
    pthread_mutex_lock(&writer->lock);
    writer->released = jobs;
    pthread_cond_broadcast(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
    return TF_OK;
}

static tf_status complete(tf_writer *writer, int64_t jobs, tf_error *error)
{
    while (writer->comm && writer->released < jobs)
        TF_TRY(open_gate(writer, writer->released + 1, error));
    return wait_for(writer, &jobs, true, error);
}

tf_status tf_writer_poll(tf_writer *writer, tf_error *error)
{
    return open_gate(writer, 0, error);
}
tf_status tf_writer_await(tf_writer *writer, const tf_job *job, tf_error *error)
{
    return complete(writer, job->number, error);
}
tf_status tf_writer_drain(tf_writer *writer, tf_error *error)
{
    return complete(writer, writer->submitted, error);
}

void tf_writer_salvage(tf_writer *writer, tf_comm *comm)
{
    tf_error ignored;
    int64_t jobs = writer->submitted;
    tf_status status = tf_comm_allreduce(comm, TF_MINIMUM, &jobs, 1, &ignored);
    if (status == TF_OK && jobs > 0)
        status = complete(writer, jobs, &ignored);
    (void)!tf_comm_conclude(comm, status, &ignored);
}

void tf_writer_stop(tf_writer *writer)
{
    if (!writer->is_running)
        return;
    pthread_mutex_lock(&writer->lock);
    writer->should_end = true;
    pthread_cond_broadcast(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
    pthread_join(writer->thread, NULL);
    writer->is_running = false;
}
