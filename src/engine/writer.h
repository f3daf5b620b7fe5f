/* The thread that writes files while the next steps compute.
 *
 * Jobs run in order. After one fails no other runs, so no file can claim that an earlier one is safe. */
#ifndef TF_ENGINE_WRITER_H
#define TF_ENGINE_WRITER_H

#include <pthread.h>
#include <stdbool.h>

#include "src/base/error.h"

/* Belongs to its submitter, who must leave what it reads alone until it is done. */
typedef struct tf_job {
    tf_status (*write)(void *context, tf_error *error);
    void *context;

    bool is_pending;
    struct tf_job *next;
} tf_job;

typedef struct tf_writer {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    tf_job *queue;
    bool is_running, should_end;
    tf_status status;
    tf_error error;
} tf_writer;

TF_STATUS tf_writer_start(tf_writer *writer, tf_error *error);
void tf_writer_submit(tf_writer *writer, tf_job *job);

bool tf_writer_is_done(tf_writer *writer, const tf_job *job);

/* Each of these reports the failure of any job so far. */
TF_STATUS tf_writer_poll(tf_writer *writer, tf_error *error);
TF_STATUS tf_writer_await(tf_writer *writer, const tf_job *job, tf_error *error);
TF_STATUS tf_writer_drain(tf_writer *writer, tf_error *error);

/* Finishes the queue and ends the thread. Harmless if it was never started. */
void tf_writer_stop(tf_writer *writer);

#endif
