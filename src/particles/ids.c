#include "src/particles/ids.h"

#include <inttypes.h>
#include <stdlib.h>

#include "kernels/physics/random.h"
#include "src/base/host.h"

/* Each is the least over all ranks. */
enum { LOWEST, MINUS_HIGHEST, LOWEST_DUPLICATE, ARE_ALL_NEW, FACTS };

bool tf_are_ascending(const int64_t *ids, size_t count)
{
    size_t descents = 0;
#pragma omp parallel for reduction(+ : descents) if (count > TF_FEW_ROWS)
    for (size_t i = 1; i < count; i++)
        descents += ids[i] < ids[i - 1];
    return descents == 0;
}

static void sort_ids(int64_t *ids, size_t count)
{
    if (!tf_are_ascending(ids, count))
        qsort(ids, count, sizeof *ids, tf_by_id);
}

void tf_number_bodies(const tf_portion parts[TF_TYPES])
{
    size_t before = 0;
    for (const tf_portion *part = parts; part < parts + TF_TYPES; before += part++->whole)
#pragma omp parallel for if (part->rows.count > TF_FEW_ROWS)
        for (size_t row = 0; row < part->rows.count; row++)
            part->rows.ids[row] = (int64_t)(before + part->first + row) + 1;
}

static size_t keeper_of(const tf_comm *comm, int64_t id)
{
    return tf_mix_bits((uint64_t)id) % (size_t)comm->size;
}

static tf_status make_room(tf_id_set *id_set, size_t more, tf_error *error)
{
    int64_t *grown = realloc(id_set->ids, (id_set->count + more + 1) * sizeof *grown);
    if (!grown)
        return TF_OUT_OF_MEMORY(error);
    id_set->ids = grown;
    return TF_OK;
}

static tf_status keep_all(tf_id_set *id_set, const tf_portion parts[TF_TYPES], size_t *count, tf_error *error)
{
    *count = 0;
    for (const tf_portion *part = parts; part < parts + TF_TYPES; *count += part++->rows.count) {
        TF_TRY(make_room(id_set, *count + part->rows.count, error));
        tf_copy_in_parallel(id_set->ids + id_set->count + *count, part->rows.ids,
                            part->rows.count * sizeof *id_set->ids);
    }
    return TF_OK;
}

static tf_status send_to_keepers(tf_id_set *id_set, tf_comm *comm, const tf_portion parts[TF_TYPES],
                                 tf_route *route, size_t *count, tf_error *error)
{
    const int ranks = tf_ranks(comm);
    size_t next[ranks];
    for (const tf_portion *part = parts; part < parts + TF_TYPES; part++)
        for (int64_t *id = part->rows.ids; id < part->rows.ids + part->rows.count; id++)
            route->out[keeper_of(comm, *id) + 1]++;
    for (int rank = 0; rank < ranks; rank++)
        route->out[rank + 1] += next[rank] = route->out[rank];
    TF_TRY(tf_comm_complete_route(comm, route, error));
    *count = route->in[ranks];
    TF_TRY(make_room(id_set, *count, error));
    int64_t *leaving = malloc((route->out[ranks] + 1) * sizeof *leaving);
    if (!leaving)
        return TF_OUT_OF_MEMORY(error);
    for (const tf_portion *part = parts; part < parts + TF_TYPES; part++)
        for (int64_t *id = part->rows.ids; id < part->rows.ids + part->rows.count; id++)
            leaving[next[keeper_of(comm, *id)]++] = *id;
    const tf_status status =
        tf_comm_alltoallv(comm, route, sizeof *leaving, leaving, id_set->ids + id_set->count, error);
    free(leaving);
    return status;
}

/* Puts this rank's `*count` new IDs after those of the set, sorted, and finds the facts about them. */
static tf_status examine(tf_id_set *id_set, tf_comm *comm, const tf_portion parts[TF_TYPES], size_t *count,
                         int64_t facts[FACTS], tf_error *error)
{
    tf_route route;
    TF_TRY(tf_route_open(&route, tf_ranks(comm), error));
    const tf_status status = comm ? send_to_keepers(id_set, comm, parts, &route, count, error)
                                  : keep_all(id_set, parts, count, error);
    tf_route_close(&route);
    TF_TRY(status);
    int64_t *ids = id_set->ids + id_set->count;
    sort_ids(ids, *count);
    facts[LOWEST] = *count > 0 ? ids[0] : INT64_MAX;
    facts[MINUS_HIGHEST] = *count > 0 ? -ids[*count - 1] : 0;
    int64_t duplicate = INT64_MAX, are_new = true;
#pragma omp parallel for reduction(min : duplicate, are_new) if (*count > TF_FEW_ROWS)
    for (size_t i = 0; i < *count; i++) {
        if (i > 0 && ids[i] == ids[i - 1])
            duplicate = TF_MIN(duplicate, ids[i]);
        if (are_new && ids[i] < id_set->next &&
            bsearch(&ids[i], id_set->ids, id_set->count, sizeof *ids, tf_by_id))
            are_new = false;
    }
    facts[LOWEST_DUPLICATE] = duplicate;
    facts[ARE_ALL_NEW] = are_new;
    return tf_comm_allreduce(comm, TF_MINIMUM, facts, FACTS, error);
}

tf_status tf_add_ids(tf_id_set *id_set, tf_comm *comm, const tf_portion parts[TF_TYPES],
                     tf_source_ids *source_ids, tf_error *error)
{
    size_t count = 0;
    int64_t facts[FACTS];
    TF_TRY(examine(id_set, comm, parts, &count, facts, error));
    if (source_ids->kind == TF_GUESSED_IDS && facts[LOWEST_DUPLICATE] < INT64_MAX) {
        source_ids->kind = TF_NO_IDS;
        tf_number_bodies(parts);
        TF_TRY(examine(id_set, comm, parts, &count, facts, error));
    }
    if (facts[LOWEST_DUPLICATE] < INT64_MAX)
        return TF_REFUSE(error, "two bodies have the ID %" PRId64 ". init.renumber: true gives all new ones",
                         facts[LOWEST_DUPLICATE]);
    if (id_set->next > 0 && (source_ids->kind == TF_NO_IDS || !facts[ARE_ALL_NEW])) {
        source_ids->shift = id_set->next - facts[LOWEST];
        if (-facts[MINUS_HIGHEST] >= INT64_MAX - source_ids->shift)
            return TF_REFUSE(error,
                             "no room is left below 2^63 for IDs after those of the earlier init stages");
        for (const tf_portion *part = parts; part < parts + TF_TYPES; part++)
            for (int64_t *id = part->rows.ids; id < part->rows.ids + part->rows.count; id++)
                *id += source_ids->shift;
        TF_TRY(examine(id_set, comm, parts, &count, facts, error));
    }
    source_ids->range[0] = facts[LOWEST];
    source_ids->range[1] = -facts[MINUS_HIGHEST];
    id_set->next = TF_MAX(id_set->next, source_ids->range[1] + 1);
    id_set->count += count;
    sort_ids(id_set->ids, id_set->count);
    return TF_OK;
}
