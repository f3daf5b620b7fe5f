/* The tree walk. A thread walks for one group at a time. Lanes hold cells while it judges them and adds the
 * far ones, and hold targets while it adds near cells and bodies. */
#include "kernels/cpu/internal.h"
#include "kernels/physics/opening.h"

enum {
    PACKS = TF_GROUP_BODIES / TF_LANES,
    QUEUE = 256, /* sources wait in lists this long, so that a pack of targets stays in registers */
    WIDE_STACK = 1024
};

typedef struct queued_body {
    float position[3], mass;
    int32_t index;
} queued_body;

typedef struct queued_cell {
    float position[3], mass, square[3], cross[3], trace;
} queued_cell;

typedef struct walker {
    tf_target targets[PACKS];
    tf_mask self[PACKS]; /* each target's index among the sources, or -1 */
    tf_real local[TF_LOCAL_TERMS];
    const tf_walk *walk;
    tf_frame frame;
    tf_softening softening;
    uint32_t first, count, packs;
    int bodies_queued, cells_queued;
    queued_body bodies[QUEUE + TF_LEAF_BODIES];
    queued_cell cells[QUEUE];
    tf_walk_report work;
} walker;

/* Spare lanes repeat the last target. */
static uint32_t target_index(const walker *w, uint32_t k)
{
    return tf_target_index(&w->walk->targets, w->first + TF_MIN(k, w->count - 1));
}

static void load_group(walker *w, uint32_t group)
{
    const tf_targets *targets = &w->walk->targets;
    w->first = targets->group_begin[group];
    w->count = targets->group_begin[group + 1] - w->first;
    w->packs = (w->count + TF_LANES - 1) / TF_LANES;

    tf_box box = tf_empty_box();
    double least_square = INFINITY;
    for (uint32_t k = 0; k < w->count; k++) {
        const uint32_t index = target_index(w, k);
        const double square = tf_previous_square(w->walk, targets->row[index]);
        box = tf_join_boxes(box, tf_box_of(&targets->bodies[index]));
        least_square = TF_MIN(least_square, square);
    }
    w->frame = tf_frame_of(w->walk, &box, target_index(w, 0), least_square);

    tf_real radius2 = {0};
    for (uint32_t pack = 0; pack < w->packs; pack++) {
        tf_target *target = &w->targets[pack];
        *target = (tf_target){0};
        for (uint32_t lane = 0; lane < TF_LANES; lane++) {
            const uint32_t index = target_index(w, pack * TF_LANES + lane);
            for (int a = 0; a < 3; a++)
                target->position[a][lane] = tf_offset(&w->frame, targets->bodies[index].position, a);
            w->self[pack][lane] = targets->bodies == w->walk->sources.bodies ? (int32_t)index : -1;
        }
        radius2 = tf_max(radius2, tf_dot(target->position, target->position));
    }
    for (int lane = 0; lane < TF_LANES; lane++)
        w->frame.radius = TF_MAX(w->frame.radius, sqrtf(radius2[lane]));
    for (int term = 0; term < TF_LOCAL_TERMS; term++)
        w->local[term] = tf_splat(0);
}

TF_INLINE void add_queued_bodies(walker *w, tf_kernel kernel)
{
    for (uint32_t pack = 0; pack < w->packs; pack++) {
        tf_target target = w->targets[pack];
        const int32_t lowest = w->self[pack][0], highest = w->self[pack][TF_LANES - 1];
        for (const queued_body *body = w->bodies; body < w->bodies + w->bodies_queued; body++) {
            const tf_real position[3] = {tf_splat(body->position[0]), tf_splat(body->position[1]),
                                         tf_splat(body->position[2])};
            if ((uint32_t)body->index - (uint32_t)lowest > (uint32_t)(highest - lowest))
                tf_add_body(&target, kernel, w->softening, position, tf_splat(body->mass), (tf_mask){0});
            else
                tf_add_body(&target, kernel, w->softening, position, tf_splat(body->mass),
                            w->self[pack] == body->index);
        }
        w->targets[pack] = target;
    }
    w->work.pairs += (size_t)w->bodies_queued * w->count;
    w->bodies_queued = 0;
}

