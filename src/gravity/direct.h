/* The exact field at some of a rank's rows: that of its own bodies, and that of all the others'. */
#ifndef TF_GRAVITY_DIRECT_H
#define TF_GRAVITY_DIRECT_H

#include "src/tree/octree.h"

typedef struct tf_gravity tf_gravity;

/* Starts as {0}. */
typedef struct tf_remote {
    tf_body *targets; /* scratch */
    struct tf_remote_round *round;
} tf_remote;

TF_STATUS tf_remote_declare(tf_remote *remote, tf_arena *arena, tf_error *error);

/* `rows` is on the device, and NULL stands for 0, 1, ... `force` is by row. */
typedef tf_status tf_direct_pass(const tf_gravity *gravity, const uint32_t *rows, uint32_t count,
                                 tf_force *force, tf_error *error);
TF_MUST_USE tf_direct_pass tf_direct_local;
TF_MUST_USE tf_direct_pass tf_direct_remote; /* collective */

/* Of one of gravity->bodies. */
TF_STATUS tf_find_id(const tf_gravity *gravity, uint32_t body, int64_t *id, tf_error *error);

/* Up to TF_DIRECT_BATCH rows, into gravity->batch. */
TF_STATUS tf_direct_local_batch(const tf_gravity *gravity, const uint32_t *rows, uint32_t count,
                                tf_error *error);

#endif
