/* The write stage: copies the bodies to the host, and has the writer thread make a snapshot of them. */
#include <stdlib.h>

#include "src/nbody/nbody.h"

enum { MAX_SNAPSHOTS = 1000000 };

typedef struct output {
    double every;
    unsigned fields;

    tf_index_entry *entries; /* of the snapshots so far */
    int64_t snapshots;

    /* The writer's, while the job is pending. */
    tf_job job;
    tf_device *device;
    tf_staging staging;
    tf_snapshot snapshot;
    const tf_directory *directory;
    tf_path path, index_path;
    int64_t indexed;
    const int64_t *count_of_type;
} output;

static const char *const optional_fields[] = {"acceleration", "potential", NULL};

static const tf_option options[] = {
    {TF_INTERVAL(output, every), .may_change = true, .if_unset = "the first and the last moment only",
     .help = "The time between snapshots. There is always one at the end."},
    {TF_CHOICES(output, fields, optional_fields), .may_change = true, .fallback = "[]",
     .help = "What to write besides coordinates, velocities, masses and IDs."},
    {0},
};

static const char *also_reads(const tf_stage *stage)
{
    return ((const output *)stage->section.values)->fields ? TF_USE_FORCES : NULL;
}

static size_t staging_bytes(const output *self, size_t bodies)
{
    return bodies *
           (sizeof(tf_body) + (self->fields ? sizeof(tf_field) : 0) + 3 * sizeof(double) + sizeof(int64_t));
}

static tf_status plan(tf_stage *stage, tf_run *run, tf_error *error)
{
    output *self = stage->section.values;
    const tf_nbody *nbody = run->state;
    const size_t coming = (size_t)tf_clock_outputs(&run->clock, self->every);
    TF_KEEP(run, "write", "snapshots", self->snapshots);
    const size_t most = (size_t)self->snapshots + coming;
    if (most > MAX_SNAPSHOTS)
        return TF_REFUSE_AT(tf_place_of(&stage->section, "every"), error,
                            "write.every calls for %zu snapshots, and the limit is %d", most, MAX_SNAPSHOTS);
    self->entries = calloc(most + 1, sizeof *self->entries);
    if (!self->entries)
        return TF_OUT_OF_MEMORY(error);
    tf_keep(run, "write", "times_and_fields", (tf_array){TF_FLOAT64, most, 2, .data = self->entries},
            &self->snapshots);
    run->host_bytes += staging_bytes(self, nbody->count);
    run->disk_bytes += (double)coming * (double)tf_snapshot_bytes(nbody->count, self->fields);
    return TF_OK;
}

static tf_status write_index(output *self, tf_error *error)
{
    self->indexed = self->snapshots;
    TF_TRY(tf_directory_confirm(self->directory, error));
    return tf_write_snapshot_index(self->directory->path.text, self->entries, self->snapshots,
                                   self->count_of_type, error);
}

/* The index is written whole each time, so in a long series it lags by up to 1% until the run stops. */
static tf_status write_files(void *context, tf_error *error)
{
    output *self = context;
    TF_TRY(self->device->ops->await_staging(self->device, &self->staging, error));
    TF_TRY(tf_directory_confirm(self->directory, error));
    TF_TRY(tf_write_snapshot(self->path.text, &self->snapshot, error));
    return self->snapshots > self->indexed + self->indexed / 100 ? write_index(self, error) : TF_OK;
}

static tf_status start(tf_stage *stage, tf_run *run, tf_error *error)
{
    output *self = stage->section.values;
    const tf_nbody *nbody = run->state;
    self->job = (tf_job){.write = write_files, .context = self};
    self->device = run->device;
    self->directory = &run->directory;
    self->count_of_type = nbody->count_of_type;
    return run->device->ops->open_staging(run->device, &self->staging, staging_bytes(self, nbody->count),
                                          error);
}

