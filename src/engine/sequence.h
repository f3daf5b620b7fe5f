/* A stage's numbered output files. Each is copied from the device, and then written by the writer thread. */
#ifndef TF_ENGINE_SEQUENCE_H
#define TF_ENGINE_SEQUENCE_H

#include "src/engine/run.h"

/* Its owner sets the first block before it is planned. */
typedef struct tf_sequence {
    tf_numbered names;   /* give way to the stage's series_name */
    const char *counted; /* "snapshots" */
    double every;
    size_t staging_bytes, file_bytes;
    /* Runs on the writer thread, once the copies have arrived. */
    tf_status (*write)(void *context, const char *path, tf_error *error);
    void *context;

    int64_t count, most; /* files so far, and by the end of the run */
    tf_word prefix;
    tf_run *run;
    tf_job job;
    tf_staging staging;
    size_t staged;
    tf_path path; /* of the newest */
} tf_sequence;

/* These four belong in the stage's calls of the same names. */
TF_STATUS tf_sequence_plan(tf_sequence *sequence, const tf_stage *stage, tf_run *run, tf_error *error);
TF_STATUS tf_sequence_start(tf_sequence *sequence, tf_run *run, tf_error *error);
TF_STATUS tf_sequence_roll_back(const tf_sequence *sequence, tf_error *error);
void tf_sequence_release(tf_sequence *sequence);

/* "1 frame", "20 frames" */
tf_word tf_sequence_tally(const tf_sequence *sequence);

/* Says where the last file is. */
void tf_sequence_report(const tf_sequence *sequence);

/* Waits until the last file is written. From here to tf_sequence_submit, what `write` reads may be changed.
 */
TF_STATUS tf_sequence_begin(tf_sequence *sequence, tf_error *error);

/* Where the next copy will arrive. Copies follow each other without gaps. */
static inline void *tf_sequence_place(const tf_sequence *sequence)
{
    return sequence->staging.data + sequence->staged;
}

TF_STATUS tf_sequence_copy(tf_sequence *sequence, const void *from, size_t bytes, tf_error *error);
void tf_sequence_submit(tf_sequence *sequence);

#endif
