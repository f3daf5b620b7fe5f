#include "src/nbody/assembly.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/host.h"
#include "src/base/quantiles.h"

typedef struct sort_entry {
    int64_t id;
    uint32_t row;
    uint8_t component;
} sort_entry;

size_t tf_assembly_bytes(size_t bodies, int ranks)
{
    /* Several ranks copy their bodies when they trade them, and qsort may take a copy of what it sorts. */
    const size_t row = sizeof(tf_body) + 3 * sizeof(double) + sizeof(int64_t) + 1;
    return tf_share(bodies, 0, ranks).count *
           ((ranks > 1 ? 2 : 1) * row + sizeof(int64_t) + 2 * sizeof(sort_entry));
}

bool tf_assembly_is_modest(double bodies)
{
    return bodies * (double)tf_assembly_bytes(1, 1) <= fmin(0x1p31, (double)tf_host_free_bytes() / 2);
}

tf_status tf_assembly_open(tf_assembly *assembly, const int64_t count[TF_TYPES], tf_error *error)
{
    tf_particles *all = &assembly->all;
    for (int type = 0; type < TF_TYPES; type++)
        all->count += (size_t)count[type];
    const size_t room = TF_MAX(all->count, 1);
    all->bodies = malloc(room * sizeof *all->bodies);
    all->velocities = malloc(room * 3 * sizeof *all->velocities);
    all->ids = malloc(room * sizeof *all->ids);
    assembly->components = malloc(room);
    if (!all->bodies || !all->velocities || !all->ids || !assembly->components)
        return TF_OUT_OF_MEMORY(error);
    size_t first = 0;
    for (int type = 0; type < TF_TYPES; first += (size_t)count[type++])
        assembly->of_type[type] = tf_particles_slice(*all, first, (size_t)count[type]);
    return TF_OK;
}

static uint8_t *components_of(const tf_assembly *assembly, tf_particles part)
{
    return assembly->components + (part.ids - assembly->all.ids);
}

tf_particles tf_assembly_take(tf_assembly *assembly, int type, size_t count, uint8_t component)
{
    const tf_particles part = tf_particles_slice(assembly->of_type[type], assembly->filled[type], count);
    assembly->filled[type] += count;
    memset(components_of(assembly, part), component, count);
    return part;
}

static bool is_finite(const double v[3])
{
    return isfinite(v[0]) && isfinite(v[1]) && isfinite(v[2]);
}

static const char *fault_of(tf_particles part, size_t row)
{
    if (!is_finite(part.bodies[row].position))
        return "its position is not finite";
    if (!is_finite(&part.velocities[3 * row]))
        return "its velocity is not finite";
    if (!isfinite(part.bodies[row].mass))
        return "its mass is not finite";
    if (part.bodies[row].mass < 0)
        return "its mass is negative";
    /* HDF5 turns larger IDs into INT64_MAX. */
    return part.ids[row] < 0 || part.ids[row] == INT64_MAX ? "its ID is negative, or not below 2^63 - 1"
                                                           : NULL;
}

tf_status tf_assembly_accept(tf_assembly *assembly, const tf_portion parts[TF_TYPES], tf_enrolment *enrolment,
                             tf_error *error)
{
    if (enrolment->kind == TF_NO_IDS)
        tf_number_bodies(parts);
    for (int type = 0; type < TF_TYPES; type++)
        for (size_t row = 0; row < parts[type].rows.count; row++) {
            const char *fault = fault_of(parts[type].rows, row);
            if (fault)
                return TF_REFUSE(error, "type %d, row %zu (ID %" PRId64 "): %s", type,
                                 parts[type].first + row, parts[type].rows.ids[row], fault);
        }
    return tf_enrol(&assembly->roll, assembly->team, parts, enrolment, error);
}

static void copy_row(tf_particles to, size_t to_row, tf_particles from, size_t from_row)
{
    to.bodies[to_row] = from.bodies[from_row];
    to.ids[to_row] = from.ids[from_row];
    memcpy(&to.velocities[3 * to_row], &from.velocities[3 * from_row], 3 * sizeof *to.velocities);
}

