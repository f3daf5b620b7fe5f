/* Splitters: quantiles of keys that are spread over the ranks, found without moving the keys. */
#ifndef TF_COMM_SPLITTERS_H
#define TF_COMM_SPLITTERS_H

#include "src/comm/comm.h"

/* One rank's keys. */
typedef struct tf_sorted_keys {
    size_t count;
    const uint64_t *keys;        /* ascending, and below UINT64_MAX */
    const int64_t *weight_below; /* count + 1 sums; NULL if each key weighs 1 */
} tf_sorted_keys;

/* How many of the keys are below `key`. */
size_t tf_keys_below(const uint64_t *keys, size_t count, uint64_t key);

/* For each wanted weight, the highest key below which all ranks together have no more than that. */
TF_STATUS tf_find_splitters(tf_comm *comm, tf_sorted_keys sorted, const int64_t *wanted, size_t count,
                            uint64_t *found, tf_error *error);

#endif
