/* Reading checkpoints back. */
#include <errno.h>
#include <math.h>
#include <stdio.h>

#include "src/engine/run.h"

static const struct clock_value {
    const char *name;
    size_t offset;
    tf_type type;
    int since; /* the format version */
} clock_values[] = {
    {"start", offsetof(tf_clock, start), TF_FLOAT64, 1},
    {"end", offsetof(tf_clock, end), TF_FLOAT64, 1},
    {"dt", offsetof(tf_clock, dt), TF_FLOAT64, 1},
    {"step", offsetof(tf_clock, step), TF_INT64, 1},
    {"steps", offsetof(tf_clock, steps), TF_INT64, 1},
    {"longest", offsetof(tf_clock, longest), TF_FLOAT64, 1},
    {"tick", offsetof(tf_clock, tick), TF_INT64, 2},
};

static tf_array view_of(tf_clock *clock, const struct clock_value *value)
{
    return (tf_array){value->type, 1, .data = (char *)clock + value->offset};
}

void tf_keep_clock(tf_run *run)
{
    for (size_t k = 0; k < TF_COUNT(clock_values); k++)
        tf_keep_since(run, clock_values[k].since, "time", clock_values[k].name,
                      view_of(&run->clock, &clock_values[k]));
}

static int whole_number(tf_h5 *file, const char *attribute, double least)
{
    double value = 0;
    tf_h5_get(file, TF_CHECKPOINT_GROUP, attribute, &value, 1);
    return (int)fmin(fmax(value, least), INT_MAX);
}

int tf_checkpoint_version(tf_h5 *file)
{
    return whole_number(file, "format_version", 0);
}

int tf_checkpoint_ranks(tf_h5 *file)
{
    return whole_number(file, "ranks", 1);
}

void tf_checkpoint_read_clock(tf_h5 *file, tf_clock *clock)
{
    const int version = tf_checkpoint_version(file);
    *clock = (tf_clock){0};
    for (size_t k = 0; k < TF_COUNT(clock_values); k++) {
        const tf_dataset_name name = tf_kept_name("time", clock_values[k].name);
        if (version >= clock_values[k].since)
            tf_h5_read(file, name.text, view_of(clock, &clock_values[k]));
    }
}

static tf_status verify_part(tf_h5 *joined, int number)
{
    const char *path = joined->path.text;
    const bool is_stamped = tf_checkpoint_version(joined) >= 4;
    uint64_t stamp = 0;
    if (is_stamped)
        tf_h5_read_rows(joined, TF_CHECKPOINT_STAMPS, (size_t)tf_checkpoint_ranks(joined), (size_t)number,
                        (tf_array){TF_UINT64, 1, .data = &stamp});
    TF_TRY(joined->status);
    tf_path part;
    tf_h5 file;
    TF_TRY(tf_find_part(&part, path, number, joined->error));
    if (!tf_exists(part.text))
        return TF_REFUSE(joined->error, "%s: its part %s is missing", path, part.text);
    tf_h5_open(&file, part.text, joined->error);
    if (tf_h5_read_stamp(&file) != stamp)
        tf_h5_reject(&file, "this is not part %d of %s: " TF_MISPLACED_PART, number, path);
    tf_h5_verify(&file);
    return tf_h5_close(&file);
}

/* Every rank learns of damage that one has found. */
static tf_status share_damage(tf_h5 *file, tf_comm *comm, bool *is_damaged)
{
    if (!*is_damaged)
        TF_TRY(file->status);
    int64_t finder = *is_damaged ? tf_rank(comm) : tf_ranks(comm);
    *is_damaged = false;
    TF_TRY(tf_comm_allreduce(comm, TF_MINIMUM, &finder, 1, file->error));
    if (finder == tf_ranks(comm))
        return TF_OK;
    TF_TRY(tf_comm_broadcast(comm, (int)finder, file->error, sizeof *file->error, file->error));
    *is_damaged = true;
    return TF_BAD_INPUT;
}

tf_status tf_checkpoint_verify(tf_h5 *file, const char *path, tf_comm *comm, bool *is_damaged,
                               tf_error *error)
{
    tf_h5_open(file, path, error);
    const int version = tf_checkpoint_version(file);
    if (version == 0)
        tf_h5_reject(file, "not a treefall checkpoint");
    if (version > TF_CHECKPOINT_FORMAT_VERSION)
        tf_h5_reject(file, "its format version is %d, and this treefall reads up to %d: use a later one",
                     version, TF_CHECKPOINT_FORMAT_VERSION);
    tf_h5_verify(file);
    const int parts = tf_checkpoint_ranks(file);
    for (int part = tf_rank(comm); parts > 1 && part < parts && file->status == TF_OK; part += tf_ranks(comm))
        file->status = verify_part(file, part);
    *is_damaged = file->status == TF_BAD_INPUT && version <= TF_CHECKPOINT_FORMAT_VERSION;
    file->status = share_damage(file, comm, is_damaged);
    return file->status == TF_OK ? TF_OK : tf_h5_close(file);
}

static tf_status start_over(tf_run *run, tf_error *error)
{
    const char *directory = run->directory.path.text;
    if (!tf_directory_has(&run->directory, TF_STARTING_FILE))
        return TF_FAIL(error,
                       "%s holds a run but none of its checkpoints. Put one back, or pass --fresh to move it "
                       "aside and start anew",
                       directory);

    tf_path path;
    TF_TRY(tf_directory_file(&run->directory, TF_RESOLVED_PIPELINE, &path, error));
    return tf_exists(path.text) ? tf_read_file(path.text, TF_MAX_YAML_BYTES, &run->checkpoints.earlier, error)
                                : TF_OK;
}

