/* A sequence of HDF5 files with the XDMF index that plays them in ParaView.
 *
 * The index holds no text but stages' names, which need no escaping, and only relative names, so the
 * directory may be moved. */
#ifndef TF_ENGINE_PLAYLIST_H
#define TF_ENGINE_PLAYLIST_H

#include "src/engine/sequence.h"

/* Two float64 values, so that a list of them is a dataset. The meaning of the second is the stage's. */
typedef struct tf_playlist_entry {
    double time, form;
} tf_playlist_entry;

/* Its owner sets the first block before it is planned. The calls get the sequence's context. */
typedef struct tf_playlist {
    tf_sequence files;
    size_t (*least_bytes)(const void *context, unsigned form); /* a file with no more has been cut short */
    void (*describe)(const void *context, const char *file, double time, unsigned form, tf_text *xml);

    tf_playlist_entry *entries; /* of the files so far */
    int64_t indexed;
    tf_path index_path;
} tf_playlist;

/* These belong in the stage's calls of the same names; the sequence is started and begun by itself. */
TF_STATUS tf_playlist_plan(tf_playlist *list, const tf_stage *stage, tf_run *run, tf_error *error);
TF_STATUS tf_playlist_roll_back(tf_playlist *list, const tf_stage *stage, tf_error *error);
TF_STATUS tf_playlist_finish(tf_playlist *list, tf_error *error);
void tf_playlist_release(tf_playlist *list);

/* In place of tf_sequence_submit. */
void tf_playlist_submit(tf_playlist *list, unsigned form);

/* For the sequence's `write`, once its file is written. */
TF_STATUS tf_playlist_update(tf_playlist *list, tf_error *error);

#endif
