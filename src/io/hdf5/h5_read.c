/* Reading HDF5 datasets. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/io/hdf5/h5_internal.h"

bool tf_h5_has(tf_h5 *file, const char *object, const char *attribute)
{
    /* H5Lexists fails, rather than answers, if a group on the way is missing. */
    const size_t length = strlen(object);
    for (size_t end = 2; end <= length && file->status == TF_OK; end++) {
        char leading[256];
        snprintf(leading, sizeof leading, "%.*s", (int)end, object);
        if ((end == length || object[end] == '/') &&
            tf_h5_check(file, H5Lexists(file->id, leading, H5P_DEFAULT), "read", object) <= 0)
            return false;
    }
    return file->status == TF_OK &&
           (!attribute || tf_h5_check(file, H5Aexists_by_name(file->id, object, attribute, H5P_DEFAULT),
                                      "read", object) > 0);
}

typedef struct listing {
    tf_h5 *file;
    tf_h5_visitor *visit;
    void *context;
} listing;

static herr_t visit_member(hid_t group, const char *name, const H5L_info_t *link, void *context)
{
    const listing *self = context;
    self->visit(self->file, name, self->context);
    return self->file->status != TF_OK;
}

void tf_h5_list(tf_h5 *file, const char *group, tf_h5_visitor *visit, void *context)
{
    if (!tf_h5_has(file, group, NULL))
        return;
    const hid_t id = tf_h5_check(file, H5Oopen(file->id, group, H5P_DEFAULT), "read", group);
    if (id >= 0 && H5Iget_type(id) == H5I_GROUP)
        tf_h5_check(
            file,
            H5Literate(id, H5_INDEX_NAME, H5_ITER_INC, NULL, visit_member, &(listing){file, visit, context}),
            "list", group);
    tf_h5_release(file, id, group);
}

static herr_t visit_attribute(hid_t object, const char *name, const H5A_info_t *attribute, void *context)
{
    return visit_member(object, name, NULL, context);
}

void tf_h5_list_attributes(tf_h5 *file, const char *object, tf_h5_visitor *visit, void *context)
{
    if (tf_h5_has(file, object, NULL))
        tf_h5_check(file,
                    H5Aiterate_by_name(file->id, object, H5_INDEX_NAME, H5_ITER_INC, NULL, visit_attribute,
                                       &(listing){file, visit, context}, H5P_DEFAULT),
                    "list", object);
}

static hid_t open_dataset(tf_h5 *file, const char *name)
{
    if (!tf_h5_has(file, name, NULL)) {
        tf_h5_reject(file, "%s is missing", name);
        return H5I_INVALID_HID;
    }
    const hid_t access = tf_h5_dataset_access(file, name),
                id = tf_h5_check(file, H5Dopen2(file->id, name, access), "read", name);
    tf_h5_release(file, access, name);
    return id;
}

tf_h5_shape tf_h5_shape_of(tf_h5 *file, hid_t space, const char *name)
{
    tf_h5_shape found = {0};
    if (tf_h5_check(file, space, "read", name) >= 0) {
        found.rank =
            (int)tf_h5_check(file, H5Sget_simple_extent_dims(space, found.extent, NULL), "read", name);
        found.values = (size_t)tf_h5_check(file, H5Sget_simple_extent_npoints(space), "read", name);
    }
    tf_h5_release(file, space, name);
    return file->status == TF_OK ? found : (tf_h5_shape){0};
}

size_t tf_h5_size(tf_h5 *file, const char *dataset)
{
    const hid_t id = open_dataset(file, dataset);
    const size_t values = tf_h5_shape_of(file, H5Dget_space(id), dataset).values;
    tf_h5_release(file, id, dataset);
    return values;
}

tf_array tf_h5_describe(tf_h5 *file, const char *dataset)
{
    const hid_t id = open_dataset(file, dataset),
                stored = tf_h5_check(file, H5Dget_type(id), "read", dataset),
                native = tf_h5_check(file, H5Tget_native_type(stored, H5T_DIR_ASCEND), "read", dataset);
    const tf_h5_shape shape = tf_h5_shape_of(file, H5Dget_space(id), dataset);
    tf_type type = 0;
    while (type < TF_VALUE_TYPES &&
           !(H5Tequal(native, tf_h5_native(file, type)) > 0 && H5Tget_size(stored) == tf_type_bytes(type)))
        type++;
    if (type == TF_VALUE_TYPES)
        tf_h5_reject(file, "%s holds neither integers, float32, float64 nor booleans", dataset);
    if (shape.rank < 1 || shape.rank > 2 || (shape.rank == 2 && shape.extent[1] == 0))
        tf_h5_reject(file, "%s has neither one value nor one row of values for each body", dataset);
    tf_h5_release(file, native, dataset);
    tf_h5_release(file, stored, dataset);
    tf_h5_release(file, id, dataset);
    return file->status == TF_OK ? (tf_array){type, shape.extent[0], shape.rank == 2 ? shape.extent[1] : 0}
                                 : (tf_array){0};
}

void tf_h5_rows_and_columns(tf_h5 *file, const char *dataset, size_t *rows, size_t *columns)
{
    const hid_t id = open_dataset(file, dataset);
    const tf_h5_shape found = tf_h5_shape_of(file, H5Dget_space(id), dataset);
    if (found.rank != 2)
        tf_h5_reject(file, "%s has %d dimensions, where 2 were expected", dataset, found.rank);
    *rows = found.extent[0];
    *columns = found.extent[1];
    tf_h5_release(file, id, dataset);
}

