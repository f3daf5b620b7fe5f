/* The multipole acceptance criterion (MAC): whether a cell acts by M2L, acts by M2P, or is opened.
 *
 * It is a relative criterion of the kind in Dehnen (2014): the estimated error of an interaction must stay
 * below a share of the targets' least previous acceleration. The estimates are the first terms that each
 * series leaves out. Their weights gave the least work at equal accuracy over a sphere, a disc, a merger and
 * a set of clumps together; src/gravity/accuracy.c steers the overall tolerance. tf_let_box_accepts in let.h
 * is a stricter copy of the test for M2P, and must change with it. */
#ifndef TF_PHYSICS_GRAVITY_MAC_H
#define TF_PHYSICS_GRAVITY_MAC_H

#include "kernels/physics/gravity/frame.h"
#include "kernels/physics/gravity/interactions.h"

/* Completes a multipole whose values were copied from a tf_cell, with the position already in the frame. */
TF_INLINE void tf_scale_multipole(tf_multipole *cell, const tf_frame *frame)
{
    cell->radius *= tf_to_float(frame->per_length);
    const tf_vfloat scale = 0.5F * cell->radius * cell->radius;
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        cell->square[a] *= scale;
        cell->cross[a] *= scale;
    }
    cell->trace = cell->square[0] + cell->square[1] + cell->square[2];
}

/* Between the targets and one class of sources. */
TF_INLINE tf_softening tf_softening_in(const tf_walk *walk, const tf_frame *frame, tf_softening_kernel shape,
                                       int source_class)
{
    tf_softening softening = tf_softening_of(shape, tf_pair_softening(walk, frame, source_class));
    if (TF_IS_SHORT(shape)) {
        softening.cutoff = (float)(walk->law.cutoff * frame->per_length);
        softening.per_cutoff = 1 / softening.cutoff;
    }
    return softening;
}

/* The squared distance of a point from the targets' box. */
TF_INLINE tf_vfloat tf_gap2(const tf_frame *frame, const tf_vfloat position[3])
{
    tf_vfloat gap[3];
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        gap[a] = tf_max(tf_abs(position[a]) - frame->half[a], tf_splat(0));
    return tf_dot(gap, gap);
}

/* A far cell acts by M2L and a near one by M2P. Any other is opened, which is also what a NaN leads to. */
typedef struct tf_mac_result {
    tf_mask is_far, is_near;
    tf_mask is_beyond;   /* the cutoff, with all its bodies: it is then dropped, whatever else it is */
    tf_mask suits_group; /* a local expansion would serve, if the cell were fine enough */
    tf_vfloat variance;  /* of the error, if the cell is accepted: see tf_error_budget */
    tf_vfloat gap2;      /* the squared distance from the targets' box */
    tf_vfloat monopole, to_gap2; /* the cell's largest pull on a target, and 1 / (gap^2 + eps^2) */
} tf_mac_result;

/* `bodies` are those of a leaf, and otherwise 0. */
TF_INLINE tf_mac_result tf_mac(const tf_multipole *cell, tf_vfloat bodies, const tf_frame *frame,
                               tf_opening opening, tf_softening_kernel shape, tf_softening softening)
{
    const tf_vfloat gap2 = tf_gap2(frame, cell->position), distance2 = tf_dot(cell->position, cell->position);

    /* Few targets are as near as the box's edge, so both series are judged part of the way to its centre. */
    const tf_vfloat to_gap = tf_rsqrt(gap2 + softening.squared), to_gap2 = to_gap * to_gap,
                    inwards = tf_rsqrt(distance2 + softening.squared) - to_gap;
    const tf_vfloat for_cell = to_gap + 0.4F * inwards, for_cell2 = for_cell * for_cell,
                    for_group = to_gap + 0.8F * inwards, for_group2 = for_group * for_group;
    const tf_vfloat monopole = cell->mass * to_gap2, spread2 = 2.0F * cell->trace,
                    angle = cell->radius * for_cell, group2 = frame->radius * frame->radius * for_group2;
    const tf_vfloat cell_error = cell->mass * for_cell2 * (spread2 * for_cell2) * angle;
    const tf_vfloat group_error =
        cell->mass * for_group2 * group2 * (3.0F * group2 + 4.0F * spread2 * for_group2);

    /* The opening angle. The series converge for a cell that is clear of all targets, or small beside the
     * softening length. The second serves only where float32 can add the cell's pull and take it off again,
     * since the cell may hold the targets themselves. */
    const float budget = tf_error_budget(opening, frame);
    const tf_vfloat core2 =
        tf_select(0x1p-21F * monopole * (1.0F + to_gap) < budget, softening.squared, tf_splat(0));
    const tf_vfloat reach = cell->radius + frame->radius;
    tf_mask clear_of_targets = cell->radius * cell->radius < opening.angle * opening.angle * (gap2 + core2);
    tf_mask clear_of_group = reach * reach < 0.8F * (distance2 + core2);
    if (TF_IS_SHORT(shape)) { /* the series do not see that the kernel ends */
        clear_of_targets &= cell->radius < 0.5F * softening.cutoff;
        clear_of_group &= tf_splat(frame->radius) < 0.5F * softening.cutoff;
    }

    /* A cell's octupole is mostly noise, while the hexadecapoles of many cells have one sign and add up. So
     * the share of the budget that a cell takes grows as one more power of its angle. Each case is granted
     * what refusing it would cost: a leaf, for one, a pair for each of its bodies. */
    const tf_vfloat by_angle = opening.monopole_share * monopole,
                    of_budget = cell_error * ((float)TF_OCTUPOLE_WEIGHT + angle);
    const tf_vfloat near_share = tf_select(bodies > 0.0F, (float)TF_SHARE_OF_BODY * bodies, tf_splat(1.85F));
    const tf_mask suits_group =
        clear_of_group & ((6.5F * cell->mass * for_group2 * group2 * group2 <= opening.group_share * budget) |
                          (group_error <= 0.6F * by_angle));
    const tf_mask passes_near = (of_budget <= near_share * budget) | (cell_error <= 3.5F * by_angle);
    const tf_mask passes_far =
        (of_budget <= 1.1F * budget) |
        (cell_error <= tf_select(bodies > 0.0F, tf_splat(3.5F), tf_splat(0.7F)) * by_angle);

    tf_mac_result mac;
    const tf_vfloat range = cell->radius + softening.cutoff;
    mac.is_beyond = TF_IS_SHORT(shape) ? range * range < gap2 : tf_splat(1) < 0.0F;
    mac.suits_group = suits_group;
    mac.is_far = clear_of_targets & suits_group & passes_far;
    mac.is_near = clear_of_targets & (suits_group == 0) & passes_near;

    /* A typical target has a part of the errors of a near cell and of the group's series. A far cell's own
     * series is as wrong for all of them. */
    const tf_vfloat root = tf_rsqrt(tf_splat(budget)), /* quicker than a division */
        per_budget = root * root, part = 0.4F * per_budget;
    const tf_vfloat of_cell = cell_error * tf_select(suits_group, per_budget, part),
                    of_group = tf_select(suits_group, group_error * part, tf_splat(0));
    mac.variance = of_cell * of_cell + of_group * of_group;
    mac.gap2 = gap2;
    mac.monopole = monopole;
    mac.to_gap2 = to_gap2;
    return mac;
}

