/* A kernel in a translation unit of its own, which reports what it sees of its arguments. */
#ifndef TF_TESTS_PROBE_H
#define TF_TESTS_PROBE_H

#include "kernels/physics/gravity/walk.h"
#include "src/base/device.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct probe_view {
    const void *force;
    size_t walk_bytes, tree_bytes, cell_bytes;
    tf_gravity_law law;
    float round_off;
} probe_view;

/* Also sets each target's acceleration along y to G times its row. */
TF_STATUS probe_walk(tf_device *device, const tf_walk *walk, probe_view *view, tf_error *error);

#ifdef __cplusplus
}
#endif
#endif
