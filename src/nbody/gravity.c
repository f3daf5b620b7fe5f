#include "src/nbody/gravity.h"

#include <inttypes.h>

void tf_gravity_declare(tf_gravity *gravity, uint32_t bodies, tf_arena *arena)
{
    const size_t batch = TF_MIN(bodies, TF_EXACT_BATCH);
    gravity->count = bodies;
    TF_DECLARE(arena, "chosen rows", TF_SCRATCH, gravity->rows, (size_t)bodies);
    TF_DECLARE(arena, "exact batch", TF_SCRATCH, gravity->batch, batch);
    TF_DECLARE(arena, "exact slices", TF_SCRATCH, gravity->workspace, batch * TF_EXACT_SLICES);
    TF_DECLARE(arena, "regions", TF_SCRATCH, gravity->regions, (size_t)tf_most_regions(bodies));
    TF_DECLARE(arena, "walk report", TF_SCRATCH, gravity->report, 1);
    TF_DECLARE(arena, "first broken row", TF_SCRATCH, gravity->first_broken, 1);
}

void tf_gravity_declare_selection(tf_gravity *gravity, tf_arena *arena)
{
    tf_selection *selection = &gravity->selection;
    const size_t n = gravity->count;
    selection->workspace_bytes = tf_tree_workspace_bytes(n);
    TF_DECLARE(arena, "active bodies", TF_SCRATCH, selection->chosen, n);
    TF_DECLARE(arena, "active groups", TF_SCRATCH, selection->group_begin, n + 1);
    TF_DECLARE(arena, "active regions", TF_SCRATCH, selection->region_begin,
               tf_most_regions(gravity->count) + 1);
    TF_DECLARE(arena, "active entries", TF_SCRATCH, selection->entries, 2);
    tf_arena_declare(arena, (tf_arena_field){"selection workspace", TF_SCRATCH, selection->workspace_bytes,
                                             .pointer = &selection->workspace});
}

tf_opening tf_opening_by_angle(double angle)
{
    /* A cell at that angle is wrong by about a third of the angle's cube; local expansions get less than
     * that. */
    const float cube = (float)(angle * angle * angle);
    return (tf_opening){.angle = (float)angle, .of_own = cube / 8, .round_off = TF_MAX(cube / 100, 1e-6F)};
}

static tf_status fetch(const tf_gravity *gravity, void *to, const void *from, size_t bytes, tf_error *error)
{
    return gravity->device->ops->download(gravity->device, to, from, bytes, error);
}

static tf_status find_nearest_mass(const tf_gravity *gravity, uint32_t row, uint32_t *nearest,
                                   double *distance, tf_error *error)
{
    enum { PIECE = 1024 };
    tf_body body, others[PIECE];
    TF_TRY(fetch(gravity, &body, &gravity->bodies[row], sizeof body, error));
    for (uint32_t first = 0; first < gravity->count; first += PIECE) {
        const uint32_t count = TF_MIN(gravity->count - first, PIECE);
        TF_TRY(fetch(gravity, others, &gravity->bodies[first], count * sizeof *others, error));
        for (uint32_t k = 0; k < count; k++) {
            const double *x = body.position, *y = others[k].position;
            const double apart = hypot(hypot(x[0] - y[0], x[1] - y[1]), x[2] - y[2]);
            if (first + k != row && others[k].mass > 0 && apart < *distance) {
                *distance = apart;
                *nearest = first + k;
            }
        }
    }
    return TF_OK;
}

static tf_status begin_exact_sums(const tf_gravity *gravity, tf_error *error)
{
    return gravity->device->ops->fill(gravity->device, gravity->first_broken, 0xff,
                                      sizeof *gravity->first_broken, error);
}

static tf_status end_exact_sums(const tf_gravity *gravity, tf_error *error)
{
    uint32_t row = 0;
    TF_TRY(fetch(gravity, &row, gravity->first_broken, sizeof row, error));
    if (row == UINT32_MAX)
        return TF_OK;
    uint32_t other = row;
    double distance = INFINITY;
    int64_t id = 0, other_id = 0;
    TF_TRY(find_nearest_mass(gravity, row, &other, &distance, error));
    TF_TRY(fetch(gravity, &id, &gravity->ids[row], sizeof id, error));
    TF_TRY(fetch(gravity, &other_id, &gravity->ids[other], sizeof other_id, error));
    if (other == row)
        return TF_REFUSE(
            error, "the force on the body with ID %" PRId64 " is not finite, and neither is its position",
            id);
    return TF_REFUSE(error,
                     "the force between the bodies with IDs %" PRId64 " and %" PRId64
                     " is not finite: they are %g apart. "
                     "Set force.softening, or remove one of them",
                     id, other_id, distance);
}

