/* Documents from and to YAML: the one file that knows libyaml. */
#include <string.h>
#include <yaml.h>

#include "src/io/yaml/document.h"

/* Far beyond any pipeline, and small enough that a wrong or hostile file is refused at once. */
enum { MAX_DEPTH = 16, MAX_NODES = 20000 };

typedef struct reader {
    yaml_parser_t parser;
    yaml_event_t event; /* the current one */
    tf_document *document;
    tf_location origin;
    const char *text;
    tf_node *anchors; /* a map whose entries point to the anchored nodes, the latest first */
    size_t nodes;
    tf_error *error;
} reader;

static tf_location location_of(const reader *r, yaml_mark_t mark)
{
    return (tf_location){r->origin.origin, r->origin.line > 0 ? mark.line + 1 : 0, mark.column + 1};
}

static tf_status next_event(reader *r)
{
    yaml_event_delete(&r->event);
    if (yaml_parser_parse(&r->parser, &r->event))
        return TF_OK;
    if (r->parser.error == YAML_MEMORY_ERROR)
        return TF_OUT_OF_MEMORY(r->error);
    yaml_mark_t mark = r->parser.problem_mark;
    if (r->parser.error == YAML_READER_ERROR) /* these come with a byte offset alone */
        for (size_t i = 0; i < r->parser.problem_offset; i++) {
            mark.line += r->text[i] == '\n';
            mark.column = r->text[i] == '\n' ? 0 : mark.column + 1;
        }

    return TF_REFUSE_AT(location_of(r, mark), r->error, "not valid YAML: %s%s%s", r->parser.problem,
                        r->parser.context ? " " : "", r->parser.context ? r->parser.context : "");
}

static tf_status add_node(reader *r, tf_node *parent, const tf_node *model, int depth, tf_node **node)
{
    const tf_location here = location_of(r, r->event.start_mark);
    if (depth > MAX_DEPTH)
        return TF_REFUSE_AT(here, r->error, "nested more than %d levels deep", MAX_DEPTH);
    if (++r->nodes > MAX_NODES)
        return TF_REFUSE_AT(here, r->error, "more than %d values, with aliases expanded", MAX_NODES);
    *node = tf_node_add(r->document, parent, model->kind, NULL, NULL);
    if (!*node)
        return TF_OUT_OF_MEMORY(r->error);
    **node = *model;
    (*node)->first = (*node)->next = NULL;
    return TF_OK;
}

static tf_status copy_children(reader *r, tf_node *to, const tf_node *from, int depth)
{
    for (const tf_node *child = from->first; child; child = child->next) {
        tf_node *copy = NULL;
        TF_TRY(add_node(r, to, child, depth + 1, &copy));
        TF_TRY(copy_children(r, copy, child, depth + 1));
    }
    return TF_OK;
}

static tf_status expand_alias(reader *r, tf_node *node, int depth)
{
    const char *name = (const char *)r->event.data.alias.anchor;
    const tf_node *anchor = r->anchors->first;
    while (anchor && strcmp(anchor->key, name) != 0)
        anchor = anchor->next;
    if (!anchor)
        return TF_REFUSE_AT(node->location, r->error, "no anchor &%s comes before this alias", name);
    node->kind = anchor->first->kind;
    node->text = anchor->first->text;
    return copy_children(r, node, anchor->first, depth);
}

static tf_status read_text(reader *r, const char **text)
{
    const char *value = (const char *)r->event.data.scalar.value;
    if (strlen(value) != r->event.data.scalar.length)
        return TF_REFUSE_AT(location_of(r, r->event.start_mark), r->error,
                            "text cannot hold a NUL character");
    *text = tf_document_text(r->document, value, strlen(value));
    return *text ? TF_OK : TF_OUT_OF_MEMORY(r->error);
}

static bool spells_nothing(const char *text)
{
    return !*text || strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0;
}

