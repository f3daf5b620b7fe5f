/* The walk for groups, where cells are opened as tf_mac decides. A thread walks for one group at a time.
 * Lanes hold cells while it tests them and does M2L, and hold targets while it does M2P and P2P. */
#include "kernels/cpu/walk/short_range.h"

typedef struct walker {
    tf_near_field near;
    tf_vfloat local[TF_LOCAL_TERMS], variance;
    const tf_walk *walk;
    const tf_region *region;
    tf_frame frame;
    uint32_t first, count;
    uint32_t close_work;  /* see tf_is_within_reach; a group that is too wide starts as heavy */
    uint32_t lowest_self; /* the index of the first target; all are within TF_GROUP_BODIES of it */
    uint64_t met;         /* a bit for each index from there on that was a single source */
    tf_walk_report work;
} walker;

/* Spare lanes repeat the last target. */
static uint32_t target_index(const walker *w, uint32_t k)
{
    return tf_target_index(&w->walk->targets, w->first + TF_MIN(k, w->count - 1));
}

static void load_group(walker *w, uint32_t first, uint32_t count)
{
    const tf_targets *targets = &w->walk->targets;
    w->first = first;
    w->count = count;
    w->lowest_self = target_index(w, 0);
    w->met = 0;
    w->near.packs = (w->count + TF_LANES - 1) / TF_LANES;

    w->frame = tf_frame_of_range(w->walk, w->first, w->first + w->count);
    w->region = tf_region_of(w->walk, w->first);
    w->close_work = TF_IS_SHORT(w->walk->law.shape) && tf_is_too_wide(w->walk, &w->frame) ? UINT32_MAX : 0;

    tf_vfloat radius2 = {0};
    for (uint32_t pack = 0; pack < w->near.packs; pack++) {
        tf_target *target = &w->near.targets[pack];
        *target = (tf_target){0};
        for (uint32_t lane = 0; lane < TF_LANES; lane++) {
            const uint32_t index = target_index(w, pack * TF_LANES + lane);
            for (int a = 0; a < 3; a++)
                target->position[a][lane] = tf_offset(&w->frame, targets->bodies[index].position, a);
            w->near.self[pack][lane] = targets->bodies == w->walk->sources.bodies ? (int32_t)index : -1;
            if (targets->softenings)
                w->near.lengths[pack][lane] = (float)(targets->softenings[index] * w->frame.per_length);
        }
        radius2 = tf_max(radius2, tf_dot(target->position, target->position));
    }
    for (int lane = 0; lane < TF_LANES; lane++)
        w->frame.radius = TF_MAX(w->frame.radius, sqrtf(radius2[lane]));
    for (int term = 0; term < TF_LOCAL_TERMS; term++)
        w->local[term] = tf_splat(0);
    w->variance = tf_splat(0);
    for (uint32_t pack = 0; TF_IS_SHORT(w->walk->law.shape) && pack < w->near.packs; pack++)
        tf_bound_pack(&w->near, pack);
}

/* Puts a queue's bodies in the frame, and drops the massless ones. */
TF_INLINE void stage_bodies(walker *w, tf_softening_kernel shape, tf_body_queue *queue)
{
    const tf_frame *frame = &w->frame;
    const tf_four_doubles origin = {frame->origin[0], frame->origin[1], frame->origin[2], 0},
                          scale = {frame->per_length, frame->per_length, frame->per_length, frame->per_mass};
    const tf_body *bodies = w->walk->sources.bodies;
    const tf_lag *lag = w->walk->sources.lag.bodies ? &w->walk->sources.lag : NULL;
    int kept = 0;
    for (int k = 0, count = queue->count; k < count; k++) {
        const int32_t index = queue->index[k];
        if (bodies[index].mass == 0)
            continue;
        tf_four_doubles body;
        if (lag) {
            const tf_body predicted = tf_predict_body(lag, (size_t)index);
            memcpy(&body, &predicted, sizeof body);
        } else {
            memcpy(&body, &bodies[index], sizeof body);
        }
        body -= origin;
        tf_take_nearest_image(&body, w->walk, shape);
        const tf_four_floats in_frame = __builtin_convertvector(body * scale, tf_four_floats);
        memcpy(&w->near.staged[kept], &in_frame, sizeof in_frame);
        queue->index[kept++] = index;
    }
    queue->count = kept;
    for (; kept % TF_AT_ONCE != 0; kept++)
        w->near.staged[kept] = tf_padding_body();
}

static void add_bodies(walker *w, int kind)
{
    tf_near_field *near = &w->near;
    tf_body_queue *queue = &near->bodies[kind];
    const tf_walk *walk = w->walk;
    if (TF_IS_SHORT(walk->law.shape)) {
        stage_bodies(w, TF_SHORT_SPLINE_KERNEL, queue);
        w->work.p2p += tf_add_short_bodies(near, kind, w->count);
        queue->count = 0;
        return;
    }
    stage_bodies(w, TF_SPLINE_KERNEL, queue);
    for (uint32_t pack = 0; queue->count > 0 && pack < near->packs; pack++)
        if (kind == TF_ORDINARY)
            tf_add_ordinary_bodies(&near->targets[pack], &near->softening, near->staged, queue->count);
        else if (kind == TF_SOFT)
            tf_add_soft_bodies(&near->targets[pack], &near->softening, near->staged, queue->count);
        else
            tf_add_special_bodies(near, pack, walk->law.shape, walk->sources.softenings, w->frame.per_length);
    w->work.p2p += (size_t)queue->count * w->count;
    queue->count = 0;
}

