/* A pipeline's list of stages: their kinds, names and options. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/pipeline/pipeline.h"

const tf_node *tf_first_stage(const tf_node *root)
{
    const tf_node *list = tf_node_find(root, "stages");
    return list && list->kind == TF_LIST ? list->first : NULL;
}

static tf_status find_kind(const tf_model *model, const char *name, tf_location location,
                           const tf_stage_kind **found, tf_error *error)
{
    tf_nearest nearest = {.word = name};
    for (const tf_stage_kind *const *kind = model->stages; *kind; kind++) {
        *found = *kind;
        if (strcasecmp(name, (*kind)->name) == 0)
            return TF_OK;
        tf_nearest_offer(&nearest, (*kind)->name);
    }
    return TF_REFUSE_AT(location, error, "the %s model has no stage '%s'%s", model->name, name,
                        tf_nearest_hint(&nearest).text);
}

/* Only what this pipeline could mean by a word is reserved, so a new key or kind of stage breaks no old file.
 */
static bool is_reserved(const tf_pipeline *pipeline, const tf_stage_kind *own, const char *name)
{
    const bool is_of_boxes = strcmp(name, "box") == 0 || strcmp(name, "cosmology") == 0;
    bool is_taken = strcmp(name, "all") == 0;
    for (size_t k = 0; tf_top_key(pipeline->model, k) && (pipeline->units.is_cosmological || !is_of_boxes);
         k++)
        is_taken = is_taken || strcmp(name, tf_top_key(pipeline->model, k)) == 0;
    for (const tf_node *item = tf_first_stage(pipeline->root); item; item = item->next)
        for (const tf_stage_kind *const *kind = pipeline->model->stages; *kind; kind++)
            is_taken =
                is_taken || (*kind != own && strcmp(name, (*kind)->name) == 0 && item->kind == TF_MAP &&
                             item->first && strcasecmp(name, item->first->key) == 0);
    return is_taken;
}

bool tf_is_plain_name(const char *name)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
    return *name && !name[strspn(name, allowed)];
}

/* A name must serve as the first part of a key in --set. */
static tf_status name_stage(tf_pipeline *pipeline, tf_stage *stage, tf_error *error)
{
    const tf_node *name = tf_given(&stage->section, "name");
    if (name && (name->kind != TF_SCALAR || !tf_is_plain_name(name->text)))
        return TF_REFUSE_AT(name->location, error,
                            "a stage's name may hold only letters, digits, '_' and '-'");
    if (name && is_reserved(pipeline, stage->kind, name->text))
        return TF_REFUSE_AT(name->location, error,
                            "'%s' means something else to --set, so it cannot name this stage", name->text);
    stage->section.name = name ? name->text : stage->kind->name;
    for (const tf_stage *earlier = pipeline->stages; earlier < stage; earlier++) {
        if (earlier->kind == stage->kind && stage->kind->repeats == TF_ONCE)
            return TF_REFUSE_AT(stage->section.location, error, "%s can appear only once", stage->kind->name);
        if (name && strcmp(earlier->section.name, name->text) == 0)
            return TF_REFUSE_AT(name->location, error, "two stages are named '%s'", name->text);
    }
    return TF_OK;
}

static tf_status read_stage(tf_pipeline *pipeline, const tf_node *item, const tf_option_context *context,
                            tf_error *error)
{
    if (item->kind != TF_MAP || !item->first)
        return TF_REFUSE_AT(item->location, error, "expected a stage, such as '- tree:'");
    const tf_node *entry = item->first;
    if (entry->next)
        return TF_REFUSE_AT(
            entry->next->key_location, error,
            "'%s' stands beside '%s': indent it further to make it an option, or start a new stage with '-'",
            entry->next->key, entry->key);
    if (pipeline->stage_count == TF_MAX_STAGES)
        return TF_REFUSE_AT(item->location, error, "a pipeline can have at most %d stages", TF_MAX_STAGES);
    const tf_stage_kind *kind = NULL;
    TF_TRY(find_kind(pipeline->model, entry->key, entry->key_location, &kind, error));
    void *values = calloc(1, kind->size + 1);
    if (!values)
        return TF_OUT_OF_MEMORY(error);
    tf_stage *stage = &pipeline->stages[pipeline->stage_count++];
    *stage = (tf_stage){
        .kind = kind,
        .section = {
            .options = kind->options, .values = values, .node = entry, .location = entry->key_location}};
    TF_TRY(name_stage(pipeline, stage, error));
    return tf_parse_section(&stage->section, (const char *const[]){"name", NULL}, context, error);
}

/* Decides whether the stage's name goes into its files' names, which depends on all other stages. */
static tf_status name_series(tf_pipeline *pipeline, tf_stage *stage, tf_error *error)
{
    const bool has_name = tf_given(&stage->section, "name");
    for (tf_stage *other = pipeline->stages; other->kind; other++) {
        if (other == stage || other->kind != stage->kind || stage->kind->repeats != TF_OFTEN_IF_NAMED)
            continue;
        if (!has_name && other < stage && !tf_given(&other->section, "name"))
            return TF_REFUSE_AT(stage->section.location, error,
                                "a second %s stage needs a name, which its files take", stage->kind->name);
        stage->series_name = has_name ? stage->section.name : NULL;
    }
    snprintf(stage->owner.text, sizeof stage->owner.text, "%s%s%s", stage->kind->name,
             stage->series_name ? "." : "", stage->series_name ? stage->series_name : "");
    return stage->series_name ? tf_check_file_name(stage, error) : TF_OK;
}

tf_status tf_find_stage(tf_pipeline *pipeline, const char *name, tf_stage **found, tf_error *error)
{
    tf_nearest nearest = {.word = name};
    int count = 0;
    for (tf_stage *stage = pipeline->stages; stage->kind; stage++) {
        tf_nearest_offer(&nearest, stage->section.name);
        if (strcmp(stage->section.name, name) == 0 && count++ == 0)
            *found = stage;
    }
    if (count > 1)
        return TF_REFUSE(error, "there are %d %s stages without a name: give the one that is meant a name",
                         count, name);
    return count == 1 ? TF_OK
                      : TF_REFUSE(error, "no stage is named '%s'%s", name, tf_nearest_hint(&nearest).text);
}

tf_status tf_check_file_name(const tf_stage *stage, tf_error *error)
{
    if (strlen(stage->section.name) <= TF_MAX_NAME_LENGTH)
        return TF_OK;
    return TF_REFUSE_AT(tf_location_of(&stage->section, "name"), error,
                        "this name goes into the names of files, so it may have at most %d characters",
                        TF_MAX_NAME_LENGTH);
}

tf_status tf_read_stages(tf_pipeline *pipeline, const tf_option_context *context, tf_error *error)
{
    if (!tf_first_stage(pipeline->root))
        return TF_REFUSE_AT(tf_location_of(&pipeline->settings_section, "stages"), error,
                            "'stages' must be a list of stages, each starting with '- '");
    for (const tf_node *item = tf_first_stage(pipeline->root); item; item = item->next)
        TF_TRY(read_stage(pipeline, item, context, error));
    for (tf_stage *stage = pipeline->stages; stage->kind; stage++)
        TF_TRY(name_series(pipeline, stage, error));
    return TF_OK;
}