/* Nodes may have listings of different ages, so rank 0's counts. */
static tf_status find_earlier(const tf_run *run, int64_t *number, tf_error *error)
{
    if (tf_rank(run->comm) == 0)
        TF_TRY(tf_find_numbered(run->directory.path.text, &tf_checkpoint_names, *number, number, error));
    return tf_comm_broadcast(run->comm, 0, number, sizeof *number, error);
}

tf_status tf_resume_choose(tf_run *run, tf_error *error)
{
    tf_checkpoints *self = &run->checkpoints;
    const char *directory = run->directory.path.text;
    int64_t number = INT64_MAX;
    TF_TRY(find_earlier(run, &number, error));
    self->number = number + 1;
    if (number < 0)
        return start_over(run, error);
    while (number >= 0) {
        tf_path path;
        bool is_damaged = false;
        TF_TRY(tf_numbered_path(&path, directory, &tf_checkpoint_names, number, error));
        const tf_status status =
            tf_checkpoint_verify(&self->resumed, path.text, run->comm, &is_damaged, error);
        if (!is_damaged) {
            TF_TRY(tf_in_context(status, error,
                                 "cannot resume (to fall back on an older checkpoint, move this one away)"));
            self->is_resuming = true;
            self->resumed_number = number;
            tf_h5_read_text(&self->resumed, TF_CHECKPOINT_PIPELINE, &self->earlier);
            return self->resumed.status;
        }
        tf_say(&run->log, TF_WARNING, "DAMAGED CHECKPOINT, falling back to the one before: %s",
               error->message);
        TF_TRY(find_earlier(run, &number, error));
    }
    return TF_FAIL(error,
                   "no checkpoint in %s is usable. Put a good one back, or pass --fresh to move the run "
                   "aside and start anew",
                   directory);
}

/* From the parts themselves, since a virtual dataset gives zeros for any that HDF5 fails to open. */
static tf_status read_from_parts(tf_h5 *joined, const char *dataset, size_t rows, size_t first,
                                 tf_array values)
{
    const int parts = tf_checkpoint_ranks(joined);
    for (int part = 0; part < parts; part++) {
        const tf_window held = tf_share(rows, part, parts),
                        wanted = tf_overlap(held, (tf_window){first, values.rows});
        if (wanted.count == 0)
            continue;
        char *data = (char *)values.data + (wanted.first - first) * tf_row_bytes(&values);
        tf_path path;
        tf_h5 file;
        TF_TRY(tf_find_part(&path, joined->path.text, part, joined->error));
        tf_h5_open(&file, path.text, joined->error);
        tf_h5_read_rows(&file, dataset, held.count, wanted.first - held.first,
                        (tf_array){values.type, wanted.count, values.columns, .data = data});
        TF_TRY(tf_h5_close(&file));
    }
    return TF_OK;
}

tf_status tf_resume_read(tf_run *run, const char *column, size_t rows, size_t first, tf_array values)
{
    tf_h5 *file = &run->checkpoints.resumed;
    const tf_dataset_name name = tf_column_path(column);
    if (tf_checkpoint_ranks(file) > 1)
        return read_from_parts(file, name.text, rows, first, values);
    tf_h5_read_rows(file, name.text, rows, first, values);
    return file->status;
}

tf_status tf_resume_restore(tf_run *run, tf_error *error)
{
    tf_checkpoints *self = &run->checkpoints;
    for (const tf_buffer *column = run->arena.buffers; column < run->arena.buffers + run->arena.count;
         column++) {
        if (column->lifetime != TF_PERSISTENT)
            continue;
        const tf_dataset_name name = tf_column_path(column->name);
        const size_t rows = tf_whole_rows(run, column);
        const tf_window share = tf_own_share(run->comm, rows);
        const tf_array values = {column->shape.type, share.count, column->shape.columns,
                                 .data = self->staging.data};
        if (run->pipeline->model->upgrade && !tf_h5_has(&self->resumed, name.text, NULL))
            TF_TRY(run->pipeline->model->upgrade(run, column->name, share, values.data));
        else
            TF_TRY(tf_resume_read(run, column->name, rows, share.first, values));
        TF_TRY(tf_upload(run->device, tf_buffer_memory(column), values.data, tf_array_bytes(&values), error));
    }
    tf_say(&run->log, TF_NOTE, "resuming from %s at time %s", self->resumed.path.text,
           tf_clock_words(&run->clock).text);
    return tf_h5_close(&self->resumed);
}

static tf_status mark_damaged(const char *path, tf_error *error)
{
    tf_path aside;
    TF_TRY(tf_path_format(&aside, error, "%s.damaged", path));
    /* Parts that cannot take the name of earlier damaged ones stay, and are removed with the unfinished ones.
     */
    return rename(path, aside.text) == 0 || errno == ENOENT || errno == ENOTEMPTY
               ? TF_OK
               : TF_FAIL_ERRNO(error, "cannot rename %s", path);
}

tf_status tf_resume_set_aside(tf_run *run, tf_error *error)
{
    const char *directory = run->directory.path.text;
    for (int64_t number = INT64_MAX;;) {
        tf_path path, parts;
        TF_TRY(tf_find_numbered(directory, &tf_checkpoint_names, number, &number, error));
        if (number <= run->checkpoints.resumed_number)
            return TF_OK;
        TF_TRY(tf_numbered_path(&path, directory, &tf_checkpoint_names, number, error));
        TF_TRY(tf_parts_path(&parts, path.text, error));
        TF_TRY(mark_damaged(path.text, error));
        TF_TRY(mark_damaged(parts.text, error));
    }
}
