/* The kernels for locally essential trees (LETs). src/gravity/let.h describes the method. */
#ifndef TF_PHYSICS_GRAVITY_LET_H
#define TF_PHYSICS_GRAVITY_LET_H

#include "kernels/physics/gravity/frame.h"

/* A bounding box of some targets, in a tree of them: it holds the boxes that follow it, up to `next`. */
typedef struct tf_let_box {
    tf_box box;
    double min_acceleration;   /* at most that of any of its groups, over G times the mass unit */
    uint32_t next, branch;     /* the second is that of tf_branch_of */
    tf_length_range softening; /* zeros, unless bodies have their own lengths */
} tf_let_box;

/* Makes a box of each region, and one more, which may be empty, of the targets after the last. */
typedef struct tf_region_bounds {
    tf_walk walk;
    tf_let_box *boxes;
} tf_region_bounds;

/* A cell that another rank is to get, and its slot in the LET for that rank. */
typedef struct tf_let_node {
    uint32_t cell, rank, slot;
    uint32_t first; /* the slot of its first child or body; TF_NO_CELL if the rank will not open it */
} tf_let_node;

typedef struct tf_let_count {
    uint32_t cells, bodies;
} tf_let_count;

/* Selects the cells of each LET one depth at a time. The roots must be in `nodes` already. */
typedef struct tf_let_selection {
    tf_sources sources;
    tf_opening opening;
    tf_gravity_law law;
    const tf_let_box *boxes;
    uint32_t boxes_per_rank, room;
    tf_let_node *nodes;
    uint32_t *at_depth;   /* the nodes at each depth; if their sum passes the room, none is valid */
    tf_let_count *counts; /* by rank */
} tf_let_selection;

/* Where a LET starts in its sender's buffers, and where it will in its receiver's. */
typedef struct tf_let_offsets {
    size_t leaving_cells, leaving_bodies;
    tf_let_count arriving;
} tf_let_offsets;

/* A cell that is sent without its contents becomes a leaf of so many NaN bodies. A walk that opened it after
 * all would send its targets to the direct sum, and not get a wrong result. */
enum { TF_POISON_BODIES = TF_MIN_LEAF_BODIES };

typedef struct tf_let_packing {
    tf_sources sources;
    const tf_let_node *nodes;
    uint32_t count;
    const tf_let_offsets *offsets; /* by rank */
    tf_cell *cells;
    tf_body *bodies;
    double *softenings; /* if the sources have them */
} tf_let_packing;

/* The forces from the local tree and from the remote LETs, in tree order, where walks are quicker. */
typedef struct tf_force_sum {
    tf_targets targets;
    tf_force *local, *remote; /* the second may be NULL */

    tf_force *force;                           /* by row; it may be `remote` */
    tf_bfloat16 *estimates, *remote_estimates; /* the first become those of the sum; may be NULL */
    double least_acceleration;                 /* see tf_gravity_law */
} tf_force_sum;

TF_INLINE uint32_t tf_region_end(const tf_targets *all, uint32_t region)
{
    return region < all->regions ? all->region_begin[region + 1] : all->count;
}

/* Adds a region's targets first, first + stride, ... to the box and the scale. */
TF_INLINE void tf_bound_targets(const tf_walk *walk, uint32_t region, uint32_t first, uint32_t stride,
                                tf_box *box, tf_force_scale *scale)
{
    const tf_targets *all = &walk->targets;
    for (uint32_t k = all->region_begin[region] + first; k < tf_region_end(all, region); k += stride) {
        const uint32_t index = tf_target_index(all, k);
        *box = tf_join_boxes(*box, tf_box_of(&all->bodies[index]));
        tf_add_to_scale(scale, walk, index);
    }
}

/* It must be stricter than any of the region's groups, so it has twice their margin: see tf_frame_of. */
TF_INLINE tf_let_box tf_let_box_of(const tf_walk *walk, uint32_t region, tf_box box, tf_force_scale scale)
{
    const tf_targets *all = &walk->targets;
    tf_let_box target = {box, 0, 0, 0, {0, 0}};
    if (all->region_begin[region] == all->count)
        return target;
    double softening = walk->sources.point_length;
    for (int s = 0; s < all->classes.count; s++)
        softening = TF_MAX(softening, all->classes.softening[s]);
    const double side = tf_longest_side(&box), least = sqrt(scale.acceleration2),
                 cap = tf_acceleration_cap(scale, 1 / (side + softening));
    target.min_acceleration = TF_MIN(least, cap) / (walk->law.G * walk->sources.mass_unit);
    const uint32_t first = tf_target_index(all, all->region_begin[region]);
    if (all->softenings)
        target.softening = tf_softening_range(all, all->region_begin[region], tf_region_end(all, region), 1);
    target.branch = tf_branch_of(&all->classes, all->bodies, first);
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        target.box.low[a] -= 0x1p-7 * side;
        target.box.high[a] += 0x1p-7 * side;
    }
    return target;
}

/* tf_mac_of_lengths, with a margin for its float32. */
TF_INLINE bool tf_lengths_are_harmless(const tf_let_box *target, const tf_cell *cell, double gap2,
                                       tf_opening opening, tf_softening_kernel shape)
{
    const double most = 1.001 * TF_MAX(target->softening.most, tf_from_bfloat16(cell->softening)),
                 least = target->softening.least, reach = cell->radius + TF_SPLINE_SUPPORT * most;
    return most == 0 || (shape == TF_SPLINE_KERNEL && reach * reach < 0.98 * gap2) ||
           1.5 * cell->mass * (most * most - least * least) <=
               0.9 * TF_LENGTH_SHARE * gap2 *
                   (opening.tolerance * target->min_acceleration * gap2 +
                    opening.monopole_share * cell->mass);
}

