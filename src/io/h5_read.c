/* Reading HDF5 datasets and attributes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/decimal.h"
#include "src/io/h5_internal.h"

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

static hid_t open_dataset(tf_h5 *file, const char *name)
{
    if (tf_h5_has(file, name, NULL))
        return tf_h5_check(file, H5Dopen2(file->id, name, H5P_DEFAULT), "read", name);
    tf_h5_reject(file, "%s is missing", name);
    return H5I_INVALID_HID;
}

typedef struct shape {
    int rank;
    hsize_t extent[H5S_MAX_RANK];
    size_t values;
} shape;

/* Takes over the dataspace. */
static shape shape_of(tf_h5 *file, hid_t space, const char *name)
{
    shape found = {0};
    if (tf_h5_check(file, space, "read", name) >= 0) {
        found.rank =
            (int)tf_h5_check(file, H5Sget_simple_extent_dims(space, found.extent, NULL), "read", name);
        found.values = (size_t)tf_h5_check(file, H5Sget_simple_extent_npoints(space), "read", name);
    }
    tf_h5_release(file, space, name);
    return file->status == TF_OK ? found : (shape){0};
}

size_t tf_h5_size(tf_h5 *file, const char *dataset)
{
    const hid_t id = open_dataset(file, dataset);
    const size_t values = shape_of(file, H5Dget_space(id), dataset).values;
    tf_h5_release(file, id, dataset);
    return values;
}

void tf_h5_rows_and_columns(tf_h5 *file, const char *dataset, size_t *rows, size_t *columns)
{
    const hid_t id = open_dataset(file, dataset);
    const shape found = shape_of(file, H5Dget_space(id), dataset);
    if (found.rank != 2)
        tf_h5_reject(file, "%s has %d dimensions, where 2 were expected", dataset, found.rank);
    *rows = found.extent[0];
    *columns = found.extent[1];
    tf_h5_release(file, id, dataset);
}

/* HDF5 reads a virtual dataset's missing sources as zeros. It looks for them as named, and beside the file.
 */
static void find_sources(tf_h5 *file, hid_t properties, const char *dataset)
{
    size_t count = 0;
    tf_h5_check(file, H5Pget_virtual_count(properties, &count), "read", dataset);
    for (size_t k = 0; k < count && file->status == TF_OK; k++) {
        tf_path name = {""}, beside, moved;
        tf_h5_check(file, H5Pget_virtual_filename(properties, k, name.text, sizeof name.text - 1), "read",
                    dataset);
        const char *last = strrchr(name.text, '/') ? strrchr(name.text, '/') + 1 : name.text;
        tf_error ignored;
        if (!tf_exists(name.text) &&
            !(tf_path_beside(&beside, file->path.text, name.text, &ignored) == TF_OK &&
              tf_exists(beside.text)) &&
            !(tf_path_beside(&moved, file->path.text, last, &ignored) == TF_OK && tf_exists(moved.text)))
            tf_h5_reject(file, "%s has its values in %s, which is missing", dataset, name.text);
    }
}

