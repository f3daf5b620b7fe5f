#include "src/engine/sequence.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MOST_FILES = 1000000 };

tf_status tf_sequence_plan(tf_sequence *sequence, const tf_stage *stage, tf_run *run, tf_error *error)
{
    if (stage->series_name) {
        snprintf(sequence->prefix.text, sizeof sequence->prefix.text, "%s_", stage->series_name);
        if (strcmp(sequence->prefix.text, sequence->names.prefix) == 0 ||
            strcmp(stage->series_name, sequence->counted) == 0)
            return TF_REFUSE_AT(tf_place_of(&stage->section, "name"), error,
                                "'%s' is taken by the files of a %s stage without a name", stage->series_name,
                                stage->kind->name);
        sequence->names.prefix = sequence->prefix.text;
    }
    const int64_t coming = tf_clock_outputs(&run->clock, sequence->every);
    TF_KEEP(run, stage->owner.text, sequence->counted, sequence->count);
    sequence->most = sequence->count + coming;
    if (sequence->most > MOST_FILES)
        return TF_REFUSE_AT(tf_place_of(&stage->section, "every"), error,
                            "%s.every calls for %" PRId64 " %s, and the limit is %d", stage->section.name,
                            sequence->most, sequence->counted, MOST_FILES);
    tf_run_list(run, sequence->counted, stage->series_name, (double)sequence->most);
    run->host_bytes += sequence->staging_bytes;
    run->disk_bytes += (double)coming * (double)sequence->file_bytes;
    return TF_OK;
}

static tf_status write_file(void *context, tf_error *error)
{
    const tf_sequence *sequence = context;
    tf_device *device = sequence->run->device;
    TF_TRY(device->ops->await_staging(device, &sequence->staging, error));
    TF_TRY(tf_directory_confirm(&sequence->run->directory, error));
    return sequence->write(sequence->context, sequence->path.text, error);
}

tf_status tf_sequence_start(tf_sequence *sequence, tf_run *run, tf_error *error)
{
    sequence->run = run;
    sequence->job = (tf_job){.write = write_file, .context = sequence};
    return run->device->ops->open_staging(run->device, &sequence->staging, sequence->staging_bytes, error);
}

tf_status tf_sequence_roll_back(const tf_sequence *sequence, tf_error *error)
{
    const char *directory = sequence->run->directory.path.text;
    TF_TRY(tf_remove_unfinished(directory, &sequence->names, error));
    return tf_remove_numbered(directory, &sequence->names, sequence->count, INT64_MAX, error);
}

void tf_sequence_release(tf_sequence *sequence)
{
    if (sequence->run)
        sequence->run->device->ops->close_staging(sequence->run->device, &sequence->staging);
}

tf_word tf_sequence_tally(const tf_sequence *sequence)
{
    tf_word tally;
    snprintf(tally.text, sizeof tally.text, "%" PRId64 " %.*s", sequence->count,
             (int)strlen(sequence->counted) - (sequence->count == 1), sequence->counted);
    return tally;
}

void tf_sequence_report(const tf_sequence *sequence)
{
    tf_say(&sequence->run->log, TF_NOTE, "%s, up to %s/%s", tf_sequence_tally(sequence).text,
           sequence->run->directory.path.text, tf_numbered_name(&sequence->names, sequence->count - 1).text);
}

tf_status tf_sequence_begin(tf_sequence *sequence, tf_error *error)
{
    tf_run *run = sequence->run;
    TF_TRY(tf_writer_await(&run->writer, &sequence->job, error));
    TF_TRY(tf_run_open_outputs(run, error));
    sequence->staged = 0;
    return tf_numbered_path(&sequence->path, run->directory.path.text, &sequence->names, sequence->count,
                            error);
}

tf_status tf_sequence_copy(tf_sequence *sequence, const void *from, size_t bytes, tf_error *error)
{
    tf_device *device = sequence->run->device;
    sequence->staged += bytes;
    return device->ops->stage(device, &sequence->staging, sequence->staged - bytes, from, bytes, error);
}

void tf_sequence_submit(tf_sequence *sequence)
{
    sequence->count++;
    tf_writer_submit(&sequence->run->writer, &sequence->job);
}
