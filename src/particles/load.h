/* Gathers the bodies of all `init` stages on the host, checks them, and puts them in order of type and ID.
 * Each rank has a share of them. */
#ifndef TF_PARTICLES_LOAD_H
#define TF_PARTICLES_LOAD_H

#include "src/particles/ids.h"

enum { TF_NO_COMPONENT = UINT8_MAX };

/* Starts as {.team}. */
typedef struct tf_loader {
    tf_comm *comm;
    tf_particles all, of_type[TF_TYPES];
    size_t filled[TF_TYPES];
    uint8_t *components; /* of each row */
    tf_id_set id_set;
} tf_loader;

size_t tf_loader_bytes(size_t bodies, int ranks); /* of each rank */
/* Whether so many can be read just for a look, on a machine that others share. */
bool tf_loader_is_modest(double bodies);

TF_STATUS tf_loader_open(tf_loader *loader, const int64_t count[TF_TYPES], tf_error *error);

/* Room for the next bodies of one type. */
tf_particles tf_loader_take(tf_loader *loader, int type, size_t count, uint8_t component);

/* Checks and enrols one source, given in parts that are called type 0, 1, ... in messages. */
TF_STATUS tf_loader_accept(tf_loader *loader, const tf_portion parts[TF_TYPES], tf_source_ids *source_ids,
                           tf_error *error);

/* Leaves each rank with its equal share of the whole order, which has so many of each type. */
TF_STATUS tf_loader_sort(tf_loader *loader, const int64_t count[TF_TYPES], tf_error *error);

/* The places that one type has in that order. */
static inline tf_window tf_window_of_type(const int64_t count[TF_TYPES], int type)
{
    tf_window window = {0, (size_t)count[type]};
    while (type > 0)
        window.first += (size_t)count[--type];
    return window;
}

static inline int64_t tf_count_all(const int64_t count[TF_TYPES])
{
    return (int64_t)tf_window_of_type(count, TF_TYPES - 1).first + count[TF_TYPES - 1];
}

/* How many of each type there are in a rank's equal share of it. */
void tf_count_at_home(const int64_t count[TF_TYPES], const tf_comm *comm, int64_t at_home[TF_TYPES]);

void tf_loader_free(tf_loader *loader);

#endif
