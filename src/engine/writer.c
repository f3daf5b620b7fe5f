#include "src/engine/writer.h"

#include <string.h>

static void *work(void *argument)
{
    tf_writer *writer = argument;
    pthread_mutex_lock(&writer->lock);
    while (writer->queue || !writer->should_end) {
        tf_job *job = writer->queue;
        if (!job) {
            pthread_cond_wait(&writer->changed, &writer->lock);
            continue;
        }
        if (writer->status == TF_OK) {
            pthread_mutex_unlock(&writer->lock);
            const tf_status status = job->write(job->context, &writer->error);
            pthread_mutex_lock(&writer->lock);
            writer->status = status;
        }
        writer->queue = job->next;
        job->is_pending = false;
        pthread_cond_broadcast(&writer->changed);
    }
    pthread_mutex_unlock(&writer->lock);
    return NULL;
}

tf_status tf_writer_start(tf_writer *writer, tf_error *error)
{
    *writer = (tf_writer){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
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

static tf_status wait_for(tf_writer *writer, const tf_job *job, bool all, tf_error *error)
{
    pthread_mutex_lock(&writer->lock);
    while ((job && job->is_pending) || (all && writer->queue))
        pthread_cond_wait(&writer->changed, &writer->lock);
    const bool failed = writer->status != TF_OK;
    if (failed)
        *error = writer->error;
    pthread_mutex_unlock(&writer->lock);
    return failed ? TF_FAILED : TF_OK;
}

tf_status tf_writer_poll(tf_writer *writer, tf_error *error)
{
    return wait_for(writer, NULL, false, error);
}
tf_status tf_writer_await(tf_writer *writer, const tf_job *job, tf_error *error)
{
    return wait_for(writer, job, false, error);
}
tf_status tf_writer_drain(tf_writer *writer, tf_error *error)
{
    return wait_for(writer, NULL, true, error);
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
