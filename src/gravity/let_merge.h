/* Joins the trees that other ranks have sent into one tree for each softening length. */
#ifndef TF_GRAVITY_LET_MERGE_H
#define TF_GRAVITY_LET_MERGE_H

#include "kernels/physics/walk.h"

/* What every rank knows of another before their trees are sent. */
typedef struct tf_let_header {
    uint32_t boxes, depth;
    uint32_t roots; /* those that have mass; they are the first cells that it sends */
    uint32_t root_cell[TF_MAX_CLASSES];
    double softening[TF_MAX_CLASSES];
} tf_let_header;

/* The cells that join them come before all others. */
static inline size_t tf_room_for_top_cells(int ranks)
{
    return (2 * (size_t)ranks + 1) * TF_MAX_CLASSES;
}

/* Makes the top cells, and sets the classes and the depth of `sources`. Rank r's cells start at begin[r]. */
void tf_merge_lets(const tf_let_header *headers, const size_t *begin, int ranks, tf_cell *top_cells,
                   tf_sources *sources);

#endif
