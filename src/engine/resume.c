#include "src/engine/resume.h"

#include <errno.h>
#include <stdio.h>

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
    return tf_exists(path.text) ? tf_read_file(path.text, TF_MAX_YAML_BYTES, &run->earlier, error) : TF_OK;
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
    const char *directory = run->directory.path.text;
    int64_t number = INT64_MAX;
    TF_TRY(find_earlier(run, &number, error));
    run->checkpoints.number = number + 1;
    if (number < 0)
        return start_over(run, error);
    while (number >= 0) {
        tf_path path;
        bool is_damaged = false;
        TF_TRY(tf_numbered_path(&path, directory, &tf_checkpoint_names, number, error));
        const tf_status status =
            tf_checkpoint_verify(&run->resumed, path.text, run->comm, &is_damaged, error);
        if (!is_damaged) {
            TF_TRY(tf_in_context(status, error,
                                 "cannot resume (to fall back on an older checkpoint, move this one away)"));
            run->is_resuming = true;
            run->resumed_number = number;
            tf_h5_read_text(&run->resumed, TF_CHECKPOINT_PIPELINE, &run->earlier);
            return run->resumed.status;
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

bool tf_resumes_column(tf_run *run, const char *column)
{
    return run->is_resuming && tf_h5_has(&run->resumed, tf_column_path(column).text, NULL);
}

tf_status tf_resume_read(tf_run *run, const char *column, size_t first, tf_array values)
{
    tf_h5 *file = &run->resumed;
    const tf_dataset_name name = tf_column_path(column);
    const size_t rows = run->store.total;
    if (tf_checkpoint_ranks(file) > 1)
        return read_from_parts(file, name.text, rows, first, values);
    tf_h5_read_rows(file, name.text, rows, first, values);
    return file->status;
}

tf_status tf_resume_restore(tf_run *run, tf_error *error)
{
    const tf_columns *columns = &run->store.columns;
    const tf_window share = tf_own_share(run->comm, run->store.total);
    for (const tf_column *column = columns->at; column < columns->at + columns->count; column++) {
        const char *name = column->name.text;
        const tf_array values = {column->type, share.count, column->width,
                                 .data = run->checkpoints.staging.data};
        if (run->pipeline->model->upgrade && !tf_resumes_column(run, name))
            TF_TRY(run->pipeline->model->upgrade(run, name, share, values.data));
        else
            TF_TRY(tf_resume_read(run, name, share.first, values));
        TF_TRY(tf_store_fill(&run->store, column, values.data, error));
    }
    tf_say(&run->log, TF_NOTE, "resuming from %s at time %s", run->resumed.path.text,
           tf_clock_words(&run->clock).text);
    return tf_h5_close(&run->resumed);
}

static tf_status mark_damaged(const char *path, tf_error *error)
{
    tf_path aside;
    TF_TRY(tf_path_format(&aside, error, "%s.damaged", path));
    /* Parts whose new name is taken keep their old one, and are removed with the unfinished ones. */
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
        if (number <= run->resumed_number)
            return TF_OK;
        TF_TRY(tf_numbered_path(&path, directory, &tf_checkpoint_names, number, error));
        TF_TRY(tf_parts_path(&parts, path.text, error));
        TF_TRY(mark_damaged(path.text, error));
        TF_TRY(mark_damaged(parts.text, error));
    }
}
