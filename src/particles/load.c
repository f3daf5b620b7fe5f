#include "src/particles/load.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/host.h"
#include "src/comm/splitters.h"

typedef struct sort_entry {
    int64_t id;
    uint32_t row;
    uint8_t component;
} sort_entry;

size_t tf_loader_bytes(size_t bodies, int ranks)
{
    /* Several ranks copy their bodies when they trade them, and qsort may take a copy of what it sorts. */
    const size_t row = sizeof(tf_body) + 3 * sizeof(double) + sizeof(int64_t) + 1;
    return tf_share(bodies, 0, ranks).count *
           ((ranks > 1 ? 2 : 1) * row + sizeof(int64_t) + 2 * sizeof(sort_entry));
}

bool tf_loader_is_modest(double bodies)
{
    return bodies * (double)tf_loader_bytes(1, 1) <= fmin(0x1p31, (double)tf_host_free_bytes() / 2);
}

tf_status tf_loader_open(tf_loader *loader, const int64_t count[TF_TYPES], tf_error *error)
{
    tf_particles *all = &loader->all;
    for (int type = 0; type < TF_TYPES; type++)
        all->count += (size_t)count[type];
    const size_t room = TF_MAX(all->count, 1);
    all->bodies = malloc(room * sizeof *all->bodies);
    all->velocities = malloc(room * 3 * sizeof *all->velocities);
    all->ids = malloc(room * sizeof *all->ids);
    loader->components = malloc(room);
    if (!all->bodies || !all->velocities || !all->ids || !loader->components)
        return TF_OUT_OF_MEMORY(error);
    size_t first = 0;
    for (int type = 0; type < TF_TYPES; first += (size_t)count[type++])
        loader->of_type[type] = tf_particles_slice(*all, first, (size_t)count[type]);
    return TF_OK;
}

static uint8_t *components_of(const tf_loader *loader, tf_particles part)
{
    return loader->components + (part.ids - loader->all.ids);
}

tf_particles tf_loader_take(tf_loader *loader, int type, size_t count, uint8_t component)
{
    const tf_particles part = tf_particles_slice(loader->of_type[type], loader->filled[type], count);
    loader->filled[type] += count;
    memset(components_of(loader, part), component, count);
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

tf_status tf_loader_accept(tf_loader *loader, const tf_portion parts[TF_TYPES], tf_source_ids *source_ids,
                           tf_error *error)
{
    if (source_ids->kind == TF_NO_IDS)
        tf_number_bodies(parts);
    for (int type = 0; type < TF_TYPES; type++)
        for (size_t row = 0; row < parts[type].rows.count; row++) {
            const char *fault = fault_of(parts[type].rows, row);
            if (fault)
                return TF_REFUSE(error, "type %d, row %zu (ID %" PRId64 "): %s", type,
                                 parts[type].first + row, parts[type].rows.ids[row], fault);
        }
    return tf_add_ids(&loader->id_set, loader->comm, parts, source_ids, error);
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

static tf_status sort_own(tf_loader *loader, tf_error *error)
{
    for (int type = 0; type < TF_TYPES; type++) {
        const tf_particles part = loader->of_type[type];
        if (tf_are_ascending(part.ids, part.count))
            continue;
        sort_entry *entries = malloc(part.count * sizeof *entries);
        if (!entries)
            return TF_OUT_OF_MEMORY(error);
        uint8_t *components = components_of(loader, part);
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

void tf_count_at_home(const int64_t count[TF_TYPES], const tf_comm *comm, int64_t at_home[TF_TYPES])
{
    for (int type = 0; type < TF_TYPES; type++)
        at_home[type] = (int64_t)tf_overlap(tf_window_of_type(count, type),
                                            tf_own_share(comm, (size_t)tf_count_all(count)))
                            .count;
}

static tf_status find_homes(tf_comm *comm, tf_particles sorted, const int64_t count[TF_TYPES], int type,
                            tf_route *route, tf_error *error)
{
    const size_t cuts = (size_t)comm->size + 1;
    const tf_sorted_keys ids = {sorted.count, (const uint64_t *)sorted.ids};
    int64_t before[cuts];
    uint64_t lowest[cuts];
    for (int rank = 0; rank <= comm->size; rank++) {
        const tf_window earlier = {0, tf_share((size_t)tf_count_all(count), rank, comm->size).first};
        before[rank] = (int64_t)tf_overlap(tf_window_of_type(count, type), earlier).count;
    }
    TF_TRY(tf_find_splitters(comm, ids, before, cuts, lowest, error));
    for (size_t rank = 0; rank < cuts; rank++)
        route->out[rank] = tf_keys_below(ids.keys, ids.count, lowest[rank]);
    return tf_comm_complete_route(comm, route, error);
}

static tf_status send_home(const tf_loader *away, tf_loader *home, const int64_t count[TF_TYPES],
                           tf_route *route, tf_error *error)
{
    tf_comm *comm = away->comm;
    int64_t at_home[TF_TYPES];
    tf_count_at_home(count, comm, at_home);
    TF_TRY(tf_loader_open(home, at_home, error));
    for (int type = 0; type < TF_TYPES; type++) {
        const tf_particles from = away->of_type[type], to = home->of_type[type];
        if (count[type] == 0)
            continue;
        TF_TRY(find_homes(comm, from, count, type, route, error));
        TF_TRY(tf_comm_alltoallv(comm, route, sizeof *from.bodies, from.bodies, to.bodies, error));
        TF_TRY(tf_comm_alltoallv(comm, route, 3 * sizeof *from.velocities, from.velocities, to.velocities,
                                 error));
        TF_TRY(tf_comm_alltoallv(comm, route, sizeof *from.ids, from.ids, to.ids, error));
        TF_TRY(tf_comm_alltoallv(comm, route, 1, components_of(away, from), components_of(home, to), error));
    }
    return TF_OK;
}

tf_status tf_loader_sort(tf_loader *loader, const int64_t count[TF_TYPES], tf_error *error)
{
    TF_TRY(sort_own(loader, error));
    if (!loader->comm)
        return TF_OK;
    tf_route route;
    TF_TRY(tf_route_open(&route, loader->comm->size, error));
    tf_loader away = *loader;
    *loader = (tf_loader){away.comm};
    const tf_status status = send_home(&away, loader, count, &route, error);
    tf_route_close(&route);
    tf_loader_free(&away);
    return status == TF_OK ? sort_own(loader, error) : status;
}

void tf_loader_free(tf_loader *loader)
{
    free(loader->components);
    free(loader->all.bodies);
    free(loader->all.velocities);
    free(loader->all.ids);
    free(loader->id_set.ids);
    *loader = (tf_loader){0};
}
