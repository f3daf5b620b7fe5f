/* The part of a tree that the targets of another rank can come to need. */
#ifndef TF_PHYSICS_LET_H
#define TF_PHYSICS_LET_H

#include "kernels/physics/frame.h"

/* Some targets as another rank must know them. A zone holds those that follow it, up to `next`. */
typedef struct tf_let_box {
    tf_box box;
    double pull; /* at most the min_acceleration of any of its groups, over G times the mass unit */
    uint32_t next, classes;
} tf_let_box;

/* Makes a zone of each region, and one more, which may be empty, of the targets after the last. */
typedef struct tf_region_bounds {
    tf_walk walk;
    tf_let_box *let_boxes;
} tf_region_bounds;

/* A cell that another rank is to get, and its slot in the parcel for that rank. */
typedef struct tf_let_node {
    uint32_t cell, rank, slot;
    uint32_t first; /* the slot of its first child or body; TF_NO_CELL if the rank will not open it */
} tf_let_node;

typedef struct tf_let_count {
    uint32_t cells, bodies;
} tf_let_count;

/* Goes down from the roots, which must be picked already, one depth at a time. */
typedef struct tf_let_selection {
    tf_sources sources;
    tf_opening opening;
    const tf_let_box *let_boxes;
    uint32_t let_boxes_per_rank, room;
    tf_let_node *nodes;
    uint32_t *at_depth; /* depth + 1 counts of picks; if their sum passes the room, nothing is to be used */
    tf_let_count *let_counts; /* by rank */
} tf_let_selection;

/* Where a parcel starts among all that leave, and where it will among all that its rank gets. */
typedef struct tf_let_offsets {
    size_t leaving_cells, leaving_bodies;
    tf_let_count arriving;
} tf_let_offsets;

/* A cell that is not to be opened becomes a leaf of these first bodies, which are NaN. A walk that opened it
 * all the same would get a doubtful result, and not a wrong one. They are too many to pass for a cheap leaf.
 */
enum { TF_POISON_BODIES = 3 };

typedef struct tf_let_packing {
    tf_sources sources;
    const tf_let_node *nodes;
    uint32_t count;
    const tf_let_offsets *offsets; /* by rank */
    tf_cell *cells;
    tf_body *bodies;
} tf_let_packing;

/* Two walks of the same targets are quicker with their fields in tree order. Only the targets' entries are
 * used. */
typedef struct tf_force_sum {
    tf_targets targets;      /* without `row`, the pair is by row too */
    tf_force *own, *foreign; /* the second may be NULL, for no field */
    uint32_t *identity;
    tf_force *force;                      /* by row; it may be `foreign` */
    float *estimates, *foreign_estimates; /* the first become those of the sum; may be NULL */
} tf_force_sum;

/* Takes in every so-manyth target of a region. */
TF_INLINE void tf_bound_targets(const tf_walk *walk, uint32_t region, uint32_t first, uint32_t stride,
                                tf_box *box, tf_force_scale *scale)
{
    const tf_targets *all = &walk->targets;
    const uint32_t end = region < all->regions ? all->region_begin[region + 1] : all->count;
    for (uint32_t k = all->region_begin[region] + first; k < end; k += stride) {
        const uint32_t index = tf_target_index(all, k);
        *box = tf_join_boxes(*box, tf_box_of(&all->bodies[index]));
        tf_add_to_scale(scale, walk, index);
    }
}

/* Holds the box of each of the region's groups, with twice their margin, and pulls no harder: see
 * tf_frame_of. */
TF_INLINE tf_let_box tf_let_box_of(const tf_walk *walk, uint32_t region, tf_box box, tf_force_scale scale)
{
    const tf_targets *all = &walk->targets;
    tf_let_box let_box = {box, 0, 0, 0};
    if (all->region_begin[region] == all->count)
        return let_box;
    double softening = walk->sources.point_length;
    for (int s = 0; s < all->classes.count; s++)
        softening = TF_MAX(softening, all->classes.softening[s]);
    const double side = tf_longest_side(&box), pull = sqrt(scale.acceleration2),
                 cap = scale.depth / (side + softening);
    let_box.pull = TF_MIN(pull, cap) / (walk->law.G * walk->sources.mass_unit);
    let_box.classes = (uint32_t)tf_class_of(&all->classes, tf_target_index(all, all->region_begin[region]));
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        let_box.box.low[a] -= 0x1p-7 * side;
        let_box.box.high[a] += 0x1p-7 * side;
    }
    return let_box;
}

