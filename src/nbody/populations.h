/* A population is the bodies of one type in one component, or in none. Every type and every component is a
 * set of populations, so an accuracy that holds for each population holds for them. */
#ifndef TF_NBODY_POPULATIONS_H
#define TF_NBODY_POPULATIONS_H

#include "src/io/snapshots/write.h"
#include "src/particles/load.h"

/* In order of component, with the bodies of none last, and then of type. Checkpoints hold these numbers. */
typedef struct tf_populations {
    int count;
    int64_t bodies[TF_MAX_POPULATIONS]; /* on all ranks together */
    uint8_t component[TF_MAX_POPULATIONS], type[TF_MAX_POPULATIONS];
    uint8_t *of_row; /* on the device; NULL unless a stage needs it and there are several */
} tf_populations;

void tf_list_populations(tf_populations *populations, const int64_t count_of_type[TF_TYPES],
                         const tf_component *components, size_t component_count);

/* Turns the component of each of some rows, in order of type and ID, into its population. */
void tf_number_populations(const tf_populations *populations, const int64_t count_of_type[TF_TYPES],
                           tf_window rows, uint8_t *values);

/* Either may be TF_ANY. Returns the number of bodies. */
enum { TF_ANY = -1 };
int64_t tf_choose_populations(const tf_populations *populations, int component, int type,
                              bool chosen[TF_MAX_POPULATIONS]);

#endif
