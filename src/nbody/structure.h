/* The centre, the bound mass and the radii of a set of bodies, found on the device. */
#ifndef TF_NBODY_STRUCTURE_H
#define TF_NBODY_STRUCTURE_H

#include "src/engine/options.h"
#include "src/nbody/census.h"
#include "src/nbody/gravity.h"

typedef struct tf_structure {
    double centre[3], velocity[3];
    double mass, bound_mass, bound_radius; /* the last holds half of the bound mass */
    double radii[TF_MAX_LIST];
} tf_structure;

/* Some rows of the run's bodies, in order of type. */
typedef struct tf_subset {
    tf_motion all;
    const int64_t *ids;
    const uint32_t *rows; /* this rank's, on the device */
    int64_t total;        /* on all ranks */
    tf_species species;
    tf_gravity_law law;
} tf_subset;

/* Works on a copy in scratch memory, so the run is not touched. Starts as {0}. */
typedef struct tf_surveyor {
    tf_arena *arena;
    tf_census census; /* its motion is the copy */
    int64_t *ids;
    double total; /* of bodies */
    tf_octree octree;
    tf_gravity gravity;
    tf_shells shells;
    tf_tally *deepest;
} tf_surveyor;

TF_STATUS tf_surveyor_declare(tf_surveyor *surveyor, uint32_t most_bodies, int ranks,
                              const tf_territory *territory, tf_arena *arena, tf_error *error);
void tf_surveyor_free(tf_surveyor *surveyor);

/* Gives a radius for each of the `shares` of the mass. */
TF_STATUS tf_find_structure(tf_surveyor *surveyor, const tf_subset *subset, const tf_list *shares,
                            tf_structure *found, tf_error *error);

#endif
