/* What the reading and the writing half of h5.h share. */
#ifndef TF_IO_H5_INTERNAL_H
#define TF_IO_H5_INTERNAL_H

#include <hdf5.h>

#include "src/io/h5.h"

/* Passes on the result of an HDF5 call. If it is a failure, and the file's first, records it with its cause.
 */
hid_t tf_h5_check(tf_h5 *file, hid_t result, const char *doing, const char *object);

/* Closes any kind of handle, and checks that too. Accepts the result of a failed call. */
void tf_h5_release(tf_h5 *file, hid_t handle, const char *object);

hid_t tf_h5_native(tf_type type);

/* The dataspace of an array, with or without the gaps between its rows. */
hid_t tf_h5_space(const tf_array *array, bool with_gaps);

#endif
