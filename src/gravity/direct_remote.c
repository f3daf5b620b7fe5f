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
    uint32_t entries[TF_DIRECT_BATCH];
} round_trip;

_Static_assert((int)TF_MAX_RANKS <= TF_DIRECT_BATCH, "every rank has a quota");

tf_status tf_direct_remote_declare(tf_gravity *gravity, tf_arena *arena, tf_error *error)
{
    TF_DECLARE(arena, "remote targets", TF_SCRATCH, gravity->remote_targets, TF_DIRECT_BATCH);
    gravity->round = malloc(sizeof *gravity->round);
    return gravity->round ? TF_OK : TF_OUT_OF_MEMORY(error);
}

/* Sends some targets to all ranks. Their rows stay in the round, for messages. */
static tf_status ask(const tf_gravity *gravity, const uint32_t *rows, tf_window own, uint32_t quota,
                     tf_error *error)
{
    tf_device *device = gravity->device;
    round_trip *r = gravity->round;
    const tf_body *bodies = gravity->remote_targets;
    if (rows) {
        const tf_gather copy = {rows + own.first, (uint32_t)own.count, sizeof(tf_body),
                                gravity->targets.bodies, gravity->remote_targets};
        TF_TRY(device->kernels->gather(device, &copy, error));
        TF_TRY(tf_download(device, r->rows, copy.index, own.count * sizeof *rows, error));
    } else {
        bodies = gravity->targets.bodies + own.first;
        for (size_t k = 0; k < own.count; k++)
            r->rows[k] = (uint32_t)(own.first + k);
    }
    TF_TRY(tf_download(device, r->bodies, bodies, own.count * sizeof *bodies, error));
    for (uint32_t k = 0; k < quota; k++)
        r->own[k] =
            k < own.count
                ? (query){r->bodies[k], gravity->targets.classes
                                            .softening[tf_class_of(&gravity->targets.classes, r->rows[k])]}
                : (query){.softening = -1};
    return tf_comm_allgather(device->comm, r->own, quota * sizeof *r->own, r->all, error);
}

/* Takes the entries out of `all`, one softening length after another. */
static tf_softening_classes sort_into_classes(round_trip *r, uint32_t entries)
{
    tf_softening_classes classes = {0};
    for (uint32_t first = 0, count = 0; first < entries; first++) {
        const double softening = r->all[first].softening;
        if (softening < 0)
            continue;
        for (uint32_t k = first; k < entries; k++)
            if (r->all[k].softening == softening) {
                r->all[k].softening = -1;
                r->bodies[count] = r->all[k].body;
                r->entries[count++] = k;
            }
        classes.softening[classes.count++] = softening;
        classes.begin[classes.count] = count;
    }
    return classes;
}

static tf_status answer(const tf_gravity *gravity, uint32_t quota, tf_error *error)
{
    tf_device *device = gravity->device;
    round_trip *r = gravity->round;
    const uint32_t entries = quota * (uint32_t)device->comm->size;
    for (uint32_t k = 0; k < quota; k++)
        r->all[quota * (uint32_t)device->comm->rank + k].softening = -1;
    const tf_softening_classes classes = sort_into_classes(r, entries);
    const uint32_t count = classes.begin[classes.count];
    const tf_direct_sum sum = {
        .sources = {.bodies = gravity->sources.bodies, .classes = gravity->sources.classes},
        .targets = {.bodies = gravity->remote_targets, .classes = classes, .count = count},
        .law = gravity->law,
        .force = gravity->batch,
        .first_broken = gravity->first_broken,
        .workspace = gravity->workspace,
    };
    TF_TRY(tf_fill(device, gravity->first_broken, 0xff, sizeof *gravity->first_broken, error));
    TF_TRY(tf_upload(device, gravity->remote_targets, r->bodies, count * sizeof *r->bodies, error));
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
