/* Reading HDF5 attributes. */
#include <stdlib.h>
#include <string.h>

#include "src/base/decimal.h"
#include "src/io/hdf5/h5_internal.h"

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
    double *all = tf_h5_allocate(file, count, sizeof *all);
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
    const size_t count = tf_h5_shape_of(file, H5Aget_space(id), attribute).values;
    const size_t kept = H5Tget_class(type) != H5T_STRING
                            ? get_numbers(file, id, count, attribute, values, most)
                        : count == 1 ? get_from_text(file, id, type, attribute, values)
                                     : 0;
    tf_h5_release(file, type, attribute);
    tf_h5_release(file, id, attribute);
    return file->status == TF_OK ? kept : 0;
}
