/* The track stage: the orbits of chosen bodies. Checkpoints hold them, and each end of a start writes the
 * whole file. */
#include <inttypes.h>
#include <stdlib.h>

#include "kernels/physics/analysis.h"
#include "src/nbody/nbody.h"

enum { FORMAT_VERSION = 1, MOST_BYTES = 1 << 30 };

/* With a body's ID, or with its global index. */
typedef struct slot {
    int64_t key, number;
} slot;

typedef struct track {
    tf_schedule when;
    tf_ids ids;

    slot *slots;            /* in order of key, and then room for as many indices */
    int64_t *wanted;        /* the same on the device */
    double *states;         /* scratch */
    int64_t rows;           /* so far */
    double *times, *values; /* a row of the second has the positions and then the velocities */
} track;

static const tf_option options[] = {
    TF_SCHEDULE(track, true, "points", "every step"),
    {TF_ID_LIST(track, ids), .is_required = true, .help = "The bodies to follow."},
    {0},
};

static tf_schedule schedule(const track *self, const tf_run *run)
{
    return tf_or_every_step(&run->clock, self->when);
}

static size_t row_values(const track *self)
{
    return 6 * self->ids.count;
}

static tf_status sort_ids(track *self, tf_error *error)
{
    const size_t count = self->ids.count;
    if (count == 0)
        return TF_REFUSE(error, "it lists no body");
    if (!(self->slots = malloc(count * (sizeof(slot) + sizeof(int64_t)))))
        return TF_OUT_OF_MEMORY(error);
    for (size_t k = 0; k < count; k++)
        self->slots[k] = (slot){self->ids.values[k], (int64_t)k};
    qsort(self->slots, count, sizeof(slot), tf_by_id);
    for (size_t k = 1; k < count; k++)
        if (self->slots[k].key == self->slots[k - 1].key)
            return TF_REFUSE(error, "the ID %" PRId64 " is listed twice", self->slots[k].key);
    return TF_OK;
}

static tf_status plan(tf_stage *stage, tf_run *run, tf_error *error)
{
    track *self = stage->section.values;
    TF_TRY(tf_blame(sort_ids(self, error), &stage->section, "ids", error));
    TF_KEEP(run, "track", "rows", self->rows);
    const double rows =
                     fmax((double)self->rows, 0) + (double)tf_clock_outputs(&run->clock, schedule(self, run)),
                 bytes = rows * (double)((1 + row_values(self)) * sizeof(double));
    if (bytes > MOST_BYTES)
        return TF_REFUSE_AT(stage->section.location, error,
                            "the tracks of %zu bodies at %.0f times would take %s, and the limit is %s: take "
                            "fewer of either, or write snapshots of their type",
                            self->ids.count, rows, tf_bytes(bytes).text, tf_bytes(MOST_BYTES).text);
    if (!(self->times = malloc((size_t)bytes + 1)))
        return TF_OUT_OF_MEMORY(error);
    self->values = self->times + (size_t)rows;
    tf_keep(run, "track", "times", (tf_array){TF_FLOAT64, (size_t)rows, .data = self->times}, &self->rows);
    tf_keep(run, "track", "values",
            (tf_array){TF_FLOAT64, (size_t)rows, row_values(self), .data = self->values}, &self->rows);
    TF_DECLARE(&run->arena, "tracked indices", TF_LASTING, self->wanted, 2 * self->ids.count);
    TF_DECLARE(&run->arena, "tracked states", TF_SCRATCH, self->states, row_values(self));
    run->host_bytes += (size_t)bytes;
    run->disk_bytes += bytes;
    return TF_OK;
}

/* Sets each slot's global index, or leaves it. Borrows the checkpoints' memory, which is idle at the start.
 */
static tf_status find_indices(const track *self, tf_run *run, int64_t *indices, tf_error *error)
{
    tf_staging *staging = &run->checkpoints.staging;
    const tf_window share = tf_own_share(run->comm, run->store.total);
    TF_TRY(tf_store_stage(&run->store,
                          tf_find_column(&run->store.columns, tf_body_columns.at[TF_IDS].name.text),
                          (tf_window){0, run->store.total}, staging, 0, error));
    TF_TRY(run->device->ops->await_staging(run->device, staging, error));
    for (size_t k = 0; k < share.count; k++) {
        const slot *found =
            bsearch((const int64_t *)staging->data + k, self->slots, self->ids.count, sizeof(slot), tf_by_id);
        if (found)
            indices[found - self->slots] = (int64_t)(share.first + k);
    }
    return tf_comm_allreduce(run->comm, TF_MAXIMUM, indices, self->ids.count, error);
}

