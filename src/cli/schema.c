/* A pipeline's JSON Schema (draft 7), for editors. Unlike treefall, it insists on the usual letter case. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "src/cli/reference.h"
#include "src/io/json.h"

/* Many editors' YAML takes 1e6 for text, so every number may be text too. */
#define NUMBER "^[-+]?([0-9]+[.,]?[0-9]*|[.][0-9]+)([eEdD][-+]?[0-9]+)?"

static void add_quantity(tf_json *json, const tf_option *option)
{
    tf_json_raw(json, "type",
                option->type == TF_OPTION_INTEGER ? "[\"integer\", \"string\"]" : "[\"number\", \"string\"]");
    char pattern[160];
    snprintf(pattern, sizeof pattern, "%s" NUMBER "%s$%s%s%s",
             option->dimension == TF_TIME && !option->is_positive ? "^[za] *=|" : "",
             option->dimension == TF_PURE ? "" : "( *[A-Za-z].*)?", option->word_for_max ? "|^" : "",
             option->word_for_max ? option->word_for_max : "", option->word_for_max ? "$" : "");
    tf_json_text(json, "pattern", pattern);
    if (option->is_positive)
        tf_json_number(json, "exclusiveMinimum", 0);
    if (option->min < option->max)
        tf_json_number(json, "minimum", option->min);
    if (option->min < option->max && isfinite(option->max))
        tf_json_number(json, "maximum", option->max);
}

static void add_choices(tf_json *json, const tf_option *option)
{
    tf_json_open(json, "enum", '[');
    for (const char *const *choice = option->choices; *choice; choice++)
        if (option->choices == tf_booleans || !(*choice)[strspn(*choice, "0123456789")])
            tf_json_raw(json, NULL, *choice);
        else
            tf_json_text(json, NULL, *choice);
    tf_json_close(json, ']');
}

typedef void part(tf_json *json, const tf_option *option);

static void add_object(tf_json *json, const char *key, part *add, const tf_option *option)
{
    tf_json_open(json, key, '{');
    add(json, option);
    tf_json_close(json, '}');
}

/* A length of 0 allows any. */
static void add_list(tf_json *json, part *add_item, const tf_option *option, size_t length)
{
    tf_json_open(json, NULL, '{');
    tf_json_text(json, "type", "array");
    add_object(json, "items", add_item, option);
    if (length > 0) {
        tf_json_number(json, "minItems", (double)length);
        tf_json_number(json, "maxItems", (double)length);
    }
    tf_json_close(json, '}');
}

static void add_row(tf_json *json, const tf_option *option)
{
    tf_json_open(json, "anyOf", '[');
    add_list(json, add_quantity, &(tf_option){.type = TF_OPTION_REAL, .dimension = TF_TIME},
             1 + option->width);
    tf_json_close(json, ']');
}

static void add_map_by_type(tf_json *json, const tf_option *option)
{
    tf_json_text(json, "type", "object");
    tf_json_raw(json, "propertyNames", "{\"pattern\": \"^[0-5]$\"}");
    add_object(json, "additionalProperties", add_quantity, option);
}

static void add_properties(tf_json *json, const tf_option *options);

static void add_members(tf_json *json, const tf_option *option)
{
    tf_json_text(json, "type", "object");
    tf_json_flag(json, "additionalProperties", false);
    tf_json_open(json, "properties", '{');
    add_properties(json, option->members);
    tf_json_close(json, '}');
}

static void add_forms(tf_json *json, const tf_option *option)
{
    const tf_option_type type = option->type;
    if (option->members)
        add_object(json, NULL, add_members, option);
    else if (type == TF_OPTION_IDS)
        tf_json_raw(json, NULL, "{\"type\": [\"string\", \"integer\", \"array\"]}");
    else if (type == TF_OPTION_VECTOR || (type == TF_OPTION_TIME_TABLE && option->width == 3))
        add_list(json, add_quantity, option, 3);
    else if (type == TF_OPTION_TEXT || type == TF_OPTION_INPUT || type == TF_OPTION_CADENCE)
        tf_json_raw(json, NULL, "{\"type\": \"string\"}");
    else if (type == TF_OPTION_WORDS)
        tf_json_raw(json, NULL, "{\"type\": [\"string\", \"array\"]}");
    else
        add_object(json, NULL, option->choices ? add_choices : add_quantity, option);

    if (type == TF_OPTION_LIST || type == TF_OPTION_TIMES || type == TF_OPTION_CHOICES ||
        type == TF_OPTION_TIME_TABLE)
        add_list(json,
                 type == TF_OPTION_TIME_TABLE ? add_row
                 : option->choices            ? add_choices
                                              : add_quantity,
                 option, 0);
    if (type == TF_OPTION_TIME_TABLE)
        tf_json_raw(json, NULL,
                    option->may_name
                        ? "{\"type\": \"string\"}"
                        : "{\"type\": \"string\", \"pattern\": \"[.][A-Za-z][^ .]*$|^([/~$]|[.]/)\"}");
    if (type == TF_OPTION_BY_TYPE)
        add_object(json, NULL, add_map_by_type, option);
    if (type == TF_OPTION_MOMENT)
        tf_json_raw(json, NULL, "{\"enum\": [\"start\", \"end\"]}");
    tf_json_raw(json, NULL, "{\"type\": \"null\"}");
}

