/* What the readers of the formats share. */
#ifndef TF_IO_FORMATS_H
#define TF_IO_FORMATS_H

#include "src/io/particles.h"

/* One file of one format. With into = NULL it only fills the header; otherwise it refuses counts that are not
 * those of the portions. */
typedef tf_status tf_part_reader(const tf_input *input, tf_particle_header *header,
                                 const tf_portion into[TF_TYPES], tf_error *error);
tf_part_reader tf_read_gadget_hdf5, tf_read_gadget_binary, tf_read_tipsy, tf_read_table;

/* These look at a file's start, which is padded with zeros. */
enum { TF_TELLING_BYTES = 32 };
bool tf_is_gadget_binary(const unsigned char start[TF_TELLING_BYTES]);
bool tf_is_tipsy(const unsigned char start[TF_TELLING_BYTES]);

TF_STATUS tf_check_counts(const tf_particle_header *header, const tf_portion into[TF_TYPES], tf_error *error);

/* For a GADGET header without a flag. Isolated runs leave any values in these fields, but do not keep the
 * time equal to 1 / (1 + redshift). */
void tf_guess_cosmology(tf_particle_header *header, double redshift, double box_size, double omega_matter);

#endif
