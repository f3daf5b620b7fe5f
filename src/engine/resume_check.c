/* The two runs are compared as resolved pipelines. */
#include "src/engine/resume_check.h"

#include <stdio.h>
#include <string.h>

typedef struct comparison {
    tf_text changes;
    tf_status status;
    tf_error *error;
} comparison;

static void spell(comparison *c, const tf_node *node, tf_text *text)
{
    if (!node || node->kind == TF_SCALAR) {
        tf_text_add(text, "%s", node ? node->text : "unset");
    } else if (c->status == TF_OK) {
        c->status = tf_yaml_emit(node, 0, text, c->error);
        if (c->status == TF_OK)
            text->data[strcspn(text->data, "\n")] = '\0';
    }
    c->status = c->status == TF_OK ? tf_text_status(text, c->error) : c->status;
}

static const char *file_name(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

/* A run may be moved together with its input, so only the name of that counts. */
static void compare(comparison *c, const char *section, const char *key, const tf_node *old_map,
                    const tf_node *new_map, bool is_input)
{
    tf_text was = {0}, is = {0};
    spell(c, tf_node_find(old_map, key), &was);
    spell(c, tf_node_find(new_map, key), &is);
    if (c->status == TF_OK && was.data && is.data &&
        strcmp(is_input ? file_name(was.data) : was.data, is_input ? file_name(is.data) : is.data) != 0)
        tf_text_add(&c->changes, "\n  %s%s%s was %s, and is now %s", section ? section : "",
                    section ? "." : "", key, was.data, is.data);
    tf_text_free(&was);
    tf_text_free(&is);
}

static bool may_be_input(const tf_option *option)
{
    return option->type == TF_OPTION_INPUT || option->type == TF_OPTION_TIME_TABLE ||
           option->type == TF_OPTION_IDS;
}

static void compare_section(comparison *c, const tf_section *section, const tf_node *old_map,
                            const tf_node *new_map)
{
    for (const tf_option *option = section->options; option && option->name; option++) {
        /* An option that an earlier version did not have is unchanged while it keeps its default. */
        const bool is_new_default = !tf_node_find(old_map, option->name) && !tf_given(section, option->name);
        if (!option->may_change && !is_new_default)
            compare(c, section->name, option->name, old_map, new_map, may_be_input(option));
    }
}

static const char *kind_of(const tf_node *item)
{
    return item && item->first && item->first->key ? item->first->key : "absent";
}

static const char *name_of(const tf_node *item)
{
    const tf_node *name = tf_node_find(item->first, "name");
    return name ? name->text : "";
}

/* The stages of an item's kind, from `first` on. */
typedef struct relatives {
    int count, named, namesakes;
} relatives;

static relatives find_relatives(const tf_node *item, const tf_node *first)
{
    relatives found = {0};
    for (const tf_node *other = first; other; other = other->next)
        if (strcmp(kind_of(other), kind_of(item)) == 0) {
            found.count++;
            found.named += *name_of(other) != '\0';
            found.namesakes += strcmp(name_of(other), name_of(item)) == 0;
        }
    return found;
}

static void compare_stages(comparison *c, tf_pipeline *pipeline, const tf_node *old_root,
                           const tf_node *new_root)
{
    const tf_node *was = tf_first_stage(old_root), *is = tf_first_stage(new_root);
    tf_stage *stage = pipeline->stages;
    for (; is; is = is->next, stage++) {
        const relatives before = find_relatives(is, tf_first_stage(old_root));
        stage->is_added = stage->kind->only_observes && before.namesakes == 0 &&
                          before.count < find_relatives(is, tf_first_stage(new_root)).count;
        if (stage->is_added && before.count == 1 && before.named == 1)
            tf_text_add(&c->changes,
                        "\n  a second %s stage would put the first one's name into its files' names",
                        stage->kind->name);
        if (stage->is_added)
            continue;
        if (strcmp(kind_of(was), kind_of(is)) != 0)
            break;
        if (stage->kind->repeats != TF_ONCE) /* its name may be in those of files */
            compare(c, stage->kind->name, "name", was->first, is->first, false);
        compare_section(c, &stage->section, was->first, is->first);
        was = was->next;
    }
    if (was || is)
        tf_text_add(&c->changes, "\n  stage %td was %s, and is now %s", stage - pipeline->stages + 1,
                    kind_of(was), kind_of(is));
}

static tf_status compare_pipelines(tf_run *run, tf_document *document, comparison *c)
{
    tf_pipeline *pipeline = run->pipeline;
    const tf_text *earlier = &run->earlier;
    const tf_location origin = {"the earlier run's pipeline", 1, 1};
    tf_node *was = NULL, *is = NULL;
    TF_TRY(tf_yaml_parse(document, earlier->data, earlier->length, origin, &was, c->error));
    TF_TRY(tf_yaml_parse(document, run->resolved.data, run->resolved.length, origin, &is, c->error));
    compare(c, NULL, "model", was, is, false);
    compare(c, NULL, "units", was, is, false);
    compare_section(c, &pipeline->settings_section, was, is);
    compare_section(c, &pipeline->time_section, tf_node_find(was, "time"), tf_node_find(is, "time"));
    compare_stages(c, pipeline, was, is);
    TF_TRY(c->status);
    TF_TRY(tf_text_status(&c->changes, c->error));
    if (c->changes.length == 0)
        return TF_OK;
    return TF_REFUSE(c->error,
                     "the run in %s cannot go on with these changes, in its own units:%s\nUndo them, choose "
                     "another --output, or pass --fresh to move the run aside and start anew",
                     run->directory.path.text, c->changes.data);
}

tf_status tf_check_changes(tf_run *run, tf_error *error)
{
    if (run->earlier.length == 0)
        return TF_OK;
    tf_document document = {0};
    comparison c = {.error = error};
    const tf_status status = compare_pipelines(run, &document, &c);
    tf_text_free(&c.changes);
    tf_document_free(&document);
    return status;
}

tf_status tf_run_watch_input(tf_run *run, const tf_stage *stage, const char *path, int64_t *fingerprint,
                             tf_error *error)
{
    const tf_location location = tf_location_of(&stage->section, "file");
    const char *directory = run->directory.path.text;
    if (run->directory.holds_run && !run->is_resuming && tf_lies_within(path, directory))
        return TF_REFUSE_AT(
            location, error,
            "%s lies in the run directory, which a new start empties: choose another --output", path);
    /* A check stays quick, and one rank reads for all. */
    const int64_t present = *fingerprint = run->device && tf_rank(run->comm) == 0 ? tf_fingerprint(path) : 0;
    char name[32];
    snprintf(name, sizeof name, "fingerprint_%td", stage - run->pipeline->stages);
    TF_KEEP(run, stage->kind->name, name, *fingerprint);
    if (present == 0 || present == *fingerprint)
        return TF_OK;
    return TF_REFUSE_AT(location, error,
                        "%s has changed since the run in %s started from it. Pass --fresh to start anew, or "
                        "move the file away to go on without it",
                        path, directory);
}
