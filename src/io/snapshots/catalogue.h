/* Writes a catalogue of haloes, laid out as GADGET-4's: see docs/files.md. */
#ifndef TF_IO_SNAPSHOTS_CATALOGUE_H
#define TF_IO_SNAPSHOTS_CATALOGUE_H

#include "src/analysis/friends.h"
#include "src/io/snapshots/contents.h"

enum { TF_CATALOGUE_FORMAT_VERSION = 1 };

typedef struct tf_catalogue {
    double time, linking_length;
    int type; /* of the bodies */
    const tf_universe *universe;
    const tf_units *units;
    tf_provenance provenance;
} tf_catalogue;

TF_STATUS tf_write_catalogue(const char *path, const tf_catalogue *catalogue, const tf_group_list *list,
                             tf_error *error);

#endif
