/* Writing HDF5 datasets and attributes. */
#include <stdio.h>
#include <string.h>

#include "src/io/hdf5/h5_internal.h"

/* Times are left out so that equal runs give equal files. */
static hid_t dataset_properties(tf_h5 *file, const char *dataset, const tf_array *values)
{
    const hid_t properties = tf_h5_check(file, H5Pcreate(H5P_DATASET_CREATE), "create", dataset);
    tf_h5_check(file, H5Pset_obj_track_times(properties, false), "create", dataset);
    if ((file->has_checksums || file->compression > 0) && values->rows > 0) {
        const hsize_t chunk[2] = {tf_h5_chunk_rows(values), values->columns};
        tf_h5_check(file, H5Pset_chunk(properties, values->columns > 0 ? 2 : 1, chunk), "create", dataset);
        if (file->compression > 0) {
            tf_h5_check(file, H5Pset_shuffle(properties), "compress", dataset);
            tf_h5_check(file, H5Pset_deflate(properties, (unsigned)file->compression), "compress", dataset);
        }
        if (file->has_checksums)
            tf_h5_check(file, H5Pset_fletcher32(properties), "create", dataset);
    }
    return properties;
}

void tf_h5_make_groups(tf_h5 *file, const char *path, size_t length)
{
    for (size_t end = 2; end <= length && file->status == TF_OK; end++) {
        char group[256];
        snprintf(group, sizeof group, "%.*s", (int)end, path);
        if ((end < length && path[end] != '/') || tf_h5_has(file, group, NULL))
            continue;
        const hid_t properties = tf_h5_check(file, H5Pcreate(H5P_GROUP_CREATE), "create", group);
        tf_h5_check(file, H5Pset_obj_track_times(properties, false), "create", group);
        tf_h5_release(file,
                      tf_h5_check(file, H5Gcreate2(file->id, group, H5P_DEFAULT, properties, H5P_DEFAULT),
                                  "create", group),
                      group);
        tf_h5_release(file, properties, group);
    }
}

/* HDF5 would store infinity. */
static H5T_conv_ret_t refuse_overflow(H5T_conv_except_t kind, hid_t from, hid_t to, void *value,
                                      void *converted, void *has_overflowed)
{
    if (kind != H5T_CONV_EXCEPT_RANGE_HI && kind != H5T_CONV_EXCEPT_RANGE_LOW)
        return H5T_CONV_UNHANDLED;
    *(bool *)has_overflowed = true;
    return H5T_CONV_ABORT;
}

/* `stored` is NULL for text. */
static void write_values(tf_h5 *file, const char *name, hid_t dataset, const tf_array *values, hid_t type,
                         const tf_type *stored)
{
    bool has_overflowed = false;
    const hid_t transfer = tf_h5_check(file, H5Pcreate(H5P_DATASET_XFER), "write", name);
    tf_h5_check(file, H5Pset_type_conv_cb(transfer, refuse_overflow, &has_overflowed), "write", name);
    const hid_t memory = tf_h5_check(file, tf_h5_space(values, true), "write", name);
    if (file->status == TF_OK && stored && file->compression > 0 && !file->has_checksums && values->rows > 0)
        tf_h5_write_deflated(file, name, dataset, values, *stored, transfer);
    else if (file->status == TF_OK)
        tf_h5_check(file, H5Dwrite(dataset, type, memory, H5S_ALL, transfer, values->data), "write", name);
    if (has_overflowed) /* which says more than HDF5 did */
        file->status = TF_FAIL(file->error,
                               "%s: %s has a value that is too large for float32: use larger units, or "
                               "float64 where write.precision allows",
                               file->path.text, name);
    tf_h5_release(file, memory, name);
    tf_h5_release(file, transfer, name);
}

