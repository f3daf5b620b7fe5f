/* A population is the bodies of one type in one component, or in none. Every type and every component is a
 * set of populations, so an accuracy that holds for each population holds for them. */
#ifndef TF_NBODY_POPULATIONS_H
#define TF_NBODY_POPULATIONS_H

#include "src/io/snapshots/write.h"

#define TF_POPULATIONS_COLUMN "populations"
enum { TF_NO_COMPONENT = UINT8_MAX };

/* In order of component, with the bodies of none last, and then of type. Checkpoints hold these numbers. */
typedef struct tf_populations {
    int count;
    int64_t bodies[TF_MAX_POPULATIONS]; /* on all ranks together */
    uint8_t component[TF_MAX_POPULATIONS], type[TF_MAX_POPULATIONS];
    uint8_t *of_row; /* on the device; NULL unless a stage needs it and there are several */
} tf_populations;

void tf_list_populations(tf_populations *populations, const int64_t count_of_type[TF_TYPES],
                         const tf_component *components, size_t component_count);

/* Whether a body's type and ID settle its component. They do if at most one population of each type is
 * unnamed or has gaps in its IDs. */
bool tf_ids_tell_components(const tf_populations *populations, const tf_component *components,
                            size_t component_count);

/* 0 if it has no bodies. */
uint8_t tf_population_of(const tf_populations *populations, int component, int type);

/* Either may be TF_ANY. Returns the number of bodies. */
enum { TF_ANY = -1 };
int64_t tf_choose_populations(const tf_populations *populations, int component, int type,
                              bool chosen[TF_MAX_POPULATIONS]);

/* The accuracy is promised for all bodies, and for each type and each component that has so many. */
enum { TF_PROMISED_BODIES = 100 };
bool tf_has_promise(const tf_populations *populations, int population);

#endif
