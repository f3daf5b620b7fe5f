#include "src/gravity/direct.h"

#include <inttypes.h>

#include "kernels/physics/gather.h"
#include "src/gravity/periodic.h"

static tf_status find_nearest_mass(const tf_gravity *gravity, uint32_t row, uint32_t *nearest,
                                   double *distance, tf_error *error)
{
    enum { PIECE = 1024 };
    tf_body body, others[PIECE];
    const tf_body_set *sources = &gravity->sources;
    const uint32_t self = sources->bodies == gravity->targets.bodies ? row : UINT32_MAX;
    TF_TRY(tf_download(gravity->device, &body, &gravity->targets.bodies[row], sizeof body, error));
    for (uint32_t first = 0; first < sources->count; first += PIECE) {
        const uint32_t count = TF_MIN(sources->count - first, PIECE);
        TF_TRY(tf_download(gravity->device, others, &sources->bodies[first], count * sizeof *others, error));
        for (uint32_t k = 0; k < count; k++) {
            const double *x = body.position, *y = others[k].position;
            double apart = 0;
            for (int a = 0; a < 3; a++)
                apart = hypot(apart, TF_NEAREST_IMAGE(x[a] - y[a], gravity->law.box, gravity->law.per_box));
            if (first + k != self && others[k].mass > 0 && apart < *distance) {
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
    uint32_t other = 0;
    double distance = INFINITY;
    int64_t id = 0, other_id = 0;
    TF_TRY(find_nearest_mass(gravity, row, &other, &distance, error));
    TF_TRY(tf_find_id(gravity->device, &gravity->targets, row, &id, error));
    if (distance == INFINITY)
        return TF_REFUSE(
            error, "the force on the body with ID %" PRId64 " is not finite, and neither is its position",
            id);
    TF_TRY(tf_find_id(gravity->device, &gravity->sources, other, &other_id, error));
    if (!gravity->sources.store)
        return TF_REFUSE(error,
                         "the force on row %" PRId64 " from source %" PRId64
                         " is not finite: they are %g apart. Give a "
                         "softening, or remove one of them",
                         id, other_id, distance);
    return TF_REFUSE(error,
                     "the force between the bodies with IDs %" PRId64 " and %" PRId64
                     " is not finite: they are %g apart. Set force.softening, or remove one of them",
                     id, other_id, distance);
}

/* `rows` is on the device; NULL stands for first, first + 1, ... */
static tf_direct_sum sum_of(const tf_gravity *gravity, const uint32_t *rows, uint32_t first, uint32_t count,
                            float round_off, tf_force *into)
{
    return (tf_direct_sum){
        .sources = {.bodies = gravity->sources.bodies,
                    .classes = gravity->sources.classes,
                    .softenings = gravity->sources.softenings,
                    .mass_unit = gravity->source_tree->tree.mass_unit},
        .targets = {.bodies = gravity->targets.bodies,
                    .classes = gravity->targets.classes,
                    .softenings = gravity->targets.softenings,
                    .chosen = rows,
                    .first = first,
                    .count = count},
        .law = gravity->law,
        .round_off = round_off,
        .force = into,
        .first_broken = gravity->first_broken,
        .workspace = gravity->workspace,
        .screening = gravity->screening,
    };
}

static tf_status sum_batch(const tf_gravity *gravity, const uint32_t *rows, uint32_t first, uint32_t count,
                           float round_off, tf_force *into, tf_error *error)
{
    const tf_direct_sum sum = sum_of(gravity, rows, first, count, round_off, into);
    return gravity->device->kernels->sum_directly(gravity->device, &sum, error);
}

static tf_status sum_batches(const tf_gravity *gravity, const uint32_t *rows, uint32_t count, float round_off,
                             tf_force *force, tf_error *error)
{
    TF_TRY(tf_drift_idle(gravity->device, gravity->sources.lag, error));
    const uint32_t batch = !rows && gravity->sources.count <= TF_FEW_SOURCES ? count : TF_DIRECT_BATCH;
    for (uint32_t first = 0; first < count; first += batch) {
        const uint32_t some = TF_MIN(count - first, batch);
        if (!rows) {
            TF_TRY(sum_batch(gravity, NULL, first, some, round_off, force + first, error));
            continue;
        }
        const tf_gather to_rows = {rows + first, some, sizeof(tf_body), gravity->batch, force};
        TF_TRY(sum_batch(gravity, rows + first, 0, some, round_off, gravity->batch, error));
        TF_TRY(gravity->device->kernels->scatter(gravity->device, &to_rows, error));
    }
    return TF_OK;
}

tf_status tf_direct_local(const tf_gravity *gravity, const uint32_t *rows, uint32_t count, tf_force *force,
                          tf_error *error)
{
    if (count == 0)
        return TF_OK;
    TF_TRY(begin_direct_sums(gravity, error));
    TF_TRY(sum_batches(gravity, rows, count, 0, force, error));
    return end_direct_sums(gravity, error);
}

tf_status tf_gravity_sum_few(tf_gravity *gravity, double accuracy, bool checks, tf_error *error)
{
    tf_targets targets = {.count = gravity->targets.count};
    if (gravity->idle > 0)
        TF_TRY(tf_keep_active(gravity, &targets, error));
    if (checks)
        TF_TRY(begin_direct_sums(gravity, error));
    TF_TRY(sum_batches(gravity, targets.chosen, targets.count, (float)accuracy, gravity->force, error));
    return checks ? end_direct_sums(gravity, error) : TF_OK;
}

static tf_status sum_on_all_ranks(const tf_gravity *gravity, tf_targets targets, tf_error *error)
{
    if (!gravity->device->comm)
        return tf_direct_local(gravity, targets.chosen, targets.count, gravity->force, error);
    TF_TRY(tf_direct_local(gravity, targets.chosen, targets.count, gravity->sum.local, error));
    TF_TRY(tf_direct_remote(gravity, targets.chosen, targets.count, gravity->force, error));
    const tf_force_sum sum = {targets, gravity->sum.local, gravity->force, .force = gravity->force};
    return gravity->device->kernels->add_forces(gravity->device, &sum, error);
}

tf_status tf_gravity_direct(tf_gravity *gravity, tf_error *error)
{
    tf_targets targets = {gravity->targets.bodies, .count = gravity->targets.count};
    if (gravity->idle > 0)
        TF_TRY(tf_keep_active(gravity, &targets, error));
    if (gravity->law.box == 0)
        return sum_on_all_ranks(gravity, targets, error);
    tf_use_ewald_split(gravity);
    TF_TRY(sum_on_all_ranks(gravity, targets, error));
    return tf_add_ewald_waves(gravity, (tf_partial_forces){targets, gravity->force, true}, error);
}

tf_status tf_gravity_sample_direct(tf_gravity *gravity, const uint32_t *rows, uint32_t count, bool with_mesh,
                                   tf_force *force, tf_error *error)
{
    if (gravity->law.box > 0)
        (with_mesh ? tf_use_mesh_split : tf_use_ewald_split)(gravity);
    TF_TRY(tf_upload(gravity->device, gravity->rows, rows, count * sizeof *rows, error));
    TF_TRY(begin_direct_sums(gravity, error));
    tf_direct_sum sum = sum_of(gravity, gravity->rows, 0, count, gravity->sample_round_off, gravity->batch);
    const tf_targets in_tree = tf_octree_targets(gravity->source_tree);
    sum.sorted = in_tree.bodies;
    sum.sorted_rows = in_tree.row;
    TF_TRY(gravity->device->kernels->sum_directly(gravity->device, &sum, error));
    TF_TRY(end_direct_sums(gravity, error));
    const tf_partial_forces found = {sum.targets, gravity->batch};
    if (gravity->law.box > 0)
        TF_TRY(with_mesh ? tf_add_mesh_forces(gravity, found, NULL, error)
                         : tf_add_ewald_waves(gravity, found, error));
    TF_TRY(tf_download(gravity->device, force, gravity->batch, count * sizeof *force, error));
    if (!gravity->device->comm)
        return TF_OK;
    tf_force remote[TF_DIRECT_BATCH];
    TF_TRY(tf_direct_remote(gravity, gravity->rows, count, gravity->sum.local, error));
    TF_TRY(tf_gravity_fetch(gravity, gravity->sum.local, rows, count, remote, error));
    for (uint32_t k = 0; k < count; k++)
        tf_add_force(&force[k], &remote[k]);
    return TF_OK;
}
