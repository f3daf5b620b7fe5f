/* HDF5 files whose values lie in parts, joined by virtual datasets.
 *
 * The joined file asks each part for /Stamp/STAMP/DATASET, a link that only the right part has. So any reader
 * that meets a wrong part gets NaN, and not the wrong bodies. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "src/io/hdf5/h5_internal.h"

#define STAMP_GROUP "/Stamp/"
#define STAMP_VALUE STAMP_GROUP "value"

typedef struct link_name {
    char text[256];
} link_name;

static link_name under_stamp(uint64_t stamp, const char *dataset)
{
    link_name name;
    snprintf(name.text, sizeof name.text, STAMP_GROUP "%016" PRIx64 "%s", stamp, dataset);
    return name;
}

void tf_h5_stamp(tf_h5 *file, uint64_t stamp)
{
    tf_h5_write(file, STAMP_VALUE, (tf_array){TF_UINT64, 1, .data = &stamp}, TF_UINT64);
    file->stamp = stamp;
}

uint64_t tf_h5_read_stamp(tf_h5 *file)
{
    uint64_t stamp = 0;
    if (tf_h5_has(file, STAMP_VALUE, NULL))
        tf_h5_read(file, STAMP_VALUE, (tf_array){TF_UINT64, 1, .data = &stamp});
    return stamp;
}

void tf_h5_link_under_stamp(tf_h5 *file, const char *dataset)
{
    const link_name name = under_stamp(file->stamp, dataset);
    tf_h5_make_groups(file, name.text, (size_t)(strrchr(name.text, '/') - name.text));
    if (file->status == TF_OK)
        tf_h5_check(file, H5Lcreate_soft(dataset, file->id, name.text, H5P_DEFAULT, H5P_DEFAULT), "create",
                    name.text);
}

static tf_status read_stamp_of_part(const tf_h5 *joined, int number, uint64_t *stamp)
{
    tf_path path;
    tf_h5 part;
    TF_TRY(tf_part_path(&path, joined->path.text, number, joined->error));
    tf_h5_open(&part, path.text, joined->error);
    tf_h5_read(&part, STAMP_VALUE, (tf_array){TF_UINT64, 1, .data = stamp});
    return tf_h5_close(&part) == TF_OK ? TF_OK : TF_FAILED;
}

void tf_h5_read_stamps(tf_h5 *file, int count, tf_h5_parts *parts)
{
    *parts = (tf_h5_parts){.count = count};
    for (int part = 0; part < count && file->status == TF_OK; part++)
        file->status = read_stamp_of_part(file, part, &parts->stamps[part]);
}

/* Parts are named from the file's own directory, so that the two may be moved together. */
static void map_part(tf_h5 *file, const char *dataset, hid_t properties, hid_t whole, tf_array share,
                     size_t first, int part)
{
    tf_path path;
    const char *slash = strrchr(file->path.text, '/');
    if (file->status == TF_OK)
        file->status = tf_part_path(&path, slash ? slash + 1 : file->path.text, part, file->error);
    if (file->status != TF_OK || share.rows == 0)
        return;
    const hid_t source = tf_h5_check(file, tf_h5_space(&share, false), "create", dataset);
    tf_h5_check(file,
                H5Sselect_hyperslab(whole, H5S_SELECT_SET, (const hsize_t[2]){first, 0}, NULL,
                                    (const hsize_t[2]){1, 1}, (const hsize_t[2]){share.rows, share.columns}),
                "create", dataset);
    tf_h5_check(file, H5Pset_virtual(properties, whole, path.text, dataset, source), "create", dataset);
    tf_h5_release(file, source, dataset);
}

