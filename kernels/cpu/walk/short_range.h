/* The near field in a periodic box. Most bodies of the opened leaves are beyond the cutoff of any one pack of
 * targets, so each pack first picks its own. */
#ifndef TF_CPU_WALK_SHORT_RANGE_H
#define TF_CPU_WALK_SHORT_RANGE_H

#include "kernels/cpu/walk/near_field.h"

TF_INLINE void tf_bound_pack(tf_near_field *near, uint32_t pack)
{
    for (int a = 0; a < 3; a++) {
        const tf_vfloat position = near->targets[pack].position[a];
        float low = position[0], high = low;
        for (int lane = 1; lane < TF_LANES; lane++) {
            low = TF_MIN(low, position[lane]);
            high = TF_MAX(high, position[lane]);
        }
        near->low[pack][a] = low;
        near->high[pack][a] = high;
    }
}

/* Lists the staged bodies that may be within reach of a pack, and returns their count. One at NaN is listed.
 */
TF_INLINE int tf_pick_in_reach(const tf_near_field *near, uint32_t pack, int staged, uint8_t *picked)
{
    const float *low = near->low[pack], *high = near->high[pack], cutoff = near->softening.cutoff;
    int32_t is_beyond[TF_QUEUE_ROOM];
#pragma omp simd
    for (int k = 0; k < staged; k++) {
        float gap2 = 0;
        TF_UNROLL
        for (int a = 0; a < 3; a++) {
            const float y = near->staged[k].position[a], gap = TF_MAX(low[a] - y, y - high[a]);
            gap2 += gap > 0 ? gap * gap : 0;
        }
        is_beyond[k] = gap2 > cutoff * cutoff;
    }
    int count = 0;
    for (int k = 0; k < staged; k++) {
        picked[count] = (uint8_t)k;
        count += !is_beyond[k];
    }
    return count;
}
_Static_assert(TF_QUEUE_ROOM <= UINT8_MAX, "a byte holds a place in the queue");

/* Sums the staged bodies of one queue, and returns how many pairs that took. */
static __attribute__((noinline)) size_t tf_add_short_bodies(tf_near_field *near, int kind, uint32_t targets)
{
    const tf_body_queue *queue = &near->bodies[kind];
    size_t pairs = 0;
    for (uint32_t pack = 0; pack < near->packs; pack++) {
        uint8_t picked[TF_QUEUE_ROOM + 1];
        tf_queued_body bodies[TF_QUEUE_ROOM];
        const int count = tf_pick_in_reach(near, pack, queue->count, picked);
        const tf_mask self = near->self[pack];
        tf_target target;
        tf_copy_target(&target, &near->targets[pack]);
        int others = 0;
        for (int k = 0; k < count; k++) {
            const int32_t index = queue->index[picked[k]];
            if (kind == TF_SPECIAL && index >= self[0] && index <= self[TF_LANES - 1])
                tf_add_queued_body(&target, TF_SHORT_SPLINE_KERNEL, near->softening, &near->staged[picked[k]],
                                   self == index);
            else
                bodies[others++] = near->staged[picked[k]];
        }
        tf_copy_target(&near->targets[pack], &target);
        for (int k = others; k % TF_AT_ONCE != 0; k++)
            bodies[k] = tf_padding_body();
        if (kind == TF_ORDINARY)
            tf_add_plummer_pairs(&near->targets[pack], TF_SHORT_NEWTON_KERNEL, near->softening, bodies,
                                 others, NULL);
        else
            tf_add_spline_pairs(&near->targets[pack], TF_SHORT_SPLINE_KERNEL, &near->softening, bodies,
                                others);
        pairs += (size_t)count * TF_MIN(targets - pack * TF_LANES, TF_LANES);
    }
    return pairs;
}

static __attribute__((noinline)) void tf_add_short_cells(tf_target *sum, const tf_softening *softening,
                                                         const tf_cell_queue *queue)
{
    tf_target target;
    tf_copy_target(&target, sum);
    for (int k = 0; k < queue->count; k++) {
        const tf_multipole cell = tf_splat_cell(&queue->at[k]);
        tf_m2p(&target, tf_radial_between(target.position, cell.position, TF_SHORT_SPLINE_KERNEL, *softening),
               &cell);
    }
    tf_copy_target(sum, &target);
}

#endif
