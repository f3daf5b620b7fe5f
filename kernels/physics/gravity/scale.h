/* What a body keeps of its force for the next walk, whose MAC measures errors against it. */
#ifndef TF_PHYSICS_GRAVITY_SCALE_H
#define TF_PHYSICS_GRAVITY_SCALE_H

#include <string.h>

#include "kernels/physics/body.h"

/* Of one target, or the least of several. */
typedef struct tf_force_scale {
    double acceleration2, depth; /* |a|^2 and |phi| */
} tf_force_scale;

/* Each is the exponent and five leading bits of a float64 value, so it is rounded down by up to 3%. */
typedef struct tf_packed_scale {
    alignas(4) uint16_t acceleration2;
    uint16_t depth;
} tf_packed_scale;

enum { TF_SCALE_SHIFT = 47 };

/* The cast drops the sign. */
TF_INLINE uint16_t tf_pack_size(double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return (uint16_t)(bits >> TF_SCALE_SHIFT);
}

TF_INLINE double tf_unpack_size(uint16_t packed)
{
    const uint64_t bits = (uint64_t)packed << TF_SCALE_SHIFT;
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The square of an acceleration that counts as `least` or more. */
TF_INLINE double tf_size2(const double acceleration[3], double least)
{
    const double square = tf_inner(acceleration, acceleration);
    return square < least * least ? least * least : square;
}

/* Where forces cancel, as in the middle of a sphere, a relative error would cost without bound. So the
 * acceleration counts as at least a small share of phi^2 / GM, a lower bound on the sum of their sizes. */
TF_INLINE tf_packed_scale tf_scale_of(tf_force force, double per_GM)
{
    const double square = tf_inner(force.acceleration, force.acceleration),
                 least = force.potential * (force.potential * (0.05 * per_GM));
    const tf_packed_scale scale = {tf_pack_size(TF_MAX(square, least * least)),
                                   tf_pack_size(force.potential)};
    return scale;
}

TF_INLINE tf_force_scale tf_no_scale(void)
{
    const tf_force_scale scale = {INFINITY, INFINITY};
    return scale;
}

#endif
