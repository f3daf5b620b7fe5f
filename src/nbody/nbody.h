/* The N-body model: its stages, and the state that they share. */
#ifndef TF_NBODY_NBODY_H
#define TF_NBODY_NBODY_H

#include "src/engine/run.h"
#include "src/io/snapshot.h"
#include "src/nbody/assembly.h"
#include "src/nbody/octree.h"

typedef struct tf_nbody {
    int64_t count_of_type[TF_TYPES];
    uint32_t count;
    double mass;
    bool has_input_time;
    tf_assembly assembly;

    /* On the device, in order of type and ID. */
    tf_body *bodies;
    double *velocities;
    int64_t *ids;
    tf_field *field; /* NULL without a force stage */

    tf_species species;
    tf_octree octree;
    tf_force_error force_error;
} tf_nbody;

static inline tf_motion tf_motion_of(const tf_nbody *nbody)
{
    return (tf_motion){nbody->count, nbody->bodies, nbody->velocities, nbody->field};
}

/* What the stages read and write, worded to fit "force needs a tree". */
#define TF_USE_BODIES "bodies"
#define TF_USE_TREE "a tree"
#define TF_USE_FORCES "forces"
#define TF_USE_VELOCITIES "up-to-date velocities"

extern const tf_model tf_nbody_model;

#endif
