#include "src/gravity/error_sample.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/physics/random.h"
#include "src/gravity/direct.h"

enum { QUICK_BODIES = 256, FULL_BODIES = 2048, FULL_BODIES_OF_EACH = 1024 };

/* Ranks add these up as four float64 values. */
typedef struct tf_sampled_point {
    double position[3], potential;
} point;

typedef struct tf_weighted_error {
    double error, bodies; /* that it stands for */
} weighted_error;

static int64_t total_of(const tf_error_sample *sample)
{
    int64_t total = 0;
    for (int p = 0; p < sample->populations; p++)
        total += sample->bodies[p];
    return total;
}

static uint32_t count_of(const tf_error_sample *sample, int population, tf_sample_size size)
{
    const double bodies = (double)sample->bodies[population],
                 share = FULL_BODIES * bodies / (double)total_of(sample);
    return (uint32_t)fmin(size == TF_QUICK_SAMPLE ? QUICK_BODIES : fmax(share, FULL_BODIES_OF_EACH), bodies);
}

uint32_t tf_error_sample_count(const tf_error_sample *sample, tf_sample_size size)
{
    uint32_t count = 0;
    for (int p = 0; p < sample->populations; p++)
        count += count_of(sample, p, size);
    return count;
}

tf_status tf_error_sample_open(tf_error_sample *sample, const int64_t *bodies, int populations,
                               tf_error *error)
{
    sample->populations = populations;
    memcpy(sample->bodies, bodies, (size_t)populations * sizeof *bodies);
    const size_t room = tf_error_sample_count(sample, TF_FULL_SAMPLE) + 1;
    sample->errors = malloc(room * sizeof *sample->errors);
    sample->rows = malloc(room * sizeof *sample->rows);
    sample->entries = malloc(room * sizeof *sample->entries);
    sample->direct = malloc(room * sizeof *sample->direct);
    sample->fetched = malloc(room * sizeof *sample->fetched);
    sample->points = malloc(room * sizeof *sample->points);
    sample->sorted = malloc(room * sizeof *sample->sorted);
    return sample->errors && sample->rows && sample->entries && sample->direct && sample->fetched &&
                   sample->points && sample->sorted
               ? TF_OK
               : TF_OUT_OF_MEMORY(error);
}

void tf_error_sample_free(tf_error_sample *sample)
{
    free(sample->errors);
    free(sample->rows);
    free(sample->entries);
    free(sample->direct);
    free(sample->fetched);
    free(sample->points);
    free(sample->sorted);
}

/* A pass through one population's members, which are numbered rank by rank. It takes one at random from each
 * of as many equal ranges as the population has entries. */
typedef struct cursor {
    uint64_t members, seen, wanted;
    uint32_t entry;
} cursor;

static void aim_at_entry(cursor *at, const tf_error_sample *sample, int population, uint64_t seed)
{
    const uint64_t k = at->entry - sample->begin[population],
                   ranges = sample->begin[population + 1] - sample->begin[population];
    at->wanted = UINT64_MAX;
    if (k < ranges) {
        const uint64_t first = at->members * k / ranges, end = at->members * (k + 1) / ranges;
        tf_random random = tf_random_stream(seed, at->entry);
        /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): there are no more ranges than members. */
        at->wanted = first + tf_random_bits(&random) % (end - first);
    }
}

enum { PIECE = 1 << 16 };

/* Reads the rows' populations as stretches of equal ones. Those are long, except where populations mix in
 * tree order. Starts as {.gravity}. */
typedef struct stretch {
    const tf_gravity *gravity;
    uint32_t first, count; /* the second is 0 after the last */
    int population;
    uint8_t piece[PIECE];
} stretch;

static tf_status next_stretch(stretch *self, tf_error *error)
{
    enum { STRIDE = 64 };
    const tf_gravity *gravity = self->gravity;
    self->first += self->count;
    self->count = gravity->targets.count - self->first;
    if (!gravity->populations.of_row || self->count == 0)
        return TF_OK;
    const uint32_t start = self->first % PIECE, left = TF_MIN(self->count, PIECE - start);
    if (start == 0)
        TF_TRY(tf_download(gravity->device, self->piece, gravity->populations.of_row + self->first, left,
                           error));
    const uint8_t *at = &self->piece[start];
    self->population = *at;
    self->count = 1;
    while (self->count + STRIDE <= left && memcmp(at + self->count - 1, at + self->count, STRIDE) == 0)
        self->count += STRIDE;
    while (self->count < left && at[self->count] == *at)
        self->count++;
    return TF_OK;
}

