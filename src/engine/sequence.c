#include "src/engine/sequence.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_FILES = 1000000 };

static tf_status find_index(const tf_sequence *sequence, tf_path *path, tf_error *error)
{
    const char *name = sequence->stage->series_name;
    return tf_path_format(path, error, "%s/%s.xmf2", sequence->run->directory.path.text,
                          name ? name : sequence->counted);
}

static bool has_file(const tf_sequence *sequence, int64_t number)
{
    tf_path path;
    tf_error ignored;
    struct stat about;
    return tf_numbered_path(&path, sequence->run->directory.path.text, &sequence->names, number, &ignored) ==
               TF_OK &&
           stat(path.text, &about) == 0 &&
           (size_t)about.st_size >
               sequence->least_bytes(sequence->context, (unsigned)sequence->entries[number].form);
}

/* The index names only stages, which need no escaping, and relative paths, so the directory may move. */
static tf_status write_index(tf_sequence *sequence, tf_error *error)
{
    tf_path path;
    sequence->indexed = sequence->count;
    TF_TRY(find_index(sequence, &path, error));
    TF_TRY(tf_directory_confirm(&sequence->run->directory, error));
    if (sequence->count == 0)
        return tf_remove(path.text, error);
    tf_text xml = {0};
    tf_text_add(&xml, "<?xml version=\"1.0\"?>\n<Xdmf Version=\"2.0\"><Domain>\n"
                      "<Grid Name=\"run\" GridType=\"Collection\" CollectionType=\"Temporal\">\n");
    for (int64_t number = 0; number < sequence->count; number++)
        if (has_file(sequence, number))
            sequence->describe(sequence->context, tf_numbered_name(&sequence->names, number).text,
                               sequence->entries[number].time, (unsigned)sequence->entries[number].form,
                               &xml);
    tf_text_add(&xml, "</Grid>\n</Domain></Xdmf>\n");
    const tf_status status =
        xml.failed ? TF_OUT_OF_MEMORY(error) : tf_write_file(path.text, xml.data, xml.length, error);
    tf_text_free(&xml);
    return status;
}

static bool has_parts(const tf_sequence *sequence)
{
    return sequence->run->comm && sequence->join;
}

static tf_status write_file(void *context, tf_error *error)
{
    tf_sequence *sequence = context;
    const tf_run *run = sequence->run;
    tf_path part;
    TF_TRY(run->device->ops->await_staging(run->device, &sequence->staging, error));
    TF_TRY(tf_directory_confirm(&run->directory, error));
    if (!has_parts(sequence))
        return tf_rank(run->comm) == 0 ? sequence->write(sequence->context, sequence->path.text, error)
                                       : TF_OK;
    sequence->stamp = tf_hash(sequence->stamp, sequence->staging.data, sequence->staged) | 1;
    TF_TRY(tf_prepare_part(&part, sequence->path.text, tf_rank(run->comm), error));
    TF_TRY(sequence->write(sequence->context, part.text, error));
    return tf_sync_parts(sequence->path.text, error);
}

/* The index is written whole each time, so in a long series it lags by up to 1% until the run stops. */
static tf_status commit_file(void *context, tf_error *error)
{
    tf_sequence *sequence = context;
    if (has_parts(sequence))
        TF_TRY(sequence->join(sequence->context, sequence->path.text, error));
    return sequence->describe && sequence->count > sequence->indexed + sequence->indexed / 100
               ? write_index(sequence, error)
               : TF_OK;
}

tf_status tf_sequence_start(tf_sequence *sequence, tf_error *error)
{
    tf_device *device = sequence->run->device;
    sequence->job = (tf_job){.write = write_file, .commit = commit_file, .context = sequence};
    return device->ops->open_staging(device, &sequence->staging, sequence->staging_bytes, error);
}

/* The index goes first, so that it never lists a file that is gone. */
static tf_status roll_back(void *context, tf_error *error)
{
    tf_sequence *sequence = context;
    int64_t missing = 0;
    for (int64_t number = 0; sequence->describe && number < sequence->count; number++)
        missing += !has_file(sequence, number);
    if (missing > 0)
        tf_say(&sequence->run->log, TF_WARNING,
               "%" PRId64 " earlier %s are missing or cut short, and are left out of the index of %s",
               missing, sequence->counted, sequence->stage->section.name);
    if (sequence->describe)
        TF_TRY(write_index(sequence, error));
    return tf_ledger_roll_back(&sequence->output.own, sequence->count, sequence->final_count, error);
}

