/* A view of a table of numbers in host memory. */
#ifndef TF_BASE_ARRAY_H
#define TF_BASE_ARRAY_H

#include <stddef.h>

/* Checkpoints hold these numbers. */
typedef enum tf_type {
    TF_FLOAT64,
    TF_FLOAT32,
    TF_INT64,
    TF_UINT64,
    TF_INT32,
    TF_UINT32,
    TF_UINT8,
    TF_INT8,
    TF_INT16,
    TF_UINT16,
    TF_BOOL,
    TF_VALUE_TYPES
} tf_type;

/* NumPy's name for the type. */
static inline const char *tf_type_name(tf_type type)
{
    static const char *const names[TF_VALUE_TYPES] = {"float64", "float32", "int64", "uint64",
                                                      "int32",   "uint32",  "uint8", "int8",
                                                      "int16",   "uint16",  "bool"};
    return names[type];
}

typedef struct tf_array {
    tf_type type;
    size_t rows;
    size_t columns; /* 0: a list of `rows` values, or a scalar if that is 0 too */
    size_t stride;  /* values from one row to the next; 0: they are packed */
    void *data;
} tf_array;

/* Some consecutive rows. */
typedef struct tf_window {
    size_t first, count;
} tf_window;

/* One of so many shares, which differ by at most one row. */
static inline tf_window tf_share(size_t rows, int share, int shares)
{
    const size_t k = (size_t)share, each = rows / (size_t)shares, spare = rows % (size_t)shares;
    return (tf_window){k * each + (k < spare ? k : spare), each + (k < spare)};
}

static inline tf_window tf_overlap(tf_window a, tf_window b)
{
    const size_t first = a.first > b.first ? a.first : b.first,
                 end = a.first + a.count < b.first + b.count ? a.first + a.count : b.first + b.count;
    return (tf_window){first, end > first ? end - first : 0};
}

static inline size_t tf_type_bytes(tf_type type)
{
    static const unsigned char bytes[TF_VALUE_TYPES] = {8, 4, 8, 8, 4, 4, 1, 1, 2, 2, 1};
    return bytes[type];
}

static inline size_t tf_row_values(const tf_array *array)
{
    return array->columns > 0 ? array->columns : 1;
}

static inline size_t tf_row_bytes(const tf_array *packed)
{
    return tf_row_values(packed) * tf_type_bytes(packed->type);
}

static inline size_t tf_array_bytes(const tf_array *packed)
{
    return packed->rows * tf_row_bytes(packed);
}

#endif
