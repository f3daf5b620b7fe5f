/* From what the user wrote to values. */
#include "src/engine/options.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/io/files.h"

static const tf_node *written(const tf_section *section, const char *name)
{
    const tf_node *node = name ? tf_node_find(section->node, name) : NULL;
    return node && node->kind != TF_NOTHING ? node : NULL;
}

static bool is_override(const tf_node *node)
{
    return node->place.line == 0;
}

/* Of two options that exclude each other, one from the command line displaces one from the file. */
const tf_node *tf_given(const tf_section *section, const char *name)
{
    const tf_node *node = written(section, name);
    TF_EACH_OPTION (option, node && !is_override(node) ? section->options : NULL) {
        const char *rival = strcmp(option->name, name) == 0 ? option->excluded_by
                            : option->excluded_by && strcmp(option->excluded_by, name) == 0 ? option->name
                                                                                            : NULL;
        const tf_node *rivals = written(section, rival);
        if (rivals && is_override(rivals))
            return NULL;
    }
    return node;
}

tf_place tf_place_of(const tf_section *section, const char *name)
{
    const tf_node *node = tf_given(section, name);
    return node ? node->place : section->place;
}

bool tf_applies(const tf_section *section, const tf_option *option)
{
    if (option->excluded_by && tf_given(section, option->excluded_by))
        return false;
    return option->fallback || tf_given(section, option->name);
}

static tf_status expect(const tf_node *node, tf_node_kind kind, const char *what, tf_error *error)
{
    static const char *const found[] = {"nothing", "a single value", "a list", "a map"};
    return node->kind == kind ? TF_OK : TF_REFUSE(error, "expected %s, not %s", what, found[node->kind]);
}

static tf_status parse_real(const tf_option *option, const tf_node *node, const tf_units *units,
                            double *value, tf_error *error)
{
    TF_TRY(expect(node, TF_SCALAR, "a number", error));
    TF_TRY(tf_parse_quantity(node->text, option->dimension, units, value, error));
    if (option->is_positive && *value <= 0)
        return TF_REFUSE(error, "must be above 0, not %s", node->text);
    if (option->least < option->most && (*value < option->least || *value > option->most))
        return TF_REFUSE(error, "must be at %s %s, not %s", *value < option->least ? "least" : "most",
                         tf_number(*value < option->least ? option->least : option->most).text, node->text);
    return TF_OK;
}

static tf_status parse_integer(const tf_option *option, const tf_node *node, int64_t *integer,
                               tf_error *error)
{
    double value = 0;
    TF_TRY(parse_real(option, node, NULL, &value, error));
    if (value != floor(value))
        return TF_REFUSE(error, "must be a whole number, not %s", node->text);
    if (fabs(value) >= 0x1p53)
        return TF_REFUSE(error, "must be below 2^53, not %s", node->text);
    *integer = (int64_t)value;
    return TF_OK;
}

static tf_status parse_cadence(const tf_node *node, tf_cadence *cadence, tf_error *error)
{
    TF_TRY(expect(node, TF_SCALAR, "a wall time or a number of steps", error));
    char *unit = NULL;
    const double steps = strtod(node->text, &unit);
    unit += strspn(unit, " ");
    if ((strcmp(unit, "steps") == 0 || strcmp(unit, "step") == 0) && steps >= 1 && steps < 0x1p53 &&
        steps == floor(steps))
        cadence->steps = (int64_t)steps;
    else if (tf_parse_wall_time(node->text, &cadence->seconds, error) != TF_OK)
        return TF_REFUSE(error,
                         "expected a wall time such as '30 min', or a count such as '500 steps', not '%s'",
                         node->text);
    return TF_OK;
}

static tf_status parse_vector(const tf_option *option, const tf_node *node, const tf_units *units,
                              double vector[3], tf_error *error)
{
    TF_TRY(expect(node, TF_LIST, "a list such as [1, 0, 0]", error));
    int count = 0;
    TF_EACH_CHILD (component, node)
        if (count++ < 3)
            TF_TRY(parse_real(option, component, units, &vector[count - 1], error));
    return count == 3 ? TF_OK : TF_REFUSE(error, "expected 3 components, not %d", count);
}

static tf_status parse_by_type(const tf_option *option, const tf_node *node, const tf_units *units,
                               tf_by_type *by_type, tf_error *error)
{
    *by_type = (tf_by_type){0};
    if (node->kind != TF_MAP) {
        by_type->given = (1U << TF_TYPE_SLOTS) - 1;
        for (int type = 0; type < TF_TYPE_SLOTS; type++)
            TF_TRY(parse_real(option, node, units, &by_type->value[type], error));
        return TF_OK;
    }
    TF_EACH_CHILD (entry, node) {
        const int type = entry->key[0] - '0';
        if (type < 0 || type >= TF_TYPE_SLOTS || entry->key[1])
            return TF_REFUSE(error, "'%s' is not a type from 0 to %d; write {1: 0.5, 2: 0.2}", entry->key,
                             TF_TYPE_SLOTS - 1);
        TF_TRY(tf_in_context(parse_real(option, entry, units, &by_type->value[type], error), error, "type %d",
                             type));
        by_type->given |= 1U << type;
    }
    return TF_OK;
}

