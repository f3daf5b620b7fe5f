/* One body's part in a move between ranks. */
#ifndef TF_PHYSICS_DOMAIN_H
#define TF_PHYSICS_DOMAIN_H

#include "kernels/physics/keys.h"
#include "kernels/physics/sharing_kernels.h"

TF_INLINE uint64_t tf_decomposition_key(const tf_decomposition *decomposition, const tf_body *body,
                                        uint64_t global_index)
{
    return decomposition->is_by_index ? global_index
                                      : tf_morton_key(body, &decomposition->grid, TF_KEY_LEVELS);
}

TF_INLINE uint32_t tf_owner_of(const tf_decomposition *decomposition, uint64_t key)
{
    return tf_first_key_from(decomposition->cuts, 1, decomposition->ranks, key + 1) - 1;
}

/* Multiples of the golden ratio spread more evenly than random numbers, and fall in with no lattice. */
TF_INLINE void tf_sample_row(const tf_domain_sampling *sampling, size_t row)
{
    const tf_local_rows *all = &sampling->local;
    if (all->global_indices[row] * 0x9e3779b97f4a7c15U > sampling->highest_hash)
        return;
    const uint32_t slot = TF_ATOMIC_ADD(sampling->count, 1U);
    const tf_sample_point point = {all->bodies[row], all->global_indices[row],
                                   all->levels ? all->levels[row] : 0};
    if (slot < sampling->room)
        sampling->points[slot] = point;
}

TF_INLINE void tf_list_if_leaving(const tf_leaver_list *list, size_t row)
{
    const tf_local_rows *all = &list->local;
    const uint64_t key = tf_decomposition_key(&list->decomposition, &all->bodies[row],
                                              all->global_indices[row]),
                   *own = &list->decomposition.cuts[all->rank];
    if (key >= own[0] && key < own[1])
        return;
    const uint32_t slot = TF_ATOMIC_ADD(list->count, 1U);
    list->keys[slot] = (uint64_t)tf_owner_of(&list->decomposition, key) << 32 | row;
    list->rows[slot] = (uint32_t)row;
}

TF_INLINE void tf_order_staying_row(const tf_merge_order *merge, size_t row)
{
    const uint64_t global_index = merge->local.global_indices[row];
    const uint32_t gone = tf_first_key_from(merge->gone, 0, merge->leaving, global_index);
    if (gone == merge->leaving || merge->gone[gone] != global_index)
        merge->table[row - gone + tf_first_key_from(merge->come, 0, merge->arriving, global_index)] =
            (uint32_t)row;
}

TF_INLINE void tf_order_arriving_row(const tf_merge_order *merge, size_t k)
{
    const tf_local_rows *all = &merge->local;
    const uint64_t global_index = merge->arrivals[k];
    const uint32_t staying = tf_first_key_from(all->global_indices, 0, all->count, global_index) -
                             tf_first_key_from(merge->gone, 0, merge->leaving, global_index);
    merge->table[staying + tf_first_key_from(merge->come, 0, merge->arriving, global_index)] =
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
