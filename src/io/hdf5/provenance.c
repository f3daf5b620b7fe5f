#include "src/io/hdf5/provenance.h"

#include "config.h"

void tf_write_provenance(tf_h5 *file, int format_version, const tf_provenance *provenance)
{
    tf_h5_set_number(file, "/Run", "format_version", TF_INT32, format_version);
    tf_h5_set_text(file, "/Run", "version", PACKAGE_VERSION);
    tf_h5_set_text(file, "/Run", "device", provenance->device);
    tf_h5_set_number(file, "/Run", "step", TF_INT64, (double)provenance->step);
    tf_h5_write_text(file, "/Run/pipeline", provenance->pipeline);
}