static void add_cells(walker *w, int kind)
{
    tf_near_field *near = &w->near;
    tf_cell_queue *queue = &near->cells[kind];
    for (uint32_t pack = 0; queue->count > 0 && pack < near->packs; pack++)
        (TF_IS_SHORT(w->walk->law.shape) ? tf_add_short_cells
         : kind == TF_ORDINARY           ? tf_add_ordinary_cells
                                         : tf_add_soft_cells)(&near->targets[pack], &near->softening, queue);
    w->work.m2p += (size_t)queue->count * w->count;
    queue->count = 0;
}

/* `is_soft`: it may reach to within the spline's support of a target. */
TF_INLINE void queue_leaf(walker *w, const tf_cell *leaf, bool is_soft)
{
    const int64_t from = (int64_t)leaf->first - w->lowest_self;
    const uint64_t members = (UINT64_C(1) << leaf->bodies) - 1;
    const bool may_hold_targets = from > -leaf->bodies && from < TF_GROUP_BODIES;
    if (may_hold_targets)
        w->met |= from < 0 ? members >> -from : members << from;
    const int kind = may_hold_targets || w->walk->sources.softenings ? TF_SPECIAL
                     : is_soft                                       ? TF_SOFT
                                                                     : TF_ORDINARY;
    tf_body_queue *queue = &w->near.bodies[kind];
    /* Writing all slots costs less than a loop whose end cannot be foreseen. */
    int32_t *slots = queue->index + queue->count;
    const uint32_t first = leaf->first;
#pragma omp simd
    for (uint32_t k = 0; k < TF_MAX_LEAF_BODIES; k++)
        slots[k] = (int32_t)(first + k);
    queue->count += leaf->bodies;
    if (queue->count >= TF_QUEUE)
        add_bodies(w, kind);
}

TF_INLINE void queue_cell(walker *w, const tf_multipole *cells, unsigned lane, int kind)
{
    tf_cell_queue *queue = &w->near.cells[kind];
    tf_queued_cell *queued = &queue->at[queue->count++];
    queued->mass = cells->mass[lane];
    queued->trace = cells->trace[lane];
    for (int a = 0; a < 3; a++) {
        queued->position[a] = cells->position[a][lane];
        queued->square[a] = cells->square[a][lane];
        queued->cross[a] = cells->cross[a][lane];
    }
    if (queue->count == TF_QUEUE)
        add_cells(w, kind);
}

/* Applies the MAC to some cells of the stack. Each acts by M2L, is queued for M2P, or is opened. */
TF_INLINE void visit_cells(walker *w, tf_softening_kernel shape, uint32_t *stack, int *top)
{
    const tf_cell *cells = w->walk->sources.cells;
    tf_cell_batch batch;
    tf_pop_cells(&batch, w->walk, shape, &w->frame, stack, top);
    const tf_mac_result mac = tf_judge_cells(&batch, w->walk, &w->frame, shape, w->near.softening);
    w->work.m2l +=
        tf_m2l_lanes(w->local, shape, w->near.softening, batch.multipoles, mac.is_far & batch.is_used);
    const tf_mask is_near = mac.is_near & ~batch.is_cheap;
    w->variance += tf_select((mac.is_far | is_near) & batch.is_used, mac.variance, tf_splat(0));

    const unsigned rest = tf_lane_bits(batch.is_used & ~mac.is_far), leaves = tf_lane_bits(batch.is_leaf);
    const unsigned near = tf_lane_bits(is_near), close = tf_lane_bits(tf_is_within_reach(mac, &w->frame));
    unsigned soft_cells = 0, soft_leaves = 0;
    if (TF_HAS_SUPPORT(shape)) {
        const tf_vfloat reach =
            batch.multipoles.radius + w->near.softening.support2 * w->near.softening.inverse_support;
        soft_cells = tf_lane_bits(mac.gap2 < w->near.softening.support2);
        soft_leaves = tf_lane_bits(mac.gap2 < reach * reach);
    }
    w->close_work += TF_CELL_WORK * (uint32_t)__builtin_popcount(rest & near & close);
    for (unsigned lanes = rest & ~near & ~leaves; lanes != 0; lanes &= lanes - 1)
        tf_push_children(stack, top, &cells[batch.index[tf_lowest_lane(lanes)]]);
    for (unsigned lanes = rest & near; lanes != 0; lanes &= lanes - 1)
        queue_cell(w, &batch.multipoles, tf_lowest_lane(lanes),
                   soft_cells >> tf_lowest_lane(lanes) & 1 ? TF_SOFT : TF_ORDINARY);
    for (unsigned lanes = rest & ~near & leaves; lanes != 0; lanes &= lanes - 1) {
        const tf_cell *leaf = &cells[batch.index[tf_lowest_lane(lanes)]];
        w->close_work += close >> tf_lowest_lane(lanes) & 1 ? leaf->bodies : 0;
        queue_leaf(w, leaf, soft_leaves >> tf_lowest_lane(lanes) & 1);
    }
}

