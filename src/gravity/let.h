/* Locally essential trees (LETs), as in Keller et al. (2023): each rank sends every other the cells and
 * bodies that the other's walk may open.
 *
 * Ranks first share bounding boxes of their targets (let_boxes.h). Each then applies the MAC to its own tree
 * for every other rank's boxes, and sends what it has selected. The receiver joins the LETs (let_merge.h). */
#ifndef TF_GRAVITY_LET_H
#define TF_GRAVITY_LET_H

#include "src/device/exchange.h"
#include "src/gravity/let_boxes.h"
#include "src/gravity/let_merge.h"

/* Starts as {0}. */
typedef struct tf_let {
    tf_arena *arena;
    tf_let_boxes own_boxes;
    tf_let_header *headers; /* by rank */
    tf_let_box *all_boxes;
    tf_exchange cell_exchange, body_exchange;

    /* Scratch, which grows as needed. */
    tf_let_box *boxes;
    tf_let_selection selection;
    tf_let_offsets *offsets;
    tf_cell *leaving_cells, *cells;
    tf_body *leaving_bodies, *bodies;
} tf_let;

TF_STATUS tf_let_declare(tf_let *self, uint32_t bodies, uint32_t max_regions, int ranks, tf_arena *arena,
                         tf_error *error);
void tf_let_free(tf_let *self);

/* `walk` is that of this rank's own tree. The device may do other work until the LETs are received. */
TF_STATUS tf_let_send(tf_let *self, const tf_walk *walk, const tf_key_range *key_range, tf_error *error);

/* Turns the walk's sources into those of all other ranks, which have no classes if they have no mass. */
TF_STATUS tf_let_receive(tf_let *self, tf_sources *sources, tf_error *error);

#endif
