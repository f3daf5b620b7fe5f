/* Files that users bring and treefall does not read, so that a refusal can name them. */
#include <string.h>

#include "src/io/snapshots/formats.h"

#define AS_TABLE "Save its bodies as a table of text, or as GADGET HDF5"

static const struct signature {
    const char *start, *within; /* the second may be anywhere among the first bytes */
    const char *refusal;
} signatures[] = {
    {"\x1f\x8b", "", "unpack it first: it is compressed with gzip"},
    {"BZh9", "", "unpack it first: it is compressed with bzip2"},
    {"\3757zXZ", "", "unpack it first: it is compressed with xz"},
    {"\x28\xb5\x2f\xfd", "", "unpack it first: it is compressed with zstd"},
    {"PK\3\4", ".npy", "this is a NumPy .npz archive, which is not read. " AS_TABLE},
    {"PK\3\4", "", "unpack it first: it is compressed with zip (or is a spreadsheet: save that as CSV)"},
    {"\x93NUMPY", "", "this is a NumPy array, which is not read. Save it with numpy.savetxt"},
    {"(Particle", "", "this is a Starlab snapshot, which is not read. " AS_TABLE},
    {"SIMPLE  =", "", "this is a FITS file, which is not read. " AS_TABLE},
    {"PAR1\x15", "", "this is a Parquet file, which is not read. " AS_TABLE},
    {"<?xml", "", "this is XML, such as a VOTable, which is not read. " AS_TABLE},
};

tf_status tf_refuse_foreign(const unsigned char start[TF_TELLING_BYTES], tf_error *error)
{
    for (const struct signature *known = signatures; known < signatures + TF_COUNT(signatures); known++)
        if (memcmp(start, known->start, strlen(known->start)) == 0 &&
            memmem(start, TF_TELLING_BYTES, known->within, strlen(known->within)))
            return TF_REFUSE(error, "%s", known->refusal);
    return TF_OK;
}
