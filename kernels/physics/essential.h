/* The part of a tree that the targets of another rank can come to need. */
#ifndef TF_PHYSICS_ESSENTIAL_H
#define TF_PHYSICS_ESSENTIAL_H

#include "kernels/physics/frame.h"
#include "kernels/physics/sharing_kernels.h"

TF_INLINE void tf_mark_edge(const tf_edge_marking *marking, size_t k)
{
    if (k > 0 && marking->edges[k] == marking->edges[k - 1])
        return;
    uint8_t *mark = &marking->marks[marking->edges[k]];
    TF_ATOMIC_ADD(&marking->report->groups, *mark == TF_NO_MARK ? 1U : 0U);
    TF_ATOMIC_ADD(&marking->report->regions, *mark != TF_REGION_MARK ? 1U : 0U);
    *mark = TF_REGION_MARK;
}

/* Takes in every so-manyth target of a region. */
TF_INLINE void tf_survey_targets(const tf_walk *walk, uint32_t region, uint32_t first, uint32_t stride,
                                 tf_box *box, tf_scale *scale)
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
TF_INLINE tf_zone tf_zone_of(const tf_walk *walk, uint32_t region, tf_box box, tf_scale scale)
{
    const tf_targets *all = &walk->targets;
    tf_zone zone = {box, 0, 0, 0};
    if (all->region_begin[region] == all->count)
        return zone;
    double softening = walk->sources.point_length;
    for (int s = 0; s < all->species.count; s++)
        softening = TF_MAX(softening, all->species.softening[s]);
    const double side = tf_longest_side(&box), pull = sqrt(scale.pull2),
                 cap = scale.depth / (side + softening);
    zone.pull = TF_MIN(pull, cap) / (walk->law.G * walk->sources.mass_unit);
    zone.species = (uint32_t)tf_species_of(&all->species, tf_target_index(all, all->region_begin[region]));
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        zone.box.low[a] -= 0x1p-7 * side;
        zone.box.high[a] += 0x1p-7 * side;
    }
    return zone;
}

/* The test that tf_judge puts a leaf to, with a margin for its float32. Softening only makes that easier. */
TF_INLINE bool tf_zone_accepts(const tf_zone *zone, const tf_cell *cell, tf_opening opening)
{
    double gap2 = 0;
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        const double below = zone->box.low[a] - cell->centre[a], above = cell->centre[a] - zone->box.high[a];
        const double gap = TF_MAX(TF_MAX(below, above), 0.0);
        gap2 += gap * gap;
    }
    const double radius2 = (double)cell->radius * cell->radius;
    if (!(radius2 < 0.98 * opening.angle * opening.angle * gap2))
        return false;
    const double angle2 = radius2 / gap2,
                 moment = cell->mass * (cell->square[0] + cell->square[1] + cell->square[2]);
    const double allowed = 3 * (opening.of_total * zone->pull * gap2 + opening.of_own * cell->mass);
    return moment * moment * angle2 * angle2 * angle2 <= allowed * allowed;
}

TF_INLINE bool tf_may_be_opened(const tf_zone *zones, const tf_cell *cell, tf_opening opening)
{
    for (uint32_t k = 0; cell->mass > 0 && k < zones[0].next;)
        if (tf_zone_accepts(&zones[k], cell, opening))
            k = zones[k].next;
        else if (zones[k].next == k + 1)
            return true;
        else
            k++;
    return false;
}

/* Where the picks of one depth begin. */
TF_INLINE size_t tf_picks_above(const tf_picking *picking, uint32_t depth)
{
    size_t picks = 0;
    while (depth > 0)
        picks += picking->at_depth[--depth];
    return picks;
}

/* `end` is that of the picks of this depth. */
TF_INLINE void tf_judge_pick(const tf_picking *picking, size_t k, uint32_t depth, size_t end)
{
    tf_pick *pick = &picking->picks[k];
    tf_parcel *parcel = &picking->parcels[pick->rank];
    const tf_cell cell = picking->sources.cells[pick->cell];
    if (!tf_may_be_opened(&picking->zones[(size_t)pick->rank * picking->zones_per_rank], &cell,
                          picking->opening))
        return;
    if (cell.children == 0) {
        pick->first = TF_ATOMIC_ADD(&parcel->bodies, (uint32_t)cell.bodies);
        return;
    }
    pick->first = TF_ATOMIC_ADD(&parcel->cells, (uint32_t)cell.children);
    const size_t next = end + TF_ATOMIC_ADD(&picking->at_depth[depth + 1], (uint32_t)cell.children);
    for (uint32_t child = 0; child < cell.children && next + child < picking->room; child++) {
        const tf_pick picked = {cell.first + child, pick->rank, pick->first + child, TF_NO_CELL};
        picking->picks[next + child] = picked;
    }
}

TF_INLINE void tf_pack_pick(const tf_packing *packing, size_t k)
{
    const tf_pick pick = packing->picks[k];
    const tf_address *address = &packing->addresses[pick.rank];
    tf_cell cell = packing->sources.cells[pick.cell];
    if (pick.first == TF_NO_CELL) {
        cell.first = cell.children = 0;
        cell.bodies = TF_POISON_BODIES;
    } else {
        for (uint32_t body = 0; body < cell.bodies; body++)
            packing->bodies[address->leaving_bodies + pick.first + body] =
                packing->sources.bodies[cell.first + body];
        cell.first = pick.first + (cell.children > 0 ? address->arriving.cells : address->arriving.bodies);
    }
    packing->cells[address->leaving_cells + pick.slot] = cell;
}

TF_INLINE void tf_recall_field(const tf_field_pair *pair, size_t k)
{
    const uint32_t index = tf_target_index(&pair->targets, (uint32_t)k);
    pair->identity[index] = index;
    if (pair->field)
        pair->foreign[index] = pair->field[pair->targets.row[index]];
}

TF_INLINE void tf_add_pair(const tf_field_pair *pair, size_t k)
{
    const uint32_t index = tf_target_index(&pair->targets, (uint32_t)k);
    tf_field field = pair->own[index];
    if (pair->foreign)
        tf_add_field(&field, &pair->foreign[index]);
    if (pair->foreign && pair->estimates) {
        const double own = pair->estimates[index], foreign = pair->foreign_estimates[index];
        const double *a = pair->own[index].acceleration, *b = pair->foreign[index].acceleration,
                     variance = own * own * tf_inner(a, a) + foreign * foreign * tf_inner(b, b);
        pair->estimates[index] =
            variance > 0 ? (float)sqrt(variance / tf_inner(field.acceleration, field.acceleration)) : 0;
    }
    pair->field[pair->targets.row ? pair->targets.row[index] : index] = field;
}

#endif
