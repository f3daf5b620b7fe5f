/* Whether an HDF5 file is whole, by its checksums. */
#include <stdlib.h>

#include "src/io/hdf5/h5_internal.h"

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
    if (link->type != H5L_TYPE_HARD)
        return 0;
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
