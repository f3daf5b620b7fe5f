/* A group's own frame: offsets from its centre, in units of its size and of the sources' mass unit.
 *
 * That lets float32 serve at any position and on any scale. Where it still does not (a pair far tighter than
 * its group, a source 1e19 group sizes away), tf_needs_direct hands the target to the direct sum. */
#ifndef TF_PHYSICS_GRAVITY_FRAME_H
#define TF_PHYSICS_GRAVITY_FRAME_H

#include <float.h>

#include "kernels/physics/gravity/walk.h"
#include "kernels/physics/keys.h"

typedef struct tf_frame {
    double origin[3], per_length, per_mass;
    double softening;       /* the least of the targets', in the run's units */
    float most_softening;   /* the largest, if bodies have their own */
    float half[3];          /* of the box that holds the targets */
    float radius;           /* of the sphere that does; the walk measures it */
    float min_acceleration; /* the least of their previous accelerations, each times its tolerance */
} tf_frame;

TF_INLINE void tf_add_to_scale(tf_force_scale *scale, const tf_walk *walk, uint32_t index)
{
    if (walk->opening.tolerance == 0) {
        scale->acceleration2 = scale->depth = 0;
        return;
    }
    const uint32_t row = tf_row_of(&walk->targets, index);
    const tf_packed_scale own = walk->scales[row];
    const tf_tolerances *populations = &walk->populations;
    const double tolerance = populations->of_row ? populations->tolerance[populations->of_row[row]] : 1;
    const double acceleration2 = tolerance * tolerance * tf_unpack_size(own.acceleration2),
                 depth = tolerance * tf_unpack_size(own.depth);
    scale->acceleration2 = TF_MIN(scale->acceleration2, acceleration2);
    scale->depth = TF_MIN(scale->depth, depth);
}

/* A tight pair has a huge acceleration but must still feel the rest, so its potential caps what counts. */
TF_INLINE double tf_acceleration_cap(tf_force_scale scale, double per_length)
{
    return 0.5 * scale.depth * per_length;
}

#define TF_LEAST_ACCELERATION 0x1p-36 /* in a frame */

TF_INLINE tf_frame tf_frame_of(const tf_walk *walk, const tf_box *box, uint32_t first_target,
                               tf_force_scale scale)
{
    tf_frame frame;
    frame.softening = walk->targets.classes.softening[tf_class_of(&walk->targets.classes, first_target)];
    const double side = tf_longest_side(box);
    double length = side + frame.softening;
    if (length == 0) /* an unsoftened point has no scale of its own */
        length = walk->sources.point_length > 0
                     ? walk->sources.point_length
                     : walk->sources.cells[0].radius + fabs(walk->sources.cells[0].centre[0] - box->low[0]);
    frame.per_length = 1 / length;
    frame.per_mass = 1 / walk->sources.mass_unit;
    const double magnitude = sqrt(scale.acceleration2), cap = tf_acceleration_cap(scale, frame.per_length);
    double least = TF_MIN(magnitude, cap) * length * length * frame.per_mass / walk->law.G;
    /* In a smaller unit the quadrupoles of the cells that pull most would underflow. */
    if (least > 0 && least < TF_LEAST_ACCELERATION) {
        frame.per_length *= sqrt(least / TF_LEAST_ACCELERATION);
        least = TF_LEAST_ACCELERATION;
    }
    frame.min_acceleration = (float)least;
    frame.radius = frame.most_softening = 0;

    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        frame.origin[a] = box->low[a] + 0.5 * (box->high[a] - box->low[a]);
        /* The margin keeps accepted cells far enough from every target that round-off does not matter. */
        const double half =
            TF_MAX(box->high[a] - frame.origin[a], frame.origin[a] - box->low[a]) + 0x1p-8 * side;
        frame.half[a] = (float)(half * frame.per_length);
    }
    return frame;
}

