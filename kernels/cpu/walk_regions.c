/* The walk for regions: sums the far field that a region's groups share, and lists the cells that it leaves
 * them. */
#include "kernels/cpu/walk.h"

typedef struct walker {
    tf_real local[TF_LOCAL_TERMS], variance;
    const tf_walk *walk;
    tf_region *region;
    tf_frame frame;
    uint32_t far_cells;
} walker;

TF_INLINE void walk_species(walker *w, tf_kernel kernel, int species, uint32_t *stack)
{
    const tf_softening softening = tf_softening_of(kernel, tf_pair_softening(w->walk, &w->frame, species));
    uint32_t listed = w->region->begin[species];
    stack[0] = (uint32_t)species;
    for (int top = 1; top > 0;) {
        const bool has_room = tf_region_has_room(listed, top, TF_LANES);
        const int count = tf_cells_to_pop(top, TF_WIDE_STACK, TF_LANES);
        top -= count;
        tf_cell_batch batch;
        tf_load_cells(&batch, w->walk, &w->frame, stack + top, count);
        const tf_verdict verdict =
            tf_judge(&batch.multipoles, batch.is_leaf, &w->frame, w->walk->opening, softening);
        w->far_cells +=
            tf_add_far_cells(w->local, kernel, softening, batch.multipoles, verdict.is_far & batch.is_used);
        w->variance += tf_select(verdict.is_far & batch.is_used, verdict.variance, tf_splat(0));

        const unsigned rest = tf_lane_bits(batch.is_used & ~verdict.is_far);
        const unsigned opened =
            has_room ? tf_lane_bits(tf_region_opens(&batch.multipoles, batch.is_leaf, verdict, &w->frame))
                     : 0;
        TF_EACH_LANE (lane, rest & opened)
            tf_push_children(stack, &top, &w->walk->sources.cells[batch.index[lane]]);
        TF_EACH_LANE (lane, rest & ~opened)
            w->region->cells[listed++] = batch.index[lane];
    }
    w->region->begin[species + 1] = listed;
}

/* Returns the number of far cells. */
static uint32_t walk_region(const tf_walk *walk, uint32_t number)
{
    const uint32_t *begin = walk->targets.region_begin;
    uint32_t stack[TF_STACK_CELLS(TF_WIDE_STACK, walk->sources.depth)];
    walker w = {.walk = walk, .region = &walk->regions[number]};
    w.frame = tf_start_region(w.region, tf_frame_of_range(walk, begin[number], begin[number + 1]), true);
    for (int species = 0; species < walk->sources.species.count; species++)
        if (walk->law.kernel == TF_KERNEL_PLUMMER)
            walk_species(&w, TF_KERNEL_PLUMMER, species, stack);
        else
            walk_species(&w, TF_KERNEL_SPLINE, species, stack);
    tf_sum_lanes(w.local, w.region->local);
    tf_finish_region(w.region, walk->opening, &w.frame, tf_sum_of_lanes(w.variance));
    return w.far_cells;
}

tf_status TF_FOR_THIS_SIMD(tf_cpu_walk_regions)(tf_device *device, const tf_walk *walk, tf_error *error)
{
    unsigned long long far_cells = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : far_cells) num_threads(tf_threads_for(device, walk->targets.count))
    for (uint32_t region = 0; region < walk->targets.regions; region++)
        far_cells += walk_region(walk, region);
    walk->report->far_cells += far_cells;
    return TF_OK;
}
