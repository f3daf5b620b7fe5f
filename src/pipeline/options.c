/* Which options of a section apply, and whether their values are the user's or the defaults. */
#include "src/pipeline/options.h"

#include <stdio.h>
#include <string.h>

static const tf_node *written(const tf_section *section, const char *name)
{
    const tf_node *node = name ? tf_node_find(section->node, name) : NULL;
    return node && node->kind != TF_NOTHING ? node : NULL;
}

static bool is_override(const tf_node *node)
{
    return node->location.line == 0;
}

static bool excludes(const tf_option *rival, const tf_option *option)
{
    return (option->excluded_by && strcmp(option->excluded_by, rival->name) == 0) ||
           (option->also_excluded_by && strcmp(option->also_excluded_by, rival->name) == 0);
}

/* An option from the command line displaces those of the file that it excludes. A mere detail, such as a
 * mass, never displaces the input file or the preset that excludes it. */
const tf_node *tf_given(const tf_section *section, const char *name)
{
    const tf_node *node = written(section, name);
    if (!node || is_override(node))
        return node;
    const tf_option *own = tf_find_option(section->options, name);
    for (const tf_option *option = section->options; own && option->name; option++) {
        const tf_node *rival = excludes(option, own) || (option->displaces_rival && excludes(own, option))
                                   ? written(section, option->name)
                                   : NULL;
        if (rival && is_override(rival))
            return NULL;
    }
    return node;
}

tf_location tf_location_of(const tf_section *section, const char *name)
{
    const tf_node *node = tf_given(section, name);
    return node ? node->location : section->location;
}

tf_status tf_blame(tf_status status, const tf_section *section, const char *name, tf_error *error)
{
    status = section->name ? tf_in_context(status, error, "%s.%s", section->name, name)
                           : tf_in_context(status, error, "%s", name);
    return tf_at(status, tf_location_of(section, name), error);
}

const tf_option *tf_find_option(const tf_option *table, const char *name)
{
    for (const tf_option *option = table; option && option->name; option++)
        if (strcmp(option->name, name) == 0)
            return option;
    return NULL;
}

tf_section tf_members_of(const tf_section *section, const char *name)
{
    const tf_option *option = tf_find_option(section->options, name);
    return (tf_section){section->name ? section->name : option->name, option->members,
                        (char *)section->values + option->offset, tf_given(section, name),
                        tf_location_of(section, name)};
}

static const char *default_of(const tf_section *section, const tf_option *option)
{
    return option->default_for ? option->default_for(section->values) : option->default_text;
}

static int choice_made(const tf_section *section, const tf_option *choice)
{
    return *(const int *)((const char *)section->values + choice->offset);
}

/* The name of a given option that excludes this one, or NULL. */
static const char *excluder_of(const tf_section *section, const tf_option *option)
{
    if (option->excluded_by && tf_given(section, option->excluded_by))
        return option->excluded_by;
    return option->also_excluded_by && tf_given(section, option->also_excluded_by) ? option->also_excluded_by
                                                                                   : NULL;
}

bool tf_applies(const tf_section *section, const tf_option *option)
{
    if (option->only_with &&
        !(option->only_for >> choice_made(section, tf_find_option(section->options, option->only_with)) & 1))
        return false;
    return !excluder_of(section, option) && (!option->needs || tf_given(section, option->needs)) &&
           (default_of(section, option) || tf_given(section, option->name));
}

/* A choice made on the command line displaces the file's options that do not go with it. */
static tf_status refuse_misfit(const tf_section *section, const tf_option *option, const tf_node *node,
                               tf_error *error)
{
    if (excluder_of(section, option))
        return TF_REFUSE(error, "cannot be given together with %s", excluder_of(section, option));
    if (option->needs)
        return written(section, option->needs) ? TF_OK : TF_REFUSE(error, "needs %s", option->needs);
    const tf_option *choice = tf_find_option(section->options, option->only_with);
    const tf_node *chosen = tf_given(section, choice->name);
    if (chosen && is_override(chosen) && !is_override(node))
        return TF_OK;
    return TF_REFUSE(error, "does not go with %s: %s", choice->name,
                     choice->choices[choice_made(section, choice)]);
}

