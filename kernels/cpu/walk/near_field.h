/* P2P and M2P for one group. Sources wait in queues, so that a pack of targets stays in registers, and each
 * queue has loops without branches. */
#ifndef TF_CPU_WALK_NEAR_FIELD_H
#define TF_CPU_WALK_NEAR_FIELD_H

#include "kernels/cpu/walk/walk.h"

enum { TF_PACKS = TF_GROUP_BODIES / TF_LANES, TF_QUEUE = 192, TF_QUEUE_ROOM = TF_QUEUE + TF_MAX_LEAF_BODIES };
_Static_assert(TF_QUEUE_ROOM % TF_AT_ONCE == 0, "a queue is summed in whole runs");

typedef struct tf_queued_body {
    float position[3], mass;
} tf_queued_body;

/* Fills up a last run. It has no mass, and lies clear of every target, so that no 0 / 0 arises. */
TF_INLINE tf_queued_body tf_padding_body(void)
{
    return (tf_queued_body){{4, 4, 4}, 0};
}

typedef struct tf_queued_cell {
    float position[3], mass, square[3], cross[3], trace;
} tf_queued_cell;

typedef struct tf_body_queue {
    int count;
    int32_t index[TF_QUEUE_ROOM];
} tf_body_queue;

typedef struct tf_cell_queue {
    int count;
    tf_queued_cell at[TF_QUEUE];
} tf_cell_queue;

/* A soft source may lie within the spline's support of a target. A special body may be a target too, or has
 * its own softening length. */
enum { TF_ORDINARY, TF_SOFT, TF_SPECIAL };

typedef struct tf_near_field {
    tf_target targets[TF_PACKS];
    tf_mask self[TF_PACKS];                    /* each target's index among the sources, or -1 */
    tf_vfloat lengths[TF_PACKS];               /* and its own softening length, if bodies have those */
    float low[TF_PACKS][3], high[TF_PACKS][3]; /* of each pack's box, for a short-range kernel */
    tf_softening softening;
    uint32_t packs;
    tf_body_queue bodies[3];
    tf_queued_body staged[TF_QUEUE_ROOM]; /* those of the queue that is being summed, and massless ones to the
                                             end of a run */
    tf_cell_queue cells[2];
} tf_near_field;

/* GCC keeps a struct this large in memory if it is ever copied whole. */
TF_INLINE void tf_copy_target(tf_target *to, const tf_target *from)
{
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        to->position[a] = from->position[a];
        to->acceleration[a] = from->acceleration[a];
    }
    to->psi = from->psi;
    to->stiffness = from->stiffness;
}

TF_INLINE void tf_add_queued_body(tf_target *target, tf_softening_kernel shape, tf_softening softening,
                                  const tf_queued_body *body, tf_mask is_self)
{
    const tf_vfloat position[3] = {tf_splat(body->position[0]), tf_splat(body->position[1]),
                                   tf_splat(body->position[2])};
    tf_p2p(target, shape, softening, position, tf_splat(body->mass), is_self);
}

/* Returns r^2 + floor. */
TF_INLINE tf_vfloat tf_offset_of_body(const tf_target *target, tf_softening softening,
                                      const tf_queued_body *body, tf_vfloat d[3])
{
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        d[a] = body->position[a] - target->position[a];
    return softening.floor + d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
}

/* Plummer's formula, which is also the spline beyond its support. With `beyond`, pairs within the support are
 * left out, and the others get their bits there. The factors of 2 come off at the end. */
TF_INLINE void tf_add_plummer_pairs(tf_target *target, tf_softening_kernel shape, tf_softening softening,
                                    const tf_queued_body *bodies, int count, uint16_t *beyond)
{
    tf_target sum = {.position = {target->position[0], target->position[1], target->position[2]}};
    for (int first = 0; first < count; first += TF_AT_ONCE) {
        tf_vfloat d[TF_AT_ONCE][3], square[TF_AT_ONCE], inverse[TF_AT_ONCE];
        TF_UNROLL
        for (int k = 0; k < TF_AT_ONCE; k++)
            square[k] = tf_within_cutoff(shape, softening,
                                         tf_offset_of_body(&sum, softening, &bodies[first + k], d[k]));
        TF_UNROLL
        for (int k = 0; k < TF_AT_ONCE; k++)
            inverse[k] = beyond ? tf_twice_rsqrt_beyond(square[k], softening.support2, &beyond[first + k])
                                : tf_twice_rsqrt(square[k]);
        TF_UNROLL
        for (int k = 0; k < TF_AT_ONCE; k++) {
            const float mass = bodies[first + k].mass;
            const tf_vfloat psi = TF_IS_SHORT(shape) ? inverse[k] : mass * inverse[k];
            tf_pair pair = {psi, psi * (inverse[k] * inverse[k])};
            if (TF_IS_SHORT(shape)) {
                pair = tf_screen_pair(pair, softening, square[k], 2);
                pair = (tf_pair){mass * pair.psi, mass * pair.a_over_r};
            }
            tf_add_pair(&sum, pair, d[k]);
        }
    }
    target->psi += 0.5F * sum.psi;
    target->stiffness = tf_max(target->stiffness, 0.125F * sum.stiffness);
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        target->acceleration[a] += 0.125F * sum.acceleration[a];
}

