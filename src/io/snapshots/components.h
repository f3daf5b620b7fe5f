/* The components that one of treefall's snapshots lists, by their ranges of IDs. */
#ifndef TF_IO_SNAPSHOTS_COMPONENTS_H
#define TF_IO_SNAPSHOTS_COMPONENTS_H

#include "src/io/snapshots/contents.h"

typedef struct tf_listed_components {
    size_t count;
    tf_word names[TF_MAX_COMPONENTS];
    tf_component at[TF_MAX_COMPONENTS]; /* with the file's own types, and without names */
} tf_listed_components;

/* Any other file lists none. A name that is too long is cut short. */
TF_STATUS tf_read_components(const char *path, tf_listed_components *listed, tf_error *error);

#endif
