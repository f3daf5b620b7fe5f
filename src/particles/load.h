/* Collects the bodies of all inputs on the host, checks them, and puts them in order of type and ID. Each
 * rank has a share of them. */
#ifndef TF_PARTICLES_LOAD_H
#define TF_PARTICLES_LOAD_H

#include "src/particles/ids.h"
#include "src/particles/store.h"

/* The first three columns of a store of bodies, without their pointers. */
enum { TF_BODIES, TF_VELOCITIES, TF_IDS };
extern const tf_columns tf_body_columns;

/* Starts as {.comm}, and must not move. */
typedef struct tf_loader {
    tf_comm *comm;
    tf_columns columns; /* on the host */
    tf_particles all, of_type[TF_TYPES];
    size_t filled[TF_TYPES];
    tf_id_set id_set;
} tf_loader;

size_t tf_loader_bytes(const tf_columns *columns, size_t bodies, int ranks); /* of each rank */
/* Whether so many can be read just for a look, on a machine that others share. */
bool tf_loader_is_modest(const tf_columns *columns, double bodies);

/* Makes room for those of the columns that are loaded. */
TF_STATUS tf_loader_open(tf_loader *loader, const tf_columns *columns, const int64_t count[TF_TYPES],
                         tf_error *error);

/* Room for the next bodies of one type. */
tf_particles tf_loader_take(tf_loader *loader, int type, size_t count);

/* Checks the values of one input, and adds its IDs. Messages call its parts type 0, 1, ... */
TF_STATUS tf_loader_accept(tf_loader *loader, const tf_portion parts[TF_TYPES], tf_source_ids *source_ids,
                           tf_error *error);

/* Sorts by type and ID, and gives each rank an equal share. `count` is over all ranks. */
TF_STATUS tf_loader_sort(tf_loader *loader, const int64_t count[TF_TYPES], tf_error *error);

/* How many of each type there are in that share. */
void tf_count_at_home(const int64_t count[TF_TYPES], const tf_comm *comm, int64_t at_home[TF_TYPES]);

TF_STATUS tf_loader_upload(const tf_loader *loader, const tf_store *store, tf_error *error);
void tf_loader_free(tf_loader *loader);

#endif
