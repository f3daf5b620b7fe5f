/* What a checkpoint file holds, and whether it is whole. docs/files.md has the layout. */
#ifndef TF_ENGINE_CHECKPOINT_FORMAT_H
#define TF_ENGINE_CHECKPOINT_FORMAT_H

#include "src/engine/clock.h"
#include "src/io/hdf5/h5.h"

enum { TF_CHECKPOINT_FORMAT_VERSION = 4 };

#define TF_CHECKPOINT_GROUP "/Checkpoint"
#define TF_CHECKPOINT_PIPELINE TF_CHECKPOINT_GROUP "/pipeline"
#define TF_CHECKPOINT_STAMPS TF_CHECKPOINT_GROUP "/stamps"
#define TF_CHECKPOINT_PART "/CheckpointPart"

extern const tf_numbered tf_checkpoint_names;

typedef struct tf_dataset_name {
    char text[128];
} tf_dataset_name;

tf_dataset_name tf_kept_name(const char *owner, const char *name);
tf_dataset_name tf_column_path(const char *name);

/* The values of the clock, each with the format version that it has been held since. */
typedef struct tf_clock_value {
    const char *name;
    tf_array value;
    int since;
} tf_clock_value;
enum { TF_CLOCK_VALUES = 7 };
tf_clock_value tf_clock_value_at(tf_clock *clock, int index);

/* Opens a checkpoint if every checksum in it holds. `*is_damaged` tells damage from other failures. The ranks
 * share out its parts. */
TF_STATUS tf_checkpoint_verify(tf_h5 *file, const char *path, tf_comm *comm, bool *is_damaged,
                               tf_error *error);
int tf_checkpoint_version(tf_h5 *file); /* 0 if it is no checkpoint */
int tf_checkpoint_ranks(tf_h5 *file);   /* that wrote it */
void tf_checkpoint_read_clock(tf_h5 *file, tf_clock *clock);

#endif
