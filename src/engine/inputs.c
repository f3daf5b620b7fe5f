#include "src/engine/inputs.h"

#include <string.h>

#include "src/io/lines.h"
#include "src/io/rows.h"

/* In a checkpoint, keys and texts take turns, and each ends with a NUL. */
static const char *find_held(const tf_inputs *inputs, const char *key)
{
    for (const char *entry = inputs->held; entry && entry < inputs->held + inputs->held_bytes;) {
        const char *text = entry + strlen(entry) + 1;
        if (strcmp(entry, key) == 0)
            return text;
        entry = text + strlen(text) + 1;
    }
    return NULL;
}

/* Stages that may share an owner go by their number among their kind, which no resume changes. */
static tf_status make_key(tf_path *key, const tf_run *run, const tf_stage *stage, const char *option,
                          const char *name, tf_error *error)
{
    int earlier = 0;
    for (const tf_stage *other = run->pipeline->stages; other < stage; other++)
        earlier += strcmp(other->owner.text, stage->owner.text) == 0;
    return tf_path_format(key, error, "%s %d %s %s", stage->owner.text, earlier, option, name);
}

/* `*text` is what the checkpoint holds, or NULL. */
static tf_status read_anew(tf_run *run, const char *path, bool may_change, const char **text, tf_error *error)
{
    tf_text found = {0};
    tf_status status = tf_read_lines(path, TF_MAX_INPUT_BYTES, &found, error);
    if (status == TF_OK && *text && !may_change && strcmp(*text, found.data) != 0)
        status =
            TF_REFUSE(error,
                      "%s has changed since the run in %s started from it. Pass --fresh to start anew, or "
                      "move the file away to go on without it",
                      path, run->directory.path.text);
    if (status == TF_OK && !(*text = tf_document_text(&run->pipeline->document, found.data, found.length)))
        status = TF_OUT_OF_MEMORY(error);
    tf_text_free(&found);
    return status;
}

tf_status tf_read_input(tf_run *run, const tf_stage *stage, const char *option, const char *path,
                        const char *name, const char **text, tf_error *error)
{
    tf_inputs *inputs = &run->inputs;
    tf_path key;
    TF_TRY(make_key(&key, run, stage, option, name, error));
    *text = find_held(inputs, key.text);
    if (!*text || tf_exists(path))
        TF_TRY(read_anew(run, path, tf_find_option(stage->kind->options, option)->may_change, text, error));
    tf_text_add_bytes(&inputs->used, key.text, strlen(key.text) + 1);
    tf_text_add_bytes(&inputs->used, *text, strlen(*text) + 1);
    if (++inputs->count > TF_MAX_INPUT_FILES || inputs->used.length > TF_MAX_INPUT_BYTES)
        return TF_REFUSE(error, "%s: a run's fields and tables may take at most %d files and %s", path,
                         TF_MAX_INPUT_FILES, tf_bytes(TF_MAX_INPUT_BYTES).text);
    return tf_text_status(&inputs->used, error);
}

static tf_status check_range(const tf_option *option, const tf_time_table *table, tf_error *error)
{
    for (size_t row = 0; row < table->rows && option->min < option->max; row++)
        for (const double *values = tf_time_table_row(table, row), *value = values + 1;
             value <= values + table->width; value++)
            if (*value < option->min || *value > option->max)
                return TF_REFUSE(error, "its value at time %s, %s, is out of range",
                                 tf_number(values[0]).text, tf_number(*value).text);
    return TF_OK;
}

static tf_status fill_table(tf_document *document, const tf_option *option, const char *text,
                            tf_time_table *table, tf_error *error)
{
    double *room = tf_document_memory(document, tf_room_for_time_rows(text, table->width) * sizeof *room);
    TF_TRY(room ? tf_read_time_rows(text, false, room, table, error) : TF_OUT_OF_MEMORY(error));
    return check_range(option, table, error);
}

static tf_status fill_ids(tf_document *document, const char *text, tf_ids *ids, tf_error *error)
{
    TF_TRY(tf_read_ids(text, NULL, &ids->count, error));
    int64_t *room = tf_document_memory(document, ids->count * sizeof *room);
    ids->values = room;
    return room ? tf_read_ids(text, room, &ids->count, error) : TF_OUT_OF_MEMORY(error);
}

static tf_status fill_option(tf_run *run, const tf_stage *stage, const tf_option *option, tf_error *error)
{
    void *value = (char *)stage->section.values + option->offset;
    const char *text = NULL, *path = option->type == TF_OPTION_TIME_TABLE ? ((tf_time_table *)value)->path
                                     : option->type == TF_OPTION_IDS      ? ((tf_ids *)value)->path
                                                                          : NULL;
    if (!path)
        return TF_OK;
    tf_document *document = &run->pipeline->document;
    TF_TRY(tf_read_input(run, stage, option->name, path, strrchr(path, '/') + 1, &text, error));
    return tf_in_context(option->type == TF_OPTION_IDS ? fill_ids(document, text, value, error)
                                                       : fill_table(document, option, text, value, error),
                         error, "%s", path);
}

static tf_status restore(tf_run *run, tf_error *error)
{
    const tf_dataset_name size = tf_kept_name("inputs", "bytes");
    tf_inputs *inputs = &run->inputs;
    if (!run->is_resuming || !tf_h5_has(&run->resumed, size.text, NULL))
        return TF_OK;
    tf_h5_read(&run->resumed, size.text, (tf_array){TF_INT64, 1, .data = &inputs->held_bytes});
    if (inputs->held_bytes < 0 || inputs->held_bytes > TF_MAX_INPUT_BYTES)
        return TF_FAIL(error, "%s: %s is impossible", run->resumed.path.text, size.text);
    char *held = tf_document_memory(&run->pipeline->document, (size_t)inputs->held_bytes + 2);
    if (!held)
        return TF_OUT_OF_MEMORY(error);
    tf_h5_read(&run->resumed, tf_kept_name("inputs", "texts").text,
               (tf_array){TF_UINT8, (size_t)inputs->held_bytes, .data = held});
    inputs->held = held;
    return run->resumed.status;
}

tf_status tf_open_inputs(tf_run *run, tf_error *error)
{
    TF_TRY(restore(run, error));
    for (const tf_stage *stage = run->pipeline->stages; stage->kind; stage++)
        for (const tf_option *option = stage->kind->options; option && option->name; option++)
            TF_TRY(tf_blame(fill_option(run, stage, option, error), &stage->section, option->name, error));
    return TF_OK;
}

void tf_keep_inputs(tf_run *run)
{
    tf_inputs *inputs = &run->inputs;
    inputs->used_bytes = (int64_t)inputs->used.length;
    if (inputs->count == 0)
        return;
    tf_keep_if(run, false, "inputs", "bytes", (tf_array){TF_INT64, 1, .data = &inputs->used_bytes});
    tf_keep_if(run, false, "inputs", "texts",
               (tf_array){TF_UINT8, inputs->used.length, .data = inputs->used.data});
}
