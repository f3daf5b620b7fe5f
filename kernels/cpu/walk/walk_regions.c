/* The walk for regions: M2L for the far field that a region's groups share, and a list of the other cells. */
#include "kernels/cpu/walk/walk.h"

typedef struct walker {
    tf_vfloat local[TF_LOCAL_TERMS], variance;
    const tf_walk *walk;
    tf_region *region;
    tf_frame frame;
    uint32_t m2l, cells[TF_REGION_CELLS];
} walker;

TF_INLINE void walk_class(walker *w, tf_softening_kernel shape, int source_class, uint32_t *stack)
{
    const tf_softening softening = tf_softening_in(w->walk, &w->frame, shape, source_class);
    uint32_t listed = w->region->begin[source_class];
    stack[0] = (uint32_t)source_class;
    for (int top = 1; top > 0;) {
        const bool has_room = tf_region_has_room(listed, top, TF_LANES);
        tf_cell_batch batch;
        tf_pop_cells(&batch, w->walk, shape, &w->frame, stack, &top);
        const tf_mac_result mac = tf_judge_cells(&batch, w->walk, &w->frame, shape, softening);
        w->m2l += tf_m2l_lanes(w->local, shape, softening, batch.multipoles, mac.is_far & batch.is_used);
        w->variance += tf_select(mac.is_far & batch.is_used, mac.variance, tf_splat(0));

        const unsigned rest = tf_lane_bits(batch.is_used & ~mac.is_far);
        const unsigned opened =
            has_room ? tf_lane_bits(tf_region_opens(&batch.multipoles, batch.is_leaf, mac, &w->frame)) : 0;
        for (unsigned lanes = rest & opened; lanes != 0; lanes &= lanes - 1)
            tf_push_children(stack, &top, &w->walk->sources.cells[batch.index[tf_lowest_lane(lanes)]]);
        for (unsigned lanes = rest & ~opened; lanes != 0; lanes &= lanes - 1)
            w->cells[listed++] = batch.index[tf_lowest_lane(lanes)];
    }
    w->region->begin[source_class + 1] = listed;
}

/* Returns the number of far cells. */
static uint32_t walk_region(const tf_walk *walk, uint32_t number)
{
    const uint32_t *begin = walk->targets.region_begin;
    uint32_t room[TF_STACK_ROOM(walk)], *stack = tf_start_stack(room);
    walker w = {.walk = walk, .region = &walk->regions[number]};
    w.frame = tf_start_region(w.region, tf_frame_of_range(walk, begin[number], begin[number + 1]), true);
    for (int source_class = 0; source_class < walk->sources.classes.count; source_class++)
        if (walk->law.shape == TF_PLUMMER_KERNEL)
            walk_class(&w, TF_PLUMMER_KERNEL, source_class, stack);
        else if (walk->law.shape == TF_SPLINE_KERNEL)
            walk_class(&w, TF_SPLINE_KERNEL, source_class, stack);
        else
            walk_class(&w, TF_SHORT_SPLINE_KERNEL, source_class, stack);
    tf_sum_lanes(w.local, w.region->local);
    tf_finish_region(w.region, walk->opening, &w.frame, tf_sum_of_lanes(w.variance));
    const uint32_t listed = w.region->begin[walk->sources.classes.count];
    w.region->first = tf_claim_region_cells(walk, listed);
    if (w.region->first + listed <= walk->region_room)
        memcpy(walk->region_cells + w.region->first, w.cells, listed * sizeof *w.cells);
    return w.m2l;
}

tf_status TF_FOR_THIS_SIMD(tf_cpu_walk_regions)(tf_device *device, const tf_walk *walk, tf_error *error)
{
    unsigned long long m2l = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : m2l) num_threads(tf_threads_for(device, walk->targets.count))
    for (uint32_t region = 0; region < walk->targets.regions; region++)
        m2l += walk_region(walk, region);
    walk->report->m2l += m2l;
    return TF_OK;
}