static tf_status parse_option(const tf_section *section, const tf_option *option,
                              const tf_option_context *context, tf_error *error)
{
    const tf_node *node = tf_given(section, option->name);
    if (!tf_applies(section, option))
        return node                  ? refuse_misfit(section, option, node, error)
               : option->is_required ? TF_REFUSE(error, "must be given")
                                     : TF_OK;
    const char *text = option->cosmological_default && context->units->is_cosmological
                           ? option->cosmological_default
                           : default_of(section, option);
    tf_node *default_text = NULL;
    if (!node)
        TF_TRY(tf_yaml_parse(context->document, text, strlen(text), (tf_location){0}, &default_text, error));
    return tf_parse_value(option, node ? node : default_text, context,
                          (char *)section->values + option->offset, error);
}

static tf_status check_key(const tf_section *section, const char *const *other_keys, const tf_node *entry,
                           tf_error *error)
{
    tf_nearest nearest = {.word = entry->key};
    bool is_known = false;
    for (const tf_option *option = section->options; option && option->name; option++) {
        is_known = is_known || strcasecmp(option->name, entry->key) == 0;
        tf_nearest_offer(&nearest, option->name);
    }
    for (const char *const *key = other_keys; key && *key; key++) {
        is_known = is_known || strcasecmp(*key, entry->key) == 0;
        tf_nearest_offer(&nearest, *key);
    }
    if (is_known ||
        (!section->name && strncasecmp(entry->key, "x-", 2) == 0)) /* keys that only hold anchors */
        return TF_OK;
    TF_TRY(tf_at(tf_check_stray_digits(entry, error), entry->key_location, error));
    /* By spelling, the nearest key to position would be rotation, which means something else. */
    for (const tf_option *option = section->options; option && option->name; option++)
        if (strcasecmp(entry->key, "position") == 0 && strcmp(option->name, "centre") == 0)
            return TF_REFUSE_AT(entry->key_location, error, "%s has no key '%s'; its place is 'centre'",
                                section->name, entry->key);
    const tf_word hint = tf_nearest_hint(&nearest);
    return TF_REFUSE_AT(entry->key_location, error, "%s has no key '%s'%s",
                        section->name ? section->name : "a pipeline", entry->key,
                        strchr(entry->key, ':') ? "; a colon needs a space after it"
                        : *hint.text            ? hint.text
                                                : "; 'treefall stages' lists them all");
}

static tf_status parse_members(const tf_section *section, const tf_option *option,
                               const tf_option_context *context, tf_error *error)
{
    char name[128];
    snprintf(name, sizeof name, "%s%s%s", section->name ? section->name : "", section->name ? "." : "",
             option->name);
    tf_section members = tf_members_of(section, option->name);
    members.name = name;
    return tf_parse_section(&members, NULL, context, error);
}

tf_status tf_parse_section(const tf_section *section, const char *const *other_keys,
                           const tf_option_context *context, tf_error *error)
{
    if (section->node && section->node->kind != TF_NOTHING) {
        if (section->node->kind != TF_MAP)
            return TF_REFUSE_AT(section->node->location, error,
                                "%s takes a map of options: {key: value, ...}",
                                section->name ? section->name : "a pipeline");
        for (const tf_node *entry = section->node->first; entry; entry = entry->next)
            TF_TRY(check_key(section, other_keys, entry, error));
    }
    for (const tf_option *option = section->options; option && option->name; option++)
        TF_TRY(option->members && tf_applies(section, option)
                   ? parse_members(section, option, context, error)
                   : tf_blame(parse_option(section, option, context, error), section, option->name, error));
    return TF_OK;
}