static __attribute__((noinline)) void tf_add_ordinary_bodies(tf_target *sum, const tf_softening *softening,
                                                             const tf_queued_body *bodies, int count)
{
    tf_add_plummer_pairs(sum, TF_PLUMMER_KERNEL, *softening, bodies, count, NULL);
}

/* Sums all pairs by Newton's law first, and then the few that are within the spline's support. */
TF_INLINE void tf_add_spline_pairs(tf_target *sum, tf_softening_kernel shape, const tf_softening *softening,
                                   const tf_queued_body *bodies, int count)
{
    uint16_t beyond[TF_QUEUE_ROOM + TF_LANES];
    tf_add_plummer_pairs(sum, shape, *softening, bodies, count, beyond);
    tf_target target;
    tf_copy_target(&target, sum);
    for (int first = 0; first < count; first += TF_LANES)
        for (unsigned left = tf_not_all_lanes(beyond + first, count - first); left != 0; left &= left - 1) {
            const int k = first + (int)tf_lowest_lane(left);
            tf_vfloat d[3];
            const tf_vfloat square = tf_offset_of_body(&target, *softening, &bodies[k], d);
            tf_add_pair(
                &target,
                tf_spline_pair(*softening, square,
                               tf_select(tf_lanes_outside(beyond[k]), tf_splat(bodies[k].mass), tf_splat(0))),
                d);
        }
    tf_copy_target(sum, &target);
}

static __attribute__((noinline)) void tf_add_soft_bodies(tf_target *sum, const tf_softening *softening,
                                                         const tf_queued_body *bodies, int count)
{
    tf_add_spline_pairs(sum, TF_SPLINE_KERNEL, softening, bodies, count);
}

/* `lengths` are the sources' own, by index, or NULL. */
static __attribute__((noinline)) void tf_add_special_bodies(tf_near_field *near, uint32_t pack,
                                                            tf_softening_kernel shape, const double *lengths,
                                                            double per_length)
{
    const tf_body_queue *queue = &near->bodies[TF_SPECIAL];
    shape = shape == TF_PLUMMER_KERNEL ? TF_PLUMMER_KERNEL
                                       : TF_SPLINE_KERNEL; /* spares the other kernels' code */
    tf_target target;
    tf_copy_target(&target, &near->targets[pack]);
    for (int k = 0; k < queue->count; k++) {
        const tf_mask is_self = near->self[pack] == queue->index[k];
        if (lengths) {
            const tf_vfloat own = tf_splat((float)(lengths[queue->index[k]] * per_length));
            tf_add_queued_body(&target, shape, tf_softening_by_lane(shape, tf_max(near->lengths[pack], own)),
                               &near->staged[k], is_self);
        } else {
            tf_add_queued_body(&target, shape, near->softening, &near->staged[k], is_self);
        }
    }
    tf_copy_target(&near->targets[pack], &target);
}

TF_INLINE tf_multipole tf_splat_cell(const tf_queued_cell *cell)
{
    tf_multipole spread = {.mass = tf_splat(cell->mass), .trace = tf_splat(cell->trace)};
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        spread.position[a] = tf_splat(cell->position[a]);
        spread.square[a] = tf_splat(cell->square[a]);
        spread.cross[a] = tf_splat(cell->cross[a]);
    }
    return spread;
}

static __attribute__((noinline)) void tf_add_ordinary_cells(tf_target *sum, const tf_softening *softening,
                                                            const tf_cell_queue *queue)
{
    tf_target target;
    tf_copy_target(&target, sum);
    /* The next cell's inverse distance is begun early, since all else waits for it. */
    tf_multipole cell = tf_splat_cell(&queue->at[0]);
    tf_radial radial = tf_radial_between(target.position, cell.position, TF_PLUMMER_KERNEL, *softening);
    for (int k = 0; k < queue->count; k++) {
        const tf_multipole next = tf_splat_cell(&queue->at[TF_MIN(k + 1, queue->count - 1)]);
        const tf_radial coming =
            tf_radial_between(target.position, next.position, TF_PLUMMER_KERNEL, *softening);
        cell = tf_splat_cell(&queue->at[k]);
        tf_m2p(&target, tf_plummer_radial(radial.inverse), &cell);
        radial.inverse = coming.inverse;
    }
    tf_copy_target(sum, &target);
}

static __attribute__((noinline)) void tf_add_soft_cells(tf_target *sum, const tf_softening *softening,
                                                        const tf_cell_queue *queue)
{
    for (int k = 0; k < queue->count; k++) {
        const tf_multipole cell = tf_splat_cell(&queue->at[k]);
        tf_m2p(sum, tf_radial_between(sum->position, cell.position, TF_SPLINE_KERNEL, *softening), &cell);
    }
}

#endif