TF_INLINE void add_queued_cells(walker *w, tf_kernel kernel)
{
    for (uint32_t pack = 0; pack < w->packs; pack++) {
        tf_target target = w->targets[pack];
        for (const queued_cell *cell = w->cells; cell < w->cells + w->cells_queued; cell++) {
            tf_multipole spread = {.mass = tf_splat(cell->mass), .trace = tf_splat(cell->trace)};
            TF_UNROLL
            for (int a = 0; a < 3; a++) {
                spread.position[a] = tf_splat(cell->position[a]);
                spread.square[a] = tf_splat(cell->square[a]);
                spread.cross[a] = tf_splat(cell->cross[a]);
            }
            tf_add_near_cell(&target, kernel, w->softening, &spread);
        }
        w->targets[pack] = target;
    }
    w->work.near_cells += (size_t)w->cells_queued * w->count;
    w->cells_queued = 0;
}

TF_INLINE void queue_leaf(walker *w, tf_kernel kernel, const tf_cell *leaf)
{
    for (uint32_t index = leaf->first; index < leaf->first + leaf->bodies; index++) {
        const tf_body *body = &w->walk->sources.bodies[index];
        queued_body *queued = &w->bodies[w->bodies_queued];
        for (int a = 0; a < 3; a++)
            queued->position[a] = tf_offset(&w->frame, body->position, a);
        queued->mass = (float)(body->mass * w->frame.per_mass);
        queued->index = (int32_t)index;
        w->bodies_queued += body->mass > 0;
    }
    if (w->bodies_queued >= QUEUE)
        add_queued_bodies(w, kernel);
}

TF_INLINE void queue_cell(walker *w, tf_kernel kernel, const tf_multipole *cells, int lane)
{
    queued_cell *queued = &w->cells[w->cells_queued++];
    queued->mass = cells->mass[lane];
    queued->trace = cells->trace[lane];
    for (int a = 0; a < 3; a++) {
        queued->position[a] = cells->position[a][lane];
        queued->square[a] = cells->square[a][lane];
        queued->cross[a] = cells->cross[a][lane];
    }
    if (w->cells_queued == QUEUE)
        add_queued_cells(w, kernel);
}

/* Spare lanes repeat the last cell. */
TF_INLINE tf_multipole load_cells(const walker *w, const uint32_t *indices, int count,
                                  const tf_cell *cells[TF_LANES], tf_mask *is_leaf)
{
    tf_multipole loaded = {0};
    for (int lane = 0; lane < TF_LANES; lane++) {
        const tf_cell *cell = cells[lane] = &w->walk->sources.cells[indices[TF_MIN(lane, count - 1)]];
        (*is_leaf)[lane] = cell->bodies > 0 ? -1 : 0;
        loaded.mass[lane] = cell->mass;
        loaded.radius[lane] = cell->radius;
        TF_UNROLL
        for (int a = 0; a < 3; a++) {
            loaded.position[a][lane] = tf_offset(&w->frame, cell->centre, a);
            loaded.square[a][lane] = cell->square[a];
            loaded.cross[a][lane] = cell->cross[a];
        }
    }
    tf_scale_multipole(&loaded, &w->frame);
    return loaded;
}

/* The other lanes become massless points at a harmless distance. */
TF_INLINE void add_far_cells(walker *w, tf_kernel kernel, tf_multipole cells, tf_mask is_far)
{
    cells.mass = tf_select(is_far, cells.mass, tf_splat(0));
    cells.trace = tf_select(is_far, cells.trace, tf_splat(0));
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        cells.position[a] = tf_select(is_far, cells.position[a], tf_splat(1));
        cells.square[a] = tf_select(is_far, cells.square[a], tf_splat(0));
        cells.cross[a] = tf_select(is_far, cells.cross[a], tf_splat(0));
    }
    tf_add_far_cell(w->local, kernel, w->softening, &cells);
}

