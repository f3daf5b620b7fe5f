/* The exact field of a rank's own bodies. */
#include <inttypes.h>

#include "src/gravity/gravity.h"

tf_status tf_find_id(const tf_gravity *gravity, uint32_t body, int64_t *id, tf_error *error)
{
    if (gravity->row)
        TF_TRY(tf_download(gravity->device, &body, &gravity->row[body], sizeof body, error));
    return tf_download(gravity->device, id, &gravity->ids[body], sizeof *id, error);
}

static tf_status find_nearest_mass(const tf_gravity *gravity, uint32_t row, uint32_t *nearest,
                                   double *distance, tf_error *error)
{
    enum { PIECE = 1024 };
    tf_body body, others[PIECE];
    TF_TRY(tf_download(gravity->device, &body, &gravity->bodies[row], sizeof body, error));
    for (uint32_t first = 0; first < gravity->count; first += PIECE) {
        const uint32_t count = TF_MIN(gravity->count - first, PIECE);
        TF_TRY(tf_download(gravity->device, others, &gravity->bodies[first], count * sizeof *others, error));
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

static tf_status begin_direct_sums(const tf_gravity *gravity, tf_error *error)
{
    return tf_fill(gravity->device, gravity->first_broken, 0xff, sizeof *gravity->first_broken, error);
}

static tf_status end_direct_sums(const tf_gravity *gravity, tf_error *error)
{
    uint32_t row = 0;
    TF_TRY(tf_download(gravity->device, &row, gravity->first_broken, sizeof row, error));
    if (row == UINT32_MAX)
        return TF_OK;
    uint32_t other = row;
    double distance = INFINITY;
    int64_t id = 0, other_id = 0;
    TF_TRY(find_nearest_mass(gravity, row, &other, &distance, error));
    TF_TRY(tf_find_id(gravity, row, &id, error));
    TF_TRY(tf_find_id(gravity, other, &other_id, error));
    if (other == row)
        return TF_REFUSE(
            error, "the force on the body with ID %" PRId64 " is not finite, and neither is its position",
            id);
    return TF_REFUSE(error,
                     "the force between the bodies with IDs %" PRId64 " and %" PRId64
                     " is not finite: they are %g apart. Set force.softening, or remove one of them",
                     id, other_id, distance);
}

/* `rows` is on the device; NULL stands for first, first + 1, ... */
static tf_status sum_batch(const tf_gravity *gravity, const uint32_t *rows, uint32_t first, uint32_t count,
                           tf_force *into, tf_error *error)
{
    const tf_direct_sum sum = {
        .sources = {.bodies = gravity->bodies, .classes = gravity->classes},
        .targets = {.bodies = gravity->bodies,
                    .classes = gravity->classes,
                    .chosen = rows,
                    .first = first,
                    .count = count},
        .law = gravity->law,
        .force = into,
        .first_broken = gravity->first_broken,
        .workspace = gravity->workspace,
    };
    return tf_kernels_of(gravity->device)->sum_directly(gravity->device, &sum, error);
}

tf_status tf_direct_local(const tf_gravity *gravity, const uint32_t *rows, uint32_t count, tf_force *force,
                          tf_error *error)
{
    if (count == 0)
        return TF_OK;
    TF_TRY(begin_direct_sums(gravity, error));
    for (uint32_t first = 0; first < count; first += TF_DIRECT_BATCH) {
        const uint32_t some = TF_MIN(count - first, TF_DIRECT_BATCH);
        if (!rows) {
            TF_TRY(sum_batch(gravity, NULL, first, some, force + first, error));
            continue;
        }
        const tf_table_copy to_rows = tf_row_copy(rows + first, some, gravity->batch, force);
        TF_TRY(sum_batch(gravity, rows + first, 0, some, gravity->batch, error));
        TF_TRY(tf_kernels_of(gravity->device)->scatter(gravity->device, &to_rows, error));
    }
    return end_direct_sums(gravity, error);
}

tf_status tf_direct_local_batch(const tf_gravity *gravity, const uint32_t *rows, uint32_t count,
                                tf_error *error)
{
    TF_TRY(begin_direct_sums(gravity, error));
    TF_TRY(sum_batch(gravity, rows, 0, count, gravity->batch, error));
    return end_direct_sums(gravity, error);
}
