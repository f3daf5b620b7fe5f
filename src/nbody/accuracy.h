/* Tree forces whose error is known, and held to a target.
 *
 * A calibration measures a sample against the exact sum, and adjusts the walk's tolerance until the sample's
 * 99th percentile lies safely below the target. After that, small checks keep replacing the oldest part of
 * the sample, and a percentile that leaves its band calls for a new calibration. Checks are paced by counted
 * work, never by the clock, so that runs repeat. */
#ifndef TF_NBODY_ACCURACY_H
#define TF_NBODY_ACCURACY_H

#include "src/io/snapshot.h"
#include "src/nbody/gravity.h"

enum { TF_SAMPLE_BODIES = 2048 };

typedef struct tf_accuracy {
    /* Set by the owner: one of the two. With an angle the error is measured but not steered. */
    double target, angle;

    double tolerance; /* tf_opening.of_total */
    double savings;   /* work earned for the next check, in pair interactions */
    int64_t checks, calibrations;
    int64_t is_exact; /* the tree could not reach the target, so the exact sum has taken over */
    double errors[TF_SAMPLE_BODIES];
    tf_force_error measured;
} tf_accuracy;

/* Computes the field at the active bodies. */
TF_STATUS tf_accuracy_walk(tf_accuracy *accuracy, tf_gravity *gravity, const tf_octree *octree,
                           tf_error *error);

/* Whether tf_accuracy_check is to follow that walk. */
bool tf_accuracy_is_due(const tf_accuracy *accuracy, const tf_gravity *gravity);

/* Measures the field, and computes it again if it has to. */
TF_STATUS tf_accuracy_check(tf_accuracy *accuracy, tf_gravity *gravity, const tf_octree *octree, double time,
                            tf_error *error);

/* Measures the present field on a sample of its own, and steers nothing. */
TF_STATUS tf_accuracy_audit(tf_gravity *gravity, tf_force_error *measured, tf_error *error);

#endif