TF_INLINE void tf_take_softenings(tf_frame *frame, tf_length_range range)
{
    frame->softening = range.least;
    frame->most_softening = (float)(range.most * frame->per_length);
}

/* A region is not searched for its farthest target: few are quite in the corners of its box. Its far cells
 * cost little for each target, so they get half the budget. */
TF_INLINE tf_frame tf_start_region(tf_region *region, tf_frame frame, bool may_write)
{
    frame.min_acceleration *= 0.5F;
    frame.radius = 0.9F * sqrtf(frame.half[0] * frame.half[0] + frame.half[1] * frame.half[1] +
                                frame.half[2] * frame.half[2]);
    if (may_write) {
        TF_UNROLL
        for (int a = 0; a < 3; a++)
            region->origin[a] = frame.origin[a];
        region->per_length = frame.per_length;
        region->begin[0] = 0;
    }
    return frame;
}

/* The error that one cell may cause, besides the share of its own force. Variances are in units of its
 * square, which keeps them within the range of float32. */
TF_INLINE float tf_error_budget(tf_opening opening, const tf_frame *frame)
{
    return opening.tolerance * frame->min_acceleration;
}

#define TF_LENGTH_SHARE 0.25    /* of that, for taking one softening length for several */
#define TF_SHARE_OF_BODY 0.045  /* of the error budget, for each body of a near leaf */
#define TF_OCTUPOLE_WEIGHT 0.08 /* of a cell's octupole, beside its angle: see tf_mac */

TF_INLINE void tf_finish_region(tf_region *region, tf_opening opening, const tf_frame *frame, float variance)
{
    region->error =
        (double)(sqrtf(variance) * tf_error_budget(opening, frame)) * frame->per_length * frame->per_length;
}

/* The estimated error of a group's accelerations, in its frame. The region may be NULL. */
TF_INLINE float tf_group_error(tf_opening opening, const tf_frame *frame, float variance,
                               const tf_region *region)
{
    const float of_region = region ? (float)(region->error / frame->per_length / frame->per_length) : 0;
    return hypotf(sqrtf(variance) * tf_error_budget(opening, frame), of_region);
}

TF_INLINE float tf_offset(const tf_frame *frame, const double position[3], int axis)
{
    return tf_to_float((position[axis] - frame->origin[axis]) * frame->per_length);
}

/* Of a source: in a box, of its image that is nearest to the frame's origin. */
TF_INLINE float tf_source_offset(const tf_walk *walk, tf_softening_kernel shape, const tf_frame *frame,
                                 const double position[3], int axis)
{
    const double apart = position[axis] - frame->origin[axis];
    return tf_to_float(
        (TF_IS_SHORT(shape) ? TF_NEAREST_IMAGE(apart, walk->law.box, walk->law.per_box) : apart) *
        frame->per_length);
}

/* Whether some of a group's targets could be within reach of another image, so that it must be divided. */
TF_INLINE bool tf_is_too_wide(const tf_walk *walk, const tf_frame *frame)
{
    return TF_MAX(frame->half[0], TF_MAX(frame->half[1], frame->half[2])) >
           (0.5 * walk->law.box - 1.5 * walk->law.cutoff) * frame->per_length;
}

/* A pair uses the larger of the two lengths. */
TF_INLINE double tf_pair_softening(const tf_walk *walk, const tf_frame *frame, int source_class)
{
    return TF_MAX(frame->softening, walk->sources.classes.softening[source_class]) * frame->per_length;
}

/* What the walk has summed for one target. */
typedef struct tf_target_sums {
    float position[3], acceleration[3], psi, stiffness;
} tf_target_sums;