tf_status tf_sequence_plan(tf_sequence *sequence, const tf_stage *stage, tf_run *run, tf_error *error)
{
    sequence->stage = stage;
    sequence->run = run;
    sequence->output = (tf_numbered_output){{.names = &sequence->names}, roll_back, sequence};
    run->numbered[run->numbered_count++] = &sequence->output;
    if (stage->series_name) {
        snprintf(sequence->prefix.text, sizeof sequence->prefix.text, "%s_", stage->series_name);
        if (strcmp(sequence->prefix.text, sequence->names.prefix) == 0 ||
            strcmp(stage->series_name, sequence->counted) == 0)
            return TF_REFUSE_AT(tf_location_of(&stage->section, "name"), error,
                                "'%s' is taken by the files of a %s stage without a name", stage->series_name,
                                stage->kind->name);
        sequence->names.prefix = sequence->prefix.text;
    }
    const int64_t coming = tf_clock_outputs(&run->clock, sequence->when);
    TF_KEEP(run, stage->owner.text, sequence->counted, sequence->count);
    const int64_t most = sequence->count + coming;
    if (most > MAX_FILES)
        return TF_REFUSE_AT(tf_location_of(&stage->section, "every"), error,
                            "%s.every calls for %" PRId64 " %s, and the limit is %d", stage->section.name,
                            most, sequence->counted, MAX_FILES);
    sequence->final_count = most;
    tf_run_list(run, sequence->counted, stage->series_name, (double)most);
    run->host_bytes += sequence->staging_bytes;
    run->disk_bytes += (double)coming * (double)sequence->file_bytes;
    if (!sequence->describe)
        return TF_OK;
    sequence->entries = calloc((size_t)most + 1, sizeof *sequence->entries);
    if (!sequence->entries)
        return TF_OUT_OF_MEMORY(error);
    tf_keep(run, stage->owner.text, "times_and_fields",
            (tf_array){TF_FLOAT64, (size_t)most, 2, .data = sequence->entries}, &sequence->count);
    return TF_OK;
}

tf_status tf_sequence_finish(tf_sequence *sequence, tf_error *error)
{
    tf_path path;
    if (sequence->describe && sequence->indexed < sequence->count && tf_rank(sequence->run->comm) == 0)
        TF_TRY(write_index(sequence, error));
    if (sequence->count == 0)
        return TF_OK;
    TF_TRY(sequence->describe ? find_index(sequence, &path, error)
                              : tf_numbered_path(&path, sequence->run->directory.path.text, &sequence->names,
                                                 sequence->count - 1, error));
    tf_say(&sequence->run->log, TF_NOTE,
           sequence->describe ? "%" PRId64 " %.*s: open %s in ParaView" : "%" PRId64 " %.*s, up to %s",
           sequence->count, (int)strlen(sequence->counted) - (sequence->count == 1), sequence->counted,
           path.text);
    return TF_OK;
}

void tf_sequence_release(tf_sequence *sequence)
{
    free(sequence->entries);
    if (sequence->job.write)
        sequence->run->device->ops->close_staging(sequence->run->device, &sequence->staging);
}

tf_status tf_sequence_begin(tf_sequence *sequence, tf_error *error)
{
    tf_run *run = sequence->run;
    TF_TRY(tf_writer_await(&run->writer, &sequence->job, error));
    sequence->staged = 0;
    sequence->stamp = has_parts(sequence) ? tf_run_stamp(run) : 0;
    return tf_run_name_file(run, &sequence->output.own, &sequence->names, sequence->count, &sequence->path,
                            error);
}

tf_status tf_sequence_copy(tf_sequence *sequence, const void *from, size_t bytes, tf_error *error)
{
    tf_device *device = sequence->run->device;
    sequence->staged += bytes;
    return device->ops->stage(device, &sequence->staging, sequence->staged - bytes, from, bytes, error);
}

tf_status tf_sequence_copy_rows(tf_sequence *sequence, const tf_column *column, tf_window wanted,
                                tf_error *error)
{
    const size_t offset = sequence->staged;
    sequence->staged += tf_own_share(sequence->run->comm, wanted.count).count * tf_column_bytes(column);
    return tf_store_stage(&sequence->run->store, column, wanted, &sequence->staging, offset, error);
}

void tf_sequence_submit(tf_sequence *sequence)
{
    if (sequence->describe)
        sequence->entries[sequence->count] =
            (tf_index_entry){tf_clock_time(&sequence->run->clock), sequence->form};
    sequence->count++;
    tf_writer_submit(&sequence->run->writer, &sequence->job);
}
