/* Moves rows of any width through a list of indices. */
#ifndef TF_PHYSICS_GATHER_H
#define TF_PHYSICS_GATHER_H

#include "kernels/physics/portable.h"

/* A gather sets to[k] = from[index[k]], and a scatter to[index[k]] = from[k]. */
typedef struct tf_gather {
    const uint32_t *index;
    uint32_t count;
    size_t row_bytes;
    const void *from;
    void *to;
    const void *more; /* may be NULL; otherwise a gather takes it to follow ... */
    uint32_t rows;    /* ... so many rows of `from` */
} tf_gather;

TF_INLINE const char *tf_row_to_read(const tf_gather *move, bool is_scatter, uint32_t k)
{
    const uint32_t row = is_scatter ? k : move->index[k];
    return move->more && row >= move->rows ? (const char *)move->more + (row - move->rows) * move->row_bytes
                                           : (const char *)move->from + row * move->row_bytes;
}

TF_INLINE char *tf_row_to_write(const tf_gather *move, bool is_scatter, uint32_t k)
{
    return (char *)move->to + (is_scatter ? move->index[k] : k) * move->row_bytes;
}

/* Finds the inverse of a permutation. */
typedef struct tf_inversion {
    const uint32_t *index;
    uint32_t count, *inverse;
} tf_inversion;

TF_INLINE void tf_invert(const tf_inversion *inversion, size_t k)
{
    inversion->inverse[inversion->index[k]] = (uint32_t)k;
}

#endif
