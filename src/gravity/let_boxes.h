/* Describes a walk's targets to other ranks, as a small binary tree of boxes. */
#ifndef TF_GRAVITY_LET_BOXES_H
#define TF_GRAVITY_LET_BOXES_H

#include "kernels/physics/let.h"
#include "src/tree/octree.h"

enum { TF_MAX_LET_BOXES = 1024 };

/* Starts as {0}. */
typedef struct tf_let_boxes {
    tf_let_box *on_device; /* scratch */
    tf_let_box *regions, *boxes;
    uint64_t *keys; /* of the regions */
    uint32_t count; /* of the boxes: 0 without targets */
} tf_let_boxes;

TF_STATUS tf_let_boxes_declare(tf_let_boxes *set, uint32_t max_regions, tf_arena *arena, tf_error *error);
void tf_let_boxes_free(tf_let_boxes *set);

TF_STATUS tf_make_let_boxes(tf_let_boxes *set, tf_device *device, const tf_walk *walk,
                            const tf_key_range *key_range, tf_error *error);

#endif
