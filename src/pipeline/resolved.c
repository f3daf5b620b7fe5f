/* The resolved pipeline: every option that applies, written back as YAML. */
#include <stdio.h>

#include "src/pipeline/pipeline.h"

static void resolve_by_type(tf_document *document, tf_node *map, const char *key, const tf_by_type *by_type)
{
    bool is_uniform = by_type->given == (1U << TF_TYPE_SLOTS) - 1;
    for (int type = 1; type < TF_TYPE_SLOTS; type++)
        is_uniform = is_uniform && by_type->value[type] == by_type->value[0];
    if (is_uniform) {
        tf_node_add_number(document, map, key, by_type->value[0]);
        return;
    }
    tf_node *entries = tf_node_add(document, map, TF_MAP, key, NULL);
    for (int type = 0; type < TF_TYPE_SLOTS; type++)
        if (by_type->given >> type & 1)
            tf_node_add_number(document, entries, (const char[]){(char)('0' + type), '\0'},
                               by_type->value[type]);
}

static void resolve_cadence(tf_document *document, tf_node *map, const char *key, const tf_cadence *cadence)
{
    const bool in_steps = cadence->steps > 0;
    char text[2 * sizeof(tf_word)];
    snprintf(text, sizeof text, "%s %s", tf_number(in_steps ? (double)cadence->steps : cadence->seconds).text,
             in_steps ? "steps" : "s");
    tf_node_add(document, map, TF_SCALAR, key, text);
}

static void resolve_numbers(tf_document *document, tf_node *parent, const char *key, const double *values,
                            size_t count)
{
    tf_node *list = tf_node_add(document, parent, TF_LIST, key, NULL);
    for (size_t k = 0; k < count; k++)
        tf_node_add_number(document, list, NULL, values[k]);
}

static void resolve_time_table(tf_document *document, tf_node *map, const char *key,
                               const tf_time_table *table)
{
    if (table->path || table->name) {
        tf_node_add(document, map, TF_SCALAR, key, table->path ? table->path : table->name);
    } else if (table->rows > 1) {
        tf_node *rows = tf_node_add(document, map, TF_LIST, key, NULL);
        for (size_t row = 0; row < table->rows; row++)
            resolve_numbers(document, rows, NULL, tf_time_table_row(table, row), 1 + table->width);
    } else if (table->width > 1) {
        resolve_numbers(document, map, key, table->values + 1, table->width);
    } else {
        tf_node_add_number(document, map, key, table->values[1]);
    }
}

static void resolve_ids(tf_document *document, tf_node *map, const char *key, const tf_ids *ids)
{
    tf_node *list = tf_node_add(document, map, ids->path ? TF_SCALAR : TF_LIST, key, ids->path);
    for (size_t k = 0; !ids->path && k < ids->count; k++) {
        tf_word id;
        snprintf(id.text, sizeof id.text, "%lld", (long long)ids->values[k]);
        tf_node_add(document, list, TF_SCALAR, NULL, id.text);
    }
}

static void resolve_option(tf_document *document, tf_node *map, const tf_option *option, const void *value)
{
    tf_node *list = NULL;
    switch (option->type) {
    case TF_OPTION_INTEGER:
        tf_node_add_number(document, map, option->name, (double)*(const int64_t *)value);
        break;
    case TF_OPTION_REAL:
    case TF_OPTION_INTERVAL:
        tf_node_add_number(document, map, option->name, *(const double *)value);
        break;
    case TF_OPTION_TIMES:
        resolve_numbers(document, map, option->name, ((const tf_times *)value)->values,
                        ((const tf_times *)value)->count);
        break;
    case TF_OPTION_IDS:
        resolve_ids(document, map, option->name, value);
        break;
    case TF_OPTION_MAP: /* is a section */
        break;
    case TF_OPTION_MOMENT:
        tf_node_add_number(document, map, option->name, ((const tf_moment *)value)->time);
        break;
    case TF_OPTION_CADENCE:
        resolve_cadence(document, map, option->name, value);
        break;
    case TF_OPTION_VECTOR:
        resolve_numbers(document, map, option->name, value, 3);
        break;
    case TF_OPTION_LIST:
        resolve_numbers(document, map, option->name, ((const tf_list *)value)->values,
                        ((const tf_list *)value)->count);
        break;
    case TF_OPTION_TIME_TABLE:
        resolve_time_table(document, map, option->name, value);
        break;
    case TF_OPTION_BY_TYPE:
        resolve_by_type(document, map, option->name, value);
        break;
    case TF_OPTION_CHOICE:
        tf_node_add(document, map, TF_SCALAR, option->name, option->choices[*(const int *)value]);
        break;
    case TF_OPTION_CHOICES:
        list = tf_node_add(document, map, TF_LIST, option->name, NULL);
        for (int index = 0; option->choices[index]; index++)
            if (*(const unsigned *)value >> index & 1)
                tf_node_add(document, list, TF_SCALAR, NULL, option->choices[index]);
        break;
    case TF_OPTION_WORDS:
    case TF_OPTION_TEXT:
    case TF_OPTION_INPUT:
        tf_node_add(document, map, TF_SCALAR, option->name, *(const char *const *)value);
        break;
    }
}

