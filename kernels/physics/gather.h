/* One value's move through an index table. */
#ifndef TF_PHYSICS_GATHER_H
#define TF_PHYSICS_GATHER_H

#include "kernels/physics/nbody_data.h"

TF_INLINE size_t tf_table_place(const tf_table_copy *copy, uint32_t element, uint32_t component)
{
    return element * copy->element_stride + component * copy->component_stride;
}

TF_INLINE void tf_table_move(const tf_table_copy *copy, bool scatter, uint32_t element, uint32_t component)
{
    const size_t packed = tf_table_place(copy, element, component);
    const size_t indexed = tf_table_place(copy, copy->table[element], component);
    copy->to[scatter ? indexed : packed] = copy->from[scatter ? packed : indexed];
}

#endif