/* Follows each cycle of the permutation, so that no second copy of the bodies is needed. */
static void permute(tf_particles part, sort_entry *entries)
{
    const tf_particles held = {1, &(tf_body){0}, (double[3]){0}, &(int64_t){0}};
    for (size_t start = 0; start < part.count; start++) {
        copy_row(held, 0, part, start);
        for (size_t row = start; entries[row].row != row;) {
            const size_t source = entries[row].row;
            copy_row(part, row, source == start ? held : part, source == start ? 0 : source);
            entries[row].row = (uint32_t)row;
            row = source;
        }
    }
}

static tf_status sort_own(tf_assembly *assembly, tf_error *error)
{
    for (int type = 0; type < TF_TYPES; type++) {
        const tf_particles part = assembly->of_type[type];
        if (tf_are_ascending(part.ids, part.count))
            continue;
        sort_entry *entries = malloc(part.count * sizeof *entries);
        if (!entries)
            return TF_OUT_OF_MEMORY(error);
        uint8_t *components = components_of(assembly, part);
        for (uint32_t row = 0; row < part.count; row++)
            entries[row] = (sort_entry){part.ids[row], row, components[row]};
        qsort(entries, part.count, sizeof *entries, tf_by_id);
        for (size_t row = 0; row < part.count; row++)
            components[row] = entries[row].component;
        permute(part, entries);
        free(entries);
    }
    return TF_OK;
}

void tf_count_at_home(const int64_t count[TF_TYPES], const tf_team *team, int64_t at_home[TF_TYPES])
{
    for (int type = 0; type < TF_TYPES; type++)
        at_home[type] =
            (int64_t)tf_overlap(tf_places_of(count, type), tf_own_share(team, (size_t)tf_count_all(count)))
                .count;
}

static tf_status find_homes(tf_team *team, tf_particles sorted, const int64_t count[TF_TYPES], int type,
                            tf_route *route, tf_error *error)
{
    const size_t cuts = (size_t)team->size + 1;
    const tf_ranking ids = {sorted.count, (const uint64_t *)sorted.ids};
    int64_t before[cuts];
    uint64_t lowest[cuts];
    for (int rank = 0; rank <= team->size; rank++) {
        const tf_window earlier = {0, tf_share((size_t)tf_count_all(count), rank, team->size).first};
        before[rank] = (int64_t)tf_overlap(tf_places_of(count, type), earlier).count;
    }
    TF_TRY(tf_find_quantiles(team, ids, before, cuts, lowest, error));
    for (size_t rank = 0; rank < cuts; rank++)
        route->out[rank] = tf_keys_below(ids.keys, ids.count, lowest[rank]);
    return tf_team_agree_on(team, route, error);
}

static tf_status send_home(const tf_assembly *away, tf_assembly *home, const int64_t count[TF_TYPES],
                           tf_route *route, tf_error *error)
{
    tf_team *team = away->team;
    int64_t at_home[TF_TYPES];
    tf_count_at_home(count, team, at_home);
    TF_TRY(tf_assembly_open(home, at_home, error));
    for (int type = 0; type < TF_TYPES; type++) {
        const tf_particles from = away->of_type[type], to = home->of_type[type];
        if (count[type] == 0)
            continue;
        TF_TRY(find_homes(team, from, count, type, route, error));
        TF_TRY(tf_team_exchange(team, route, sizeof *from.bodies, from.bodies, to.bodies, error));
        TF_TRY(tf_team_exchange(team, route, 3 * sizeof *from.velocities, from.velocities, to.velocities,
                                error));
        TF_TRY(tf_team_exchange(team, route, sizeof *from.ids, from.ids, to.ids, error));
        TF_TRY(tf_team_exchange(team, route, 1, components_of(away, from), components_of(home, to), error));
    }
    return TF_OK;
}

tf_status tf_assembly_sort(tf_assembly *assembly, const int64_t count[TF_TYPES], tf_error *error)
{
    TF_TRY(sort_own(assembly, error));
    if (!assembly->team)
        return TF_OK;
    tf_route route;
    TF_TRY(tf_route_open(&route, assembly->team->size, error));
    tf_assembly away = *assembly;
    *assembly = (tf_assembly){away.team};
    const tf_status status = send_home(&away, assembly, count, &route, error);
    tf_route_close(&route);
    tf_assembly_free(&away);
    return status == TF_OK ? sort_own(assembly, error) : status;
}

void tf_assembly_free(tf_assembly *assembly)
{
    free(assembly->components);
    free(assembly->all.bodies);
    free(assembly->all.velocities);
    free(assembly->all.ids);
    free(assembly->roll.ids);
    *assembly = (tf_assembly){0};
}
