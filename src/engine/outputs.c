#include "src/engine/outputs.h"

#include "src/engine/resume.h"

void tf_run_add_csv(tf_run *run, const char *owner, tf_csv *csv)
{
    run->csvs[run->csv_count++] = csv;
    csv->is_echo = tf_rank(run->comm) > 0;
    TF_KEEP(run, owner, "bytes", csv->bytes);
}

static tf_status write_here(tf_run *run, const char *name, const char *data, size_t bytes, tf_error *error)
{
    tf_path path;
    TF_TRY(tf_directory_file(&run->directory, name, &path, error));
    return tf_write_file(path.text, data, bytes, error);
}

static tf_status open_csv(tf_run *run, tf_csv *csv, tf_error *error)
{
    const char *directory = run->directory.path.text;
    const int64_t recorded = csv->bytes;
    int64_t dropped = 0;
    if (tf_csv_is_foreign(csv, directory))
        TF_TRY(tf_set_aside(directory, csv->name, &run->log, error));
    TF_TRY(tf_csv_open(csv, directory, &dropped, error));
    if (csv->bytes < recorded)
        tf_say(&run->log, TF_WARNING,
               "%s has lost rows since the checkpoint; the new ones follow what is left", csv->path.text);
    else if (dropped > 0)
        tf_say(&run->log, TF_NOTE,
               "shortened %s by %s, which the run had written after the state that it resumes", csv->name,
               tf_bytes((double)dropped).text);
    return TF_OK;
}

static tf_status read_entry(tf_run *run, tf_ledger_entry *entry, const tf_numbered *names, size_t line,
                            tf_error *error)
{
    *entry = (tf_ledger_entry){
        .directory = run->directory.path.text, .names = names, .log = &run->log, .line = line};
    return tf_ledger_read(entry, error);
}

/* The ledger gets a new file, since a copy of the directory may share the old one. */
static tf_status roll_back_numbered(tf_run *run, tf_error *error)
{
    tf_checkpoints *checkpoints = &run->checkpoints;
    const int64_t count = run->is_resuming ? run->resumed_number + 1 : 0;
    TF_TRY(read_entry(run, &checkpoints->own, &tf_checkpoint_names, 0, error));
    TF_TRY(tf_ledger_roll_back(&checkpoints->own, count, count, error));
    if (checkpoints->own.first >= count) /* an old one has been put back */
        checkpoints->own.first = count > 0 ? count - 1 : 0;
    for (size_t k = 0; k < run->numbered_count; k++) {
        tf_numbered_output *output = run->numbered[k];
        TF_TRY(read_entry(run, &output->own, output->own.names, k + 1, error));
        TF_TRY(output->roll_back(output->context, error));
    }
    TF_TRY(tf_directory_remove(&run->directory, TF_LEDGER_FILE, error));
    return tf_ledger_write(&checkpoints->own, error);
}

static tf_status roll_back(tf_run *run, tf_error *error)
{
    TF_TRY(run->is_resuming ? tf_resume_set_aside(run, error)
                            : write_here(run, TF_STARTING_FILE, "", 0, error));
    TF_TRY(tf_directory_remove(&run->directory, TF_STOPPED_FILE, error));
    TF_TRY(write_here(run, TF_RESOLVED_PIPELINE, run->resolved.data, run->resolved.length, error));
    for (size_t k = 0; k < run->csv_count; k++)
        TF_TRY(open_csv(run, run->csvs[k], error));
    return roll_back_numbered(run, error);
}

tf_status tf_run_open_outputs(tf_run *run, tf_error *error)
{
    if (run->are_outputs_open)
        return TF_OK;
    run->are_outputs_open = true;
    TF_TRY(tf_comm_barrier(run->comm, error)); /* every rank can start */
    if (run->is_fresh && run->directory.holds_run)
        TF_TRY(tf_directory_renew(&run->directory, run->comm, &run->log, error));
    if (tf_rank(run->comm) == 0)
        TF_TRY(roll_back(run, error));
    return tf_comm_barrier(run->comm, error);
}

tf_status tf_run_name_file(tf_run *run, tf_ledger_entry *own, const tf_numbered *names, int64_t number,
                           tf_path *path, tf_error *error)
{
    TF_TRY(tf_run_open_outputs(run, error));
    if (tf_rank(run->comm) == 0) {
        TF_TRY(tf_directory_confirm(&run->directory, error));
        TF_TRY(tf_ledger_enter(own, number, error));
    }
    TF_TRY(tf_comm_barrier(run->comm, error)); /* no rank writes a part before the name is free */
    return tf_numbered_path(path, run->directory.path.text, names, number, error);
}

uint64_t tf_run_stamp(const tf_run *run)
{
    const int64_t moment[] = {run->clock.step, run->clock.tick, tf_rank(run->comm), run->ranks};
    return tf_hash(tf_hash(0, run->resolved.data, run->resolved.length), moment, sizeof moment);
}
