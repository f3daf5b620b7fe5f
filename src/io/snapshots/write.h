/* Writes snapshots as GADGET HDF5 files, and their entries in ParaView's index: see docs/files.md. */
#ifndef TF_IO_SNAPSHOTS_WRITE_H
#define TF_IO_SNAPSHOTS_WRITE_H

#include "src/base/text.h"
#include "src/io/numbered.h"
#include "src/io/snapshots/contents.h"

extern const tf_numbered tf_snapshot_names;

/* Whether a snapshot with these optional datasets needs a column of the store. */
bool tf_snapshot_reads(const tf_column *column, unsigned optional);

/* Whether a carried column must not have this name. */
bool tf_is_standard_dataset(const char *name);

/* The bytes of a snapshot's values, uncompressed, if it had these counts and this form. */
size_t tf_snapshot_bytes(const tf_snapshot *snapshot, const int64_t count[TF_TYPES], unsigned form);
TF_STATUS tf_write_snapshot(const char *path, const tf_snapshot *snapshot, tf_error *error);

/* Writes the file that joins a snapshot's parts, each of which holds an equal share of each type. */
TF_STATUS tf_join_snapshot(const char *path, const tf_snapshot *whole, int parts, tf_error *error);

/* Adds a snapshot to an XDMF index. */
void tf_index_snapshot(tf_text *xml, const tf_snapshot *snapshot, const char *file, double time,
                       const int64_t count[TF_TYPES], unsigned form);

#endif