/* tf_mac's test for a near leaf of TF_POISON_BODIES, at the box's edge, with a margin for its float32.
 * Softening only makes that easier. */
TF_INLINE bool tf_let_box_accepts(const tf_let_box *target, const tf_cell *cell, tf_opening opening,
                                  const tf_gravity_law *law)
{
    double gap2 = 0;
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        const double apart = cell->centre[a] - 0.5 * (target->box.low[a] + target->box.high[a]),
                     image = law->box > 0 ? cell->centre[a] - law->box * rint(apart * law->per_box)
                                          : cell->centre[a];
        const double below = target->box.low[a] - image, above = image - target->box.high[a];
        const double gap = TF_MAX(TF_MAX(below, above), 0.0);
        gap2 += gap * gap;
    }
    const double radius2 = (double)cell->radius * cell->radius, range = cell->radius + law->cutoff;
    if (law->box > 0 && range * range < 0.98 * gap2)
        return true;
    if (law->box > 0 && !(cell->radius < 0.49 * law->cutoff))
        return false;
    if (!(radius2 < 0.98 * opening.angle * opening.angle * gap2))
        return false;
    const double angle = sqrt(radius2 / gap2),
                 error = cell->mass * (cell->square[0] + cell->square[1] + cell->square[2]) * angle * angle *
                         angle,
                 budget = 0.9 * TF_SHARE_OF_BODY * TF_POISON_BODIES * opening.tolerance *
                          target->min_acceleration * gap2;
    return (error * (TF_OCTUPOLE_WEIGHT + angle) <= budget ||
            error <= 3 * opening.monopole_share * cell->mass) &&
           tf_lengths_are_harmless(target, cell, gap2, opening, law->shape);
}

TF_INLINE bool tf_may_be_opened(const tf_let_box *boxes, const tf_cell *cell, tf_opening opening,
                                const tf_gravity_law *law)
{
    for (uint32_t k = 0; cell->mass > 0 && k < boxes[0].next;)
        if (tf_let_box_accepts(&boxes[k], cell, opening, law))
            k = boxes[k].next;
        else if (boxes[k].next == k + 1)
            return true;
        else
            k++;
    return false;
}

/* Where the nodes of one depth begin. */
TF_INLINE size_t tf_let_nodes_above(const tf_let_selection *selection, uint32_t depth)
{
    size_t nodes = 0;
    while (depth > 0)
        nodes += selection->at_depth[--depth];
    return nodes;
}

/* If node k may be opened, selects its contents. `end` is where the nodes of this depth end. */
TF_INLINE void tf_select_let_children(const tf_let_selection *selection, size_t k, uint32_t depth, size_t end)
{
    tf_let_node *node = &selection->nodes[k];
    tf_let_count *size = &selection->counts[node->rank];
    const tf_cell cell = selection->sources.cells[node->cell];
    if (!tf_may_be_opened(&selection->boxes[(size_t)node->rank * selection->boxes_per_rank], &cell,
                          selection->opening, &selection->law))
        return;
    if (cell.children == 0) {
        node->first = TF_ATOMIC_ADD(&size->bodies, (uint32_t)cell.bodies);
        return;
    }
    node->first = TF_ATOMIC_ADD(&size->cells, (uint32_t)cell.children);
    const size_t next = end + TF_ATOMIC_ADD(&selection->at_depth[depth + 1], (uint32_t)cell.children);
    for (uint32_t child = 0; child < cell.children && next + child < selection->room; child++) {
        const tf_let_node child_node = {cell.first + child, node->rank, node->first + child, TF_NO_CELL};
        selection->nodes[next + child] = child_node;
    }
}

TF_INLINE void tf_pack_let_node(const tf_let_packing *packing, size_t k)
{
    const tf_let_node node = packing->nodes[k];
    const tf_let_offsets *offsets = &packing->offsets[node.rank];
    tf_cell cell = packing->sources.cells[node.cell];
    if (node.first == TF_NO_CELL) {
        cell.first = cell.children = 0;
        cell.bodies = TF_POISON_BODIES;
    } else {
        for (uint32_t body = 0; body < cell.bodies; body++) {
            const size_t slot = offsets->leaving_bodies + node.first + body;
            packing->bodies[slot] = packing->sources.bodies[cell.first + body];
            if (packing->sources.softenings)
                packing->softenings[slot] = packing->sources.softenings[cell.first + body];
        }
        cell.first = node.first + (cell.children > 0 ? offsets->arriving.cells : offsets->arriving.bodies);
    }
    packing->cells[offsets->leaving_cells + node.slot] = cell;
}

TF_INLINE void tf_add_local_and_remote(const tf_force_sum *sum, size_t k)
{
    const uint32_t index = tf_target_index(&sum->targets, (uint32_t)k);
    tf_force force = sum->local[index];
    if (sum->remote)
        tf_add_force(&force, &sum->remote[index]);
    if (sum->remote && sum->estimates) {
        const double local = tf_from_bfloat16(sum->estimates[index]),
                     remote = tf_from_bfloat16(sum->remote_estimates[index]);
        const double *a = sum->local[index].acceleration, *b = sum->remote[index].acceleration,
                     least = sum->least_acceleration,
                     variance = local * local * tf_size2(a, least) + remote * remote * tf_size2(b, least);
        sum->estimates[index] =
            tf_to_bfloat16(variance > 0 ? (float)sqrt(variance / tf_size2(force.acceleration, least)) : 0);
    }
    sum->force[tf_row_of(&sum->targets, index)] = force;
}

#endif