static tf_status read_key(reader *r, const tf_node *map, tf_node *entry)
{
    entry->key_location = location_of(r, r->event.start_mark);
    if (r->event.type != YAML_SCALAR_EVENT)
        return TF_REFUSE_AT(entry->key_location, r->error, "a key must be a plain word or number");
    TF_TRY(read_text(r, &entry->key));
    const tf_node *earlier = tf_node_find(map, entry->key);
    if (earlier)
        return TF_REFUSE_AT(entry->key_location, r->error, "'%s' is given twice; it is also on line %zu",
                            entry->key, earlier->key_location.line);
    return next_event(r);
}

/* The map's own entries win over merged ones, and earlier merged ones over later. */
static tf_status merge(const reader *r, tf_node *map)
{
    tf_node **link = &map->first;
    while (*link && strcmp((*link)->key, "<<") != 0)
        link = &(*link)->next;
    const tf_node *merged = *link;
    if (!merged)
        return TF_OK;
    *link = merged->next;
    for (const tf_node *source = tf_first_item(merged); source; source = tf_next_item(merged, source)) {
        if (source->kind != TF_MAP)
            return TF_REFUSE_AT(source->location, r->error, "<< takes a map, or a list of maps");
        for (const tf_node *entry = source->first; entry; entry = entry->next) {
            tf_node *copy =
                tf_node_find(map, entry->key) ? NULL : tf_node_add(r->document, map, entry->kind, NULL, NULL);
            if (copy) {
                *copy = *entry;
                copy->next = NULL;
            }
        }
    }
    return TF_OK;
}

static tf_status read_value(reader *r, tf_node *node, int depth);

static tf_status read_children(reader *r, tf_node *node, yaml_event_type_t last, int depth)
{
    for (;;) {
        TF_TRY(next_event(r));
        if (r->event.type == last)
            return node->kind == TF_MAP ? merge(r, node) : TF_OK;
        tf_node entry = {0}, *child = NULL;
        if (node->kind == TF_MAP)
            TF_TRY(read_key(r, node, &entry));
        TF_TRY(add_node(r, node, &entry, depth + 1, &child));
        TF_TRY(read_value(r, child, depth + 1));
    }
}

/* Fills `node` from the current event and those that belong to it. */
static tf_status read_value(reader *r, tf_node *node, int depth)
{
    const yaml_event_t *event = &r->event;
    node->location = location_of(r, event->start_mark);
    if (event->type == YAML_ALIAS_EVENT)
        return expand_alias(r, node, depth);

    const bool is_scalar = event->type == YAML_SCALAR_EVENT, is_map = event->type == YAML_MAPPING_START_EVENT;
    const yaml_char_t *name = is_scalar ? event->data.scalar.anchor
                              : is_map  ? event->data.mapping_start.anchor
                                        : event->data.sequence_start.anchor;
    tf_node *anchor = name ? tf_node_add(r->document, NULL, TF_LIST, (const char *)name, NULL) : NULL;
    if (is_scalar) {
        TF_TRY(read_text(r, &node->text));
        node->kind = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE && spells_nothing(node->text)
                         ? TF_NOTHING
                         : TF_SCALAR;
    } else {
        node->kind = is_map ? TF_MAP : TF_LIST;
        TF_TRY(read_children(r, node, is_map ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT, depth));
    }
    if (anchor) { /* only now, so that nothing can contain itself */
        anchor->first = node;
        anchor->next = r->anchors->first;
        r->anchors->first = anchor;
    }
    return r->document->failed ? TF_OUT_OF_MEMORY(r->error) : TF_OK;
}

static tf_status read_stream(reader *r, tf_node **root)
{
    TF_TRY(add_node(r, NULL, &(tf_node){.location = r->origin}, 0, root));
    TF_TRY(next_event(r));
    TF_TRY(next_event(r));
    if (r->event.type == YAML_STREAM_END_EVENT)
        return TF_OK;
    TF_TRY(next_event(r));
    TF_TRY(read_value(r, *root, 0));
    TF_TRY(next_event(r));
    TF_TRY(next_event(r));
    if (r->event.type != YAML_STREAM_END_EVENT)
        return TF_REFUSE_AT(location_of(r, r->event.start_mark), r->error,
                            "a second YAML document starts here");
    return TF_OK;
}