void tf_h5_join(tf_h5 *file, const char *dataset, tf_array shape, const tf_h5_parts *parts)
{
    tf_h5_make_groups(file, dataset, (size_t)(strrchr(dataset, '/') - dataset));
    const hid_t whole = tf_h5_check(file, tf_h5_space(&shape, false), "create", dataset);
    const hid_t properties = tf_h5_check(file, H5Pcreate(H5P_DATASET_CREATE), "create", dataset);
    tf_h5_check(file, H5Pset_obj_track_times(properties, false), "create", dataset);
    if (shape.type == TF_FLOAT64 || shape.type == TF_FLOAT32)
        tf_h5_check(file, H5Pset_fill_value(properties, H5T_NATIVE_DOUBLE, &(double){NAN}), "create",
                    dataset);
    for (int part = 0; part < parts->count; part++) {
        const tf_window share = tf_share(shape.rows, part, parts->count);
        map_part(file, under_stamp(parts->stamps[part], dataset).text, properties, whole,
                 (tf_array){shape.type, share.count, shape.columns}, share.first, part);
    }
    if (file->status == TF_OK)
        tf_h5_release(file,
                      tf_h5_check(file,
                                  H5Dcreate2(file->id, dataset, tf_h5_native(file, shape.type), whole,
                                             H5P_DEFAULT, properties, H5P_DEFAULT),
                                  "create", dataset),
                      dataset);
    tf_h5_release(file, properties, dataset);
    tf_h5_release(file, whole, dataset);
}

static tf_path real_path_of(const tf_h5 *file)
{
    tf_path real;
    return realpath(file->path.text, real.text) ? real : file->path;
}

hid_t tf_h5_dataset_access(tf_h5 *file, const char *dataset)
{
    const hid_t access = tf_h5_check(file, H5Pcreate(H5P_DATASET_ACCESS), "read", dataset);
    tf_h5_check(file, H5Pset_virtual_prefix(access, tf_parent_of(real_path_of(file).text).text), "read",
                dataset);
    return access;
}

/* Beside the real file, or failing that beside a link to it. Only a name from the root is also tried without
 * its directories. HDF5 would go on to the working directory, where another run may have parts of the same
 * names. */
static void locate_source(tf_h5 *file, const char *dataset, const char *name, tf_path *source)
{
    const char *wanted = *name == '/' && !tf_exists(name) ? strrchr(name, '/') + 1 : name;
    file->status = tf_path_beside(source, real_path_of(file).text, wanted, file->error);
    if (file->status == TF_OK && !tf_exists(source->text))
        file->status = tf_path_beside(source, file->path.text, wanted, file->error);
    if (file->status == TF_OK && !tf_exists(source->text))
        tf_h5_reject(file, "%s has its values in %s, which is missing", dataset, name);
}

static void check_source(tf_h5 *file, const char *dataset, const char *name, const char *inner_dataset)
{
    tf_path path;
    tf_h5 source;
    locate_source(file, dataset, name, &path);
    if (file->status != TF_OK)
        return;
    tf_h5_open(&source, path.text, file->error);
    if (!tf_h5_has(&source, inner_dataset, NULL))
        tf_h5_reject(&source, "%s is missing%s", inner_dataset,
                     strncmp(inner_dataset, STAMP_GROUP, strlen(STAMP_GROUP)) == 0 ? ": " TF_MISPLACED_PART
                                                                                   : "");
    file->status = tf_in_context(tf_h5_close(&source), file->error, "%s", file->path.text);
}

/* HDF5 keeps them all open at once, beside the files that the process has open already. */
static void check_room_for_sources(tf_h5 *file, const char *dataset, size_t count)
{
    const size_t other_files = 64;
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && count + other_files > limit.rlim_cur)
        tf_h5_reject(file,
                     "%s lies in %zu files, and this process may not open so many: raise ulimit -n to %zu",
                     dataset, count, count + other_files);
}

bool tf_h5_check_sources(tf_h5 *file, hid_t properties, const char *dataset)
{
    size_t count = 0;
    if (H5Pget_layout(properties) != H5D_VIRTUAL)
        return false;
    tf_h5_check(file, H5Pget_virtual_count(properties, &count), "read", dataset);
    check_room_for_sources(file, dataset, count);
    for (size_t k = 0; k < count && file->status == TF_OK; k++) {
        tf_path name = {""};
        char inner[256] = "";
        tf_h5_check(file, H5Pget_virtual_filename(properties, k, name.text, sizeof name.text - 1), "read",
                    dataset);
        tf_h5_check(file, H5Pget_virtual_dsetname(properties, k, inner, sizeof inner - 1), "read", dataset);
        if (file->status == TF_OK && strcmp(name.text, ".") != 0)
            check_source(file, dataset, name.text, inner);
    }
    return true;
}