static void resolve_section(const tf_section *section, tf_document *document, tf_node *map)
{
    for (const tf_option *option = section->options; option && option->name; option++) {
        if (!tf_applies(section, option))
            continue;
        if (option->members) {
            const tf_section members = tf_members_of(section, option->name);
            resolve_section(&members, document, tf_node_add(document, map, TF_MAP, option->name, NULL));
        } else {
            resolve_option(document, map, option, (const char *)section->values + option->offset);
        }
    }
}

static void resolve_units(const tf_pipeline *pipeline, tf_document *document, tf_node *root)
{
    const tf_node *given = tf_given(&pipeline->settings_section, "units");
    tf_node *units =
        tf_node_add(document, root, given ? given->kind : TF_SCALAR, "units", pipeline->units_name);
    for (const char *const *key = tf_unit_keys; given && given->kind == TF_MAP && *key; key++)
        tf_node_add(document, units, TF_SCALAR, *key, tf_node_find(given, *key)->text);
    /* The model's constants are stated even where they only follow from the units. */
    for (const tf_option *option = pipeline->model->options; option->name; option++) {
        const void *value = (const char *)pipeline + option->offset;
        if (option->type == TF_OPTION_REAL && *(const double *)value != 0)
            resolve_option(document, root, option, value);
        if (option->members && tf_applies(&pipeline->settings_section, option)) {
            const tf_section members = tf_members_of(&pipeline->settings_section, option->name);
            resolve_section(&members, document, tf_node_add(document, root, TF_MAP, option->name, NULL));
        }
    }
}

tf_status tf_pipeline_resolve(tf_pipeline *pipeline, const tf_time_settings *times, tf_text *yaml,
                              tf_error *error)
{
    tf_document document = {0};
    tf_node *root = tf_node_add(&document, NULL, TF_MAP, NULL, NULL);
    tf_node_add(&document, root, TF_SCALAR, "model", pipeline->model->name);
    if (pipeline->units_name)
        resolve_units(pipeline, &document, root);
    tf_node_add(&document, root, TF_SCALAR, "output", pipeline->output);
    tf_node *time = tf_node_add(&document, root, TF_MAP, "time", NULL);
    tf_node_add_number(&document, time, "start", times->start);
    tf_node_add_number(&document, time, "end", times->end);
    tf_node_add_number(&document, time, "step", times->step);
    resolve_section(&pipeline->checkpoint_section, &document,
                    tf_node_add(&document, root, TF_MAP, "checkpoint", NULL));
    tf_node *stages = tf_node_add(&document, root, TF_LIST, "stages", NULL);
    for (tf_stage *stage = pipeline->stages; stage->kind; stage++) {
        tf_node *item = tf_node_add(&document, stages, TF_MAP, NULL, NULL);
        tf_node *options = tf_node_add(&document, item, TF_MAP, stage->kind->name, NULL);
        if (tf_given(&stage->section, "name"))
            tf_node_add(&document, options, TF_SCALAR, "name", stage->section.name);
        resolve_section(&stage->section, &document, options);
    }
    const tf_status status = document.failed ? TF_OUT_OF_MEMORY(error) : tf_yaml_emit(root, 3, yaml, error);
    tf_document_free(&document);
    return status;
}