static void check_readable(tf_h5 *file, hid_t id, const char *dataset)
{
    const hid_t properties = tf_h5_check(file, H5Dget_create_plist(id), "read", dataset);
    tf_h5_check_sources(file, properties, dataset);
    for (int k = 0; k < H5Pget_nfilters(properties); k++) {
        char name[32] = "";
        const H5Z_filter_t filter =
            H5Pget_filter2(properties, (unsigned)k, NULL, NULL, NULL, sizeof name - 1, name, NULL);
        if (filter >= H5Z_FILTER_RESERVED && H5Zfilter_avail(filter) <= 0)
            tf_h5_reject(file,
                         "%s is compressed with '%s', for which HDF5 has no plugin here: write it with gzip",
                         dataset, name);
    }
    tf_h5_release(file, properties, dataset);
}

static bool has_every_chunk(tf_h5 *file, hid_t id, hid_t properties, const char *dataset)
{
    const tf_h5_shape shape = tf_h5_shape_of(file, H5Dget_space(id), dataset);
    const hid_t space = tf_h5_check(file, H5Dget_space(id), "read", dataset);
    hsize_t chunk[H5S_MAX_RANK], stored = 0;
    tf_h5_check(file, H5Pget_chunk(properties, H5S_MAX_RANK, chunk), "read", dataset);
    tf_h5_check(file, H5Dget_num_chunks(id, space, &stored), "read", dataset);
    tf_h5_release(file, space, dataset);
    double needed = 1;
    for (int axis = 0; axis < shape.rank && file->status == TF_OK; axis++)
        needed *= ceil((double)shape.extent[axis] / (double)chunk[axis]);
    return (double)stored >= needed;
}

bool tf_h5_is_filled(tf_h5 *file, const char *dataset)
{
    const hid_t id = open_dataset(file, dataset),
                properties = tf_h5_check(file, H5Dget_create_plist(id), "read", dataset);
    const bool is_filled =
        tf_h5_check_sources(file, properties, dataset) ||
        (H5Pget_layout(properties) == H5D_CHUNKED ? has_every_chunk(file, id, properties, dataset)
                                                  : H5Dget_storage_size(id) > 0);
    tf_h5_release(file, properties, dataset);
    tf_h5_release(file, id, dataset);
    return is_filled;
}

/* In a flattened dataset a row is several values long. */
static hid_t select_rows(tf_h5 *file, hid_t id, const char *dataset, tf_h5_shape found, size_t rows,
                         tf_window wanted)
{
    const hid_t space = tf_h5_check(file, H5Dget_space(id), "read", dataset);
    if (wanted.count < rows) {
        const hsize_t length = found.extent[0] / rows, start[H5S_MAX_RANK] = {wanted.first * length};
        found.extent[0] = wanted.count * length;
        tf_h5_check(file, H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, found.extent, NULL), "read",
                    dataset);
    }
    return space;
}

void tf_h5_read_rows(tf_h5 *file, const char *dataset, size_t rows, size_t first, tf_array values)
{
    const hid_t id = open_dataset(file, dataset);
    const tf_h5_shape found = tf_h5_shape_of(file, H5Dget_space(id), dataset);
    if (found.values != rows * tf_row_values(&values) || (found.rank > 1 && found.extent[0] != rows))
        tf_h5_reject(file, "%s holds %zu values in %llu rows, where %zu rows of %zu were expected", dataset,
                     found.values, (unsigned long long)found.extent[0], rows, tf_row_values(&values));
    check_readable(file, id, dataset);
    if (file->status == TF_OK && values.rows > 0) {
        const hid_t memory = tf_h5_check(file, tf_h5_space(&values, true), "read", dataset);
        const hid_t stored = select_rows(file, id, dataset, found, rows, (tf_window){first, values.rows});
        tf_h5_check(file,
                    H5Dread(id, tf_h5_native(file, values.type), memory, stored, H5P_DEFAULT, values.data),
                    "read", dataset);
        tf_h5_release(file, stored, dataset);
        tf_h5_release(file, memory, dataset);
    }
    tf_h5_release(file, id, dataset);
}

void tf_h5_read(tf_h5 *file, const char *dataset, tf_array values)
{
    tf_h5_read_rows(file, dataset, values.rows, 0, values);
}

void *tf_h5_allocate(tf_h5 *file, size_t count, size_t bytes)
{
    void *memory = file->status == TF_OK ? calloc(count + 1, bytes) : NULL;
    if (!memory && file->status == TF_OK)
        file->status = TF_OUT_OF_MEMORY(file->error);
    return memory;
}

void tf_h5_read_text(tf_h5 *file, const char *dataset, tf_text *text)
{
    const hid_t id = open_dataset(file, dataset), type = tf_h5_check(file, H5Dget_type(id), "read", dataset);
    if (tf_h5_shape_of(file, H5Dget_space(id), dataset).values != 1 || H5Tget_class(type) != H5T_STRING ||
        H5Tis_variable_str(type))
        tf_h5_reject(file, "%s is not one string of fixed length", dataset);
    char *characters = tf_h5_allocate(file, H5Tget_size(type), 1);
    if (characters && tf_h5_check(file, H5Dread(id, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, characters), "read",
                                  dataset) >= 0) {
        tf_text_add(text, "%s", characters);
        file->status = tf_text_status(text, file->error);
    }
    free(characters);
    tf_h5_release(file, type, dataset);
    tf_h5_release(file, id, dataset);
}
