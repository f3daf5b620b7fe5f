/* Snapshots as GADGET HDF5 files, and the index that plays them in ParaView. docs/files.md has the layout. */
#ifndef TF_IO_SNAPSHOT_H
#define TF_IO_SNAPSHOT_H

#include "src/base/text.h"
#include "src/base/units.h"
#include "src/io/numbered.h"
#include "src/io/particles.h"

enum { TF_SNAPSHOT_FORMAT_VERSION = 1 };

/* Bits for the optional datasets, in the order of write.fields' choices. */
enum { TF_WITH_ACCELERATION = 1, TF_WITH_POTENTIAL = 2 };

/* The relative error of the accelerations, as last measured against the exact sum. */
typedef struct tf_force_error {
    double median, p99;
    double time;    /* of the last measurement */
    int64_t sample; /* bodies measured; 0 if the forces are the exact sum */
} tf_force_error;

typedef struct tf_snapshot {
    double time;
    int64_t step;
    const int64_t *count; /* for each type */
    unsigned fields;
    tf_particles particles; /* all types, one after another */
    const tf_field *field;
    const tf_units *units;
    const char *pipeline, *device;
    bool has_forces;
    tf_force_error force_error;
} tf_snapshot;

extern const tf_numbered tf_snapshot_names;
size_t tf_snapshot_bytes(size_t bodies, unsigned fields);
TF_STATUS tf_write_snapshot(const char *path, const tf_snapshot *snapshot, tf_error *error);

#define TF_SNAPSHOT_INDEX "snapshots.xmf2"

/* Two float64 values, so that a list of them is a dataset. */
typedef struct tf_index_entry {
    double time, fields;
} tf_index_entry;

/* Whether the file is there, and large enough for so many bodies. */
bool tf_has_snapshot(const char *directory, int64_t number, const int64_t count[TF_TYPES]);

/* Lists those of snapshots 0 to snapshots - 1 that the directory has. They all have these counts. */
TF_STATUS tf_write_snapshot_index(const char *directory, const tf_index_entry *entries, int64_t snapshots,
                                  const int64_t count[TF_TYPES], tf_error *error);

#endif