/* Where bodies have their own lengths, a cell acts with the least that any of its pairs with the targets has.
 * It is opened unless that is as harmless as the series' error. `largest` is the cell's own, in the frame. */
TF_INLINE void tf_mac_of_lengths(tf_mac_result *mac, const tf_multipole *cell, tf_vfloat largest,
                                 const tf_frame *frame, tf_opening opening, tf_softening_kernel shape,
                                 tf_softening used)
{
    const tf_vfloat most = tf_max(largest, tf_splat(frame->most_softening)),
                    reach = cell->radius + (float)TF_SPLINE_SUPPORT * most;
    const tf_vfloat share = 1.5F * tf_max(most * most - used.squared, tf_splat(0)) * mac->to_gap2;
    tf_vfloat error = mac->monopole * share;
    if (shape == TF_SPLINE_KERNEL)
        error = tf_select(reach * reach < mac->gap2, tf_splat(0), error);
    const float budget = tf_error_budget(opening, frame);
    const tf_mask is_harmless =
        error <= (float)TF_LENGTH_SHARE * (budget + opening.monopole_share * mac->monopole);
    mac->is_far &= is_harmless;
    mac->is_near &= is_harmless;
    mac->suits_group &= is_harmless;
    /* These errors all have one sign, so they add up more than the others do. */
    const tf_vfloat of_budget = error / ((float)TF_LENGTH_SHARE * budget);
    mac->variance += of_budget * of_budget;
}

/* Whether a cell is so near the targets' box, for that box's size, that smaller groups would need less of it.
 * A group that counts much work from such cells is heavy: its targets are sparse among dense sources. */
TF_INLINE tf_mask tf_is_within_reach(tf_mac_result mac, const tf_frame *frame)
{
    return mac.gap2 <= 0.125F * frame->radius * frame->radius;
}
enum { TF_HEAVY_WORK = 1024, TF_CELL_WORK = 3 }; /* in single sources */

/* A region opens the cells that its groups would probably all open, and leaves them the rest. */
TF_INLINE tf_mask tf_region_opens(const tf_multipole *cell, tf_mask is_leaf, tf_mac_result mac,
                                  const tf_frame *frame)
{
    return (is_leaf == 0) & (mac.suits_group | (cell->radius > 1.3F * frame->radius));
}

/* Whether the region's list has room for all that is on the stack, the children of one more round, and the
 * roots of the other classes. */
TF_INLINE bool tf_region_has_room(uint32_t listed, int top, int width)
{
    return listed + (uint32_t)(top + 8 * width) + TF_MAX_CLASSES <= TF_REGION_CELLS;
}

/* Adds the far field of its region to a target in a group's frame. */
TF_INLINE void tf_add_region(tf_target *target, const tf_frame *frame, const tf_region *region)
{
    const float scale = (float)(region->per_length / frame->per_length);
    tf_target seen = *target;
    seen.psi = tf_splat(0);
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        seen.position[a] = scale * target->position[a] +
                           (float)((frame->origin[a] - region->origin[a]) * region->per_length);
        seen.acceleration[a] = tf_splat(0);
    }
    tf_l2p(&seen, region->local);
    target->psi += scale * seen.psi;
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        target->acceleration[a] += scale * (scale * seen.acceleration[a]);
}

/* A walk tests a full width of cells at a time while its stack stays below `wide`. Beyond that it goes depth
 * first, which adds at most seven cells for each level, so a stack of this size cannot overflow. */
#define TF_STACK_CELLS(wide, depth) ((wide) + 7 * (depth) + 8)

TF_INLINE int tf_cells_to_pop(int top, int wide, int width)
{
    const int room = TF_MAX((wide - top) / 7, 1);
    return TF_MIN(TF_MIN(top, width), room);
}

#endif
