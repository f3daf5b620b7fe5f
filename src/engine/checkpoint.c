/* Taking checkpoints. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "config.h"
#include "src/base/host.h"
#include "src/engine/run.h"

const tf_numbered tf_checkpoint_names = {"checkpoint_", ".hdf5"};

#define EACH_PERSISTENT(field, run)                                                                          \
    TF_EACH_FIELD (field, &(run)->arena)                                                                     \
        if ((field)->lifetime == TF_PERSISTENT)

tf_dataset_name tf_kept_name(const char *owner, const char *name)
{
    tf_dataset_name full;
    snprintf(full.text, sizeof full.text, "/State/%s/%s", owner, name);
    return full;
}

tf_dataset_name tf_field_name(const char *name)
{
    tf_dataset_name full;
    snprintf(full.text, sizeof full.text, "/Fields/%s", name);
    return full;
}

static void add_kept(tf_checkpoints *self, const tf_kept *kept)
{
    if (self->kept_count < TF_MAX_KEPT)
        self->kept[self->kept_count] = *kept;
    self->kept_count++;
}

void tf_keep(tf_run *run, const char *owner, const char *name, tf_array value, const int64_t *rows_in_use)
{
    tf_checkpoints *self = &run->checkpoints;
    const tf_kept kept = {tf_kept_name(owner, name), value, rows_in_use};
    add_kept(self, &kept);
    if (self->is_resuming) {
        value.rows = rows_in_use ? (size_t)*rows_in_use : value.rows;
        tf_h5_read(&self->resumed, kept.name.text, value);
    }
}

void tf_keep_since(tf_run *run, int version, const char *owner, const char *name, tf_array value)
{
    tf_checkpoints *self = &run->checkpoints;
    if (self->is_resuming && tf_checkpoint_version(&self->resumed) < version)
        add_kept(self, &(tf_kept){tf_kept_name(owner, name), value});
    else
        tf_keep(run, owner, name, value, NULL);
}

size_t tf_checkpoint_bytes(const tf_run *run)
{
    size_t bytes = 0;
    EACH_PERSISTENT (field, run)
        bytes += tf_aligned(field->bytes);
    for (size_t k = 0; k < run->checkpoints.kept_count && k < TF_MAX_KEPT; k++)
        bytes += tf_aligned(tf_array_bytes(&run->checkpoints.kept[k].value));
    return bytes;
}

/* A checkpoint of a ruined state would push out the good ones. */
static tf_status check_finite(const tf_arena_field *field, const void *values, tf_error *error)
{
    const tf_type type = field->shape.type;
    for (size_t k = 0; (type == TF_FLOAT64 || type == TF_FLOAT32) && k < field->bytes / tf_type_bytes(type);
         k++)
        if (!isfinite(type == TF_FLOAT64 ? ((const double *)values)[k] : ((const float *)values)[k]))
            return TF_FAIL(error, "row %zu of '%s' is not finite, so no checkpoint is written",
                           k / tf_row_values(&field->shape), field->name);
    return TF_OK;
}

static tf_status write_file(tf_run *run, const char *path, tf_error *error)
{
    const tf_checkpoints *self = &run->checkpoints;
    char *data = self->staging.data;
    EACH_PERSISTENT (field, run) {
        TF_TRY(check_finite(field, data, error));
        data += tf_aligned(field->bytes);
    }
    tf_h5 file;
    tf_h5_create(&file, path, true, error);
    tf_h5_set_number(&file, TF_CHECKPOINT_GROUP, "format_version", TF_INT32, TF_CHECKPOINT_FORMAT_VERSION);
    tf_h5_set_text(&file, TF_CHECKPOINT_GROUP, "version", PACKAGE_VERSION);
    tf_h5_set_text(&file, TF_CHECKPOINT_GROUP, "device", run->device->name);
    tf_h5_write_text(&file, TF_CHECKPOINT_PIPELINE, run->resolved.data);
    for (const tf_kept *kept = self->kept; kept < self->kept + self->kept_count; kept++)
        tf_h5_write(&file, kept->name.text, kept->copy, kept->copy.type);
    data = self->staging.data;
    EACH_PERSISTENT (field, run) {
        const tf_dataset_name name = tf_field_name(field->name);
        tf_array values = field->shape;
        values.data = data;
        tf_h5_write(&file, name.text, values, values.type);
        data += tf_aligned(field->bytes);
    }
    return tf_h5_close(&file);
}

