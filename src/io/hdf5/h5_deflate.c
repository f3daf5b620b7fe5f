/* Compresses a dataset's chunks on all threads, where HDF5's own filters would take one. The bytes are those
 * of its shuffle and deflate filters. HDF5 itself is called by this thread alone. */
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "src/io/hdf5/h5_internal.h"

enum { MAX_THREADS = 64 }; /* so many outrun any disk */

typedef struct chunk {
    unsigned char *values, *shuffled, *packed;
    uLongf packed_bytes;
    int result; /* zlib's */
} chunk;

/* A chunk at the end is padded with zeros. */
static void fill(tf_h5 *file, const char *name, const tf_array *values, tf_window rows, tf_type stored,
                 hid_t transfer, const chunk *into, size_t bytes)
{
    const size_t width = tf_row_values(values), size = tf_type_bytes(values->type),
                 stride = values->stride > 0 ? values->stride : width;
    for (size_t row = 0; row < rows.count; row++)
        memcpy(into->values + row * width * size,
               (const char *)values->data + (rows.first + row) * stride * size, width * size);
    const hid_t from = tf_h5_native(file, values->type), to = tf_h5_native(file, stored);
    if (values->type != stored)
        tf_h5_check(file, H5Tconvert(from, to, rows.count * width, into->values, NULL, transfer), "write",
                    name);
    const size_t used = rows.count * width * tf_type_bytes(stored);
    memset(into->values + used, 0, bytes - used);
}

static void pack(chunk *self, size_t count, size_t size, int level)
{
    for (size_t byte = 0; byte < size; byte++)
        for (size_t k = 0; k < count; k++)
            self->shuffled[byte * count + k] = self->values[k * size + byte];
    self->packed_bytes = compressBound(count * size);
    self->result = compress2(self->packed, &self->packed_bytes, self->shuffled, count * size, level);
}

void tf_h5_write_deflated(tf_h5 *file, const char *name, hid_t dataset, const tf_array *values,
                          tf_type stored, hid_t transfer)
{
    const size_t rows = tf_h5_chunk_rows(values), count = rows * tf_row_values(values),
                 size = tf_type_bytes(stored);
    const size_t room = compressBound(count * sizeof(double)) / sizeof(double) + 1,
                 total = (values->rows + rows - 1) / rows;
    const size_t threads = (size_t)omp_get_max_threads(), most = total < MAX_THREADS ? total : MAX_THREADS,
                 at_once = threads < most ? threads : most;
    chunk chunks[MAX_THREADS];
    double *memory = tf_h5_allocate(file, 3 * at_once * room, sizeof(double));
    for (size_t first = 0; first < total && file->status == TF_OK; first += at_once) {
        const size_t some = total - first < at_once ? total - first : at_once;
        for (size_t k = 0; k < some; k++) {
            double *own = memory + 3 * k * room;
            chunks[k] = (chunk){(unsigned char *)own, (unsigned char *)(own + room),
                                (unsigned char *)(own + 2 * room)};
            fill(file, name, values,
                 tf_overlap((tf_window){(first + k) * rows, rows}, (tf_window){0, values->rows}), stored,
                 transfer, &chunks[k], count * size);
        }
#pragma omp parallel for num_threads(some)
        for (size_t k = 0; k < some; k++)
            pack(&chunks[k], count, size, file->compression);
        for (size_t k = 0; k < some && file->status == TF_OK; k++) {
            const hsize_t offset[2] = {(first + k) * rows, 0};
            if (chunks[k].result != Z_OK)
                file->status = TF_OUT_OF_MEMORY(file->error);
            else
                tf_h5_check(
                    file,
                    H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, offset, chunks[k].packed_bytes, chunks[k].packed),
                    "write", name);
        }
    }
    free(memory);
}
