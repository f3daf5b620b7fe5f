#include "src/nbody/assembly.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/host.h"

typedef struct sort_entry {
    int64_t id;
    uint32_t row;
    uint8_t component;
} sort_entry;

size_t tf_assembly_bytes(size_t bodies)
{
    /* qsort may take a copy of what it sorts. */
    return bodies * (sizeof(tf_body) + 3 * sizeof(double) + 2 * sizeof(int64_t) + 2 * sizeof(sort_entry) + 1);
}

bool tf_assembly_is_modest(double bodies)
{
    return bodies * (double)tf_assembly_bytes(1) <= fmin(0x1p31, (double)tf_host_free_bytes() / 2);
}

tf_status tf_assembly_open(tf_assembly *assembly, const int64_t count[TF_TYPES], tf_error *error)
{
    tf_particles *all = &assembly->all;
    for (int type = 0; type < TF_TYPES; type++)
        all->count += (size_t)count[type];
    all->bodies = malloc(all->count * sizeof *all->bodies);
    all->velocities = malloc(all->count * 3 * sizeof *all->velocities);
    all->ids = malloc(all->count * sizeof *all->ids);
    assembly->known_ids = malloc(all->count * sizeof *assembly->known_ids);
    assembly->components = malloc(all->count);
    if (!all->bodies || !all->velocities || !all->ids || !assembly->known_ids || !assembly->components)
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

static bool is_ascending(const int64_t *ids, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (ids[i] < ids[i - 1])
            return false;
    return true;
}

static void sort_ids(int64_t *ids, size_t count)
{
    if (!is_ascending(ids, count))
        qsort(ids, count, sizeof *ids, tf_by_id);
}

static bool clash(const tf_assembly *assembly, const int64_t *ids, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (bsearch(&ids[i], assembly->known_ids, assembly->known, sizeof *ids, tf_by_id))
            return true;
    return false;
}

tf_status tf_assembly_accept(tf_assembly *assembly, const tf_particles parts[TF_TYPES], bool has_ids,
                             int64_t *shift, tf_error *error)
{
    int64_t *ids = assembly->known_ids + assembly->known;
    size_t count = 0;
    for (int type = 0; type < TF_TYPES; type++)
        for (size_t row = 0; row < parts[type].count; row++) {
            if (!has_ids)
                parts[type].ids[row] = (int64_t)count + 1;
            ids[count++] = parts[type].ids[row];
            const char *fault = fault_of(parts[type], row);
            if (fault)
                return TF_REFUSE(error, "type %d, row %zu (ID %" PRId64 "): %s", type, row,
                                 parts[type].ids[row], fault);
        }
    sort_ids(ids, count);
    for (size_t i = 1; i < count; i++)
        if (ids[i] == ids[i - 1])
            return TF_REFUSE(
                error, "two bodies have the ID %" PRId64 ". init.renumber: true gives all new ones", ids[i]);

    *shift = 0;
    if (assembly->known > 0 && count > 0 && (!has_ids || clash(assembly, ids, count))) {
        *shift = assembly->known_ids[assembly->known - 1] + 1 - ids[0];
        if (ids[count - 1] >= INT64_MAX - *shift)
            return TF_REFUSE(error,
                             "no room is left below 2^63 for IDs after those of the earlier init stages");
        for (size_t i = 0; i < count; i++)
            ids[i] += *shift;
        for (int type = 0; type < TF_TYPES; type++)
            for (size_t row = 0; row < parts[type].count; row++)
                parts[type].ids[row] += *shift;
    }
    assembly->known += count;
    sort_ids(assembly->known_ids, assembly->known);
    return TF_OK;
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

tf_status tf_assembly_sort(tf_assembly *assembly, tf_error *error)
{
    for (int type = 0; type < TF_TYPES; type++) {
        const tf_particles part = assembly->of_type[type];
        if (is_ascending(part.ids, part.count))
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

void tf_assembly_list_members(const tf_assembly *assembly, uint32_t *rows)
{
    size_t next[TF_NO_COMPONENT + 2] = {0};
    for (size_t row = 0; row < assembly->all.count; row++)
        next[assembly->components[row] + 1]++;
    for (int component = 0; component < TF_NO_COMPONENT; component++)
        next[component + 1] += next[component];
    for (uint32_t row = 0; row < assembly->all.count; row++)
        rows[next[assembly->components[row]]++] = row;
}

void tf_assembly_free(tf_assembly *assembly)
{
    free(assembly->components);
    free(assembly->all.bodies);
    free(assembly->all.velocities);
    free(assembly->all.ids);
    free(assembly->known_ids);
    *assembly = (tf_assembly){0};
}
