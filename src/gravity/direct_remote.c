/* The direct sum over other ranks' sources. The targets travel, in batches that all ranks share equally. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/physics/gather.h"
#include "src/gravity/direct.h"

typedef struct query {
    tf_body body;
    double softening; /* negative in an empty entry */
} query;

typedef struct tf_remote_round {
    uint32_t rows[TF_DIRECT_BATCH];
    query own[TF_DIRECT_BATCH], all[TF_DIRECT_BATCH];
    tf_force given[TF_DIRECT_BATCH], taken[TF_DIRECT_BATCH]; /* in the order of `all`, and by rank */

    /* On their way to and from the device. */
    tf_body bodies[TF_DIRECT_BATCH];
    tf_force forces[TF_DIRECT_BATCH];
    double softenings[TF_DIRECT_BATCH];
    uint32_t entries[TF_DIRECT_BATCH];
} round_trip;

_Static_assert((int)TF_MAX_RANKS <= TF_DIRECT_BATCH, "every rank has a quota");

tf_status tf_direct_remote_declare(tf_gravity *gravity, tf_arena *arena, tf_error *error)
{
    TF_DECLARE(arena, "remote targets", TF_SCRATCH, gravity->remote_targets, TF_DIRECT_BATCH);
    TF_DECLARE(arena, "their softenings", TF_SCRATCH, gravity->remote_softenings, TF_DIRECT_BATCH);
    gravity->round = malloc(sizeof *gravity->round);
    return gravity->round ? TF_OK : TF_OUT_OF_MEMORY(error);
}

/* Brings some rows of one of the targets' arrays to the host, by way of the batch. */
static tf_status fetch(const tf_gravity *gravity, const void *from, size_t row_bytes, const uint32_t *rows,
                       tf_window own, void *to, tf_error *error)
{
    if (!rows)
        return tf_download(gravity->device, to, (const char *)from + own.first * row_bytes,
                           own.count * row_bytes, error);
    const tf_gather copy = {rows + own.first, (uint32_t)own.count, row_bytes, from, gravity->batch};
    TF_TRY(gravity->device->kernels->gather(gravity->device, &copy, error));
    return tf_download(gravity->device, to, gravity->batch, own.count * row_bytes, error);
}

/* Sends some targets to all ranks. Their rows stay in the round, for messages. */
static tf_status ask(const tf_gravity *gravity, const uint32_t *rows, tf_window own, uint32_t quota,
                     tf_error *error)
{
    const tf_body_set *targets = &gravity->targets;
    round_trip *r = gravity->round;
    for (size_t k = 0; k < own.count; k++)
        r->rows[k] = (uint32_t)(own.first + k);
    if (rows)
        TF_TRY(tf_download(gravity->device, r->rows, rows + own.first, own.count * sizeof *rows, error));
    TF_TRY(fetch(gravity, targets->bodies, sizeof(tf_body), rows, own, r->bodies, error));
    if (targets->softenings)
        TF_TRY(fetch(gravity, targets->softenings, sizeof(double), rows, own, r->softenings, error));
    for (uint32_t k = 0; k < quota; k++)
        r->own[k] = k >= own.count
                        ? (query){.softening = -1}
                        : (query){r->bodies[k], targets->softenings
                                                    ? r->softenings[k]
                                                    : tf_length_of(&targets->classes, NULL, r->rows[k])};
    return tf_comm_allgather(gravity->device->comm, r->own, quota * sizeof *r->own, r->all, error);
}

static tf_status answer(const tf_gravity *gravity, uint32_t quota, tf_error *error)
{
    tf_device *device = gravity->device;
    round_trip *r = gravity->round;
    const uint32_t entries = quota * (uint32_t)device->comm->size;
    uint32_t count = 0;
    for (uint32_t k = 0; k < entries; k++)
        if (r->all[k].softening >= 0 && k / quota != (uint32_t)device->comm->rank) {
            r->bodies[count] = r->all[k].body;
            r->softenings[count] = r->all[k].softening;
            r->entries[count++] = k;
        }
    const tf_direct_sum sum = {
        .sources = {.bodies = gravity->sources.bodies,
                    .classes = gravity->sources.classes,
                    .softenings = gravity->sources.softenings},
        .targets = {.bodies = gravity->remote_targets,
                    .softenings = gravity->remote_softenings,
                    .count = count},
        .law = gravity->law,
        .force = gravity->batch,
        .first_broken = gravity->first_broken,
        .workspace = gravity->workspace,
        .screening = gravity->screening,
    };
    TF_TRY(tf_fill(device, gravity->first_broken, 0xff, sizeof *gravity->first_broken, error));
    TF_TRY(tf_upload(device, gravity->remote_targets, r->bodies, count * sizeof *r->bodies, error));
    TF_TRY(
        tf_upload(device, gravity->remote_softenings, r->softenings, count * sizeof *r->softenings, error));
    TF_TRY(device->kernels->sum_directly(device, &sum, error));
    TF_TRY(tf_download(device, r->forces, gravity->batch, count * sizeof *r->forces, error));
    memset(r->given, 0, entries * sizeof *r->given);
    for (uint32_t k = 0; k < count; k++)
        r->given[r->entries[k]] = r->forces[k];
    return tf_comm_alltoall(device->comm, r->given, quota * sizeof *r->given, r->taken, error);
}

static tf_status refuse_row(const tf_gravity *gravity, uint32_t row, tf_error *error)
{
    int64_t id = 0;
    TF_TRY(tf_find_id(gravity->device, &gravity->targets, row, &id, error));
    return TF_REFUSE(error,
                     "the force on the body with ID %" PRId64
                     " is not finite: another lies on top of it. Set force.softening, or remove one of them",
                     id);
}

/* In order of rank, so that the bits repeat. */
static tf_status add_answers(const tf_gravity *gravity, uint32_t count, uint32_t quota, tf_error *error)
{
    tf_device *device = gravity->device;
    tf_force *sums = gravity->round->taken;
    for (uint32_t k = 0; k < count; k++) {
        for (size_t rank = 1; rank < (size_t)device->comm->size; rank++)
            tf_add_force(&sums[k], &sums[rank * quota + k]);
        if (!tf_force_is_finite(&sums[k]))
            return refuse_row(gravity, gravity->round->rows[k], error);
    }
    return tf_upload(device, gravity->batch, sums, count * sizeof *sums, error);
}

tf_status tf_direct_remote(const tf_gravity *gravity, const uint32_t *rows, uint32_t count, tf_force *force,
                           tf_error *error)
{
    tf_device *device = gravity->device;
    int64_t most = count;
    TF_TRY(tf_comm_allreduce(device->comm, TF_MAXIMUM, &most, 1, error));
    const uint32_t quota = (uint32_t)TF_MIN(most, TF_DIRECT_BATCH / device->comm->size);
    for (uint32_t first = 0; first < most; first += quota) {
        const tf_window own = tf_overlap((tf_window){TF_MIN(first, count), quota}, (tf_window){0, count});
        TF_TRY(ask(gravity, rows, own, quota, error));
        TF_TRY(answer(gravity, quota, error));
        TF_TRY(add_answers(gravity, (uint32_t)own.count, quota, error));
        if (rows) {
            const tf_gather to_rows = {rows + own.first, (uint32_t)own.count, sizeof(tf_body), gravity->batch,
                                       force};
            TF_TRY(device->kernels->scatter(device, &to_rows, error));
        } else {
            TF_TRY(tf_copy(device, force + own.first, gravity->batch, own.count * sizeof *force, error));
        }
    }
    return TF_OK;
}
