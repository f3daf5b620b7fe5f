/* A stable radix sort. Threads take whole chunks, and the result does not depend on their number. */
#include <string.h>

#include "kernels/cpu/internal.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, MAX_CHUNKS = 256, LEAST_CHUNK = 4096 };

typedef struct pass {
    const uint64_t *keys;
    const uint32_t *order;
    uint64_t *sorted_keys;
    uint32_t *sorted_order;
    uint32_t (*places)[DIGITS]; /* for each chunk: first the count of each digit, then where it goes */
    size_t count, chunks;
    int shift;
} pass;

static size_t chunk_begin(const pass *p, size_t chunk)
{
    return p->count * chunk / p->chunks;
}

static void count_digits(const pass *p, size_t chunk)
{
    uint32_t *counts = p->places[chunk];
    memset(counts, 0, sizeof p->places[chunk]);
    for (size_t i = chunk_begin(p, chunk), end = chunk_begin(p, chunk + 1); i < end; i++)
        counts[p->keys[i] >> p->shift & (DIGITS - 1)]++;
}

static void place_digits(const pass *p)
{
    uint32_t next = 0;
    for (int digit = 0; digit < DIGITS; digit++)
        for (size_t chunk = 0; chunk < p->chunks; chunk++) {
            const uint32_t count = p->places[chunk][digit];
            p->places[chunk][digit] = next;
            next += count;
        }
}

static void move_chunk(const pass p, size_t chunk)
{
    for (size_t i = chunk_begin(&p, chunk), end = chunk_begin(&p, chunk + 1); i < end; i++) {
        const uint32_t place = p.places[chunk][p.keys[i] >> p.shift & (DIGITS - 1)]++;
        p.sorted_keys[place] = p.keys[i];
        p.sorted_order[place] = p.order[i];
    }
}

tf_status tf_cpu_sort(tf_device *device, const tf_tree *tree, tf_error *error)
{
    uint64_t *const keys[2] = {tree->keys, tree->spare_keys};
    uint32_t *const order[2] = {tree->order, tree->spare_order};
    const size_t chunks = TF_MIN(tree->count / LEAST_CHUNK + 1, MAX_CHUNKS);
    /* An even number of passes leaves the result where the input was. */
#pragma omp parallel num_threads(tf_threads_for(device, tree->count))
    for (int round = 0; round < 64 / DIGIT_BITS; round++) {
        const int from = round % 2, to = 1 - from;
        const pass p = {keys[from],      order[from], keys[to], order[to],
                        tree->workspace, tree->count, chunks,   round * DIGIT_BITS};
#pragma omp for
        for (size_t chunk = 0; chunk < chunks; chunk++)
            count_digits(&p, chunk);
#pragma omp single
        place_digits(&p);
#pragma omp for
        for (size_t chunk = 0; chunk < chunks; chunk++)
            move_chunk(p, chunk);
    }
    return TF_OK;
}
