#include "src/engine/checkpoint.h"

#include <math.h>
#include <string.h>

#include "config.h"
#include "src/base/host.h"
#include "src/engine/outputs.h"

static const tf_column *end_of_columns(const tf_run *run)
{
    return run->store.columns.at + run->store.columns.count;
}

static tf_array share_of(const tf_run *run, const tf_column *column, void *data)
{
    return (tf_array){column->type, tf_share(run->store.total, tf_rank(run->comm), run->ranks).count,
                      column->width, .data = data};
}

static size_t room_for(const tf_run *run, const tf_column *column)
{
    const tf_array share = share_of(run, column, NULL);
    return tf_aligned(tf_array_bytes(&share));
}

size_t tf_checkpoint_bytes(const tf_run *run)
{
    size_t bytes = 0;
    for (const tf_column *column = run->store.columns.at; column < end_of_columns(run); column++)
        bytes += room_for(run, column);
    for (size_t k = 0; k < run->kept_count && k < TF_MAX_KEPT; k++)
        bytes += tf_aligned(tf_array_bytes(&run->kept[k].value));
    return bytes;
}

/* A checkpoint of a ruined state would push out the good ones. */
static tf_status check_finite(const tf_run *run, const tf_column *column, tf_array values, tf_error *error)
{
    const tf_type type = values.type;
    const size_t columns = tf_row_values(&values),
                 count = type == TF_FLOAT64 || type == TF_FLOAT32 ? values.rows * columns : 0;
    size_t first = count;
#pragma omp parallel for reduction(min : first) if (count > 64 * TF_FEW_ROWS)
    for (size_t k = 0; k < count; k++)
        if (k < first && !isfinite(type == TF_FLOAT64 ? ((const double *)values.data)[k]
                                                      : ((const float *)values.data)[k]))
            first = k;
    return first == count ? TF_OK
                          : TF_FAIL(error, "row %zu of '%s' is not finite, so no checkpoint is written",
                                    tf_own_share(run->comm, run->store.total).first + first / columns,
                                    column->name.text);
}

static void write_columns(tf_h5 *file, const tf_run *run)
{
    char *data = run->checkpoints.staging.data;
    for (const tf_column *column = run->store.columns.at; column < end_of_columns(run); column++) {
        const tf_array values = share_of(run, column, data);
        if (values.rows > 0)
            tf_h5_write(file, tf_column_path(column->name.text).text, values, values.type);
        data += room_for(run, column);
    }
}

static tf_status write_file(tf_run *run, const char *path, tf_error *error)
{
    tf_h5 file;
    tf_h5_create(&file, path, true, error);
    tf_h5_set_number(&file, TF_CHECKPOINT_GROUP, "format_version", TF_INT32, TF_CHECKPOINT_FORMAT_VERSION);
    tf_h5_set_number(&file, TF_CHECKPOINT_GROUP, "ranks", TF_INT32, run->ranks);
    tf_h5_set_text(&file, TF_CHECKPOINT_GROUP, "version", PACKAGE_VERSION);
    tf_h5_set_text(&file, TF_CHECKPOINT_GROUP, "device", run->device->name);
    tf_h5_write_text(&file, TF_CHECKPOINT_PIPELINE, run->resolved.data);
    for (const tf_kept *kept = run->kept; kept < run->kept + run->kept_count; kept++)
        tf_h5_write(&file, kept->name.text, kept->copy, kept->copy.type);
    if (run->comm) {
        tf_h5_parts parts;
        tf_h5_read_stamps(&file, run->ranks, &parts);
        tf_h5_write(&file, TF_CHECKPOINT_STAMPS,
                    (tf_array){TF_UINT64, (size_t)run->ranks, .data = parts.stamps}, TF_UINT64);
        for (const tf_column *column = run->store.columns.at; column < end_of_columns(run); column++)
            tf_h5_join(&file, tf_column_path(column->name.text).text,
                       (tf_array){column->type, run->store.total, column->width}, &parts);
    } else {
        write_columns(&file, run);
    }
    return tf_h5_close(&file); /* syncs the temporary file and renames it: see tf_publish */
}

