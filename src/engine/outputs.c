/* The stages' way into the run directory. Nothing there changes until a run has shown that it can start. */
#include "src/engine/sequence.h"

void tf_run_add_series(tf_run *run, const char *owner, tf_series *series)
{
    run->series[run->series_count++] = series;
    series->is_echo = tf_rank(run->team) > 0;
    TF_KEEP(run, owner, "bytes", series->bytes);
}

static tf_status write_here(tf_run *run, const char *name, const char *data, size_t bytes, tf_error *error)
{
    tf_path path;
    TF_TRY(tf_directory_file(&run->directory, name, &path, error));
    return tf_write_file(path.text, data, bytes, error);
}

static tf_status open_series(tf_run *run, tf_series *series, tf_error *error)
{
    const int64_t recorded = series->bytes;
    TF_TRY(tf_series_open(series, run->directory.path.text, error));
    if (series->bytes < recorded)
        tf_say(&run->log, TF_WARNING,
               "%s has lost rows since the checkpoint; the new ones follow what is left", series->path.text);
    return TF_OK;
}

static tf_status roll_back(tf_run *run, tf_error *error)
{
    TF_TRY(run->checkpoints.is_resuming ? tf_resume_set_aside(run, error)
                                        : write_here(run, TF_STARTING_FILE, "", 0, error));
    TF_TRY(tf_directory_remove(&run->directory, TF_STOPPED_FILE, error));
    TF_TRY(tf_remove_unfinished(run->directory.path.text, &tf_checkpoint_names, error));
    const int64_t unfinished =
        run->checkpoints.is_resuming ? run->checkpoints.resumed_number + 1 : 0; /* parts */
    TF_TRY(tf_remove_numbered(run->directory.path.text, &tf_checkpoint_names, unfinished, INT64_MAX, error));
    TF_TRY(write_here(run, TF_RESOLVED_PIPELINE, run->resolved.data, run->resolved.length, error));
    for (size_t k = 0; k < run->series_count; k++)
        TF_TRY(open_series(run, run->series[k], error));
    for (size_t k = 0; k < run->sequence_count; k++)
        TF_TRY(tf_sequence_roll_back(run->sequences[k], error));
    return TF_OK;
}

tf_status tf_run_open_outputs(tf_run *run, tf_error *error)
{
    if (run->are_outputs_open)
        return TF_OK;
    run->are_outputs_open = true;
    TF_TRY(tf_team_meet(run->team, error)); /* every rank can start */
    if (run->is_fresh && run->directory.holds_run)
        TF_TRY(tf_directory_renew(&run->directory, run->team, &run->log, error));
    if (tf_rank(run->team) == 0)
        TF_TRY(roll_back(run, error));
    return tf_team_meet(run->team, error);
}
