/* Writes checkpoints. write_checkpoint in checkpoint.c is the protocol that makes one safe, and
 * docs/long-runs.md explains it. */
#ifndef TF_ENGINE_CHECKPOINT_H
#define TF_ENGINE_CHECKPOINT_H

#include "src/engine/run.h"

size_t tf_checkpoint_bytes(const tf_run *run); /* of one rank */
TF_STATUS tf_checkpoints_open(tf_run *run, tf_error *error);
void tf_checkpoints_close(tf_run *run);

bool tf_checkpoint_is_due(tf_run *run);

/* Copies the state, and leaves the rest to the writer. */
TF_STATUS tf_checkpoint_take(tf_run *run, tf_error *error);

#endif