/* Checks this rank's rows, and where there are several ranks makes them safe in a part. */
static tf_status write_part(void *context, tf_error *error)
{
    tf_run *run = context;
    tf_checkpoints *self = &run->checkpoints;
    TF_TRY(run->device->ops->await_staging(run->device, &self->staging, error));
    TF_TRY(tf_directory_confirm(&run->directory, error));
    char *data = self->staging.data;
    for (const tf_column *column = run->store.columns.at; column < end_of_columns(run); column++) {
        const tf_array values = share_of(run, column, data);
        if (!column->carried_types) /* those may hold NaN */
            TF_TRY(check_finite(run, column, values, error));
        if (run->comm)
            self->stamp = tf_hash(self->stamp, data, tf_array_bytes(&values)) | 1;
        data += room_for(run, column);
    }
    if (!run->comm)
        return TF_OK;
    tf_path part;
    tf_h5 file;
    TF_TRY(tf_prepare_part(&part, self->path.text, tf_rank(run->comm), error));
    tf_h5_create(&file, part.text, true, error);
    tf_h5_set_number(&file, TF_CHECKPOINT_PART, "format_version", TF_INT32, TF_CHECKPOINT_FORMAT_VERSION);
    tf_h5_stamp(&file, self->stamp);
    write_columns(&file, run);
    TF_TRY(tf_h5_close(&file));
    return tf_sync_parts(self->path.text, error);
}

static tf_status prune(tf_run *run, tf_error *error)
{
    tf_ledger_entry *own = &run->checkpoints.own;
    const char *directory = run->directory.path.text;
    int64_t number = own->limit;
    for (int64_t kept = 0; kept < run->pipeline->checkpoint.keep && number >= 0; kept++)
        TF_TRY(tf_find_numbered(directory, &tf_checkpoint_names, number, &number, error));
    if (number <= own->first)
        return TF_OK;
    TF_TRY(tf_remove_numbered(directory, &tf_checkpoint_names, own->first, number, error));
    own->first = number;
    return tf_ledger_write(own, error);
}

/* This order makes a checkpoint safe. It vouches for its parts and for all earlier output, so those become
 * durable first, and an older checkpoint goes only once this one is durable too. */
static tf_status write_checkpoint(void *context, tf_error *error)
{
    tf_run *run = context;
    tf_checkpoints *self = &run->checkpoints;
    const char *directory = run->directory.path.text;
    for (size_t k = 0; k < run->csv_count; k++)
        TF_TRY(tf_csv_sync(run->csvs[k], error));
    TF_TRY(tf_sync(directory, error));
    TF_TRY(write_file(run, self->path.text, error));
    TF_TRY(tf_sync(directory, error));
    TF_TRY(tf_directory_remove(&run->directory, TF_STARTING_FILE, error));
    TF_TRY(tf_directory_confirm(&run->directory, error));
    TF_TRY(prune(run, error));

    self->longest_seconds = fmax(self->longest_seconds, tf_wall_seconds() - self->last_moment);
    return TF_OK;
}

tf_status tf_checkpoints_open(tf_run *run, tf_error *error)
{
    tf_checkpoints *self = &run->checkpoints;
    if (run->kept_count > TF_MAX_KEPT)
        return TF_REFUSE(error, "the stages keep %zu values, and the limit is %d", run->kept_count,
                         TF_MAX_KEPT);
    self->job = (tf_job){.write = write_part, .commit = write_checkpoint, .context = run};
    self->last_moment = tf_wall_seconds();
    return run->device->ops->open_staging(run->device, &self->staging, tf_checkpoint_bytes(run), error);
}

void tf_checkpoints_close(tf_run *run)
{
    tf_checkpoints *self = &run->checkpoints;
    if (self->job.write)
        run->device->ops->close_staging(run->device, &self->staging);
    if (run->is_resuming)
        tf_h5_abandon(&run->resumed);
    tf_text_free(&run->earlier);
}

/* A checkpoint paced by the wall clock is put off while the last is being written, so that steps go on. */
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
    TF_TRY(tf_switch_timer(run->device, self->timer, error));
    TF_TRY(tf_writer_await(&run->writer, &self->job, error));
    self->last_moment = tf_wall_seconds();
    self->stamp = tf_run_stamp(run);
    TF_TRY(tf_run_name_file(run, &self->own, &tf_checkpoint_names, self->number++, &self->path, error));
    size_t offset = 0;
    for (const tf_column *column = run->store.columns.at; column < end_of_columns(run); column++) {
        TF_TRY(tf_store_stage(&run->store, column, (tf_window){0, run->store.total}, &self->staging, offset,
                              error));
        offset += room_for(run, column);
    }
    for (tf_kept *kept = run->kept; kept < run->kept + run->kept_count; kept++) {
        kept->copy = kept->value;
        kept->copy.rows = kept->rows_in_use ? (size_t)*kept->rows_in_use : kept->value.rows;
        kept->copy.data = memcpy(self->staging.data + offset, kept->value.data, tf_array_bytes(&kept->copy));
        offset += tf_aligned(tf_array_bytes(&kept->value));
    }
    tf_writer_submit(&run->writer, &self->job);
    return TF_OK;
}
