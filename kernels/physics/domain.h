/* The kernels for the domain decomposition and for migration. src/domain drives them. */
#ifndef TF_PHYSICS_DOMAIN_H
#define TF_PHYSICS_DOMAIN_H

#include "kernels/physics/keys.h"

/* Who owns which body. */
typedef struct tf_decomposition {
    tf_box grid;
    bool is_by_index;     /* a body's global index stands for its Morton key */
    const uint64_t *cuts; /* the lowest key of each rank, and an end */
    uint32_t ranks;
} tf_decomposition;

/* One rank's bodies. */
typedef struct tf_local_rows {
    uint32_t count, rank;
    const tf_body *bodies;
    const uint64_t *global_indices;
    const uint8_t *levels; /* may be NULL */
} tf_local_rows;

typedef struct tf_sample_point {
    tf_body body;
    uint64_t global_index;
    int64_t level;
} tf_sample_point;

/* Lists, in no particular order, the bodies whose global index hashes to at most `highest_hash`. */
typedef struct tf_domain_sampling {
    tf_local_rows local;
    uint64_t highest_hash;
    tf_sample_point *points;
    uint32_t room, *count; /* the count is added to, and may pass the room */
} tf_domain_sampling;

/* Lists, in no particular order, the rows that belong to other ranks. A key is the owner * 2^32 + the row. */
typedef struct tf_leaver_list {
    tf_local_rows local;
    tf_decomposition domains;
    uint64_t *keys;
    uint32_t *rows, *count; /* the count is added to */
} tf_leaver_list;

/* Lists the rows that stay or arrive, by global index. Arrivals are numbered on from the last row. */
typedef struct tf_merge_order {
    tf_local_rows local;
    uint32_t leaving, arriving;
    const uint64_t *gone, *come; /* their global indices, ascending */
    const uint64_t *arrivals;    /* the same as `come`, in their order of arrival */
    uint32_t *order;
} tf_merge_order;

TF_INLINE uint64_t tf_decomposition_key(const tf_decomposition *domains, const tf_body *body,
                                        uint64_t global_index)
{
    return domains->is_by_index ? global_index : tf_morton_key(body, &domains->grid, TF_KEY_LEVELS);
}

TF_INLINE uint32_t tf_owner_of(const tf_decomposition *domains, uint64_t key)
{
    return tf_first_key_from(domains->cuts, 1, domains->ranks, key + 1) - 1;
}

/* Multiples of the golden ratio spread more evenly than random numbers, and never align with a lattice. */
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
    const uint64_t key = tf_decomposition_key(&list->domains, &all->bodies[row], all->global_indices[row]),
                   *own = &list->domains.cuts[all->rank];
    if (key >= own[0] && key < own[1])
        return;
    const uint32_t slot = TF_ATOMIC_ADD(list->count, 1U);
    list->keys[slot] = (uint64_t)tf_owner_of(&list->domains, key) << 32 | row;
    list->rows[slot] = (uint32_t)row;
}

TF_INLINE void tf_order_staying_row(const tf_merge_order *merge, size_t row)
{
    const uint64_t global_index = merge->local.global_indices[row];
    const uint32_t gone = tf_first_key_from(merge->gone, 0, merge->leaving, global_index);
    if (gone == merge->leaving || merge->gone[gone] != global_index)
        merge->order[row - gone + tf_first_key_from(merge->come, 0, merge->arriving, global_index)] =
            (uint32_t)row;
}

TF_INLINE void tf_order_arriving_row(const tf_merge_order *merge, size_t k)
{
    const tf_local_rows *all = &merge->local;
    const uint64_t global_index = merge->arrivals[k];
    const uint32_t staying = tf_first_key_from(all->global_indices, 0, all->count, global_index) -
                             tf_first_key_from(merge->gone, 0, merge->leaving, global_index);
    merge->order[staying + tf_first_key_from(merge->come, 0, merge->arriving, global_index)] =
        all->count + (uint32_t)k;
}

#endif
