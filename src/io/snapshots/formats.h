/* What the readers of the formats share. */
#ifndef TF_IO_SNAPSHOTS_FORMATS_H
#define TF_IO_SNAPSHOTS_FORMATS_H

#include "src/io/snapshots/read.h"

/* One file of one format. With into = NULL it only fills the header; otherwise it refuses counts that are not
 * those of the portions. */
typedef tf_status tf_part_reader(const tf_input *input, tf_particle_header *header,
                                 const tf_portion into[TF_TYPES], tf_error *error);
tf_part_reader tf_read_gadget_hdf5, tf_read_gadget_binary, tf_read_tipsy, tf_read_nemo, tf_read_table;

/* These look at a file's start, which is padded with zeros. */
enum { TF_TELLING_BYTES = 128 };
bool tf_is_gadget_binary(const unsigned char start[TF_TELLING_BYTES]);
bool tf_is_tipsy(const unsigned char start[TF_TELLING_BYTES]);
bool tf_resembles_tipsy(const unsigned char start[TF_TELLING_BYTES]); /* though its counts do not add up */
bool tf_is_nemo(const unsigned char start[TF_TELLING_BYTES]);

#define TF_KNOWN_FORMATS "GADGET HDF5, GADGET binary, Tipsy, NEMO"

/* Refuses, by name, a compressed file or one of a well-known format that is not read. */
TF_STATUS tf_refuse_foreign(const unsigned char start[TF_TELLING_BYTES], tf_error *error);

/* Each says a thing once, however often it is told. */
void tf_warn(tf_remarks *remarks, const char *format, ...) TF_PRINTF(2, 3);
void tf_leave_out(tf_remarks *remarks, const char *format, ...) TF_PRINTF(2, 3);

/* Allows for a time that was stored in float32, or typed with six digits. */
static inline bool tf_is_time_asked(const tf_input *input, double time)
{
    return fabs(time - input->time) <= 5e-6 * fabs(time);
}

#define TF_MASS_ADVICE "init.body_mass or init.tracers does without masses"

TF_STATUS tf_check_counts(const tf_particle_header *header, const tf_portion into[TF_TYPES], tf_error *error);

/* For a GADGET header without a flag. Isolated runs leave any values in these fields, but do not keep the
 * time equal to 1 / (1 + redshift). */
void tf_guess_cosmology(tf_particle_header *header, double redshift, double box_size, double omega_matter);

#endif
