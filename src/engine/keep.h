/* Values on the host that checkpoints hold, besides the store. These calls are for a plan. */
#ifndef TF_ENGINE_KEEP_H
#define TF_ENGINE_KEEP_H

#include "src/engine/run.h"

/* Makes a value part of every checkpoint. In a resumed run it is restored at once. */
void tf_keep(tf_run *run, const char *owner, const char *name, tf_array value, const int64_t *rows_in_use);

/* For a value that checkpoints have held since some format version. From an earlier one it stays as it is. */
void tf_keep_since(tf_run *run, int version, const char *owner, const char *name, tf_array value);

/* For a value that means something only to as many ranks as wrote it. On any other number it stays as it is.
 */
void tf_keep_for_ranks(tf_run *run, const char *owner, const char *name, tf_array value);

#define TF_TYPE_OF(value) _Generic((value), double : TF_FLOAT64, int64_t : TF_INT64)
#define TF_KEEP(run, owner, name, value)                                                                     \
    tf_keep(run, owner, name, (tf_array){TF_TYPE_OF(value), 1, .data = &(value)}, NULL)
#define TF_KEEP_ARRAY(run, owner, name, values)                                                              \
    tf_keep(run, owner, name, (tf_array){TF_TYPE_OF((values)[0]), TF_COUNT(values), .data = (values)}, NULL)

#endif
