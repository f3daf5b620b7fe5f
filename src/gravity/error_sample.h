/* The true error of the present forces, from the direct sum at a random sample of each population. */
#ifndef TF_GRAVITY_ERROR_SAMPLE_H
#define TF_GRAVITY_ERROR_SAMPLE_H

#include "src/gravity/gravity.h"

/* The relative error of some bodies' accelerations, as measured against the direct sum. */
typedef struct tf_force_error {
    double median, p99;
    int64_t sample; /* bodies measured; 0 if the forces are the direct sum */
} tf_force_error;

/* All ranks hold all entries, population by population. Starts as {0}. */
typedef struct tf_error_sample {
    int populations;
    int64_t bodies[TF_MAX_POPULATIONS]; /* on all ranks together */
    uint32_t begin[TF_MAX_POPULATIONS + 1];
    double *errors; /* |a - a_direct| / |a_direct| */

    /* The entries whose rows are on this rank. */
    uint32_t own, *rows, *entries;
    tf_force *direct;

    /* Scratch. */
    tf_force *fetched;
    struct tf_sampled_point *points;
    struct tf_weighted_error *sorted;
} tf_error_sample;

/* A quick sample shows that an error has grown, and a full one measures it to about 10%. */
typedef enum tf_sample_size { TF_QUICK_SAMPLE, TF_FULL_SAMPLE } tf_sample_size;

TF_STATUS tf_error_sample_open(tf_error_sample *sample, const int64_t *bodies, int populations,
                               tf_error *error);
void tf_error_sample_free(tf_error_sample *sample);

uint32_t tf_error_sample_count(const tf_error_sample *sample, tf_sample_size size);

/* The next four are collective, and need every body to be active. */

/* Chooses the bodies, and sums their exact force. */
TF_STATUS tf_error_sample_draw(tf_error_sample *sample, tf_gravity *gravity, tf_sample_size size,
                               uint64_t seed, tf_error *error);

/* Sets the errors from the present forces. It may be repeated until the bodies move. */
TF_STATUS tf_error_sample_compare(tf_error_sample *sample, tf_gravity *gravity, tf_error *error);

/* The same for the mesh alone: as if the walk were exact. */
TF_STATUS tf_error_sample_compare_mesh(tf_error_sample *sample, tf_gravity *gravity, tf_error *error);

/* For each population, the share of its pairs that are so close together, compared with their distance from
 * the mass that attracts them, that they see the same cells and have the same error. */
TF_STATUS tf_error_sample_crowding(tf_error_sample *sample, tf_gravity *gravity, double mass,
                                   double *crowding, tf_error *error);

/* The error of the chosen populations' bodies together. */
tf_force_error tf_error_of_set(const tf_error_sample *sample, const bool chosen[TF_MAX_POPULATIONS]);
tf_force_error tf_error_of_population(const tf_error_sample *sample, int population);
tf_force_error tf_error_of_all(const tf_error_sample *sample);

#endif