/* A slow group holds up no other thread, so a CPU halves one only to save work. That takes a heavier group
 * than on a GPU. */
static bool is_heavy(const walker *w)
{
    return w->close_work > 8 * TF_HEAVY_WORK && w->count > 1;
}

TF_INLINE void walk_class(walker *w, tf_softening_kernel shape, int source_class, uint32_t *stack)
{
    const uint32_t root = (uint32_t)source_class;
    const uint32_t *listed = w->region ? w->walk->region_cells + w->region->first : NULL;
    const uint32_t *next = listed ? listed + w->region->begin[source_class] : &root;
    const uint32_t *end = listed ? listed + w->region->begin[source_class + 1] : &root + 1;
    w->near.softening = tf_softening_in(w->walk, &w->frame, shape, source_class);
    for (int top = 0; (top > 0 || next < end) && !is_heavy(w);) {
        if (top < TF_LANES && next < end) {
            const int more = (int)TF_MIN(end - next, 2 * TF_LANES);
            memcpy(stack + top, next, (size_t)more * sizeof *next);
            top += more;
            next += more;
        }
        visit_cells(w, shape, stack, &top);
    }
    for (int kind = TF_ORDINARY; kind <= TF_SOFT; kind++)
        add_cells(w, kind);
    for (int kind = TF_ORDINARY; kind <= TF_SPECIAL; kind++)
        add_bodies(w, kind);
}

static void store_group(walker *w)
{
    const tf_walk *walk = w->walk;
    float local[TF_LOCAL_TERMS];
    tf_sum_lanes(w->local, local);
    for (uint32_t pack = 0; pack < w->near.packs; pack++) {
        tf_l2p(&w->near.targets[pack], local);
        if (w->region)
            tf_add_region(&w->near.targets[pack], &w->frame, w->region);
    }

    const float group_error =
        tf_group_error(walk->opening, &w->frame, tf_sum_of_lanes(w->variance), w->region);
    for (uint32_t k = 0; k < w->count; k++) {
        const tf_target *target = &w->near.targets[k / TF_LANES];
        const uint32_t lane = k % TF_LANES;
        tf_target_sums sums = {.psi = target->psi[lane], .stiffness = target->stiffness[lane]};
        for (int a = 0; a < 3; a++) {
            sums.position[a] = target->position[a][lane];
            sums.acceleration[a] = target->acceleration[a][lane];
        }
        const uint32_t index = target_index(w, k);
        if (!(w->met >> (index - w->lowest_self) & 1))
            sums.psi -= tf_own_psi(walk, walk->law.shape, &w->frame, index);
        tf_store_force(walk, walk->law.shape, &w->frame, index, &sums, group_error);
    }
}

/* A heavy group starts again, in halves. */
static void walk_group(walker *w, uint32_t first, uint32_t count, uint32_t *stack)
{
    const tf_walk_report before = w->work;
    load_group(w, first, count);
    for (int source_class = 0; source_class < w->walk->sources.classes.count; source_class++)
        if (w->walk->law.shape == TF_PLUMMER_KERNEL)
            walk_class(w, TF_PLUMMER_KERNEL, source_class, stack);
        else if (w->walk->law.shape == TF_SPLINE_KERNEL)
            walk_class(w, TF_SPLINE_KERNEL, source_class, stack);
        else
            walk_class(w, TF_SHORT_SPLINE_KERNEL, source_class, stack);
    if (is_heavy(w)) {
        w->work = before;

        walk_group(w, first, count / 2, stack);
        walk_group(w, first + count / 2, count - count / 2, stack);
    } else {
        store_group(w);
    }
}

tf_status TF_FOR_THIS_SIMD(tf_cpu_walk_groups)(tf_device *device, const tf_walk *walk, tf_error *error)
{
    if (walk->report->region_cells > walk->region_room)
        return TF_OK;
#pragma omp parallel num_threads(tf_threads_for(device, 32 * (size_t)walk->targets.count))
    {
        walker w = {.walk = walk};
        const uint32_t *begin = walk->targets.group_begin;
        uint32_t room[TF_STACK_ROOM(walk)], *stack = tf_start_stack(room);
#pragma omp for schedule(dynamic, 4) nowait
        for (uint32_t group = 0; group < walk->targets.groups; group++)
            walk_group(&w, begin[group], begin[group + 1] - begin[group], stack);
#pragma omp critical
        {
            walk->report->p2p += w.work.p2p;
            walk->report->m2p += w.work.m2p;
            walk->report->m2l += w.work.m2l;
        }
    }
    return TF_OK;
}