static tf_status parse_choice(const tf_option *option, const tf_node *node, int *index, tf_error *error)
{
    TF_TRY(expect(node, TF_SCALAR, "a word", error));
    for (*index = 0; option->choices[*index]; ++*index)
        if (strcmp(option->choices[*index], node->text) == 0)
            return TF_OK;
    tf_text valid = {0};
    tf_describe_option(option, &valid);
    const tf_status status = valid.failed ? TF_OUT_OF_MEMORY(error)
                                          : TF_REFUSE(error, "expected %s, not '%s'", valid.data, node->text);
    tf_text_free(&valid);
    return status;
}

/* One word counts as a list of one. */
static tf_status parse_choices(const tf_option *option, const tf_node *node, unsigned *bits, tf_error *error)
{
    const bool is_list = node->kind == TF_LIST;
    *bits = 0;
    for (const tf_node *item = is_list ? node->first : node; item; item = is_list ? item->next : NULL) {
        int index = 0;
        TF_TRY(parse_choice(option, item, &index, error));
        *bits |= 1U << index;
    }
    return TF_OK;
}

static tf_status parse_text(const tf_option *option, const tf_node *node, const tf_option_context *context,
                            const char **text, tf_error *error)
{
    TF_TRY(expect(node, TF_SCALAR, "a name", error));
    if (!*node->text)
        return TF_REFUSE(error, "must not be empty");
    *text = node->text;
    if (option->type == TF_OPTION_INPUT) {
        tf_path path;
        TF_TRY(tf_path_beside(&path, context->pipeline_path, node->text, error));
        *text = tf_document_text(context->document, path.text, strlen(path.text));
    }
    return *text ? TF_OK : TF_OUT_OF_MEMORY(error);
}

static tf_status parse_value(const tf_option *option, const tf_node *node, const tf_option_context *context,
                             void *value, tf_error *error)
{
    switch (option->type) {
    case TF_OPTION_INTEGER:
        return parse_integer(option, node, value, error);
    case TF_OPTION_REAL:
    case TF_OPTION_INTERVAL:
        return parse_real(option, node, context->units, value, error);
    case TF_OPTION_CADENCE:
        return parse_cadence(node, value, error);
    case TF_OPTION_VECTOR:
        return parse_vector(option, node, context->units, value, error);
    case TF_OPTION_BY_TYPE:
        return parse_by_type(option, node, context->units, value, error);
    case TF_OPTION_CHOICE:
        return parse_choice(option, node, value, error);
    case TF_OPTION_CHOICES:
        return parse_choices(option, node, value, error);
    case TF_OPTION_TEXT:
    case TF_OPTION_INPUT:
        break;
    }
    return parse_text(option, node, context, value, error);
}

static tf_status parse_option(const tf_section *section, const tf_option *option,
                              const tf_option_context *context, tf_error *error)
{
    const tf_node *node = tf_given(section, option->name);
    if (!tf_applies(section, option))
        return node ? TF_REFUSE(error, "cannot be given together with %s", option->excluded_by) : TF_OK;
    tf_node *fallback = NULL;
    if (!node)
        TF_TRY(tf_yaml_parse(context->document, option->fallback, strlen(option->fallback), (tf_place){0},
                             &fallback, error));
    return parse_value(option, node ? node : fallback, context, (char *)section->values + option->offset,
                       error);
}

static tf_status check_key(const tf_section *section, const char *const *other_keys, const tf_node *entry,
                           tf_error *error)
{
    tf_nearest nearest = {.word = entry->key};
    bool is_known = false;
    TF_EACH_OPTION (option, section->options) {
        is_known = is_known || strcmp(option->name, entry->key) == 0;
        tf_nearest_offer(&nearest, option->name);
    }
    for (const char *const *key = other_keys; key && *key; key++) {
        is_known = is_known || strcmp(*key, entry->key) == 0;
        tf_nearest_offer(&nearest, *key);
    }
    if (is_known)
        return TF_OK;
    return TF_REFUSE_AT(entry->key_place, error, "%s has no key '%s'; %s '%s'",
                        section->name ? section->name : "a pipeline", entry->key,
                        strchr(entry->key, ':') ? "a colon needs a space after it, as in"
                                                : "the nearest valid key is",
                        strchr(entry->key, ':') ? "key: value" : nearest.best);
}

tf_status tf_parse_section(const tf_section *section, const char *const *other_keys,
                           const tf_option_context *context, tf_error *error)
{
    const char *prefix = section->name ? section->name : "", *dot = section->name ? "." : "";
    if (section->node && section->node->kind != TF_NOTHING) {
        if (section->node->kind != TF_MAP)
            return TF_REFUSE_AT(section->node->place, error, "%s takes a map of options: {key: value, ...}",
                                prefix);
        TF_EACH_CHILD (entry, section->node)
            TF_TRY(check_key(section, other_keys, entry, error));
    }
    TF_EACH_OPTION (option, section->options) {
        const tf_status status = tf_in_context(parse_option(section, option, context, error), error, "%s%s%s",
                                               prefix, dot, option->name);
        TF_TRY(tf_at(status, tf_place_of(section, option->name), error));
    }
    return TF_OK;
}
