/* Holds the error of the tree forces below a bound, in every pass and for every population: a set of targets,
 * such as the bodies of one type in one galaxy.
 *
 * The walk estimates each body's error as it goes. A population's tolerance follows the 99th percentile of
 * those estimates, and a pass that would exceed the bound is walked again. Checks against the direct sum find
 * the factor between estimate and truth. They are paced by counted work, never by wall time, so that runs
 * repeat. In a periodic box a calibration first measures the mesh's error, and widens the cutoff until that
 * is small. docs/methods.md has the reasoning. */
#ifndef TF_GRAVITY_ACCURACY_H
#define TF_GRAVITY_ACCURACY_H

#include "src/gravity/error_sample.h"

enum { TF_INTERACTION_KINDS = 3 };

/* Starts as {0}. Most arrays are by population. */
typedef struct tf_accuracy {
    /* Set by the owner: one of the two. With an angle the error is measured but not steered. */
    double max_error, angle;
    /* Set by the owner: populations too small for a guarantee, which take the largest one's tolerance. */
    bool follows[TF_MAX_POPULATIONS];
    /* Set by the owner, to time the first calibration and later checks apart from the walk; or 0. */
    int calibration_timer, check_timer;
    /* Set by the owner, for a pass with all bodies active, if it knows that the system has changed. */
    bool must_calibrate;

    /* What a resumed run needs. Under block steps the few bodies on the deep levels may need a smaller
     * tolerance than all do, so each lowest active level has its own, which is 0 until it is first used. */
    double tolerance[TF_MAX_POPULATIONS][TF_MAX_LEVELS];
    double correction[TF_MAX_POPULATIONS];     /* the error to expect, over the estimated one */
    double checked_at[TF_MAX_POPULATIONS];     /* the tolerance at the last check */
    double of_mesh[TF_MAX_POPULATIONS];        /* the mesh's error at the last calibration */
    double interactions[TF_INTERACTION_KINDS]; /* of a body, at the last calibration */
    double check_budget;                       /* work earned for the next check, in pair interactions */
    int64_t checks, calibrations, repeats;     /* the last counts walks that had to be done again */

    /* These describe the last pass. */
    int level;
    double least_correction;             /* for groups as empty as it had */
    double estimate[TF_MAX_POPULATIONS]; /* the 99th percentile */
    int missed;                          /* a population that the tree could not serve, or -1 */
    bool is_direct;                      /* so the direct sum has replaced it */
    bool is_calibrated;                  /* `sample` is a full one, of the present forces */
    tf_error_sample sample;
    double system_margin;
    int64_t direct_pair_cost; /* in float32 pairs */
} tf_accuracy;

/* `bodies` has the size of each population. */
TF_STATUS tf_accuracy_open(tf_accuracy *accuracy, const int64_t *bodies, int populations, tf_error *error);
void tf_accuracy_free(tf_accuracy *accuracy);

/* Sets the forces on the active targets, and checks them when that is due. The walk goes by the scales of the
 * pass before, unless `is_first`. */
TF_STATUS tf_accuracy_walk(tf_accuracy *accuracy, tf_gravity *gravity, bool is_first, tf_error *error);

/* The 99th percentile that a population is taken to have. */
double tf_accuracy_expected(const tf_accuracy *accuracy, int population);

#endif
