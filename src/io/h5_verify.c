/* Whether an HDF5 file is whole: its checksums, and the sources of its virtual datasets. */
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "src/io/h5_internal.h"

/* Beside the file, or beside what that links to. Only a name from the root is also tried without its
 * directories. HDF5 would go on to the working directory, where another run may have parts of the same names.
 */
static void locate_source(tf_h5 *file, const char *dataset, const char *name, tf_path *source)
{
    tf_path real;
    const char *wanted = *name == '/' && !tf_exists(name) ? strrchr(name, '/') + 1 : name;
    file->status = tf_path_beside(source, file->path.text, wanted, file->error);
    if (file->status == TF_OK && !tf_exists(source->text) && realpath(file->path.text, real.text))
        file->status = tf_path_beside(source, real.text, wanted, file->error);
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
        tf_h5_reject(&source, "%s is missing", inner_dataset);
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

static void verify_dataset(tf_h5 *file, hid_t id, const char *name)
{
    enum { PIECE_BYTES = 16 << 20 };
    const hid_t type = tf_h5_check(file, H5Dget_type(id), "read", name),
                space = tf_h5_check(file, H5Dget_space(id), "read", name);
    const tf_h5_shape whole = tf_h5_shape_of(file, H5Dget_space(id), name);
    const size_t rows = whole.rank > 0 && whole.values > 0 ? whole.extent[0] : 0;
    const size_t row_bytes = rows > 0 ? whole.values / rows * H5Tget_size(type) : 1,
                 at_once = PIECE_BYTES / row_bytes + 1;
    void *buffer = tf_h5_allocate(file, rows < at_once ? rows : at_once, row_bytes);
    tf_h5_shape piece = whole;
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