static void find_filters(tf_h5 *file, hid_t id, const char *dataset)
{
    const hid_t properties = tf_h5_check(file, H5Dget_create_plist(id), "read", dataset);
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

bool tf_h5_is_filled(tf_h5 *file, const char *dataset)
{
    const double best_compression = 1100; /* gzip's is 1032 */
    const hid_t id = open_dataset(file, dataset), type = tf_h5_check(file, H5Dget_type(id), "read", dataset);
    const hid_t properties = tf_h5_check(file, H5Dget_create_plist(id), "read", dataset);
    const double needed =
        (double)shape_of(file, H5Dget_space(id), dataset).values * (double)H5Tget_size(type);
    const bool is_virtual = H5Pget_layout(properties) == H5D_VIRTUAL;
    if (is_virtual)
        find_sources(file, properties, dataset);
    const bool is_filled =
        is_virtual ||
        (double)H5Dget_storage_size(id) * (H5Pget_nfilters(properties) > 0 ? best_compression : 1) >= needed;
    tf_h5_release(file, properties, dataset);
    tf_h5_release(file, type, dataset);
    tf_h5_release(file, id, dataset);
    return is_filled;
}

/* In a flattened dataset a row is several values long. */
static hid_t select_rows(tf_h5 *file, hid_t id, const char *dataset, shape found, size_t rows,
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
    const shape found = shape_of(file, H5Dget_space(id), dataset);
    if (found.values != rows * tf_row_values(&values) || (found.rank > 1 && found.extent[0] != rows))
        tf_h5_reject(file, "%s holds %zu values in %llu rows, where %zu rows of %zu were expected", dataset,
                     found.values, (unsigned long long)found.extent[0], rows, tf_row_values(&values));
    find_filters(file, id, dataset);
    if (file->status == TF_OK && values.rows > 0) {
        const hid_t memory = tf_h5_check(file, tf_h5_space(&values, true), "read", dataset);
        const hid_t stored = select_rows(file, id, dataset, found, rows, (tf_window){first, values.rows});
        tf_h5_check(file, H5Dread(id, tf_h5_native(values.type), memory, stored, H5P_DEFAULT, values.data),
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

static void *allocate(tf_h5 *file, size_t count, size_t bytes)
{
    void *memory = file->status == TF_OK ? calloc(count + 1, bytes) : NULL;
    if (!memory && file->status == TF_OK)
        file->status = TF_OUT_OF_MEMORY(file->error);
    return memory;
}

void tf_h5_read_text(tf_h5 *file, const char *dataset, tf_text *text)
{
    const hid_t id = open_dataset(file, dataset), type = tf_h5_check(file, H5Dget_type(id), "read", dataset);
    if (shape_of(file, H5Dget_space(id), dataset).values != 1 || H5Tget_class(type) != H5T_STRING ||
        H5Tis_variable_str(type))
        tf_h5_reject(file, "%s is not one string of fixed length", dataset);
    char *characters = allocate(file, H5Tget_size(type), 1);
    if (characters && tf_h5_check(file, H5Dread(id, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, characters), "read",
                                  dataset) >= 0) {
        tf_text_add(text, "%s", characters);
        file->status = tf_text_status(text, file->error);
    }
    free(characters);
    tf_h5_release(file, type, dataset);
    tf_h5_release(file, id, dataset);
}

static size_t get_from_text(tf_h5 *file, hid_t id, hid_t type, const char *attribute, double *value)
{
    char fixed[64] = "", *variable = NULL;
    const bool is_variable = H5Tis_variable_str(type) > 0;
    if (is_variable || H5Tget_size(type) < sizeof fixed)
        tf_h5_check(file, H5Aread(id, type, is_variable ? (void *)&variable : fixed), "read", attribute);
    const char *text = variable ? variable : fixed;
    tf_decimal decimal = {0};
    const size_t length = tf_read_decimal(text, strlen(text), &decimal);
    const bool is_number = length > 0 && !text[length + strspn(text + length, " ")];
    H5free_memory(variable);
    *value = is_number ? decimal.value : *value;
    return is_number;
}

static size_t get_numbers(tf_h5 *file, hid_t id, size_t count, const char *attribute, double *values,
                          size_t most)
{
    double *all = allocate(file, count, sizeof *all);
    const size_t kept = count < most ? count : most;
    if (all && tf_h5_check(file, H5Aread(id, H5T_NATIVE_DOUBLE, all), "read", attribute) >= 0)
        memcpy(values, all, kept * sizeof *values);
    free(all);
    return kept;
}

size_t tf_h5_get(tf_h5 *file, const char *object, const char *attribute, double *values, size_t most)
{
    if (!tf_h5_has(file, object, attribute))
        return 0;
    const hid_t id = tf_h5_check(file, H5Aopen_by_name(file->id, object, attribute, H5P_DEFAULT, H5P_DEFAULT),
                                 "read", attribute);
    const hid_t type = tf_h5_check(file, H5Aget_type(id), "read", attribute);
    const size_t count = shape_of(file, H5Aget_space(id), attribute).values;
    const size_t kept = H5Tget_class(type) != H5T_STRING
                            ? get_numbers(file, id, count, attribute, values, most)
                        : count == 1 ? get_from_text(file, id, type, attribute, values)
                                     : 0;
    tf_h5_release(file, type, attribute);
    tf_h5_release(file, id, attribute);
    return file->status == TF_OK ? kept : 0;
}

static void verify_dataset(tf_h5 *file, hid_t id, const char *name)
{
    enum { PIECE_BYTES = 16 << 20 };
    const hid_t type = tf_h5_check(file, H5Dget_type(id), "read", name),
                space = tf_h5_check(file, H5Dget_space(id), "read", name);
    const shape whole = shape_of(file, H5Dget_space(id), name);
    const size_t rows = whole.rank > 0 && whole.values > 0 ? whole.extent[0] : 0;
    const size_t row_bytes = rows > 0 ? whole.values / rows * H5Tget_size(type) : 1,
                 at_once = PIECE_BYTES / row_bytes + 1;
    void *buffer = allocate(file, rows < at_once ? rows : at_once, row_bytes);
    shape piece = whole;
    for (hsize_t start[H5S_MAX_RANK] = {0}; start[0] < rows && file->status == TF_OK; start[0] += at_once) {
        piece.extent[0] = rows - start[0] < at_once ? rows - start[0] : at_once;
        const hid_t memory =
            tf_h5_check(file, H5Screate_simple(piece.rank, piece.extent, NULL), "read", name);
        tf_h5_check(file, H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, piece.extent, NULL), "read",
                    name);
        tf_h5_check(file, H5Dread(id, type, memory, space, H5P_DEFAULT, buffer), "read", name);
        tf_h5_release(file, memory, name);
    }
    free(buffer);
    tf_h5_release(file, space, name);
    tf_h5_release(file, type, name);
}

static bool has_own_values(tf_h5 *file, hid_t id, const char *name)
{
    const hid_t properties = tf_h5_check(file, H5Dget_create_plist(id), "read", name);
    const bool is_virtual = H5Pget_layout(properties) == H5D_VIRTUAL;
    if (is_virtual)
        find_sources(file, properties, name);
    tf_h5_release(file, properties, name);
    return !is_virtual;
}

static herr_t verify_object(hid_t root, const char *name, const H5L_info_t *link, void *context)
{
    tf_h5 *file = context;
    const hid_t id = tf_h5_check(file, H5Oopen(root, name, H5P_DEFAULT), "read", name);
    if (id >= 0 && H5Iget_type(id) == H5I_DATASET && has_own_values(file, id, name))
        verify_dataset(file, id, name);
    tf_h5_release(file, id, name);
    return file->status != TF_OK;
}

void tf_h5_verify(tf_h5 *file)
{
    if (file->status == TF_OK)
        tf_h5_check(file, H5Lvisit(file->id, H5_INDEX_NAME, H5_ITER_NATIVE, verify_object, file), "read",
                    "the file");
}
