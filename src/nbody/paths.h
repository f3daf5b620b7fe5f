/* The orbits that are found before a run: those of free fields, and those of inits from where they are placed
 * back to the start. Stages that are placed alike move as one. */
#ifndef TF_NBODY_PATHS_H
#define TF_NBODY_PATHS_H

#include "src/nbody/nbody.h"

/* For the plan, once the clock is set, and in this order. The first gives each free field its path, and the
 * second each init its `placed`. */
TF_STATUS tf_free_the_fields(tf_run *run, tf_error *error);
TF_STATUS tf_place_inits(tf_run *run, tf_error *error);

/* Gives each init its `start`. Later calls do nothing. */
TF_STATUS tf_rewind_inits(const tf_run *run, tf_error *error);

void tf_paths_free(tf_paths *paths);

/* For the two files behind these. */

static inline bool tf_are_alike(const double one[6], const double other[6])
{
    return tf_distance(one, other) == 0 && tf_distance(one + 3, other + 3) == 0;
}

/* Follows the movers from one time over the run, and over every time at which a stage is placed. */
TF_STATUS tf_follow_for_run(const tf_run *run, const tf_stage *blamed, tf_orbit_request request,
                            tf_error *error);

/* Makes the friction of a stage that has that option. Its host is not yet set. `GM` is the satellite's own
 * within each radius. */
TF_STATUS tf_make_friction(const tf_stage *stage, const tf_run *run, const double radius[TF_NODES],
                           const double GM[TF_NODES], tf_friction **made, tf_error *error);

#endif
