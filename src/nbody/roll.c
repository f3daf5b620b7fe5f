#include "src/nbody/roll.h"

#include <inttypes.h>
#include <stdlib.h>

#include "src/base/random.h"

#define EACH_ID(id, parts)                                                                                   \
    for (const tf_portion *part = (parts); part < (parts) + TF_TYPES; part++)                                \
        for (int64_t * (id) = part->rows.ids; (id) < part->rows.ids + part->rows.count; (id)++)

/* Each is the least over all ranks. */
enum { LOWEST, MINUS_HIGHEST, LOWEST_TWIN, IS_APART, FACTS };

bool tf_are_ascending(const int64_t *ids, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (ids[i] < ids[i - 1])
            return false;
    return true;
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
        for (size_t row = 0; row < part->rows.count; row++)
            part->rows.ids[row] = (int64_t)(before + part->first + row) + 1;
}

static size_t keeper_of(const tf_team *team, int64_t id)
{
    return team ? tf_mix_bits((uint64_t)id) % (size_t)team->size : 0;
}

static tf_status send_to_keepers(tf_roll *roll, tf_team *team, const tf_portion parts[TF_TYPES],
                                 tf_route *route, size_t *count, tf_error *error)
{
    const int ranks = tf_ranks(team);
    size_t next[ranks];
    EACH_ID (id, parts)
        route->out[keeper_of(team, *id) + 1]++;
    for (int rank = 0; rank < ranks; rank++)
        route->out[rank + 1] += next[rank] = route->out[rank];
    TF_TRY(tf_team_agree_on(team, route, error));
    *count = route->in[ranks];
    int64_t *grown = realloc(roll->ids, (roll->count + *count + 1) * sizeof *grown);
    if (!grown)
        return TF_OUT_OF_MEMORY(error);
    roll->ids = grown;
    int64_t *leaving = malloc((route->out[ranks] + 1) * sizeof *leaving);
    if (!leaving)
        return TF_OUT_OF_MEMORY(error);
    EACH_ID (id, parts)
        leaving[next[keeper_of(team, *id)]++] = *id;
    const tf_status status =
        tf_team_exchange(team, route, sizeof *leaving, leaving, roll->ids + roll->count, error);
    free(leaving);
    return status;
}

/* Leaves `*count` new IDs behind the roll's. */
static tf_status examine(tf_roll *roll, tf_team *team, const tf_portion parts[TF_TYPES], size_t *count,
                         int64_t facts[FACTS], tf_error *error)
{
    tf_route route;
    TF_TRY(tf_route_open(&route, tf_ranks(team), error));
    const tf_status status = send_to_keepers(roll, team, parts, &route, count, error);
    tf_route_close(&route);
    TF_TRY(status);
    int64_t *ids = roll->ids + roll->count;
    sort_ids(ids, *count);
    facts[LOWEST] = *count > 0 ? ids[0] : INT64_MAX;
    facts[MINUS_HIGHEST] = *count > 0 ? -ids[*count - 1] : 0;
    facts[LOWEST_TWIN] = INT64_MAX;
    facts[IS_APART] = true;
    for (size_t i = 0; i < *count; i++) {
        if (i > 0 && ids[i] == ids[i - 1])
            facts[LOWEST_TWIN] = TF_MIN(facts[LOWEST_TWIN], ids[i]);
        if (facts[IS_APART] && bsearch(&ids[i], roll->ids, roll->count, sizeof *ids, tf_by_id))
            facts[IS_APART] = false;
    }
    return tf_team_reduce(team, TF_LEAST, facts, FACTS, error);
}

tf_status tf_enrol(tf_roll *roll, tf_team *team, const tf_portion parts[TF_TYPES], tf_enrolment *enrolment,
                   tf_error *error)
{
    size_t count = 0;
    int64_t facts[FACTS];
    TF_TRY(examine(roll, team, parts, &count, facts, error));
    if (enrolment->kind == TF_GUESSED_IDS && facts[LOWEST_TWIN] < INT64_MAX) {
        enrolment->kind = TF_NO_IDS;
        tf_number_bodies(parts);
        TF_TRY(examine(roll, team, parts, &count, facts, error));
    }
    if (facts[LOWEST_TWIN] < INT64_MAX)
        return TF_REFUSE(error, "two bodies have the ID %" PRId64 ". init.renumber: true gives all new ones",
                         facts[LOWEST_TWIN]);
    if (roll->next > 0 && (enrolment->kind == TF_NO_IDS || !facts[IS_APART])) {
        enrolment->shift = roll->next - facts[LOWEST];
        if (-facts[MINUS_HIGHEST] >= INT64_MAX - enrolment->shift)
            return TF_REFUSE(error,
                             "no room is left below 2^63 for IDs after those of the earlier init stages");
        EACH_ID (id, parts)
            *id += enrolment->shift;
        TF_TRY(examine(roll, team, parts, &count, facts, error));
    }
    enrolment->range[0] = facts[LOWEST];
    enrolment->range[1] = -facts[MINUS_HIGHEST];
    roll->next = TF_MAX(roll->next, enrolment->range[1] + 1);
    roll->count += count;
    sort_ids(roll->ids, roll->count);
    return TF_OK;
}
