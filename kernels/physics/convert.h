/* Copies values between tables of any strides, in float64 or float32. */
#ifndef TF_PHYSICS_CONVERT_H
#define TF_PHYSICS_CONVERT_H

#include "kernels/physics/portable.h"

typedef struct tf_strided {
    char *data;
    int64_t row_stride, value_stride; /* in bytes */
    bool is_float32;
    const uint32_t *rows; /* where each row of the conversion lies; NULL: in order */
} tf_strided;

/* to = (from + more) * factor, where `more` may have no data. Only if `to` has none is `from` checked. */
typedef struct tf_conversion {
    uint32_t count;
    int width; /* 1 or 3 */
    tf_strided from, more, to;
    double least;        /* a value that is lower, or is not finite, ... */
    uint32_t *first_bad; /* ... lowers this to its row */
    double factor;       /* of the sum, unless it is 0 */
} tf_conversion;

TF_INLINE char *tf_value_at(const tf_strided *table, size_t k, int column)
{
    return table->data + (int64_t)(table->rows ? table->rows[k] : k) * table->row_stride +
           column * table->value_stride;
}

TF_INLINE double tf_load_value(const tf_strided *table, size_t k, int column)
{
    const void *at = tf_value_at(table, k, column);
    return table->is_float32 ? (double)*(const float *)at : *(const double *)at;
}

/* Returns false for a bad value. */
TF_INLINE bool tf_convert_value(const tf_conversion *work, size_t k, int column)
{
    double value = tf_load_value(&work->from, k, column);
    if (!work->to.data)
        return value >= work->least && isfinite(value);
    if (work->more.data)
        value += tf_load_value(&work->more, k, column);
    value = work->factor != 0 ? value * work->factor : value;
    void *at = tf_value_at(&work->to, k, column);
    if (work->to.is_float32)
        *(float *)at = (float)value;
    else
        *(double *)at = value;
    return true;
}

#endif
