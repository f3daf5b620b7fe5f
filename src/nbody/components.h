/* The halo finder, for any set of a run's populations. */
#ifndef TF_NBODY_COMPONENTS_H
#define TF_NBODY_COMPONENTS_H

#include "src/analysis/halo.h"
#include "src/nbody/nbody.h"

/* Starts as {0}. */
typedef struct tf_component_finder {
    tf_halo_finder halo;
    const tf_stage *stage;
    uint32_t *members;                      /* scratch: the rows of the set */
    uint32_t *rows;                         /* on the host: all of this rank's, by population, ... */
    uint32_t first[TF_MAX_POPULATIONS + 1]; /* ... from these on */
} tf_component_finder;

/* For sets of up to `most` bodies. The stage's `configure` must have asked for populations and trees. */
TF_STATUS tf_plan_finder(tf_component_finder *finder, const tf_stage *stage, tf_run *run, int64_t most,
                         tf_error *error);
void tf_finder_free(tf_component_finder *finder);

/* The number of the run's component that has this name. Refuses any other name, with the nearest. */
TF_STATUS tf_find_component(const tf_nbody *nbody, const char *name, int *component, tf_error *error);

/* The component may be TF_ANY. */
tf_membership tf_members_of_component(const tf_nbody *nbody, int component);
int64_t tf_count_members(const tf_nbody *nbody, const tf_membership *members);

/* Once the rows may have moved, and before the calls below. */
TF_STATUS tf_list_rows(tf_component_finder *finder, const tf_run *run, tf_error *error);

/* Copies the members to `finder->halo`, in order of type and then of population, and finds their centre. */
TF_STATUS tf_find_members(tf_component_finder *finder, const tf_run *run, const tf_membership *members,
                          tf_halo *found, tf_error *error);

/* As tf_measure_bound, for a component among the members. It may be TF_ANY. */
TF_STATUS tf_measure_component(tf_component_finder *finder, const tf_run *run, const tf_membership *members,
                               int component, const tf_halo *own, tf_bound_part *bound, tf_error *error);

#endif
