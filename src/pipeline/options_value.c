/* From what the user wrote for one option to its value. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/io/expand.h"
#include "src/pipeline/options_internal.h"

const char *const tf_booleans[] = {"false", "true", NULL};

static tf_status expect(const tf_node *node, tf_node_kind kind, const char *what, tf_error *error)
{
    static const char *const found[] = {"nothing", "a single value", "a list", "a map"};
    return node->kind == kind ? TF_OK : TF_REFUSE(error, "expected %s, not %s", what, found[node->kind]);
}

static tf_status parse_real(const tf_option *option, const tf_node *node, const tf_units *units,
                            double *value, tf_error *error)
{
    TF_TRY(expect(node, TF_SCALAR, "a number", error));
    /* In a cosmological run, a time that must be positive is a span in ln a. */
    const bool is_span = option->dimension == TF_TIME && option->is_positive && units->is_cosmological;
    const tf_status status =
        tf_parse_quantity(node->text, is_span ? TF_PURE : option->dimension, units, value, error);
    TF_TRY(is_span ? tf_in_context(status, error, "expected a span in ln a") : status);
    if (option->is_positive && *value <= 0)
        return TF_REFUSE(error, "must be above 0, not %s", node->text);
    if (option->min < option->max && (*value < option->min || *value > option->max))
        return TF_REFUSE(error, "must be at %s %s, not %s", *value < option->min ? "least" : "most",
                         tf_number(*value < option->min ? option->min : option->max).text, node->text);
    return TF_OK;
}

static tf_status parse_integer(const tf_option *option, const tf_node *node, int64_t *integer,
                               tf_error *error)
{
    const char *word = option->word_for_max;
    double value = option->max;
    if (word && node->kind == TF_SCALAR && isalpha((unsigned char)node->text[0])) {
        if (strcmp(node->text, word) != 0)
            return TF_REFUSE(error, "must be a whole number or %s, not '%s'", word, node->text);
    } else {
        TF_TRY(parse_real(option, node, &(tf_units){.is_nominal = true}, &value, error));
    }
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
    if ((strcasecmp(unit, "steps") == 0 || strcasecmp(unit, "step") == 0) && steps >= 1 && steps < 0x1p53 &&
        steps == floor(steps))
        cadence->steps = (int64_t)steps;
    else if (tf_parse_wall_time(node->text, &cadence->seconds, error) != TF_OK)
        return TF_REFUSE(error,
                         "expected a wall time such as '30 min', or a count such as '500 steps', not '%s'",
                         node->text);
    return TF_OK;
}

static tf_status parse_moment(const tf_option *option, const tf_node *node, const tf_units *units,
                              tf_moment *moment, tf_error *error)
{
    const char *word = node->kind == TF_SCALAR ? node->text : "";
    moment->anchor = strcasecmp(word, "start") == 0 ? TF_AT_START
                     : strcasecmp(word, "end") == 0 ? TF_AT_END
                                                    : TF_AT_TIME;
    return moment->anchor == TF_AT_TIME ? parse_real(option, node, units, &moment->time, error) : TF_OK;
}

static tf_status parse_vector(const tf_option *option, const tf_node *node, const tf_units *units,
                              double vector[3], tf_error *error)
{
    TF_TRY(expect(node, TF_LIST, "a list such as [1, 0, 0]", error));
    int count = 0;
    for (const tf_node *component = node->first; component; component = component->next)
        if (count++ < 3)
            TF_TRY(parse_real(option, component, units, &vector[count - 1], error));
    return count == 3
               ? TF_OK
               : TF_REFUSE(error, "expected 3 components, not %d%s", count,
                           count > 3 ? ". Inside [ ] a comma ends a value, so write decimal points" : "");
}

static tf_status parse_list(const tf_option *option, const tf_node *node, const tf_units *units,
                            tf_list *list, tf_error *error)
{
    for (const tf_node *item = tf_first_item(node); item; item = tf_next_item(node, item)) {
        if (list->count == TF_MAX_LIST)
            return TF_REFUSE(error, "may list at most %d values", TF_MAX_LIST);
        TF_TRY(parse_real(option, item, units, &list->values[list->count++], error));
    }
    return TF_OK;
}