tf_status tf_yaml_parse(tf_document *document, const char *text, size_t length, tf_location origin,
                        tf_node **root, tf_error *error)
{
    tf_node anchors = {.kind = TF_MAP};
    reader r = {.document = document, .origin = origin, .text = text, .anchors = &anchors, .error = error};
    if (!yaml_parser_initialize(&r.parser))
        return TF_OUT_OF_MEMORY(error);
    yaml_parser_set_input_string(&r.parser, (const unsigned char *)text, length);
    const tf_status status = read_stream(&r, root);
    yaml_event_delete(&r.event);
    yaml_parser_delete(&r.parser);
    return status;
}

static int collect_output(void *text, unsigned char *buffer, size_t size)
{
    tf_text_add_bytes(text, buffer, size);
    return !((tf_text *)text)->failed;
}

static bool emit_scalar(yaml_emitter_t *emitter, const char *text, bool quoted)
{
    yaml_event_t event;
    return yaml_scalar_event_initialize(&event, NULL, NULL, (yaml_char_t *)text, (int)strlen(text), 1, 1,
                                        quoted ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE) &&
           yaml_emitter_emit(emitter, &event);
}

static bool emit_node(yaml_emitter_t *emitter, const tf_node *node, int block_depth)
{
    if (node->kind == TF_NOTHING || node->kind == TF_SCALAR)
        return node->kind == TF_NOTHING ? emit_scalar(emitter, "null", false)
                                        : emit_scalar(emitter, node->text, spells_nothing(node->text));
    const bool is_map = node->kind == TF_MAP, is_block = block_depth > 0;
    yaml_event_t event;
    bool ok =
        (is_map
             ? yaml_mapping_start_event_initialize(
                   &event, NULL, NULL, 1, is_block ? YAML_BLOCK_MAPPING_STYLE : YAML_FLOW_MAPPING_STYLE)
             : yaml_sequence_start_event_initialize(
                   &event, NULL, NULL, 1, is_block ? YAML_BLOCK_SEQUENCE_STYLE : YAML_FLOW_SEQUENCE_STYLE)) &&
        yaml_emitter_emit(emitter, &event);
    for (const tf_node *child = node->first; child; child = child->next)
        ok = ok && (!is_map || emit_scalar(emitter, child->key, false)) &&
             emit_node(emitter, child, block_depth - 1);
    return ok &&
           (is_map ? yaml_mapping_end_event_initialize(&event)
                   : yaml_sequence_end_event_initialize(&event)) &&
           yaml_emitter_emit(emitter, &event);
}

tf_status tf_yaml_emit(const tf_node *root, int block_depth, tf_text *text, tf_error *error)
{
    yaml_emitter_t emitter;
    yaml_event_t event;
    if (!yaml_emitter_initialize(&emitter))
        return TF_OUT_OF_MEMORY(error);
    yaml_emitter_set_output(&emitter, collect_output, text);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);
    const bool ok = yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING) &&
                    yaml_emitter_emit(&emitter, &event) &&
                    yaml_document_start_event_initialize(&event, NULL, NULL, NULL, 1) &&
                    yaml_emitter_emit(&emitter, &event) && emit_node(&emitter, root, block_depth) &&
                    yaml_document_end_event_initialize(&event, 1) && yaml_emitter_emit(&emitter, &event) &&
                    yaml_emitter_flush(&emitter);
    yaml_emitter_delete(&emitter);
    TF_TRY(tf_text_status(text, error));
    return ok ? TF_OK
              : TF_REFUSE(error, "a name or a path is not valid UTF-8, so it cannot be recorded in YAML");
}
