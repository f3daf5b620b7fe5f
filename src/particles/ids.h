/* The IDs that are in use. Each rank keeps those that hash to it, so equal IDs meet. */
#ifndef TF_PARTICLES_IDS_H
#define TF_PARTICLES_IDS_H

#include "src/comm/comm.h"
#include "src/particles/view.h"

/* Starts as {0}. */
typedef struct tf_id_set {
    int64_t *ids; /* ascending */
    size_t count;
    int64_t next; /* above all of them, on any rank; 0 while there are none */
} tf_id_set;

typedef enum tf_id_kind { TF_NO_IDS, TF_GUESSED_IDS, TF_OWN_IDS } tf_id_kind;

typedef struct tf_source_ids {
    tf_id_kind kind; /* guessed ones become none unless they all differ */
    int64_t shift;
    int64_t range[2]; /* the lowest and the highest, after the shift */
} tf_source_ids;

/* Numbers a source's bodies from 1. */
void tf_number_bodies(const tf_portion parts[TF_TYPES]);

/* Adds the IDs of one source, which gets the next free ones if it has none. If they clash with earlier ones,
 * they are all raised, by the shift. */
TF_STATUS tf_add_ids(tf_id_set *id_set, tf_comm *comm, const tf_portion parts[TF_TYPES],
                     tf_source_ids *source_ids, tf_error *error);

bool tf_are_ascending(const int64_t *ids, size_t count);

#endif
