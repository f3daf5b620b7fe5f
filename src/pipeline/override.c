/* --set KEY=VALUE, applied to the tree before it is read, so that it meets the same checks as the file. */
#include <string.h>

#include "src/io/files.h"
#include "src/pipeline/pipeline.h"

static const char *label_of(const tf_node *item)
{
    const tf_node *name = item->kind == TF_MAP ? tf_node_find(item->first, "name") : NULL;
    return name && name->kind == TF_SCALAR ? name->text : NULL;
}

/* Keys have no case, but names do, so a stage may have that of a key in another case. */
static bool names_stage(const tf_node *root, const char *word)
{
    for (const tf_node *item = tf_first_stage(root); item; item = item->next)
        if (label_of(item) && strcmp(label_of(item), word) == 0)
            return true;
    return false;
}

/* A stage's own name wins over its kind. Of several of a kind, the kind means the only one without a name. */
static tf_status find_stage(const tf_node *root, const char *name, tf_nearest *nearest, tf_node **found,
                            tf_error *error)
{
    int of_kind = 0, nameless = 0;
    for (const tf_node *item = tf_first_stage(root); item; item = item->next) {
        tf_node *stage = item->kind == TF_MAP ? item->first : NULL;
        if (!stage)
            continue;
        const char *label = label_of(item);
        if (label && strcmp(label, name) == 0) {
            *found = stage;
            return TF_OK;
        }
        if (strcasecmp(stage->key, name) == 0) {
            *found = label && nameless > 0 ? *found : stage;
            of_kind++;
            nameless += !label;
        }
        tf_nearest_offer(nearest, label ? label : stage->key);
    }
    if (of_kind > 1 && nameless != 1)
        return TF_REFUSE(error,
                         "the pipeline has %d %s stages; give each a name and use that, or say all.OPTION",
                         of_kind, name);
    return of_kind ? TF_OK
                   : TF_REFUSE(error, "the pipeline has no key or stage '%s'%s", name,
                               tf_nearest_hint(nearest).text);
}

/* Whatever stood at `node` gives way to a map, unless it is one. */
static tf_node *descend(tf_document *document, tf_node *node, const char *key, tf_location location)
{
    if (node->kind != TF_MAP)
        *node = (tf_node){TF_MAP, node->key, .location = location, .key_location = node->key_location,
                          .next = node->next};
    tf_node *child = tf_node_find(node, key);
    if (!child && (child = tf_node_add(document, node, TF_NOTHING, key, NULL)))
        child->location = child->key_location = location;
    return child;
}

/* Only a value that starts like a list, a map or a quotation is YAML. Any other is text as it stands. */
static tf_status assign(tf_document *document, tf_node *node, const char *text, tf_location location,
                        tf_error *error)
{
    tf_node literal = {strcasecmp(text, "null") == 0 ? TF_NOTHING : TF_SCALAR, .text = text},
            *value = &literal;
    if (!*text) /* more likely an unset shell variable than a wish */
        return TF_REFUSE_AT(location, error, "the value is empty; to unset an option, write null");
    if (strchr("[{'\"", *text))
        TF_TRY(tf_yaml_parse(document, text, strlen(text), location, &value, error));
    *node = (tf_node){value->kind,        node->key,    value->text, location,
                      node->key_location, value->first, node->next};
    return TF_OK;
}

/* `keys` is the rest of a dotted path, and may be empty. */
static tf_status assign_below(tf_document *document, tf_node *node, const char *keys, const char *text,
                              tf_location location, tf_error *error)
{
    for (size_t length; node && *(keys += strspn(keys, ".")); keys += length) {
        const char *key = tf_document_text(document, keys, length = strcspn(keys, "."));
        node = key ? descend(document, node, key, location) : NULL;
    }
    return node ? assign(document, node, text, location, error) : TF_OUT_OF_MEMORY(error);
}

static tf_status assign_to_all(tf_document *document, const tf_node *root, char *keys, const char *text,
                               tf_location location, tf_error *error)
{
    const char *key = strsep(&keys, ".");
    bool is_stated = false;
    for (const tf_node *item = tf_first_stage(root); item; item = item->next) {
        tf_node *option = item->kind == TF_MAP ? tf_node_find(item->first, key) : NULL;
        if (option)
            TF_TRY(assign_below(document, option, keys ? keys : "", text, location, error));
        is_stated = is_stated || option;
    }
    return is_stated ? TF_OK
                     : TF_REFUSE_AT(location, error, "no stage of the pipeline states an option '%s'", key);
}

/* The first section that has such an option, or NULL. */
static const char *section_with(const tf_model *model, const char *option)
{
    if (tf_find_option(tf_time_options, option))
        return "time";
    for (const tf_stage_kind *const *kind = model->stages; *kind; kind++)
        if (tf_find_option((*kind)->options, option))
            return (*kind)->name;
    return NULL;
}

tf_status tf_apply_override(tf_pipeline *pipeline, const char *override, tf_error *error)
{
    tf_document *document = &pipeline->document;
    tf_node *root = pipeline->root;
    tf_path label, path;
    TF_TRY(tf_path_format(&label, error, "--set %s", override));
    const tf_location location = {.origin = tf_document_text(document, label.text, strlen(label.text))};
    const char *equals = strchr(override, '=');
    TF_TRY(tf_path_format(&path, error, "%.*s", equals ? (int)(equals - override) : 0, override));
    const char *key = path.text;
    char *rest = path.text + strcspn(path.text, ".");
    if (*rest)
        *rest++ = '\0';
    if (!*key || !equals)
        return TF_REFUSE_AT(location, error, "expected KEY=VALUE, as in time.end=20");

    tf_nearest nearest = {.word = key};
    tf_node *node = NULL;
    for (size_t k = 0; tf_top_key(pipeline->model, k); k++) {
        tf_nearest_offer(&nearest, tf_top_key(pipeline->model, k));
        if (strcasecmp(tf_top_key(pipeline->model, k), key) == 0 && !names_stage(root, key))
            node = descend(document, root, key, location);
    }
    if (!node && !document->failed) {
        const tf_status status = find_stage(root, key, &nearest, &node, error);
        if (status != TF_OK && strcasecmp(key, "all") == 0)
            return assign_to_all(document, root, rest, equals + 1, location, error);
        if (status != TF_OK && !*rest && section_with(pipeline->model, key))
            return TF_REFUSE_AT(location, error, "an option needs its section before it, as in %s.%s",
                                section_with(pipeline->model, key), key);
        TF_TRY(tf_at(status, location, error));
    }
    return assign_below(document, node, rest, equals + 1, location, error);
}
