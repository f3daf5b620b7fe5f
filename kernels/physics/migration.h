/* One body's part in a move between ranks. */
#ifndef TF_PHYSICS_MIGRATION_H
#define TF_PHYSICS_MIGRATION_H

#include "kernels/physics/keys.h"
#include "kernels/physics/sharing_kernels.h"

TF_INLINE uint64_t tf_division_key(const tf_division *division, const tf_body *body, uint64_t place)
{
    return division->is_by_place ? place : tf_morton_key(body, &division->grid, TF_KEY_LEVELS);
}

TF_INLINE uint32_t tf_owner_of(const tf_division *division, uint64_t key)
{
    return tf_first_key_from(division->cuts, 1, division->ranks, key + 1) - 1;
}

/* Multiples of the golden ratio spread more evenly than random numbers, and fall in with no lattice. */
TF_INLINE void tf_poll_row(const tf_poll *poll, size_t row)
{
    const tf_residents *all = &poll->residents;
    if (all->places[row] * 0x9e3779b97f4a7c15U > poll->highest_hash)
        return;
    const uint32_t slot = TF_ATOMIC_ADD(poll->count, 1U);
    const tf_respondent respondent = {all->bodies[row], all->places[row], all->levels ? all->levels[row] : 0};
    if (slot < poll->room)
        poll->respondents[slot] = respondent;
}

TF_INLINE void tf_list_if_leaving(const tf_departure *departure, size_t row)
{
    const tf_residents *all = &departure->residents;
    const uint64_t key = tf_division_key(&departure->division, &all->bodies[row], all->places[row]),
                   *own = &departure->division.cuts[all->rank];
    if (key >= own[0] && key < own[1])
        return;
    const uint32_t slot = TF_ATOMIC_ADD(departure->count, 1U);
    departure->keys[slot] = (uint64_t)tf_owner_of(&departure->division, key) << 32 | row;
    departure->rows[slot] = (uint32_t)row;
}

TF_INLINE void tf_seat_resident(const tf_seating *seating, size_t row)
{
    const uint64_t place = seating->residents.places[row];
    const uint32_t gone = tf_first_key_from(seating->gone, 0, seating->leaving, place);
    if (gone == seating->leaving || seating->gone[gone] != place)
        seating->table[row - gone + tf_first_key_from(seating->come, 0, seating->arriving, place)] =
            (uint32_t)row;
}

TF_INLINE void tf_seat_arrival(const tf_seating *seating, size_t k)
{
    const tf_residents *all = &seating->residents;
    const uint64_t place = seating->arrivals[k];
    const uint32_t staying = tf_first_key_from(all->places, 0, all->count, place) -
                             tf_first_key_from(seating->gone, 0, seating->leaving, place);
    seating->table[staying + tf_first_key_from(seating->come, 0, seating->arriving, place)] =
        all->count + (uint32_t)k;
}

TF_INLINE void tf_move_row(const tf_row_move *move, size_t k)
{
    const bool is_beyond = move->table[k] >= move->rows;
    const size_t row = move->table[k] - (is_beyond ? move->rows : 0),
                 words = move->row_bytes / sizeof(uint64_t);
    const void *from = is_beyond ? move->beyond : move->from;
    if (words == 0)
        ((uint8_t *)move->to)[k] = ((const uint8_t *)from)[row];
    for (size_t word = 0; word < words; word++)
        ((uint64_t *)move->to)[k * words + word] = ((const uint64_t *)from)[row * words + word];
}

TF_INLINE void tf_find_key(const tf_key_search *search, size_t k)
{
    search->found[k] = tf_first_key_from(search->keys, 0, search->key_count, search->wanted[k]);
}

#endif
