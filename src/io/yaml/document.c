#include "src/io/yaml/document.h"

#include <stdlib.h>
#include <string.h>

struct tf_block {
    struct tf_block *next;
    max_align_t data[];
};

void *tf_document_memory(tf_document *document, size_t bytes)
{
    struct tf_block *block = document->failed ? NULL : calloc(1, sizeof *block + bytes);
    if (!block) {
        document->failed = true;
        return NULL;
    }
    block->next = document->blocks;
    document->blocks = block;
    return block->data;
}

void tf_document_free(tf_document *document)
{
    while (document->blocks) {
        struct tf_block *next = document->blocks->next;
        free(document->blocks);
        document->blocks = next;
    }
}

const char *tf_document_text(tf_document *document, const char *text, size_t length)
{
    char *copy = tf_document_memory(document, length + 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

tf_node *tf_node_add(tf_document *document, tf_node *parent, tf_node_kind kind, const char *key,
                     const char *text)
{
    const tf_node filled = {
        .kind = kind,
        .key = key ? tf_document_text(document, key, strlen(key)) : NULL,
        .text = text ? tf_document_text(document, text, strlen(text)) : NULL,
    };
    tf_node *node = tf_document_memory(document, sizeof *node);
    if (!node)
        return NULL;
    *node = filled;
    if (parent) {
        tf_node **end = &parent->first;
        while (*end)
            end = &(*end)->next;
        *end = node;
    }
    return node;
}

void tf_node_add_number(tf_document *document, tf_node *parent, const char *key, double value)
{
    const tf_word number = tf_number(value);
    tf_node_add(document, parent, TF_SCALAR, key, number.text);
}

tf_node *tf_node_find(const tf_node *map, const char *key)
{
    if (map && map->kind == TF_MAP)
        for (tf_node *child = map->first; child; child = child->next)
            if (strcasecmp(child->key, key) == 0)
                return child;
    return NULL;
}

void tf_error_locate(tf_error *error, tf_location location)
{
    const tf_error cause = *error;
    if (location.line > 0)
        tf_error_set(error, "%s:%zu:%zu: %s", location.origin, location.line, location.column, cause.message);
    else if (location.origin)
        tf_error_set(error, "%s: %s", location.origin, cause.message);
}

tf_status tf_at(tf_status status, tf_location location, tf_error *error)
{
    if (status != TF_OK)
        tf_error_locate(error, location);
    return status;
}
