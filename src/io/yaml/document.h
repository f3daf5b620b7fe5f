/* A tree of maps, lists and scalars, each of which knows where it was written. */
#ifndef TF_IO_YAML_DOCUMENT_H
#define TF_IO_YAML_DOCUMENT_H

#include "src/base/text.h"

typedef enum tf_node_kind { TF_NOTHING, TF_SCALAR, TF_LIST, TF_MAP } tf_node_kind;

typedef struct tf_location {
    const char *origin; /* a file name, or a command-line argument if `line` is 0 */
    size_t line, column;
} tf_location;

typedef struct tf_node tf_node;
struct tf_node {
    tf_node_kind kind;
    const char *key;  /* in its parent, if that is a map */
    const char *text; /* of a scalar */
    tf_location location, key_location;
    tf_node *first, *next; /* its children, and its next sibling */
};

/* These go through a list, and take anything else as a list of one. */
static inline const tf_node *tf_first_item(const tf_node *node)
{
    return node->kind == TF_LIST ? node->first : node;
}

static inline const tf_node *tf_next_item(const tf_node *node, const tf_node *item)
{
    return node->kind == TF_LIST ? item->next : NULL;
}

/* Owns nodes and strings. Starts as {0}. After running out of memory it hands out NULL, and it accepts NULL
 * wherever it accepts a node, so one look at `failed` covers a whole construction. */
typedef struct tf_document {
    struct tf_block *blocks;
    bool failed;
} tf_document;

void tf_document_free(tf_document *document);
void *tf_document_memory(tf_document *document, size_t bytes); /* zeroed */
const char *tf_document_text(tf_document *document, const char *text, size_t length);

/* Makes a node, and appends it to any `parent`. `key` and `text` are copied, and may be NULL. */
tf_node *tf_node_add(tf_document *document, tf_node *parent, tf_node_kind kind, const char *key,
                     const char *text);
void tf_node_add_number(tf_document *document, tf_node *parent, const char *key, double value);

/* NULL unless `map` is a map and has the key, in any letter case. */
tf_node *tf_node_find(const tf_node *map, const char *key);

/* Puts "FILE:LINE:COLUMN: " before the message of a failure. */
TF_STATUS tf_at(tf_status status, tf_location location, tf_error *error);
void tf_error_locate(tf_error *error, tf_location location);
#define TF_REFUSE_AT(location, error, ...)                                                                   \
    (tf_error_set(error, __VA_ARGS__), tf_error_locate(error, location), TF_BAD_INPUT)

enum { TF_MAX_YAML_BYTES = 1 << 20 };

/* Reads one YAML document. Keys must be unique scalars, and aliases and merge keys (<<) are expanded. */
TF_STATUS tf_yaml_parse(tf_document *document, const char *text, size_t length, tf_location origin,
                        tf_node **root, tf_error *error);
/* Also takes lines that are indented with tabs, where only one thing can be meant. */
TF_STATUS tf_yaml_read(tf_document *document, const char *path, tf_node **root, tf_error *error);

/* Collections below `block_depth` levels are written on one line. */
TF_STATUS tf_yaml_emit(const tf_node *root, int block_depth, tf_text *text, tf_error *error);

#endif