/* The index goes first, so that it never lists a file that is gone. */
static tf_status roll_back(tf_stage *stage, tf_run *run, tf_error *error)
{
    output *self = stage->section.values;
    const char *directory = run->directory.path.text;
    TF_TRY(tf_directory_file(&run->directory, TF_SNAPSHOT_INDEX, &self->index_path, error));
    int64_t missing = 0;
    for (int64_t number = 0; number < self->snapshots; number++)
        missing += !tf_has_snapshot(directory, number, self->count_of_type);
    if (missing > 0)
        tf_say(&run->log, TF_WARNING,
               "%lld earlier snapshots are missing or cut short, and are left out of " TF_SNAPSHOT_INDEX,
               (long long)missing);
    TF_TRY(self->snapshots > 0 ? write_index(self, error) : tf_remove(self->index_path.text, error));
    TF_TRY(tf_remove_unfinished(directory, &tf_snapshot_names, error));
    return tf_remove_numbered(directory, &tf_snapshot_names, self->snapshots, INT64_MAX, error);
}

/* Queues a copy behind the `*used` bytes already staged, and tells where it will be. */
static tf_status copy_out(output *self, size_t *used, const void *from, size_t bytes, void **place,
                          tf_error *error)
{
    *place = self->staging.data + *used;
    *used += bytes;
    return self->device->ops->stage(self->device, &self->staging, *used - bytes, from, bytes, error);
}

static tf_status stage_snapshot(output *self, const tf_run *run, tf_error *error)
{
    const tf_nbody *nbody = run->state;
    const size_t n = nbody->count;
    size_t used = 0;
    void *bodies = NULL, *field = NULL, *velocities = NULL, *ids = NULL;
    TF_TRY(copy_out(self, &used, nbody->bodies, n * sizeof *nbody->bodies, &bodies, error));
    if (self->fields)
        TF_TRY(copy_out(self, &used, nbody->field, n * sizeof *nbody->field, &field, error));
    TF_TRY(copy_out(self, &used, nbody->velocities, 3 * n * sizeof *nbody->velocities, &velocities, error));
    TF_TRY(copy_out(self, &used, nbody->ids, n * sizeof *nbody->ids, &ids, error));
    self->snapshot = (tf_snapshot){
        .time = tf_clock_time(&run->clock),
        .step = run->clock.step,
        .count = nbody->count_of_type,
        .fields = self->fields,
        .particles = {n, bodies, velocities, ids},
        .field = field,
        .units = &run->pipeline->units,
        .pipeline = run->resolved.data,
        .device = run->device->name,
        .has_forces = nbody->field != NULL,
        .force_error = nbody->force_error,
    };
    return TF_OK;
}

static tf_status step(tf_stage *stage, tf_run *run, tf_error *error)
{
    output *self = stage->section.values;
    if (!tf_clock_is_due(&run->clock, self->every))
        return TF_OK;
    TF_TRY(tf_writer_await(&run->writer, &self->job, error));
    TF_TRY(tf_run_open_outputs(run, error));
    TF_TRY(
        tf_numbered_path(&self->path, run->directory.path.text, &tf_snapshot_names, self->snapshots, error));
    TF_TRY(stage_snapshot(self, run, error));
    self->entries[self->snapshots++] = (tf_index_entry){self->snapshot.time, self->fields};
    tf_writer_submit(&run->writer, &self->job);
    return TF_OK;
}

static tf_status finish(tf_stage *stage, tf_run *run, tf_error *error)
{
    output *self = stage->section.values;
    if (self->indexed < self->snapshots)
        TF_TRY(write_index(self, error));
    tf_say(&run->log, TF_NOTE, "%lld snapshot%s: open %s in ParaView", (long long)self->snapshots,
           self->snapshots == 1 ? "" : "s", self->index_path.text);
    return TF_OK;
}

static void release(tf_stage *stage, tf_run *run)
{
    output *self = stage->section.values;
    free(self->entries);
    if (self->device)
        self->device->ops->close_staging(self->device, &self->staging);
}

const tf_stage_kind tf_write_stage = {
    .name = "write",
    .help = "Writes snapshots as GADGET HDF5 files, and the index that plays them in ParaView.",
    .options = options,
    .size = sizeof(output),
    .reads = {TF_USE_BODIES},
    .follows = {TF_USE_VELOCITIES, TF_USE_FORCES},
    .also_reads = also_reads,
    .plan = plan,
    .start = start,
    .roll_back = roll_back,
    .step = step,
    .finish = finish,
    .release = release,
};
