/* Boxes along the axes. */
#ifndef TF_PHYSICS_BOX_H
#define TF_PHYSICS_BOX_H

#include "kernels/physics/body.h"

TF_INLINE tf_box tf_empty_box(void)
{
    const tf_box box = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    return box;
}

/* A NaN would be lost in comparisons, so it makes the box infinite instead. */
TF_INLINE tf_box tf_box_of(const tf_body *body)
{
    tf_box box;
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        box.low[a] = box.high[a] = isnan(body->position[a]) ? INFINITY : body->position[a];
    return box;
}

TF_INLINE tf_box tf_join_boxes(tf_box box, tf_box other)
{
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        box.low[a] = TF_MIN(box.low[a], other.low[a]);
        box.high[a] = TF_MAX(box.high[a], other.high[a]);
    }
    return box;
}

TF_INLINE double tf_longest_side(const tf_box *box)
{
    const double x = box->high[0] - box->low[0], y = box->high[1] - box->low[1],
                 z = box->high[2] - box->low[2];
    return TF_MAX(x, TF_MAX(y, z));
}

#endif
