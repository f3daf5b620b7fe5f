/* The thread that writes files while the next steps compute.
 *
 * Jobs run in order. After one fails no other runs, so no file can claim that an earlier one is safe. Every
 * rank submits the same jobs. Only main threads talk to each other, so a writer waits at a gate in each job
 * until its main thread has heard that all have come so far. */
#ifndef TF_ENGINE_WRITER_H
#define TF_ENGINE_WRITER_H

#include <locale.h>
#include <pthread.h>
#include <stdbool.h>

#include "src/comm/comm.h"

/* Belongs to its submitter, who must leave what it reads alone until it is done. */
typedef struct tf_job {
    tf_status (*write)(void *context, tf_error *error);
    tf_status (*commit)(void *context,
                        tf_error *error); /* optional: on rank 0, once every rank has written */
    void *context;

    int64_t number; /* from 1, in order of submission */
    bool is_pending;
    struct tf_job *next;
} tf_job;

typedef struct tf_writer {
    pthread_t thread;
    locale_t locale;
    int threads; /* that it may compress with */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    tf_job *queue;
    tf_comm *comm;
    int64_t submitted, written, released; /* jobs so far; the last counts those let through the gate */
    bool is_running, should_end;
    tf_status status;
    tf_error error;
} tf_writer;

TF_STATUS tf_writer_start(tf_writer *writer, tf_comm *comm, tf_error *error);
void tf_writer_submit(tf_writer *writer, tf_job *job);

bool tf_writer_is_done(tf_writer *writer, const tf_job *job);

/* Each of these is collective, and reports the failure of any job so far. */
TF_STATUS tf_writer_poll(tf_writer *writer, tf_error *error);
TF_STATUS tf_writer_await(tf_writer *writer, const tf_job *job, tf_error *error);
TF_STATUS tf_writer_drain(tf_writer *writer, tf_error *error);

/* For a communicator that has concluded a failure: completes the jobs that every rank has submitted. */
void tf_writer_salvage(tf_writer *writer, tf_comm *comm);

/* Finishes the queue, up to the first closed gate, and ends the thread. Harmless if it was never started. */
void tf_writer_stop(tf_writer *writer);

#endif