tf_status tf_check_stray_digits(const tf_node *entry, tf_error *error)
{
    if (entry->kind != TF_NOTHING || !isdigit((unsigned char)*entry->key))
        return TF_OK;
    if (strchr(entry->key, ':'))
        return TF_REFUSE(error, "'%s' needs a space after its colon", entry->key);
    return TF_REFUSE(error,
                     "'%s' stands alone. Inside { } a comma ends a value, so write numbers without one",
                     entry->key);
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
    for (const tf_node *entry = node->first; entry; entry = entry->next) {
        const int type = entry->key[0] - '0';
        TF_TRY(tf_check_stray_digits(entry, error));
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
    static const char *const other_booleans[] = {"no", "yes", "off", "on"};
    for (size_t k = 0; option->choices == tf_booleans && k < TF_COUNT(other_booleans); k++)
        if (strcasecmp(other_booleans[k], node->text) == 0) {
            *index = (int)k % 2;
            return TF_OK;
        }
    for (*index = 0; option->choices[*index]; ++*index)
        if (strcasecmp(option->choices[*index], node->text) == 0)
            return TF_OK;
    tf_text valid = {0};
    tf_describe_option(option, &valid);
    const tf_status status = valid.failed ? TF_OUT_OF_MEMORY(error)
                                          : TF_REFUSE(error, "expected %s, not '%s'", valid.data, node->text);
    tf_text_free(&valid);
    return status;
}

static tf_status parse_choices(const tf_option *option, const tf_node *node, unsigned *bits, tf_error *error)
{
    *bits = 0;
    for (const tf_node *item = tf_first_item(node); item; item = tf_next_item(node, item)) {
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
        if (!tf_exists(path.text)) {
            tf_path expanded;
            TF_TRY(tf_expand_path(&expanded, node->text, error));
            TF_TRY(tf_path_beside(&path, context->pipeline_path, expanded.text, error));
        }
        *text = tf_document_text(context->document, path.text, strlen(path.text));
    }
    return *text ? TF_OK : TF_OUT_OF_MEMORY(error);
}

/* A list becomes one text, with a comma between its words. */
static tf_status parse_words(const tf_option *option, const tf_node *node, const tf_option_context *context,
                             const char **words, tf_error *error)
{
    if (node->kind != TF_LIST)
        return parse_text(option, node, context, words, error);
    tf_text joined = {0};
    tf_status status = node->first ? TF_OK : TF_REFUSE(error, "must not be empty");
    for (const tf_node *item = node->first; item && status == TF_OK; item = item->next) {
        status = item->kind == TF_NOTHING ? TF_OK : expect(item, TF_SCALAR, "a word", error);
        tf_text_add(&joined, "%s%s", item == node->first ? "" : ", ",
                    item->kind == TF_SCALAR ? item->text : "skip");
    }
    if (status == TF_OK &&
        (joined.failed || !(*words = tf_document_text(context->document, joined.data, joined.length))))
        status = TF_OUT_OF_MEMORY(error);
    tf_text_free(&joined);
    return status;
}

bool tf_next_word(const char **words, tf_word *word)
{
    const char *text = *words ? *words + strspn(*words, ", ") : "";
    const size_t length = strcspn(text, ", ");
    snprintf(word->text, sizeof word->text, "%.*s", (int)length, text);
    *words = text + length;
    return length > 0;
}

tf_status tf_parse_value(const tf_option *option, const tf_node *node, const tf_option_context *context,
                         void *value, tf_error *error)
{
    switch (option->type) {
    case TF_OPTION_INTEGER:
        return parse_integer(option, node, value, error);
    case TF_OPTION_REAL:
    case TF_OPTION_INTERVAL:
        return parse_real(option, node, context->units, value, error);
    case TF_OPTION_MOMENT:
        return parse_moment(option, node, context->units, value, error);
    case TF_OPTION_CADENCE:
        return parse_cadence(node, value, error);
    case TF_OPTION_VECTOR:
        return parse_vector(option, node, context->units, value, error);
    case TF_OPTION_LIST:
        return parse_list(option, node, context->units, value, error);
    case TF_OPTION_TIME_TABLE:
        return tf_parse_time_table(option, node, context, value, error);
    case TF_OPTION_TIMES:
        return tf_parse_times(option, node, context, value, error);
    case TF_OPTION_IDS:
        return tf_parse_ids(node, context, value, error);
    case TF_OPTION_BY_TYPE:
        return parse_by_type(option, node, context->units, value, error);
    case TF_OPTION_CHOICE:
        return parse_choice(option, node, value, error);
    case TF_OPTION_CHOICES:
        return parse_choices(option, node, value, error);
    case TF_OPTION_WORDS:
        return parse_words(option, node, context, value, error);
    case TF_OPTION_TEXT:
    case TF_OPTION_INPUT:
    case TF_OPTION_MAP: /* is a section */
        break;
    }
    return parse_text(option, node, context, value, error);
}

tf_status tf_read_sides(const tf_section *section, const char *name, const tf_list *list, size_t *across,
                        size_t *up, tf_error *error)
{
    const double first = list->values[0], second = list->values[list->count > 1];
    if (list->count < 1 || list->count > 2 || first != floor(first) || second != floor(second))
        return TF_REFUSE_AT(tf_location_of(section, name), error, "%s.%s: expected one whole number, or two",
                            section->name, name);
    *across = (size_t)first;
    *up = (size_t)second;
    return TF_OK;
}
