/* A view of a table of numbers in host memory. */
#ifndef TF_BASE_ARRAY_H
#define TF_BASE_ARRAY_H

#include <stddef.h>

typedef enum tf_type { TF_FLOAT64, TF_FLOAT32, TF_INT64, TF_UINT64, TF_INT32, TF_UINT32, TF_UINT8 } tf_type;

typedef struct tf_array {
    tf_type type;
    size_t rows;
    size_t columns; /* 0: a list of `rows` values, or a scalar if that is 0 too */
    size_t stride;  /* values from one row to the next; 0: they are packed */
    void *data;
} tf_array;

static inline size_t tf_type_bytes(tf_type type)
{
    return type == TF_FLOAT64 || type == TF_INT64 || type == TF_UINT64 ? 8 : type == TF_UINT8 ? 1 : 4;
}

static inline size_t tf_row_values(const tf_array *array)
{
    return array->columns > 0 ? array->columns : 1;
}

static inline size_t tf_array_bytes(const tf_array *packed)
{
    return packed->rows * tf_row_values(packed) * tf_type_bytes(packed->type);
}

#endif