/* Here and below, an acceleration counts as `least` or more, if that is not 0. */
TF_INLINE bool tf_needs_direct(const tf_walk *walk, const tf_target_sums *sums, float least)
{
    const float *a = sums->acceleration, *x = sums->position;
    const float own = fabsf(a[0]) + fabsf(a[1]) + fabsf(a[2]), magnitude = least > 0 ? own + least : own;
    const float round_off = FLT_EPSILON * (fabsf(x[0]) + fabsf(x[1]) + fabsf(x[2])) * sums->stiffness;
    const float underflow = 1e-18F; /* a million times the force of a pair that float32 loses */
    return !(magnitude > underflow && magnitude + sums->psi < FLT_MAX &&
             round_off <= walk->opening.round_off * magnitude);
}

/* The estimated error over the acceleration, which is scaled first so that its square cannot underflow. Where
 * forces cancel, round-off goes as the sum of their sizes. That is at least psi^2, but less within a softened
 * core, where the radius of a group is small too. */
TF_INLINE float tf_relative_estimate(const tf_target_sums *sums, const tf_frame *frame, float group_error,
                                     float least)
{
    const float *a = sums->acceleration;
    const float error = group_error + FLT_EPSILON * frame->radius * sums->psi * sums->psi;
    if (error < FLT_MIN) /* a lone target among single sources */
        return 0;
    const float per_error = 1 / error, scaled[3] = {a[0] * per_error, a[1] * per_error, a[2] * per_error};
    const float size = sqrtf(scaled[0] * scaled[0] + scaled[1] * scaled[1] + scaled[2] * scaled[2]);
    return 1 / (least > 0 ? TF_MAX(size, least * per_error) : size);
}

TF_INLINE tf_force tf_force_of(const tf_walk *walk, const tf_frame *frame, const tf_target_sums *sums)
{
    const double potential_unit = walk->law.G * walk->sources.mass_unit * frame->per_length;
    tf_force force;
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        force.acceleration[a] = sums->acceleration[a] * (potential_unit * frame->per_length);
    force.potential = -sums->psi * potential_unit;
    return force;
}

/* A target that did not meet itself as a single source was in a cell that was accepted, so its own potential
 * must be taken off. That is m / eps with either softening kernel. */
TF_INLINE float tf_own_psi(const tf_walk *walk, tf_softening_kernel shape, const tf_frame *frame,
                           uint32_t index)
{
    if (walk->targets.bodies != walk->sources.bodies || !(frame->softening > 0))
        return 0;
    const float psi =
        (float)(walk->targets.bodies[index].mass * frame->per_mass / (frame->softening * frame->per_length));
    return TF_IS_SHORT(shape) ? psi * (1 - tf_own_long_range() * (float)(frame->softening / walk->law.cutoff))
                              : psi;
}

TF_INLINE uint32_t tf_force_row(const tf_walk *walk, uint32_t index)
{
    return walk->is_by_index ? index : tf_row_of(&walk->targets, index);
}

/* A target that needs the direct sum is listed for it, and its error will be 0. */
TF_INLINE void tf_store_force(const tf_walk *walk, tf_softening_kernel shape, const tf_frame *frame,
                              uint32_t index, const tf_target_sums *sums, float group_error)
{
    const uint32_t row = tf_force_row(walk, index);
    const float least =
        TF_IS_SHORT(shape)
            ? (float)(walk->law.least_acceleration * walk->per_GM / (frame->per_length * frame->per_length))
            : 0;
    const bool needs_direct = tf_needs_direct(walk, sums, least);
    const tf_force force = tf_force_of(walk, frame, sums);
    walk->force[row] = force;
    if (!TF_IS_SHORT(shape) && !walk->is_by_index && !needs_direct)
        walk->scales[row] = tf_scale_of(force, walk->per_GM);
    if (walk->estimates)
        walk->estimates[index] =
            tf_to_bfloat16(needs_direct ? 0 : tf_relative_estimate(sums, frame, group_error, least));
    if (!needs_direct)
        return;
    const uint32_t slot = TF_ATOMIC_ADD(&walk->report->direct, 1U);
    if (slot < walk->direct_room)
        walk->direct_rows[slot] = row;
}

#endif