static tf_status prune(const tf_run *run, tf_error *error)
{
    const char *directory = run->directory.path.text;
    int64_t number = INT64_MAX;
    for (int64_t kept = 0; kept < run->pipeline->checkpoint.keep && number >= 0; kept++)
        TF_TRY(tf_find_numbered(directory, &tf_checkpoint_names, number, &number, error));
    return tf_remove_numbered(directory, &tf_checkpoint_names, 0, number, error);
}

/* The order is the protocol. A checkpoint vouches for all earlier output, so that becomes durable first, and
 * an older checkpoint goes only once this one is durable too. */
static tf_status write_checkpoint(void *context, tf_error *error)
{
    tf_run *run = context;
    tf_checkpoints *self = &run->checkpoints;
    const char *directory = run->directory.path.text;
    tf_path path;
    TF_TRY(tf_numbered_path(&path, directory, &tf_checkpoint_names, self->number, error));
    TF_TRY(run->device->ops->await_staging(run->device, &self->staging, error));
    TF_TRY(tf_directory_confirm(&run->directory, error));
    for (size_t k = 0; k < run->series_count; k++)
        TF_TRY(tf_series_sync(run->series[k], error));
    TF_TRY(tf_sync(directory, error));
    TF_TRY(write_file(run, path.text, error));
    TF_TRY(tf_sync(directory, error));
    TF_TRY(tf_directory_remove(&run->directory, TF_STARTING_FILE, error));
    TF_TRY(tf_directory_confirm(&run->directory, error));
    TF_TRY(prune(run, error));
    self->number++;
    self->longest_seconds = fmax(self->longest_seconds, tf_wall_seconds() - self->last_moment);
    return TF_OK;
}

tf_status tf_checkpoints_open(tf_run *run, tf_error *error)
{
    tf_checkpoints *self = &run->checkpoints;
    if (self->kept_count > TF_MAX_KEPT)
        return TF_REFUSE(error, "the stages keep %zu values, and the limit is %d", self->kept_count,
                         TF_MAX_KEPT);
    self->job = (tf_job){.write = write_checkpoint, .context = run};
    self->last_moment = tf_wall_seconds();
    return run->device->ops->open_staging(run->device, &self->staging, tf_checkpoint_bytes(run), error);
}

void tf_checkpoints_close(tf_run *run)
{
    tf_checkpoints *self = &run->checkpoints;
    if (self->job.write)
        run->device->ops->close_staging(run->device, &self->staging);
    if (self->is_resuming)
        tf_h5_abandon(&self->resumed);
    tf_text_free(&self->earlier);
}

/* One that is paced by the wall clock waits for the one before to be written, rather than hold up the steps.
 */
bool tf_checkpoint_is_due(tf_run *run)
{
    const tf_cadence every = run->pipeline->checkpoint.every;
    if (every.steps > 0)
        return run->clock.tick == 0 && run->clock.step % every.steps == 0;
    return tf_wall_seconds() - run->checkpoints.last_moment >= every.seconds &&
           tf_writer_is_done(&run->writer, &run->checkpoints.job);
}

tf_status tf_checkpoint_take(tf_run *run, tf_error *error)
{
    tf_checkpoints *self = &run->checkpoints;
    TF_TRY(run->device->ops->switch_timer(run->device, self->timer, error));
    TF_TRY(tf_run_open_outputs(run, error));
    TF_TRY(tf_writer_await(&run->writer, &self->job, error));
    self->last_moment = tf_wall_seconds();
    size_t offset = 0;
    EACH_PERSISTENT (field, run) {
        TF_TRY(run->device->ops->stage(run->device, &self->staging, offset, tf_field_memory(field),
                                       field->bytes, error));
        offset += tf_aligned(field->bytes);
    }
    for (tf_kept *kept = self->kept; kept < self->kept + self->kept_count; kept++) {
        kept->copy = kept->value;
        kept->copy.rows = kept->rows_in_use ? (size_t)*kept->rows_in_use : kept->value.rows;
        kept->copy.data = memcpy(self->staging.data + offset, kept->value.data, tf_array_bytes(&kept->copy));
        offset += tf_aligned(tf_array_bytes(&kept->value));
    }
    tf_writer_submit(&run->writer, &self->job);
    return TF_OK;
}