static void write_dataset(tf_h5 *file, const char *name, const tf_array *values, hid_t type,
                          const tf_type *stored)
{
    tf_h5_make_groups(file, name, (size_t)(strrchr(name, '/') - name));
    if (file->status != TF_OK)
        return;
    const hid_t shape = tf_h5_check(file, tf_h5_space(values, false), "create", name);

    const hid_t properties = dataset_properties(file, name, values);
    const hid_t dataset = tf_h5_check(file,
                                      H5Dcreate2(file->id, name, stored ? tf_h5_native(file, *stored) : type,
                                                 shape, H5P_DEFAULT, properties, H5P_DEFAULT),
                                      "create", name);
    write_values(file, name, dataset, values, type, stored);
    tf_h5_release(file, dataset, name);
    tf_h5_release(file, properties, name);
    tf_h5_release(file, shape, name);
}

static void write_attribute(tf_h5 *file, const char *object, const char *name, const tf_array *values,
                            hid_t type, hid_t stored)
{
    tf_h5_make_groups(file, object, strlen(object));
    if (file->status != TF_OK)
        return;
    const hid_t shape = tf_h5_check(file, tf_h5_space(values, false), "create", name);
    const hid_t owner = tf_h5_check(file, H5Oopen(file->id, object, H5P_DEFAULT), "open", object);
    const hid_t attribute =
        tf_h5_check(file, H5Acreate2(owner, name, stored, shape, H5P_DEFAULT, H5P_DEFAULT), "create", name);
    if (file->status == TF_OK)
        tf_h5_check(file, H5Awrite(attribute, type, values->data), "write", name);
    tf_h5_release(file, attribute, name);
    tf_h5_release(file, owner, object);
    tf_h5_release(file, shape, name);
}

/* Strings have a fixed length, since yt cannot take variable-length ones everywhere. */
static hid_t text_type(tf_h5 *file, const char *name, const char *text)
{
    const hid_t type = tf_h5_check(file, H5Tcopy(H5T_C_S1), "create", name);
    tf_h5_check(file, H5Tset_size(type, strlen(text) + 1), "create", name);
    tf_h5_check(file, H5Tset_cset(type, H5T_CSET_UTF8), "create", name);
    return type;
}

void tf_h5_write(tf_h5 *file, const char *dataset, tf_array values, tf_type stored)
{
    write_dataset(file, dataset, &values, tf_h5_native(file, values.type), &stored);
    if (file->stamp)
        tf_h5_link_under_stamp(file, dataset);
}

void tf_h5_write_vectors(tf_h5 *file, const char *dataset, tf_array values)
{
    if (file->status != TF_OK)
        return;
    const hsize_t sides[] = {values.rows, values.columns / 3, 3};
    const hid_t shape = tf_h5_check(file, H5Screate_simple(3, sides, NULL), "create", dataset),
                properties = dataset_properties(file, dataset, &(tf_array){0});
    const hid_t id = tf_h5_check(
        file, H5Dcreate2(file->id, dataset, H5T_NATIVE_DOUBLE, shape, H5P_DEFAULT, properties, H5P_DEFAULT),
        "create", dataset);
    write_values(file, dataset, id, &values, H5T_NATIVE_DOUBLE, NULL);
    tf_h5_release(file, id, dataset);
    tf_h5_release(file, properties, dataset);
    tf_h5_release(file, shape, dataset);
}

void tf_h5_write_text(tf_h5 *file, const char *dataset, const char *text)
{
    const hid_t type = text_type(file, dataset, text);
    /* Only a chunked dataset can have a checksum, and a scalar cannot be chunked. */
    write_dataset(file, dataset, &(tf_array){.rows = file->has_checksums, .data = (void *)text}, type, NULL);
    tf_h5_release(file, type, dataset);
}

void tf_h5_set(tf_h5 *file, const char *object, const char *attribute, tf_array values)
{
    write_attribute(file, object, attribute, &values, tf_h5_native(file, values.type),
                    tf_h5_native(file, values.type));
}

void tf_h5_set_number(tf_h5 *file, const char *object, const char *attribute, tf_type stored, double value)
{
    write_attribute(file, object, attribute, &(tf_array){.data = &value}, H5T_NATIVE_DOUBLE,
                    tf_h5_native(file, stored));
}

void tf_h5_set_text(tf_h5 *file, const char *object, const char *attribute, const char *text)
{
    const hid_t type = text_type(file, attribute, text);
    write_attribute(file, object, attribute, &(tf_array){.data = (void *)text}, type, type);
    tf_h5_release(file, type, attribute);
}
