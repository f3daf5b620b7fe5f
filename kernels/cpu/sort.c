/* A stable sample sort. One pass deals the keys into buckets of about equal size, and each bucket is then
 * sorted by one thread, within its own cache. */
#include <string.h>

#include "kernels/cpu/internal.h"
#include "kernels/physics/tree.h"

enum { BUCKETS = 256, SAMPLES = 8 * BUCKETS, MAX_CHUNKS = 128, LEAST_CHUNK = 8192, FEW = 24 };

typedef struct items {
    uint64_t *keys;
    uint32_t *order;
} items;

/* Lies in the workspace. */
typedef struct dealing {
    uint64_t least_key[BUCKETS];
    uint32_t begin[BUCKETS + 1];
    uint32_t slots[MAX_CHUNKS][BUCKETS]; /* first how many a chunk has for a bucket, then where they go */
    uint8_t bucket_of[];
} dealing;

static items from(items all, size_t first)
{
    return (items){all.keys + first, all.order + first};
}

/* `to` may be `source`. */
static void sort_by_insertion(items source, items to, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const uint64_t key = source.keys[i];
        const uint32_t row = source.order[i];
        size_t slot = i;
        for (; slot > 0 && to.keys[slot - 1] > key; slot--) {
            to.keys[slot] = to.keys[slot - 1];
            to.order[slot] = to.order[slot - 1];
        }
        to.keys[slot] = key;
        to.order[slot] = row;
    }
}

/* A radix sort from the highest bit that differs. The result is in `other` if `ends_in_other`. */
static void sort_by_digits(items source, items other, size_t count, bool ends_in_other)
{
    enum { DIGIT_BITS = 7, DIGITS = 1 << DIGIT_BITS };
    uint64_t differing = 0;
    for (size_t i = 1; count > FEW && i < count; i++)
        differing |= source.keys[i] ^ source.keys[0];
    if (differing == 0) {
        sort_by_insertion(source, ends_in_other ? other : source, count);
        return;
    }
    const int shift = TF_MAX(64 - TF_LEADING_ZEROS(differing) - DIGIT_BITS, 0);
    uint32_t next[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        next[(source.keys[i] >> shift) % DIGITS + 1]++;
    for (int digit = 1; digit < DIGITS; digit++)
        next[digit] += next[digit - 1];
    for (size_t i = 0; i < count; i++) {
        const uint32_t slot = next[(source.keys[i] >> shift) % DIGITS]++;
        other.keys[slot] = source.keys[i];
        other.order[slot] = source.order[i];
    }
    for (uint32_t digit = 0, begin = 0; digit < DIGITS; begin = next[digit++])
        if (next[digit] > begin)
            sort_by_digits(from(other, begin), from(source, begin), next[digit] - begin, !ends_in_other);
}

static void choose_buckets(dealing *deal, const uint64_t *keys, size_t count)
{
    uint64_t sample[2][SAMPLES];
    uint32_t unused[2][SAMPLES] = {0};
    for (size_t k = 0; k < SAMPLES; k++)
        sample[0][k] = keys[count * k / SAMPLES];
    sort_by_digits((items){sample[0], unused[0]}, (items){sample[1], unused[1]}, SAMPLES, false);
    for (int bucket = 0; bucket < BUCKETS; bucket++)
        deal->least_key[bucket] = sample[0][bucket * (SAMPLES / BUCKETS)];
}

static unsigned find_bucket(const dealing *deal, uint64_t key)
{
    unsigned bucket = 0;
    TF_UNROLL
    for (unsigned half = BUCKETS / 2; half > 0; half /= 2)
        bucket += half * (key >= deal->least_key[bucket + half]);
    return bucket;
}

/* Rows are still in the last tree's order, so most go to the same bucket as the one before. The last
 * bucket has no upper bound to test, so its keys are always searched for. */
static void count_chunk(dealing *deal, const uint64_t *keys, size_t chunk, size_t begin, size_t end)
{
    memset(deal->slots[chunk], 0, sizeof deal->slots[chunk]);
    unsigned bucket = 0;
    for (size_t i = begin; i < end; i++) {
        if (bucket == BUCKETS - 1 || keys[i] < deal->least_key[bucket] ||
            keys[i] >= deal->least_key[bucket + 1])
            bucket = find_bucket(deal, keys[i]);
        deal->bucket_of[i] = (uint8_t)bucket;
        deal->slots[chunk][bucket]++;
    }
}

static void assign_slots(dealing *deal, size_t chunks)
{
    uint32_t next = 0;
    for (int bucket = 0; bucket < BUCKETS; bucket++) {
        deal->begin[bucket] = next;
        for (size_t chunk = 0; chunk < chunks; chunk++) {
            const uint32_t count = deal->slots[chunk][bucket];
            deal->slots[chunk][bucket] = next;
            next += count;
        }
    }
    deal->begin[BUCKETS] = next;
}

static void deal_chunk(dealing *deal, items source, items to, size_t chunk, size_t begin, size_t end)
{
    for (size_t i = begin; i < end; i++) {
        const uint32_t slot = deal->slots[chunk][deal->bucket_of[i]]++;
        to.keys[slot] = source.keys[i];
        to.order[slot] = source.order[i];
    }
}

tf_status tf_cpu_sort(tf_device *device, const tf_sort *sort, tf_error *error)
{
    const items home = {sort->keys, sort->order}, spare = {sort->spare_keys, sort->spare_order};
    const size_t count = sort->count, chunks = TF_MIN(count / LEAST_CHUNK, MAX_CHUNKS);
    if (chunks == 0) {
        sort_by_digits(home, spare, count, false);
        return TF_OK;
    }
    dealing *deal = sort->workspace;
    choose_buckets(deal, home.keys, count);
#pragma omp parallel num_threads(tf_threads_for(device, count))
    {
#pragma omp for
        for (size_t chunk = 0; chunk < chunks; chunk++)
            count_chunk(deal, home.keys, chunk, count * chunk / chunks, count * (chunk + 1) / chunks);
#pragma omp single
        assign_slots(deal, chunks);
#pragma omp for
        for (size_t chunk = 0; chunk < chunks; chunk++)
            deal_chunk(deal, home, spare, chunk, count * chunk / chunks, count * (chunk + 1) / chunks);
#pragma omp for schedule(dynamic)
        for (int bucket = 0; bucket < BUCKETS; bucket++) {
            const uint32_t begin = deal->begin[bucket];
            sort_by_digits(from(spare, begin), from(home, begin), deal->begin[bucket + 1] - begin, true);
        }
    }
    return TF_OK;
}
