/* Locally essential trees: each rank sends every other the cells and bodies that its walk can come to need.
 */
#ifndef TF_NBODY_ESSENTIAL_H
#define TF_NBODY_ESSENTIAL_H

#include "src/engine/channel.h"
#include "src/nbody/graft.h"
#include "src/nbody/zones.h"

/* Starts as {0}. */
typedef struct tf_essentials {
    tf_arena *arena;
    tf_zoning zoning;
    tf_outline *outlines; /* by rank */
    tf_zone *all_zones;
    tf_channel cell_channel, body_channel;

    /* Scratch, which grows as needed. */
    tf_zone *zones;
    tf_picking picking;
    tf_address *addresses;
    tf_cell *leaving_cells, *cells;
    tf_body *leaving_bodies, *bodies;
} tf_essentials;

TF_STATUS tf_essentials_declare(tf_essentials *self, uint32_t bodies, uint32_t most_regions, int ranks,
                                tf_arena *arena, tf_error *error);
void tf_essentials_free(tf_essentials *self);

/* Takes this rank's walk of its own tree. The device may be given other work until the trees are received. */
TF_STATUS tf_essentials_send(tf_essentials *self, const tf_walk *walk, const tf_territory *territory,
                             tf_error *error);

/* Turns the walk's sources into those of all other ranks, which have no species if they have no mass. */
TF_STATUS tf_essentials_receive(tf_essentials *self, tf_sources *sources, tf_error *error);

#endif
