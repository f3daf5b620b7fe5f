/* What every output file says of the run that wrote it, under /Run. */
#ifndef TF_IO_HDF5_PROVENANCE_H
#define TF_IO_HDF5_PROVENANCE_H

#include "src/io/hdf5/h5.h"

typedef struct tf_provenance {
    const char *pipeline, *device;
    int64_t step;
} tf_provenance;

void tf_write_provenance(tf_h5 *file, int format_version, const tf_provenance *provenance);

#endif