/* The test that tf_mac puts a leaf to, with a margin for its float32. Softening only makes that easier. */
TF_INLINE bool tf_let_box_accepts(const tf_let_box *let_box, const tf_cell *cell, tf_opening opening)
{
    double gap2 = 0;
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        const double below = let_box->box.low[a] - cell->centre[a],
                     above = cell->centre[a] - let_box->box.high[a];
        const double gap = TF_MAX(TF_MAX(below, above), 0.0);
        gap2 += gap * gap;
    }
    const double radius2 = (double)cell->radius * cell->radius;
    if (!(radius2 < 0.98 * opening.angle * opening.angle * gap2))
        return false;
    const double angle2 = radius2 / gap2,
                 moment = cell->mass * (cell->square[0] + cell->square[1] + cell->square[2]);
    const double allowed = 3 * (opening.of_total * let_box->pull * gap2 + opening.of_own * cell->mass);
    return moment * moment * angle2 * angle2 * angle2 <= allowed * allowed;
}

TF_INLINE bool tf_may_be_opened(const tf_let_box *let_boxes, const tf_cell *cell, tf_opening opening)
{
    for (uint32_t k = 0; cell->mass > 0 && k < let_boxes[0].next;)
        if (tf_let_box_accepts(&let_boxes[k], cell, opening))
            k = let_boxes[k].next;
        else if (let_boxes[k].next == k + 1)
            return true;
        else
            k++;
    return false;
}

/* Where the picks of one depth begin. */
TF_INLINE size_t tf_let_nodes_above(const tf_let_selection *selection, uint32_t depth)
{
    size_t nodes = 0;
    while (depth > 0)
        nodes += selection->at_depth[--depth];
    return nodes;
}

/* `end` is that of the picks of this depth. */
TF_INLINE void tf_select_let_children(const tf_let_selection *selection, size_t k, uint32_t depth, size_t end)
{
    tf_let_node *node = &selection->nodes[k];
    tf_let_count *let_count = &selection->let_counts[node->rank];
    const tf_cell cell = selection->sources.cells[node->cell];
    if (!tf_may_be_opened(&selection->let_boxes[(size_t)node->rank * selection->let_boxes_per_rank], &cell,
                          selection->opening))
        return;
    if (cell.children == 0) {
        node->first = TF_ATOMIC_ADD(&let_count->bodies, (uint32_t)cell.bodies);
        return;
    }
    node->first = TF_ATOMIC_ADD(&let_count->cells, (uint32_t)cell.children);
    const size_t next = end + TF_ATOMIC_ADD(&selection->at_depth[depth + 1], (uint32_t)cell.children);
    for (uint32_t child = 0; child < cell.children && next + child < selection->room; child++) {
        const tf_let_node child_node = {cell.first + child, node->rank, node->first + child, TF_NO_CELL};
        selection->nodes[next + child] = child_node;
    }
}

TF_INLINE void tf_pack_let_node(const tf_let_packing *packing, size_t k)
{
    const tf_let_node node = packing->nodes[k];
    const tf_let_offsets *address = &packing->offsets[node.rank];
    tf_cell cell = packing->sources.cells[node.cell];
    if (node.first == TF_NO_CELL) {
        cell.first = cell.children = 0;
        cell.bodies = TF_POISON_BODIES;
    } else {
        for (uint32_t body = 0; body < cell.bodies; body++)
            packing->bodies[address->leaving_bodies + node.first + body] =
                packing->sources.bodies[cell.first + body];
        cell.first = node.first + (cell.children > 0 ? address->arriving.cells : address->arriving.bodies);
    }
    packing->cells[address->leaving_cells + node.slot] = cell;
}

TF_INLINE void tf_sort_previous_force(const tf_force_sum *pair, size_t k)
{
    const uint32_t index = tf_target_index(&pair->targets, (uint32_t)k);
    pair->identity[index] = index;
    if (pair->force)
        pair->foreign[index] = pair->force[pair->targets.row[index]];
}

TF_INLINE void tf_add_local_and_remote(const tf_force_sum *pair, size_t k)
{
    const uint32_t index = tf_target_index(&pair->targets, (uint32_t)k);
    tf_force force = pair->own[index];
    if (pair->foreign)
        tf_add_force(&force, &pair->foreign[index]);
    if (pair->foreign && pair->estimates) {
        const double own = pair->estimates[index], foreign = pair->foreign_estimates[index];
        const double *a = pair->own[index].acceleration, *b = pair->foreign[index].acceleration,
                     variance = own * own * tf_inner(a, a) + foreign * foreign * tf_inner(b, b);
        pair->estimates[index] =
            variance > 0 ? (float)sqrt(variance / tf_inner(force.acceleration, force.acceleration)) : 0;
    }
    pair->force[pair->targets.row ? pair->targets.row[index] : index] = force;
}

#endif
