/* Gathers the bodies of all `init` stages on the host, checks them, and puts them in order of type and ID.
 * Each rank has a share of them. */
#ifndef TF_NBODY_ASSEMBLY_H
#define TF_NBODY_ASSEMBLY_H

#include "src/nbody/roll.h"

enum { TF_NO_COMPONENT = UINT8_MAX };

/* Starts as {.team}. */
typedef struct tf_assembly {
    tf_team *team;
    tf_particles all, of_type[TF_TYPES];
    size_t filled[TF_TYPES];
    uint8_t *components; /* of each row */
    tf_roll roll;
} tf_assembly;

size_t tf_assembly_bytes(size_t bodies, int ranks); /* of each rank */
/* Whether so many can be read just for a look, on a machine that others share. */
bool tf_assembly_is_modest(double bodies);

TF_STATUS tf_assembly_open(tf_assembly *assembly, const int64_t count[TF_TYPES], tf_error *error);

/* Room for the next bodies of one type. */
tf_particles tf_assembly_take(tf_assembly *assembly, int type, size_t count, uint8_t component);

/* Checks and enrols one source, given in parts that are called type 0, 1, ... in messages. */
TF_STATUS tf_assembly_accept(tf_assembly *assembly, const tf_portion parts[TF_TYPES], tf_enrolment *enrolment,
                             tf_error *error);

/* Leaves each rank with its equal share of the whole order, which has so many of each type. */
TF_STATUS tf_assembly_sort(tf_assembly *assembly, const int64_t count[TF_TYPES], tf_error *error);

/* The places that one type has in that order. */
static inline tf_window tf_places_of(const int64_t count[TF_TYPES], int type)
{
    tf_window places = {0, (size_t)count[type]};
    while (type > 0)
        places.first += (size_t)count[--type];
    return places;
}

static inline int64_t tf_count_all(const int64_t count[TF_TYPES])
{
    return (int64_t)tf_places_of(count, TF_TYPES - 1).first + count[TF_TYPES - 1];
}

/* How many of each type there are in a rank's equal share of it. */
void tf_count_at_home(const int64_t count[TF_TYPES], const tf_team *team, int64_t at_home[TF_TYPES]);

void tf_assembly_free(tf_assembly *assembly);

#endif
