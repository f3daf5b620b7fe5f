/* The items of NEMO's structured binary files.
 *
 * An item is a 16-bit magic number, a type letter and a name that each end with a NUL, an array's dimensions
 * up to a 0, and its values. The types ( and ) open and close a set. All is in the writer's byte order. */
#ifndef TF_IO_SNAPSHOTS_NEMO_ITEMS_H
#define TF_IO_SNAPSHOTS_NEMO_ITEMS_H

#include "src/base/error.h"
#include "src/io/snapshots/binary.h"

enum { TF_NEMO_MAX_RANK = 8, TF_NEMO_MAX_NAME = 64 };

typedef struct tf_nemo_item {
    char type; /* 0 where there is no item */
    char name[TF_NEMO_MAX_NAME + 1];
    int rank;
    size_t extent[TF_NEMO_MAX_RANK];
    size_t values, width; /* the second is in bytes */
    off_t start, end;     /* of its values */
} tf_nemo_item;

/* Whether these two bytes start an item. If so, it sets the byte order. */
bool tf_nemo_recognise(tf_binary *binary, const unsigned char magic[2]);

/* Moves `item` on to the next one, which must lie wholly within the file. Start with {0}. */
TF_STATUS tf_nemo_next(tf_binary *binary, tf_nemo_item *item, tf_error *error);

/* Whether tf_nemo_number can read its values. */
bool tf_nemo_is_numeric(const tf_nemo_item *item);
double tf_nemo_number(const tf_binary *binary, const tf_nemo_item *item, const unsigned char *bytes);

#endif
