#include "src/particles/load.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/physics/gather.h"
#include "src/base/host.h"
#include "src/comm/splitters.h"

const tf_columns tf_body_columns = {3,
                                    {[TF_BODIES] = {{"bodies"}, TF_FLOAT64, 4, .is_loaded = true},
                                     [TF_VELOCITIES] = {{"velocities"}, TF_FLOAT64, 3, .is_loaded = true},
                                     [TF_IDS] = {{"ids"}, TF_INT64, .is_loaded = true, .is_constant = true}}};

typedef struct sort_entry {
    int64_t id;
    uint32_t row;
} sort_entry;

/* Several ranks copy their rows when they exchange them. A sort takes two lists of entries, as qsort may copy
 * one, and then a copy of one column. */
size_t tf_loader_bytes(const tf_columns *columns, size_t bodies, int ranks)
{
    size_t row = 0;
    for (size_t c = 0; c < columns->count; c++)
        row += columns->at[c].is_loaded ? tf_column_bytes(&columns->at[c]) : 0;
    const size_t sorting = sizeof(int64_t) + TF_MAX(2 * sizeof(sort_entry), tf_widest_row(columns));
    return tf_share(bodies, 0, ranks).count * ((ranks > 1 ? 2 : 1) * row + sorting);
}

bool tf_loader_is_modest(const tf_columns *columns, double bodies)
{
    return bodies * (double)tf_loader_bytes(columns, 1, 1) <= fmin(0x1p31, (double)tf_host_free_bytes() / 2);
}

tf_status tf_loader_open(tf_loader *loader, const tf_columns *columns, const int64_t count[TF_TYPES],
                         tf_error *error)
{
    const size_t rows = (size_t)tf_count_all(count);
    tf_column *own = loader->columns.at;
    for (const tf_column *column = columns->at; column < columns->at + columns->count; column++) {
        if (!column->is_loaded)
            continue;
        tf_column *added = &own[loader->columns.count++];
        *added = *column;
        added->pointer = NULL;
        added->data = tf_allocate_pages(rows * tf_column_bytes(column));
        if (!added->data)
            return TF_OUT_OF_MEMORY(error);
        if (column->carried_types) /* bodies that lack it get NaN, or else 0 */
            memset(added->data, column->type <= TF_FLOAT32 ? 0xff : 0, rows * tf_column_bytes(column));
    }
    loader->all = (tf_particles){rows, own[TF_BODIES].data, own[TF_VELOCITIES].data, own[TF_IDS].data,
                                 &loader->columns};
    for (int type = 0; type < TF_TYPES; type++)
        loader->of_type[type] =
            tf_particles_slice(loader->all, tf_window_of_type(count, type).first, (size_t)count[type]);
    return TF_OK;
}

tf_particles tf_loader_take(tf_loader *loader, int type, size_t count)
{
    loader->filled[type] += count;
    return tf_particles_slice(loader->of_type[type], loader->filled[type] - count, count);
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

static size_t first_faulty(tf_particles part)
{
    size_t first = part.count;
#pragma omp parallel for reduction(min : first) if (part.count > TF_FEW_ROWS)
    for (size_t row = 0; row < part.count; row++)
        if (fault_of(part, row))
            first = TF_MIN(first, row);
    return first;
}

tf_status tf_loader_accept(tf_loader *loader, const tf_portion parts[TF_TYPES], tf_source_ids *source_ids,
                           tf_error *error)
{
    if (source_ids->kind == TF_NO_IDS)
        tf_number_bodies(parts);
    for (int type = 0; type < TF_TYPES; type++) {
        const size_t row = first_faulty(parts[type].rows);
        if (row < parts[type].rows.count)
            return TF_REFUSE(error, "type %d, row %zu (ID %" PRId64 "): %s", type, parts[type].first + row,
                             parts[type].rows.ids[row], fault_of(parts[type].rows, row));
    }
    return tf_add_ids(&loader->id_set, loader->comm, parts, source_ids, error);
}

static void *rows_of(const tf_loader *loader, size_t column, int type)
{
    return tf_column_rows(&loader->columns.at[column], (tf_window){loader->of_type[type].first}).data;
}

/* Lists the rows in order of ID, for the caller to free. NULL if memory runs out. */
static uint32_t *order_by_id(tf_particles part)
{
    sort_entry *entries = malloc(part.count * sizeof *entries);
    uint32_t *order = entries ? malloc(part.count * sizeof *order) : NULL;
    if (order) {
        for (uint32_t row = 0; row < part.count; row++)
            entries[row] = (sort_entry){part.ids[row], row};
        qsort(entries, part.count, sizeof *entries, tf_by_id);
        for (size_t row = 0; row < part.count; row++)
            order[row] = entries[row].row;
    }
    free(entries);
    return order;
}

static tf_status sort_own(tf_loader *loader, tf_error *error)
{
    for (int type = 0; type < TF_TYPES; type++) {
        const tf_particles part = loader->of_type[type];
        if (tf_are_ascending(part.ids, part.count))
            continue;
        uint32_t *order = order_by_id(part);
        void *spare = order ? malloc(part.count * tf_widest_row(&loader->columns)) : NULL;
        for (size_t c = 0; spare && c < loader->columns.count; c++) {
            const tf_gather move = {order, (uint32_t)part.count, tf_column_bytes(&loader->columns.at[c]),
                                    rows_of(loader, c, type), spare};
            for (uint32_t k = 0; k < move.count; k++)
                memcpy(tf_row_to_write(&move, false, k), tf_row_to_read(&move, false, k), move.row_bytes);
            memcpy(rows_of(loader, c, type), spare, move.count * move.row_bytes);
        }
        free(order);
        if (!spare)
            return TF_OUT_OF_MEMORY(error);
        free(spare);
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
    TF_TRY(tf_loader_open(home, &away->columns, at_home, error));
    for (int type = 0; type < TF_TYPES; type++) {
        if (count[type] == 0)
            continue;
        TF_TRY(find_homes(comm, away->of_type[type], count, type, route, error));
        for (size_t c = 0; c < away->columns.count; c++)
            TF_TRY(tf_comm_alltoallv(comm, route, tf_column_bytes(&away->columns.at[c]),
                                     rows_of(away, c, type), rows_of(home, c, type), error));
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

tf_status tf_loader_upload(const tf_loader *loader, const tf_store *store, tf_error *error)
{
    for (const tf_column *own = loader->columns.at; own < loader->columns.at + loader->columns.count; own++)
        TF_TRY(tf_store_fill(store, tf_find_column(&store->columns, own->name.text), own->data, error));
    return TF_OK;
}

void tf_loader_free(tf_loader *loader)
{
    for (size_t c = 0; c < loader->columns.count; c++)
        free(loader->columns.at[c].data);
    free(loader->id_set.ids);
    *loader = (tf_loader){0};
}
