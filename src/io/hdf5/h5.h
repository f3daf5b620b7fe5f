/* HDF5 files, addressed by the paths of their groups and datasets.
 *
 * The first failure sticks and later calls do nothing, so a whole file takes one check, at tf_h5_close.
 * While one thread has a file open the others wait, so it must close that file itself, and soon. */
#ifndef TF_IO_HDF5_H5_H
#define TF_IO_HDF5_H5_H

#include <stdint.h>

#include "src/base/array.h"
#include "src/base/text.h"
#include "src/comm/comm.h"
#include "src/io/numbered.h"

typedef struct tf_h5 {
    int64_t id;
    tf_path path, temporary; /* the second is empty when reading */
    bool has_checksums, is_entered;
    int compression; /* gzip's level for the datasets written from now on; 0: none */
    uint64_t stamp;  /* of a part that is being written; otherwise 0 */
    int64_t boolean; /* the type of a bool, once it has been needed; otherwise 0 */
    tf_status status;
    tf_error *error;
} tf_h5;

/* For the program: to be called first, before there are other threads. */
void tf_h5_prepare_process(void);

bool tf_is_hdf5(const char *path);

/* In a file opened for reading, a fault of its contents is TF_BAD_INPUT, and one of the system TF_FAILED. */
void tf_h5_open(tf_h5 *file, const char *path, tf_error *error);

/* The file gets its name when it is closed, whole and synced. Checksums cover both data and metadata. */
void tf_h5_create(tf_h5 *file, const char *path, bool with_checksums, tf_error *error);

TF_STATUS tf_h5_close(tf_h5 *file);

/* Closes a file that was opened for reading, if it is still open, when the outcome no longer matters. */
void tf_h5_abandon(tf_h5 *file);

/* Reads every object and every value but those in other files, which makes HDF5 test all checksums. */
void tf_h5_verify(tf_h5 *file);

/* Records a failure of the caller's own, after the file's name. */
void tf_h5_reject(tf_h5 *file, const char *format, ...) TF_PRINTF(2, 3);

/* Missing groups on the way are created. Values are converted to `stored`. */
void tf_h5_write(tf_h5 *file, const char *dataset, tf_array values, tf_type stored);
/* At the top of the file, from float64 rows that are whole vectors of three. Those become a third axis. */
void tf_h5_write_vectors(tf_h5 *file, const char *dataset, tf_array values);
void tf_h5_set(tf_h5 *file, const char *object, const char *attribute, tf_array values);
void tf_h5_set_number(tf_h5 *file, const char *object, const char *attribute, tf_type stored, double value);
void tf_h5_set_text(tf_h5 *file, const char *object, const char *attribute, const char *text);
void tf_h5_write_text(tf_h5 *file, const char *dataset, const char *text);

/* Makes the file a part, before its datasets are written. The stamp, which is not 0, ties it to its run, its
 * joined file and its number there. */
void tf_h5_stamp(tf_h5 *file, uint64_t stamp);
uint64_t tf_h5_read_stamp(tf_h5 *file); /* 0 if it has none */

#define TF_MISPLACED_PART "the part was written for another run, file or place"

typedef struct tf_h5_parts {
    int count;
    uint64_t stamps[TF_MAX_RANKS];
} tf_h5_parts;

/* Reads the stamps of the parts that a file is about to join. */
void tf_h5_read_stamps(tf_h5 *file, int count, tf_h5_parts *parts);

/* Makes a virtual dataset of this shape, of which each of the file's parts holds an equal share. */
void tf_h5_join(tf_h5 *file, const char *dataset, tf_array shape, const tf_h5_parts *parts);

/* With attribute = NULL, asks for the object itself. */
bool tf_h5_has(tf_h5 *file, const char *object, const char *attribute);

/* Calls `visit` with the name of each member of a group, if there is such a group. */
typedef void tf_h5_visitor(tf_h5 *file, const char *name, void *context);
void tf_h5_list(tf_h5 *file, const char *group, tf_h5_visitor *visit, void *context);
void tf_h5_list_attributes(tf_h5 *file, const char *object, tf_h5_visitor *visit, void *context);

/* The number of values in a dataset. */
size_t tf_h5_size(tf_h5 *file, const char *dataset);

/* The type and the shape of a dataset. Refuses any but a list or a table of one of those types. */
tf_array tf_h5_describe(tf_h5 *file, const char *dataset);

/* Refuses a dataset that is not a table. */
void tf_h5_rows_and_columns(tf_h5 *file, const char *dataset, size_t *rows, size_t *columns);

/* Whether the file has storage for all of them. HDF5 would read the rest as zeros. */
bool tf_h5_is_filled(tf_h5 *file, const char *dataset);

/* The dataset must be shaped like `values`, or be its flattened form. */
void tf_h5_read(tf_h5 *file, const char *dataset, tf_array values);
/* The same for a dataset of `rows` rows, of which `values` gets those from `first` on. */
void tf_h5_read_rows(tf_h5 *file, const char *dataset, size_t rows, size_t first, tf_array values);
void tf_h5_read_text(tf_h5 *file, const char *dataset, tf_text *text);

/* Reads the first `most` values, and returns how many there were of those: 0 if the attribute is missing.
 * Text counts as one value if it is a number, and else as none. */
size_t tf_h5_get(tf_h5 *file, const char *object, const char *attribute, double *values, size_t most);

#endif