static tf_status start(tf_stage *stage, tf_run *run, tf_error *error)
{
    track *self = stage->section.values;
    const size_t count = self->ids.count;
    int64_t *indices = memset(self->slots + count, 0xff, count * sizeof *indices);
    TF_TRY(find_indices(self, run, indices, error));
    for (size_t k = 0; k < count; k++) {
        if (indices[k] < 0)
            return tf_blame(TF_REFUSE(error, "no body has the ID %" PRId64, self->slots[k].key),
                            &stage->section, "ids", error);
        self->slots[k].key = indices[k];
    }
    qsort(self->slots, count, sizeof(slot), tf_by_id);
    return tf_upload(run->device, self->wanted, self->slots, count * sizeof(slot), error);
}

static bool is_due(const tf_stage *stage, const tf_run *run)
{
    return tf_clock_is_due(&run->clock, schedule(stage->section.values, run));
}

/* Only one rank has a body, and the others add bits of 0. */
static tf_status step(tf_stage *stage, tf_run *run, tf_error *error)
{
    track *self = stage->section.values;
    const tf_nbody *nbody = run->state;
    if (!is_due(stage, run))
        return TF_OK;
    const tf_picking picking = {{nbody->count, nbody->bodies, nbody->velocities},
                                run->store.indices,
                                run->store.global_indices,
                                self->wanted,
                                (uint32_t)self->ids.count,
                                self->states};
    double *row = self->values + (size_t)self->rows * row_values(self);
    const size_t bytes = row_values(self) * sizeof *row;
    self->times[self->rows++] = tf_clock_time(&run->clock);
    TF_TRY(tf_fill(run->device, self->states, 0, bytes, error));
    TF_TRY(run->device->kernels->pick(run->device, &picking, error));
    TF_TRY(tf_download(run->device, row, self->states, bytes, error));
    return tf_comm_allreduce(run->comm, TF_SUM, (int64_t *)row, row_values(self), error);
}

static tf_status finish(tf_stage *stage, tf_run *run, tf_error *error)
{
    const track *self = stage->section.values;
    const size_t rows = (size_t)self->rows, count = self->ids.count;
    if (tf_rank(run->comm) > 0 || rows == 0)
        return TF_OK;
    const tf_provenance provenance = tf_run_provenance(run);
    tf_path path;
    tf_h5 file;
    TF_TRY(tf_directory_confirm(&run->directory, error));
    TF_TRY(tf_directory_file(&run->directory, "tracks.hdf5", &path, error));
    tf_h5_create(&file, path.text, false, error);
    tf_write_provenance(&file, FORMAT_VERSION, &provenance);
    tf_h5_write(&file, "/Time", (tf_array){TF_FLOAT64, rows, .data = self->times}, TF_FLOAT64);
    tf_h5_write(&file, "/ParticleIDs", (tf_array){TF_INT64, count, .data = (void *)self->ids.values},
                TF_INT64);
    tf_h5_write_vectors(&file, "/Coordinates",
                        (tf_array){TF_FLOAT64, rows, 3 * count, 6 * count, self->values});
    tf_h5_write_vectors(&file, "/Velocities",
                        (tf_array){TF_FLOAT64, rows, 3 * count, 6 * count, self->values + 3 * count});
    return tf_h5_close(&file);
}

static void release(tf_stage *stage, tf_run *run)
{
    const track *self = stage->section.values;
    free(self->slots);
    free(self->times);
}

const tf_stage_kind tf_track_stage = {
    .name = "track",
    .help = "Writes the orbits of chosen bodies to tracks.hdf5, when the run ends or stops.",
    .options = options,
    .size = sizeof(track),
    .only_observes = true,
    .reads = {TF_USE_BODIES},
    .follows = {TF_USE_VELOCITIES},
    .plan = plan,
    .start = start,
    .step = step,
    .looks = is_due,
    .finish = finish,
    .release = release,
};
