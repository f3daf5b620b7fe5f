/* What the files behind h5.h share. */
#ifndef TF_IO_HDF5_H5_INTERNAL_H
#define TF_IO_HDF5_H5_INTERNAL_H

#include <hdf5.h>

#include "src/io/hdf5/h5.h"

/* Passes on the result of an HDF5 call, and records the file's first failure with its cause. */
hid_t tf_h5_check(tf_h5 *file, hid_t result, const char *doing, const char *object);

/* Closes any kind of handle, and checks that too. Accepts the result of a failed call. */
void tf_h5_release(tf_h5 *file, hid_t handle, const char *object);

hid_t tf_h5_native(tf_h5 *file, tf_type type);

/* The dataspace of an array, with or without the gaps between its rows. */
hid_t tf_h5_space(const tf_array *array, bool with_gaps);

typedef struct tf_h5_shape {
    int rank;
    hsize_t extent[H5S_MAX_RANK];
    size_t values;
} tf_h5_shape;

/* Takes over the dataspace. */
tf_h5_shape tf_h5_shape_of(tf_h5 *file, hid_t space, const char *name);

/* Zeroed, with room for one more. NULL once the file has failed. */
void *tf_h5_allocate(tf_h5 *file, size_t count, size_t bytes);

/* Makes each group on the way to the first `length` characters of `path`. */
void tf_h5_make_groups(tf_h5 *file, const char *path, size_t length);

/* Gives a part's dataset the second name by which the joined file asks for it. */
void tf_h5_link_under_stamp(tf_h5 *file, const char *dataset);

/* Takes a dataset's creation properties, and returns whether it is virtual. HDF5 reads a source that it
 * cannot open as zeros, so this refuses any that it might not. */
bool tf_h5_check_sources(tf_h5 *file, hid_t properties, const char *dataset);

/* The properties that make HDF5 open the sources that tf_h5_check_sources has seen. */
hid_t tf_h5_dataset_access(tf_h5 *file, const char *dataset);

/* The rows in a chunk of about 1 MiB. The array must have some. */
static inline size_t tf_h5_chunk_rows(const tf_array *values)
{
    const size_t rows = (1 << 20) / (tf_row_values(values) * tf_type_bytes(values->type)) + 1;
    return rows < values->rows ? rows : values->rows;
}

/* In place of H5Dwrite, for a dataset whose only filters are shuffle and deflate. */
void tf_h5_write_deflated(tf_h5 *file, const char *name, hid_t dataset, const tf_array *values,
                          tf_type stored, hid_t transfer);

#endif