/* Counts the members on all ranks, and puts each cursor at this rank's first. */
static tf_status count_members(const tf_error_sample *sample, const tf_gravity *gravity, cursor *cursors,
                               tf_error *error)
{
    tf_comm *comm = gravity->device->comm;
    uint32_t own[TF_MAX_POPULATIONS] = {0};
    stretch rows = {.gravity = gravity};
    do {
        TF_TRY(next_stretch(&rows, error));
        own[rows.population] += rows.count;
    } while (rows.count > 0);
    for (int p = 0; p < sample->populations; p++) {
        uint32_t counts[TF_MAX_RANKS];
        TF_TRY(tf_comm_allgather(comm, &own[p], sizeof *counts, counts, error));
        for (int rank = 0; rank < tf_ranks(comm); rank++) {
            cursors[p].members += counts[rank];
            cursors[p].seen += rank < tf_rank(comm) ? counts[rank] : 0;
        }
    }
    return TF_OK;
}

static tf_status choose_rows(tf_error_sample *sample, const tf_gravity *gravity, tf_sample_size size,
                             uint64_t seed, tf_error *error)
{
    cursor cursors[TF_MAX_POPULATIONS] = {{0}};
    TF_TRY(count_members(sample, gravity, cursors, error));
    for (int p = 0; p < sample->populations; p++) {
        cursor *at = &cursors[p];
        sample->begin[p + 1] = sample->begin[p] + (uint32_t)TF_MIN(count_of(sample, p, size), at->members);
        at->entry = sample->begin[p];
        for (aim_at_entry(at, sample, p, seed); at->wanted < at->seen; aim_at_entry(at, sample, p, seed))
            at->entry++;
    }
    stretch rows = {.gravity = gravity};
    sample->own = 0;
    do {
        TF_TRY(next_stretch(&rows, error));
        cursor *at = &cursors[rows.population];
        for (; at->wanted < at->seen + rows.count; aim_at_entry(at, sample, rows.population, seed)) {
            sample->rows[sample->own] = rows.first + (uint32_t)(at->wanted - at->seen);
            sample->entries[sample->own++] = at->entry++;
        }
        at->seen += rows.count;
    } while (rows.count > 0);
    return TF_OK;
}

/* Every rank takes part in as many batches as one with all the entries would need. */
static tf_status sum_directly(const tf_error_sample *sample, tf_gravity *gravity, bool with_mesh,
                              tf_force *force, tf_error *error)
{
    for (uint32_t first = 0; first < sample->begin[sample->populations]; first += TF_DIRECT_BATCH) {
        const tf_window batch =
            tf_overlap((tf_window){TF_MIN(first, sample->own), TF_DIRECT_BATCH}, (tf_window){0, sample->own});
        TF_TRY(tf_gravity_sample_direct(gravity, sample->rows + batch.first, (uint32_t)batch.count, with_mesh,
                                        force + batch.first, error));
    }
    return TF_OK;
}

tf_status tf_error_sample_draw(tf_error_sample *sample, tf_gravity *gravity, tf_sample_size size,
                               uint64_t seed, tf_error *error)
{
    TF_TRY(choose_rows(sample, gravity, size, seed, error));
    return sum_directly(sample, gravity, false, sample->direct, error);
}

static tf_status compare_fetched(tf_error_sample *sample, const tf_gravity *gravity, tf_error *error)
{
    const uint32_t count = sample->begin[sample->populations];
    memset(sample->errors, 0, count * sizeof *sample->errors);
    for (uint32_t k = 0; k < sample->own; k++) {
        const double *direct = sample->direct[k].acceleration,
                     difference = tf_distance(sample->fetched[k].acceleration, direct),
                     size = fmax(tf_distance(direct, (double[3]){0}), gravity->law.least_acceleration);
        sample->errors[sample->entries[k]] = difference == 0 ? 0 : difference / size;
    }
    return tf_comm_sum_reals(gravity->device->comm, sample->errors, count, error);
}

