/* Writes a grid's fields as HDF5 files, and their entries in ParaView's index: see docs/vegetation.md. */
#ifndef TF_IO_HDF5_MAP_H
#define TF_IO_HDF5_MAP_H

#include "src/io/hdf5/provenance.h"

enum { TF_MAP_FORMAT_VERSION = 1 };

extern const tf_numbered tf_map_names;

typedef struct tf_map_field {
    const char *name, *unit;
} tf_map_field;

/* A list of fields ends with a row of zeros. */
typedef struct tf_map {
    const tf_map_field *fields;
    size_t nx, ny;
    double spacing, time; /* a file without them gives 0 */
} tf_map;

/* `values` has the fields one after another, each in rows from the lowest y. */
void tf_write_map(tf_h5 *file, const tf_map *map, tf_array values, tf_type stored);

/* Finds the rest of a map from its fields, which must all be there, whole, in one shape. */
void tf_read_map_header(tf_h5 *file, tf_map *map);
void tf_read_map_field(tf_h5 *file, const tf_map *map, int field, double *values);

void tf_index_map(tf_text *xml, const char *file, const tf_map *map, tf_type stored);

#endif
