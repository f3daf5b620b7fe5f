/* A cosmological run's box and model: from the pipeline, and from the headers of its input files. */
#ifndef TF_NBODY_UNIVERSE_H
#define TF_NBODY_UNIVERSE_H

#include "src/nbody/nbody.h"

extern const tf_option tf_cosmology_options[];

static inline bool tf_is_cosmological(const tf_run *run)
{
    return run->pipeline->units.is_cosmological;
}

/* Refuses a stage, or with `option` that option if it is given, in a cosmological run. */
TF_STATUS tf_refuse_in_universe(const tf_run *run, const tf_stage *stage, const char *option,
                                tf_error *error);

/* The same in any other. */
TF_STATUS tf_require_universe(const tf_run *run, const tf_stage *stage, tf_error *error);

/* Takes in what a file says, in the run's units. Refuses what contradicts the pipeline or an earlier file. */
TF_STATUS tf_adopt_universe(tf_run *run, const tf_cosmology *cosmology, double box, double a,
                            tf_error *error);

/* From the model's plan. The universe is complete afterwards, but for what it says of the masses. */
TF_STATUS tf_plan_universe(tf_run *run, tf_error *error);

/* Refuses a total mass that is not that of the mean density. */
TF_STATUS tf_check_universe_mass(const tf_run *run, double mass, tf_error *error);

/* Once the loader is sorted. Collective. */
TF_STATUS tf_weigh_universe(tf_run *run, tf_error *error);

#endif
