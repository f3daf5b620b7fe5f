/* The exact field at some of a rank's rows: that of its own bodies, and that of all the others'. */
#ifndef TF_NBODY_EXACT_SUMS_H
#define TF_NBODY_EXACT_SUMS_H

#include "src/nbody/octree.h"

typedef struct tf_gravity tf_gravity;

/* Starts as {0}. */
typedef struct tf_remote {
    tf_body *targets; /* scratch */
    struct tf_remote_round *round;
} tf_remote;

TF_STATUS tf_remote_declare(tf_remote *remote, tf_arena *arena, tf_error *error);

/* `rows` is on the device, and NULL stands for 0, 1, ... `field` is by row. */
typedef tf_status tf_exact_pass(const tf_gravity *gravity, const uint32_t *rows, uint32_t count,
                                tf_field *field, tf_error *error);
TF_MUST_USE tf_exact_pass tf_sum_own;
TF_MUST_USE tf_exact_pass tf_sum_remote; /* collective */

/* Of one of gravity->bodies. */
TF_STATUS tf_find_id(const tf_gravity *gravity, uint32_t body, int64_t *id, tf_error *error);

/* Up to TF_EXACT_BATCH rows, into gravity->batch. */
TF_STATUS tf_sum_own_batch(const tf_gravity *gravity, const uint32_t *rows, uint32_t count, tf_error *error);

#endif