static void add_properties(tf_json *json, const tf_option *options)
{
    for (const tf_option *option = options; option && option->name; option++) {
        tf_text description = {0};
        tf_explain_option(options, option, &description);
        json->text.failed = json->text.failed || description.failed;
        tf_json_open(json, option->name, '{');
        tf_json_text(json, "description", description.data);
        tf_json_open(json, "anyOf", '[');
        add_forms(json, option);
        tf_json_close(json, ']');
        tf_json_close(json, '}');
        tf_text_free(&description);
    }
}

/* The caller closes the topic's properties and its object. */
static void open_topic(tf_json *json, const char *key, const tf_topic *topic)
{
    if (key)
        tf_json_open(json, key, '{');
    tf_json_text(json, "description", topic->help);
    tf_json_raw(json, "type", key ? "[\"object\", \"null\"]" : "\"object\"");
    tf_json_flag(json, "additionalProperties", false);
    tf_json_open(json, "properties", '{');
    if (topic->model)
        tf_json_raw(json, "name",
                    "{\"description\": \"Tells it from other stages.\", \"pattern\": \"^[A-Za-z0-9_-]+$\"}");
    add_properties(json, topic->options);
}

static void close_times(tf_json *json, int times)
{
    while (times-- > 0)
        tf_json_close(json, '}');
}

/* A stage is a bare name, or a map with one entry. */
static void add_stages(tf_json *json, const tf_model *model)
{
    tf_json_open(json, "then", '{');
    tf_json_open(json, "properties", '{');
    tf_json_open(json, "stages", '{');
    tf_json_open(json, "items", '{');
    tf_json_raw(json, "type", "[\"object\", \"string\"]");
    tf_json_number(json, "maxProperties", 1);
    tf_json_flag(json, "additionalProperties", false);
    tf_text names = {0};
    for (const tf_stage_kind *const *kind = model->stages; *kind; kind++)
        tf_text_add(&names, "%s%s%s", kind == model->stages ? "^(" : "|", (*kind)->name, kind[1] ? "" : ")$");
    json->text.failed = json->text.failed || names.failed;
    tf_json_text(json, "pattern", names.data);
    tf_text_free(&names);
    tf_json_open(json, "properties", '{');
    tf_topic topic;
    for (size_t k = 0; tf_topic_at(k, &topic); k++)
        if (topic.model == model) {
            open_topic(json, topic.name, &topic);
            close_times(json, 2);
        }
    close_times(json, 5);
}

static void add_models(tf_json *json)
{
    tf_json_open(json, "allOf", '[');
    for (const tf_model *const *model = tf_models; *model; model++) {
        char condition[160];
        snprintf(condition, sizeof condition, "{\"properties\": {\"model\": {\"const\": \"%s\"}}%s}",
                 (*model)->name, model == tf_models ? "" : ", \"required\": [\"model\"]");
        tf_json_open(json, NULL, '{');
        tf_json_raw(json, "if", condition);
        add_stages(json, *model);
        tf_json_close(json, '}');
    }
    tf_json_close(json, ']');
}

void tf_write_schema(tf_text *text)
{
    tf_json json = {*text};
    tf_topic topic;
    tf_json_open(&json, NULL, '{');
    tf_json_text(&json, "$schema", "http://json-schema.org/draft-07/schema#");
    tf_json_text(&json, "title", "A treefall pipeline");
    tf_json_raw(&json, "patternProperties", "{\"^x-\": {\"description\": \"A place for anchors.\"}}");
    for (size_t k = 0; tf_topic_at(k, &topic) && !topic.model; k++) {
        open_topic(&json, topic.name, &topic);
        close_times(&json, topic.name ? 2 : 0);
    }
    tf_json_raw(&json, "units",
                "{\"anyOf\": [{\"enum\": [\"nbody\", \"galactic\", \"cosmological\"]}, {\"type\": "
                "\"object\", \"required\": "
                "[\"length\", \"mass\", \"velocity\"], \"maxProperties\": 3}]}");
    tf_json_raw(&json, "stages", "{\"type\": \"array\", \"minItems\": 1}");
    tf_json_open(&json, "model", '{');
    tf_json_open(&json, "enum", '[');
    for (const tf_model *const *model = tf_models; *model; model++)
        tf_json_text(&json, NULL, (*model)->name);
    tf_json_close(&json, ']');
    close_times(&json, 2);
    add_models(&json);
    tf_json_close(&json, '}');
    *text = json.text;
}