TF_INLINE void walk_species(walker *w, tf_kernel kernel, int species, uint32_t *stack)
{
    w->softening = tf_softening_of(kernel, tf_pair_softening(w->walk, &w->frame, species));
    stack[0] = (uint32_t)species;
    for (int top = 1; top > 0;) {
        const int count = tf_cells_to_pop(top, WIDE_STACK, TF_LANES);
        top -= count;
        const tf_cell *cells[TF_LANES];
        tf_mask is_leaf = {0}, is_used = {0};
        for (int lane = 0; lane < TF_LANES; lane++)
            is_used[lane] = lane;
        const tf_multipole multipoles = load_cells(w, stack + top, count, cells, &is_leaf);
        is_used = (is_used < count) & (multipoles.mass > 0.0F);
        const tf_verdict verdict = tf_judge(&multipoles, is_leaf, &w->frame, w->walk->opening, w->softening);
        const tf_mask is_far = verdict.is_far & is_used;
        if (tf_any(is_far))
            add_far_cells(w, kernel, multipoles, is_far);
        w->work.far_cells += (unsigned)__builtin_popcount(tf_lane_bits(is_far));

        const unsigned near = tf_lane_bits(verdict.is_near);
        for (unsigned rest = tf_lane_bits(is_used & ~is_far); rest != 0; rest &= rest - 1) {
            const int lane = __builtin_ctz(rest);
            const tf_cell *cell = cells[lane];
            if ((near >> lane & 1) && !tf_is_cheap_leaf(cell))
                queue_cell(w, kernel, &multipoles, lane);
            else if (cell->bodies > 0)
                queue_leaf(w, kernel, cell);
            else
                for (uint32_t child = 0; child < cell->children; child++)
                    stack[top++] = cell->first + child;
        }
    }
    add_queued_cells(w, kernel);
    add_queued_bodies(w, kernel);
}

static void store_group(walker *w)
{
    const tf_walk *walk = w->walk;
    float local[TF_LOCAL_TERMS] = {0};
    for (int term = 0; term < TF_LOCAL_TERMS; term++)
        for (int lane = 0; lane < TF_LANES; lane++)
            local[term] += w->local[term][lane];
    for (uint32_t pack = 0; pack < w->packs; pack++)
        tf_add_local_expansion(&w->targets[pack], local);

    for (uint32_t k = 0; k < w->count; k++) {
        const tf_target *target = &w->targets[k / TF_LANES];
        const uint32_t lane = k % TF_LANES, row = walk->targets.row[target_index(w, k)];
        tf_outcome outcome = {.psi = target->psi[lane], .stiffness = target->stiffness[lane]};
        for (int a = 0; a < 3; a++) {
            outcome.position[a] = target->position[a][lane];
            outcome.acceleration[a] = target->acceleration[a][lane];
        }
        walk->field[row] = tf_field_of(walk, &w->frame, &outcome);
        if (tf_is_doubtful(walk, &outcome))
            walk->doubtful_rows[__atomic_fetch_add(&walk->report->doubtful, 1, __ATOMIC_RELAXED)] = row;
    }
}

static void walk_group(walker *w, uint32_t group, uint32_t *stack)
{
    load_group(w, group);
    for (int species = 0; species < w->walk->sources.species.count; species++)
        if (w->walk->law.kernel == TF_KERNEL_PLUMMER)
            walk_species(w, TF_KERNEL_PLUMMER, species, stack);
        else
            walk_species(w, TF_KERNEL_SPLINE, species, stack);
    store_group(w);
}

tf_status TF_FOR_THIS_SIMD(tf_cpu_walk)(tf_device *device, const tf_walk *walk, tf_error *error)
{
#pragma omp parallel num_threads(tf_threads_for(device, 32 * (size_t)walk->targets.count))
    {
        walker w = {.walk = walk};
        uint32_t stack[TF_STACK_CELLS(WIDE_STACK, walk->sources.depth)];
#pragma omp for schedule(dynamic, 4) nowait
        for (uint32_t group = 0; group < walk->targets.groups; group++)
            walk_group(&w, group, stack);
#pragma omp critical
        {
            walk->report->pairs += w.work.pairs;
            walk->report->near_cells += w.work.near_cells;
            walk->report->far_cells += w.work.far_cells;
        }
    }
    return TF_OK;
}