tf_status tf_error_sample_compare(tf_error_sample *sample, tf_gravity *gravity, tf_error *error)
{
    TF_TRY(tf_gravity_fetch(gravity, gravity->force, sample->rows, sample->own, sample->fetched, error));
    return compare_fetched(sample, gravity, error);
}

tf_status tf_error_sample_compare_mesh(tf_error_sample *sample, tf_gravity *gravity, tf_error *error)
{
    TF_TRY(sum_directly(sample, gravity, true, sample->fetched, error));
    return compare_fetched(sample, gravity, error);
}

/* GM / |phi| is the harmonic mean of a point's distances from the mass. */
static double crowding_of(const point *points, uint32_t count, double GM)
{
    const uint32_t stride = count / 128 + 1;
    const double close = 0.1;
    double pairs = 0, close_pairs = 0;
    for (uint32_t i = 0; i < count; i += stride)
        for (uint32_t j = i + stride; j < count; j += stride) {
            pairs++;
            close_pairs +=
                tf_distance(points[i].position, points[j].position) * -points[i].potential < close * GM;
        }
    return pairs > 0 ? close_pairs / pairs : 1;
}

tf_status tf_error_sample_crowding(tf_error_sample *sample, tf_gravity *gravity, double mass,
                                   double *crowding, tf_error *error)
{
    const size_t count = sample->begin[sample->populations];
    TF_TRY(tf_gravity_fetch(gravity, gravity->targets.bodies, sample->rows, sample->own, sample->fetched,
                            error));
    memset(sample->points, 0, count * sizeof *sample->points);
    for (uint32_t k = 0; k < sample->own; k++) {
        point *sampled = &sample->points[sample->entries[k]];
        memcpy(sampled->position, &sample->fetched[k], sizeof sampled->position);
        sampled->potential = sample->direct[k].potential;
    }
    TF_TRY(tf_comm_sum_reals(gravity->device->comm, (double *)sample->points, 4 * count, error));
    for (int p = 0; p < sample->populations; p++)
        crowding[p] = crowding_of(sample->points + sample->begin[p], sample->begin[p + 1] - sample->begin[p],
                                  gravity->law.G * mass);
    return TF_OK;
}

static int worst_first(const void *a, const void *b)
{
    const weighted_error *x = a, *y = b;
    return (x->error < y->error) - (x->error > y->error);
}

/* The least error that at most this many bodies exceed. */
static double exceeded_by(const weighted_error *sorted, size_t count, double bodies)
{
    size_t k = 0;
    for (double above = sorted[0].bodies; above <= bodies && k + 1 < count;)
        above += sorted[++k].bodies;
    return sorted[k].error;
}

tf_force_error tf_error_of_set(const tf_error_sample *sample, const bool chosen[TF_MAX_POPULATIONS])
{
    size_t count = 0;
    double bodies = 0;
    for (int p = 0; p < sample->populations; p++)
        for (uint32_t entry = sample->begin[p]; chosen[p] && entry < sample->begin[p + 1]; entry++) {
            const double weight = (double)sample->bodies[p] / (sample->begin[p + 1] - sample->begin[p]);
            sample->sorted[count++] = (weighted_error){sample->errors[entry], weight};
            bodies += weight;
        }
    if (count == 0)
        return (tf_force_error){0};
    qsort(sample->sorted, count, sizeof *sample->sorted, worst_first);
    return (tf_force_error){.median = exceeded_by(sample->sorted, count, 0.5 * (bodies - 1)),
                            .p99 = exceeded_by(sample->sorted, count, 0.01 * (bodies - 1)),
                            .sample = (int64_t)count};
}

tf_force_error tf_error_of_population(const tf_error_sample *sample, int population)
{
    bool chosen[TF_MAX_POPULATIONS] = {false};
    chosen[population] = true;
    return tf_error_of_set(sample, chosen);
}

tf_force_error tf_error_of_all(const tf_error_sample *sample)
{
    bool chosen[TF_MAX_POPULATIONS];
    memset(chosen, true, sizeof chosen);
    return tf_error_of_set(sample, chosen);
}