/* `rows` is on the device; NULL stands for first, first + 1, ... */
static tf_status sum_batch(const tf_gravity *gravity, const uint32_t *rows, uint32_t first, uint32_t count,
                           tf_field *into, tf_error *error)
{
    const tf_exact_sum sum = {
        .sources = {.bodies = gravity->bodies, .species = gravity->species},
        .targets = {.bodies = gravity->bodies,
                    .species = gravity->species,
                    .chosen = rows,
                    .first = first,
                    .count = count},
        .law = gravity->law,
        .field = into,
        .first_broken = gravity->first_broken,
        .workspace = gravity->workspace,
    };
    return tf_kernels_of(gravity->device)->sum_exactly(gravity->device, &sum, error);
}

/* `rows` is on the device. */
static tf_status sum_rows(const tf_gravity *gravity, const uint32_t *rows, uint32_t total, tf_error *error)
{
    TF_TRY(begin_exact_sums(gravity, error));
    for (uint32_t first = 0; first < total; first += TF_EXACT_BATCH) {
        const uint32_t count = TF_MIN(total - first, TF_EXACT_BATCH);
        const tf_table_copy to_rows = tf_row_copy(rows + first, count, gravity->batch, gravity->field);
        TF_TRY(sum_batch(gravity, rows + first, 0, count, gravity->batch, error));
        TF_TRY(tf_kernels_of(gravity->device)->scatter(gravity->device, &to_rows, error));
    }
    return end_exact_sums(gravity, error);
}

static tf_status keep_active(tf_gravity *gravity, tf_targets *targets, tf_error *error)
{
    tf_selection *selection = &gravity->selection;
    uint32_t entries[2] = {1, 1};
    selection->all = *targets;
    selection->activity = gravity->activity;
    selection->count = gravity->count - gravity->idle;
    TF_TRY(tf_kernels_of(gravity->device)->select_active(gravity->device, selection, error));
    if (targets->row)
        TF_TRY(fetch(gravity, entries, selection->entries, sizeof entries, error));
    targets->chosen = selection->chosen;
    targets->count = selection->count;
    targets->group_begin = selection->group_begin;
    targets->region_begin = selection->region_begin;
    targets->groups = entries[0] - 1;
    targets->regions = entries[1] - 1;
    return TF_OK;
}

tf_status tf_gravity_exactly(tf_gravity *gravity, tf_error *error)
{
    if (gravity->idle > 0) {
        tf_targets targets = {.count = gravity->count};
        TF_TRY(keep_active(gravity, &targets, error));
        return sum_rows(gravity, targets.chosen, targets.count, error);
    }
    TF_TRY(begin_exact_sums(gravity, error));
    for (uint32_t first = 0; first < gravity->count; first += TF_EXACT_BATCH)
        TF_TRY(sum_batch(gravity, NULL, first, TF_MIN(gravity->count - first, TF_EXACT_BATCH),
                         gravity->field + first, error));
    return end_exact_sums(gravity, error);
}

tf_status tf_gravity_by_tree(tf_gravity *gravity, const tf_octree *octree, tf_opening opening,
                             tf_error *error)
{
    tf_device *device = gravity->device;
    tf_walk walk = {
        .sources = tf_octree_sources(octree),
        .targets = tf_octree_targets(octree),
        .law = gravity->law,
        .opening = opening,
        .previous = gravity->field,
        .field = gravity->field,
        .regions = gravity->regions,
        .doubtful_rows = gravity->rows,
        .report = gravity->report,
    };
    if (gravity->idle > 0)
        TF_TRY(keep_active(gravity, &walk.targets, error));
    TF_TRY(device->ops->fill(device, gravity->report, 0, sizeof *gravity->report, error));
    TF_TRY(tf_kernels_of(device)->walk_regions(device, &walk, error));
    TF_TRY(tf_kernels_of(device)->walk_groups(device, &walk, error));
    TF_TRY(fetch(gravity, &gravity->work, gravity->report, sizeof gravity->work, error));
    return gravity->work.doubtful > 0 ? sum_rows(gravity, gravity->rows, gravity->work.doubtful, error)
                                      : TF_OK;
}

tf_status tf_gravity_sample_exact(tf_gravity *gravity, const uint32_t *rows, uint32_t count, tf_field *field,
                                  tf_error *error)
{
    TF_TRY(gravity->device->ops->upload(gravity->device, gravity->rows, rows, count * sizeof *rows, error));
    TF_TRY(begin_exact_sums(gravity, error));
    TF_TRY(sum_batch(gravity, gravity->rows, 0, count, gravity->batch, error));
    TF_TRY(end_exact_sums(gravity, error));
    return fetch(gravity, field, gravity->batch, count * sizeof *field, error);
}

tf_status tf_gravity_sample_present(tf_gravity *gravity, const uint32_t *rows, uint32_t count,
                                    tf_field *field, tf_error *error)
{
    const tf_table_copy from_rows = tf_row_copy(gravity->rows, count, gravity->field, gravity->batch);
    TF_TRY(gravity->device->ops->upload(gravity->device, gravity->rows, rows, count * sizeof *rows, error));
    TF_TRY(tf_kernels_of(gravity->device)->gather(gravity->device, &from_rows, error));
    return fetch(gravity, field, gravity->batch, count * sizeof *field, error);
}
