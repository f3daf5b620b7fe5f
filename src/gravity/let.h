/* Locally essential trees (LETs), as in Keller et al. (2023): each rank sends every other the cells and
 * bodies that the other's walk may open.
 *
 * Ranks first share bounding boxes of their targets (let_boxes.c). Each then applies the MAC to its own tree
 * for every other rank's boxes, and sends what it has selected. The receiver joins the LETs (let_merge.c). */
#ifndef TF_GRAVITY_LET_H
#define TF_GRAVITY_LET_H

#include "kernels/physics/gravity/let.h"
#include "src/device/exchange.h"
#include "src/tree/octree.h"

enum { TF_MAX_LET_BOXES = 1024 };

/* A walk's targets, as a small binary tree of boxes. Starts as {0}. */
typedef struct tf_let_boxes {
    tf_let_box *on_device; /* scratch */
    tf_let_box *regions, *boxes;
    uint64_t *keys; /* of the regions */
    uint32_t count; /* of the boxes: 0 without targets */
} tf_let_boxes;

TF_STATUS tf_let_boxes_declare(tf_let_boxes *set, uint32_t max_regions, tf_arena *arena, tf_error *error);
void tf_let_boxes_free(tf_let_boxes *set);

TF_STATUS tf_make_let_boxes(tf_let_boxes *set, tf_device *device, const tf_walk *walk,
                            const tf_key_range *key_range, tf_error *error);

/* What every rank knows of another before their trees are sent. */
typedef struct tf_let_header {
    uint32_t boxes, depth;
    uint32_t roots; /* those that have mass; they are the first cells that it sends */
    uint32_t root_cell[TF_MAX_CLASSES];
    double softening[TF_MAX_CLASSES];
} tf_let_header;

/* The slots at the start of the cell array, for the top tree that joins the received LETs. */
static inline size_t tf_room_for_top_cells(int ranks)
{
    return (2 * (size_t)ranks + 1) * TF_MAX_CLASSES;
}

/* Makes the top cells, and sets the classes and the depth of `sources`. Rank r's cells start at begin[r]. */
void tf_merge_lets(const tf_let_header *headers, const size_t *begin, int ranks, tf_cell *top_cells,
                   tf_sources *sources);

/* Starts as {0}. */
typedef struct tf_let {
    tf_arena *arena;
    tf_let_boxes own_boxes;
    tf_let_header *headers; /* by rank */
    tf_let_box *all_boxes;
    tf_exchange cell_exchange, body_exchange, softening_exchange;

    /* Scratch, which grows as needed. */
    tf_let_box *boxes;
    tf_let_selection selection;
    tf_let_offsets *offsets;
    tf_cell *leaving_cells, *cells;
    tf_body *leaving_bodies, *bodies;
    double *leaving_softenings, *softenings;
} tf_let;

TF_STATUS tf_let_declare(tf_let *self, uint32_t bodies, uint32_t max_regions, int ranks, tf_arena *arena,
                         tf_error *error);
void tf_let_free(tf_let *self);

/* `walk` is that of this rank's own tree. The device may do other work until the LETs are received. */
TF_STATUS tf_let_send(tf_let *self, const tf_walk *walk, const tf_key_range *key_range, tf_error *error);

/* Turns the walk's sources into those of all other ranks, which have no classes if they have no mass. */
TF_STATUS tf_let_receive(tf_let *self, tf_sources *sources, tf_error *error);

#endif
