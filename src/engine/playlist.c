#include "src/engine/playlist.h"

#include <stdlib.h>
#include <sys/stat.h>

tf_status tf_playlist_plan(tf_playlist *list, const tf_stage *stage, tf_run *run, tf_error *error)
{
    TF_TRY(tf_sequence_plan(&list->files, stage, run, error));
    const size_t most = (size_t)list->files.most;
    list->entries = calloc(most + 1, sizeof *list->entries);
    if (!list->entries)
        return TF_OUT_OF_MEMORY(error);
    tf_keep(run, stage->owner.text, "times_and_fields",
            (tf_array){TF_FLOAT64, most, 2, .data = list->entries}, &list->files.count);
    return TF_OK;
}

static bool has_file(const tf_playlist *list, int64_t number)
{
    tf_path path;
    tf_error ignored;
    struct stat about;
    return tf_numbered_path(&path, list->files.run->directory.path.text, &list->files.names, number,
                            &ignored) == TF_OK &&
           stat(path.text, &about) == 0 &&
           (size_t)about.st_size >
               list->least_bytes(list->files.context, (unsigned)list->entries[number].form);
}

static tf_status write_index(tf_playlist *list, tf_error *error)
{
    list->indexed = list->files.count;
    TF_TRY(tf_directory_confirm(&list->files.run->directory, error));
    tf_text xml = {0};
    tf_text_add(&xml, "<?xml version=\"1.0\"?>\n<Xdmf Version=\"2.0\"><Domain>\n"
                      "<Grid Name=\"run\" GridType=\"Collection\" CollectionType=\"Temporal\">\n");
    for (int64_t number = 0; number < list->indexed; number++)
        if (has_file(list, number))
            list->describe(list->files.context, tf_numbered_name(&list->files.names, number).text,
                           list->entries[number].time, (unsigned)list->entries[number].form, &xml);
    tf_text_add(&xml, "</Grid>\n</Domain></Xdmf>\n");
    const tf_status status = xml.failed ? TF_OUT_OF_MEMORY(error)
                                        : tf_write_file(list->index_path.text, xml.data, xml.length, error);
    tf_text_free(&xml);
    return status;
}

/* The index goes first, so that it never lists a file that is gone. */
tf_status tf_playlist_roll_back(tf_playlist *list, const tf_stage *stage, tf_error *error)
{
    const tf_sequence *files = &list->files;
    TF_TRY(tf_path_format(&list->index_path, error, "%s/%s.xmf2", files->run->directory.path.text,
                          stage->series_name ? stage->series_name : files->counted));
    int64_t missing = 0;
    for (int64_t number = 0; number < files->count; number++)
        missing += !has_file(list, number);
    if (missing > 0)
        tf_say(&files->run->log, TF_WARNING,
               "%lld earlier %s are missing or cut short, and are left out of %s", (long long)missing,
               files->counted, list->index_path.text);
    TF_TRY(files->count > 0 ? write_index(list, error) : tf_remove(list->index_path.text, error));
    return tf_sequence_roll_back(files, error);
}

void tf_playlist_submit(tf_playlist *list, unsigned form)
{
    list->entries[list->files.count] = (tf_playlist_entry){tf_clock_time(&list->files.run->clock), form};
    tf_sequence_submit(&list->files);
}

/* The index is written whole each time, so in a long series it lags by up to 1% until the run stops. */
tf_status tf_playlist_update(tf_playlist *list, tf_error *error)
{
    return list->files.count > list->indexed + list->indexed / 100 ? write_index(list, error) : TF_OK;
}

tf_status tf_playlist_finish(tf_playlist *list, tf_error *error)
{
    if (list->indexed < list->files.count)
        TF_TRY(write_index(list, error));
    tf_say(&list->files.run->log, TF_NOTE, "%s: open %s in ParaView", tf_sequence_tally(&list->files).text,
           list->index_path.text);
    return TF_OK;
}

void tf_playlist_release(tf_playlist *list)
{
    free(list->entries);
    tf_sequence_release(&list->files);
}
