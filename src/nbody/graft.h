/* Joins the trees that other ranks have sent into one tree for each softening length. */
#ifndef TF_NBODY_GRAFT_H
#define TF_NBODY_GRAFT_H

#include "kernels/physics/nbody_data.h"

/* What every rank knows of another before their trees are sent. */
typedef struct tf_outline {
    uint32_t zones, depth;
    uint32_t roots; /* those that have mass; they are the first cells that it sends */
    uint32_t root_cell[TF_MAX_SPECIES];
    double softening[TF_MAX_SPECIES];
} tf_outline;

/* The cells that join them come before all others. */
static inline size_t tf_room_for_joints(int ranks)
{
    return (2 * (size_t)ranks + 1) * TF_MAX_SPECIES;
}

/* `begin` says where each rank's cells start after the joints, and where the last one's end. Sets the species
 * and the depth. */
void tf_graft(const tf_outline *outlines, const size_t *begin, int ranks, tf_cell *joints,
              tf_sources *sources);

#endif
