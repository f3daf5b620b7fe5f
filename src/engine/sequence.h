/* A stage's numbered output files. Each is copied from the device, and then written by the writer thread. The
 * engine starts, rolls back, finishes and releases every sequence that was planned. */
#ifndef TF_ENGINE_SEQUENCE_H
#define TF_ENGINE_SEQUENCE_H

#include "src/engine/outputs.h"

/* Two float64 values, so that a list of them is a dataset. */
typedef struct tf_index_entry {
    double time, form;
} tf_index_entry;

/* Its owner sets the first two blocks before it is planned. */
typedef struct tf_sequence {
    tf_numbered names;   /* give way to the stage's series_name */
    const char *counted; /* "snapshots" */
    tf_schedule when;
    size_t staging_bytes, file_bytes;
    void *context;
    /* These run on the writer thread, once the copies have arrived. With `join`, each of several ranks writes
     * a part, and rank 0 then joins them. Without it, rank 0 alone writes. */
    tf_status (*write)(void *context, const char *path, tf_error *error);
    tf_status (*join)(void *context, const char *path, tf_error *error);

    /* For an XDMF index that plays the files in ParaView; otherwise NULL. A file's form is its owner's word
     * for what a resumed run may write otherwise. */
    void (*describe)(const void *context, const char *file, double time, unsigned form, tf_text *xml);
    size_t (*least_bytes)(const void *context, unsigned form); /* a file with no more has been cut short */
    unsigned form;

    int64_t count, indexed; /* files so far */
    int64_t final_count;
    tf_numbered_output output;
    tf_index_entry *entries;
    const tf_stage *stage;
    tf_run *run;
    tf_word prefix;
    tf_job job;
    tf_staging staging;
    size_t staged;
    tf_path path;   /* of the newest */
    uint64_t stamp; /* for `write`: that of its part, or 0 for a whole file */
} tf_sequence;

/* For stages, each of which may have one. */

TF_STATUS tf_sequence_plan(tf_sequence *sequence, const tf_stage *stage, tf_run *run, tf_error *error);

/* Waits until the last file is written. Until tf_sequence_submit, what `write` reads may be changed. */
TF_STATUS tf_sequence_begin(tf_sequence *sequence, tf_error *error);

/* Where the next copy will arrive. Copies follow each other without gaps. */
static inline void *tf_sequence_next(const tf_sequence *sequence)
{
    return sequence->staging.data + sequence->staged;
}

TF_STATUS tf_sequence_copy(tf_sequence *sequence, const void *from, size_t bytes, tf_error *error);
/* Copies this rank's equal share of a range of global indices: see store.h. */
TF_STATUS tf_sequence_copy_rows(tf_sequence *sequence, const tf_column *column, tf_window wanted,
                                tf_error *error);
void tf_sequence_submit(tf_sequence *sequence);

/* For the engine, which has them as the contexts of run->numbered. */

TF_STATUS tf_sequence_start(tf_sequence *sequence, tf_error *error);
TF_STATUS tf_sequence_finish(tf_sequence *sequence, tf_error *error);
void tf_sequence_release(tf_sequence *sequence);

#endif
