/* Gathers the bodies of all `init` stages on the host, checks them, and puts them in order of type and ID. */
#ifndef TF_NBODY_ASSEMBLY_H
#define TF_NBODY_ASSEMBLY_H

#include "src/io/particles.h"

enum { TF_NO_COMPONENT = UINT8_MAX };

/* Starts as {0}. */
typedef struct tf_assembly {
    tf_particles all, of_type[TF_TYPES];
    size_t filled[TF_TYPES];
    uint8_t *components; /* of each row */
    int64_t *known_ids;  /* of the sources accepted so far, ascending */
    size_t known;
} tf_assembly;

size_t tf_assembly_bytes(size_t bodies);
/* Whether so many can be read just for a look, on a machine that others share. */
bool tf_assembly_is_modest(double bodies);

TF_STATUS tf_assembly_open(tf_assembly *assembly, const int64_t count[TF_TYPES], tf_error *error);

/* Room for the next bodies of one type. */
tf_particles tf_assembly_take(tf_assembly *assembly, int type, size_t count, uint8_t component);

/* Checks one source, given in parts that are called type 0, 1, ... in messages. Without IDs of its own, it
 * gets the next free ones. If its IDs clash with earlier ones, they are all raised, by `*shift`. */
TF_STATUS tf_assembly_accept(tf_assembly *assembly, const tf_particles parts[TF_TYPES], bool has_ids,
                             int64_t *shift, tf_error *error);

TF_STATUS tf_assembly_sort(tf_assembly *assembly, tf_error *error);
/* Lists the rows in order of component, and ascending within each. */
void tf_assembly_list_members(const tf_assembly *assembly, uint32_t *rows);

void tf_assembly_free(tf_assembly *assembly);

#endif
