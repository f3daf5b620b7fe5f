/* Live satellites: the friction of external hosts on them, and how near they come to where they were placed.
 *
 * The friction is that on a rigid body with the mass within twice the Jacobi radius, and acts on the bodies
 * there. */
#ifndef TF_NBODY_SATELLITES_H
#define TF_NBODY_SATELLITES_H

#include "src/nbody/components.h"

/* For the integrate stage. Starts as {0}. */
typedef struct tf_satellite_watch {
    tf_totals *parts; /* scratch */
    tf_component_finder finder;
} tf_satellite_watch;

TF_STATUS tf_plan_satellites(tf_satellite_watch *watch, const tf_stage *stage, tf_run *run, tf_error *error);

/* At a whole step. */
TF_STATUS tf_watch_satellites(tf_satellite_watch *watch, tf_run *run, tf_error *error);

/* For an external stage, once it has added its own force. */
TF_STATUS tf_drag_satellites(tf_run *run, const tf_field *host, tf_error *error);

#endif
