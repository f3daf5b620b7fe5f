/* Bodies in host memory, and the files that they are read from. Formats are recognised by content. */
#ifndef TF_IO_PARTICLES_H
#define TF_IO_PARTICLES_H

#include "kernels/physics/nbody_data.h"
#include "src/base/error.h"

/* GADGET's particle types. Type 0 is gas, and occurs only in input files. */
enum { TF_TYPES = 6 };

/* A view of bodies of one type. */
typedef struct tf_particles {
    size_t count;
    tf_body *bodies;
    double *velocities; /* three for each body */
    int64_t *ids;
} tf_particles;

static inline tf_particles tf_particles_slice(tf_particles all, size_t first, size_t count)
{
    return (tf_particles){count, all.bodies + first, all.velocities + 3 * first, all.ids + first};
}

typedef struct tf_particle_header {
    size_t count[TF_TYPES];
    double time;
    int parts; /* files that the snapshot is spread over */
    bool has_ids;
} tf_particle_header;

/* Reads headers alone, of every part. */
TF_STATUS tf_survey_particles(const char *path, tf_particle_header *header, tf_error *error);

/* Fills views of the sizes that the survey found. Values are as in the file, and are not checked. */
TF_STATUS tf_read_particles(const char *path, const tf_particles into[TF_TYPES], tf_error *error);

/* One file of one format. With into = NULL only the header is read. */
typedef tf_status tf_part_reader(const char *path, tf_particle_header *header,
                                 const tf_particles into[TF_TYPES], tf_error *error);
tf_part_reader tf_read_gadget_hdf5, tf_read_gadget_binary;
bool tf_is_gadget_binary(const char *path);

#endif
