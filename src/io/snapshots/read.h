/* Reads bodies from a file. Formats are recognised by content. */
#ifndef TF_IO_SNAPSHOTS_READ_H
#define TF_IO_SNAPSHOTS_READ_H

#include "src/io/snapshots/formats.h"

/* `name` itself if that exists; otherwise the first part of a snapshot of that name, if there is one. */
TF_STATUS tf_locate_particles(tf_path *path, const char *name, tf_error *error);

/* Finds the counts of every part, and that the file holds so many, with no memory for the bodies. */
TF_STATUS tf_read_particle_header(const tf_input *input, tf_particle_header *header, tf_error *error);

/* Fills portions of what the header counts, and sets its `has_ids`. Values are as in the file, unchecked. */
TF_STATUS tf_read_particles(const tf_input *input, tf_particle_header *header,
                            const tf_portion into[TF_TYPES], tf_error *error);

#endif
