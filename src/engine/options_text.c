/* From options and their values back to words: the resolved pipeline, and the help. */
#include <math.h>
#include <stdio.h>

#include "src/engine/options.h"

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

static void resolve_track(tf_document *document, tf_node *map, const char *key, const tf_track *track)
{
    if (track->rows > 1) {
        tf_node *rows = tf_node_add(document, map, TF_LIST, key, NULL);
        for (size_t row = 0; row < track->rows; row++)
            resolve_numbers(document, rows, NULL, tf_track_row(track, row), 1 + track->width);
    } else if (track->width > 1) {
        resolve_numbers(document, map, key, track->table + 1, track->width);
    } else {
        tf_node_add_number(document, map, key, track->table[1]);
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
    case TF_OPTION_TRACK:
        resolve_track(document, map, option->name, value);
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

void tf_resolve_section(const tf_section *section, tf_document *document, tf_node *map)
{
    TF_EACH_OPTION (option, section->options)
        if (tf_applies(section, option))
            resolve_option(document, map, option, (const char *)section->values + option->offset);
}

void tf_list_choices(const tf_option *option, unsigned chosen, const char *conjunction, tf_text *text)
{
    int left = 0, listed = 0;
    for (int index = 0; option->choices[index]; index++)
        left += (int)(chosen >> index & 1);
    for (int index = 0; option->choices[index]; index++)
        if (chosen >> index & 1) {
            const bool is_last = --left == 0;
            tf_text_add(text, "%s%s",
                        listed++ == 0 ? ""
                        : is_last     ? conjunction
                                      : ", ",
                        option->choices[index]);
        }
}

void tf_describe_option(const tf_option *option, tf_text *text)
{
    const char *quantity = tf_dimension_name(option->dimension);
    tf_text_add(text, "%s", option->type == TF_OPTION_CHOICES ? "any of " : "");
    if (option->choices)
        tf_list_choices(option, ~0U, option->type == TF_OPTION_CHOICES ? " and " : " or ", text);
    else if (option->type == TF_OPTION_LIST)
        tf_text_add(text, "list of %ss", quantity);
    else if (option->type == TF_OPTION_TRACK)
        tf_text_add(text,
                    option->width > 1 ? "%s as [x, y, z] or [[time, x, y, z], ...]"
                                      : "%s or [[time, value], ...]",
                    quantity);
    else if (option->type == TF_OPTION_TEXT || option->type == TF_OPTION_INPUT)
        tf_text_add(text, "path");
    else if (option->type == TF_OPTION_MOMENT)
        tf_text_add(text, "time, start or end");
    else if (option->type == TF_OPTION_WORDS)
        tf_text_add(text, "list of names");
    else if (option->type == TF_OPTION_CADENCE)
        tf_text_add(text, "wall time, or N steps");
    else if (option->type == TF_OPTION_VECTOR)
        tf_text_add(text, "%s as [x, y, z]", quantity);
    else if (option->type == TF_OPTION_BY_TYPE)
        tf_text_add(text, "%s or {type: %s, ...}", quantity, quantity);
    else
        tf_text_add(text, "%s", option->type == TF_OPTION_INTEGER ? "integer" : quantity);

    if (option->is_positive)
        tf_text_add(text, ", above 0");
    if (option->least < option->most && isinf(option->most))
        tf_text_add(text, ", at least %s", tf_number(option->least).text);
    else if (option->least < option->most)
        tf_text_add(text, ", from %s to %s", tf_number(option->least).text, tf_number(option->most).text);
}
