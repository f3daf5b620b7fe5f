#include "src/comm/splitters.h"

#include <string.h>

size_t tf_keys_below(const uint64_t *keys, size_t count, uint64_t key)
{
    size_t low = 0;
    while (low < count) {
        const size_t middle = low + (count - low) / 2;
        if (keys[middle] < key)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* Each round decides one bit of every quantile. */
tf_status tf_find_splitters(tf_comm *comm, tf_sorted_keys sorted, const int64_t *wanted, size_t count,
                            uint64_t *found, tf_error *error)
{
    int64_t weights[count];
    memset(found, 0, count * sizeof *found);
    for (uint64_t bit = (uint64_t)1 << 63; bit > 0; bit >>= 1) {
        for (size_t k = 0; k < count; k++) {
            const size_t below = tf_keys_below(sorted.keys, sorted.count, found[k] | bit);
            weights[k] = sorted.weight_below ? sorted.weight_below[below] : (int64_t)below;
        }
        TF_TRY(tf_comm_allreduce(comm, TF_SUM, weights, count, error));
        for (size_t k = 0; k < count; k++)
            found[k] |= weights[k] <= wanted[k] ? bit : 0;
    }
    return TF_OK;
}
