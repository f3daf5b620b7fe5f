/* P2P and M2P for one group. Sources wait in queues, so that a pack of targets stays in registers, and each
 * queue has loops without branches. The inverse distances get a loop of their own: in one with the rest, the
 * chain of operations would be too long for a processor to overlap several sources. */
#ifndef TF_CPU_NEAR_FIELD_H
#define TF_CPU_NEAR_FIELD_H

#include "kernels/cpu/walk.h"

enum { TF_PACKS = TF_GROUP_BODIES / TF_LANES, TF_QUEUE = 64 };

typedef struct tf_queued_body {
    float position[3], mass;
} tf_queued_body;

typedef struct tf_queued_cell {
    float position[3], mass, square[3], cross[3], trace;
} tf_queued_cell;

typedef struct tf_body_queue {
    int count;
    int32_t index[TF_QUEUE + TF_LEAF_BODIES];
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
    tf_mask self[TF_PACKS];      /* each target's index among the sources, or -1 */
    tf_vfloat lengths[TF_PACKS]; /* and its own softening length, if bodies have those */
    tf_softening softening;
    uint32_t packs;
    tf_body_queue bodies[3];
    tf_queued_body staged[TF_QUEUE + TF_LEAF_BODIES]; /* those of the queue that is being summed */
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

typedef struct tf_pair_geometry {
    tf_vfloat d[3], inverse; /* 1 / sqrt(r^2 + floor) */
} tf_pair_geometry;

/* Plummer's formula. */
TF_INLINE void tf_add_by_inverse(tf_target *target, const tf_queued_body *bodies,
                                 const tf_pair_geometry *pairs, int count)
{
    for (int k = 0; k < count; k++) {
        const tf_vfloat inverse = pairs[k].inverse, psi = bodies[k].mass * inverse;
        tf_add_pair(target, (tf_pair){psi, psi * (inverse * inverse)}, pairs[k].d);
    }
}

/* Beyond its support the spline is Plummer's formula, with a floor that is too small to matter. */
static __attribute__((noinline)) void tf_add_ordinary_bodies(tf_target *sum, const tf_softening *softening,
                                                             const tf_queued_body *bodies, int count)
{
    tf_pair_geometry pairs[TF_QUEUE + TF_LEAF_BODIES];
    tf_target target;
    tf_copy_target(&target, sum);
    for (int k = 0; k < count; k++)
        pairs[k].inverse = tf_rsqrt(tf_offset_of_body(&target, *softening, &bodies[k], pairs[k].d));
    tf_add_by_inverse(&target, bodies, pairs, count);
    tf_copy_target(sum, &target);
}

/* Few of their pairs are within the support. Those are left out at first, and come last. */
static __attribute__((noinline)) void tf_add_soft_bodies(tf_target *sum, const tf_softening *softening,
                                                         const tf_queued_body *bodies, int count)
{
    tf_pair_geometry pairs[TF_QUEUE + TF_LEAF_BODIES];
    int inside[TF_QUEUE + TF_LEAF_BODIES], found = 0;
    tf_target target;
    tf_copy_target(&target, sum);
    for (int k = 0; k < count; k++) {
        const tf_vfloat square = tf_offset_of_body(&target, *softening, &bodies[k], pairs[k].d);
        const tf_mask is_inside = square < softening->support2;
        inside[found] = k;
        found += tf_any(is_inside);
        pairs[k].inverse = tf_select(is_inside, tf_splat(0), tf_rsqrt(square));
    }
    tf_add_by_inverse(&target, bodies, pairs, count);
    for (int j = 0; j < found; j++) {
        const int k = inside[j];
        const tf_vfloat *d = pairs[k].d, square = softening->floor + d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
        tf_add_pair(&target,
                    tf_spline_pair(*softening, square,
                                   tf_select(pairs[k].inverse == 0, tf_splat(bodies[k].mass), tf_splat(0))),
                    d);
    }
    tf_copy_target(sum, &target);
}

/* `lengths` are the sources' own, by index, or NULL. */
static __attribute__((noinline)) void tf_add_special_bodies(tf_near_field *near, uint32_t pack,
                                                            tf_softening_kernel shape, const double *lengths,
                                                            double per_length)
{
    const tf_body_queue *queue = &near->bodies[TF_SPECIAL];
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
    tf_vfloat inverse[TF_QUEUE];
    tf_target target;
    tf_copy_target(&target, sum);
    for (int k = 0; k < queue->count; k++) {
        const tf_multipole cell = tf_splat_cell(&queue->at[k]);
        inverse[k] = tf_radial_between(target.position, cell.position, TF_PLUMMER_KERNEL, *softening).inverse;
    }
    for (int k = 0; k < queue->count; k++) {
        const tf_multipole cell = tf_splat_cell(&queue->at[k]);
        tf_m2p(&target, tf_plummer_radial(inverse[k]), &cell);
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
