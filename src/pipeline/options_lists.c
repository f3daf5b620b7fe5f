/* Tables over time, and lists of times and of IDs. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/io/rows.h"
#include "src/pipeline/options_internal.h"

static size_t count_items(const tf_node *node)
{
    size_t count = 0;
    for (const tf_node *item = tf_first_item(node); item; item = tf_next_item(node, item))
        count++;
    return count;
}

/* Reads a node as an option of another type would be read, with the same dimension and range. */
static tf_status parse_as(tf_option_type type, tf_option option, const tf_node *node,
                          const tf_option_context *context, void *value, tf_error *error)
{
    option.type = type;
    return tf_parse_value(&option, node, context, value, error);
}

static tf_status parse_row(const tf_option *option, const tf_node *node, const tf_option_context *context,
                           double after, double *row, tf_error *error)
{
    if (node->kind != TF_LIST || count_items(node) != 1 + option->width)
        return TF_REFUSE(error, "expected [time, %s]", option->width == 1 ? "value" : "x, y, z");
    TF_TRY(parse_as(TF_OPTION_REAL, (tf_option){.dimension = TF_TIME}, node->first, context, row, error));
    if (row[0] <= after)
        return TF_REFUSE(error, "its time is not later than that of the row before");
    for (const tf_node *value = node->first->next; value; value = value->next)
        TF_TRY(parse_as(TF_OPTION_REAL, *option, value, context, ++row, error));
    return TF_OK;
}

/* A file is told from a quantity or a stage by an ending such as .txt, or by starting as only a path can. */
static bool names_file(const tf_option *option, const tf_node *node, const tf_option_context *context)
{
    double value = 0;
    tf_error ignored;
    if (node->kind != TF_SCALAR ||
        tf_parse_quantity(node->text, option->dimension, context->units, &value, &ignored) == TF_OK)
        return false;
    const char *dot = strrchr(node->text, '.');
    const bool has_ending = dot && isalpha((unsigned char)dot[1]) && !strchr(dot, ' ');
    return has_ending || (*node->text && strchr("/~$", *node->text)) || strncmp(node->text, "./", 2) == 0;
}

tf_status tf_parse_time_table(const tf_option *option, const tf_node *node, const tf_option_context *context,
                              tf_time_table *table, tf_error *error)
{
    *table = (tf_time_table){.width = option->width};
    if (names_file(option, node, context))
        return parse_as(TF_OPTION_INPUT, *option, node, context, &table->path, error);
    if (node->kind == TF_SCALAR && option->may_name)
        return parse_as(TF_OPTION_TEXT, *option, node, context, &table->name, error);
    const bool is_table =
        node->kind == TF_LIST && node->first && (option->width == 1 || node->first->kind == TF_LIST);
    const size_t rows = is_table ? count_items(node) : 1, columns = 1 + option->width;
    double *row = tf_document_memory(context->document, rows * columns * sizeof *row);
    if (!row)
        return TF_OUT_OF_MEMORY(error);
    *table = (tf_time_table){rows, option->width, row};
    if (!is_table)
        return parse_as(option->width == 1 ? TF_OPTION_REAL : TF_OPTION_VECTOR, *option, node, context,
                        row + 1, error);
    size_t number = 0;
    double last_time = -INFINITY;
    for (const tf_node *item = node->first; item; item = item->next) {
        TF_TRY(tf_in_context(parse_row(option, item, context, last_time, row, error), error, "row %zu",
                             ++number));
        last_time = row[0];
        row += columns;
    }
    return TF_OK;
}

tf_status tf_parse_times(const tf_option *option, const tf_node *node, const tf_option_context *context,
                         tf_times *times, tf_error *error)
{
    const size_t count = count_items(node);
    if (count == 0)
        return TF_REFUSE(error, "must not be empty");
    double *values = tf_document_memory(context->document, count * sizeof *values), *next = values;
    if (!values)
        return TF_OUT_OF_MEMORY(error);
    for (const tf_node *item = tf_first_item(node); item; item = tf_next_item(node, item))
        TF_TRY(parse_as(TF_OPTION_REAL, *option, item, context, next++, error));
    qsort(values, count, sizeof *values, tf_compare_times);
    *times = (tf_times){count, values};
    return TF_OK;
}

tf_status tf_parse_ids(const tf_node *node, const tf_option_context *context, tf_ids *ids, tf_error *error)
{
    if (node->kind == TF_SCALAR && node->text[strspn(node->text, "0123456789")] != '\0')
        return parse_as(TF_OPTION_INPUT, (tf_option){0}, node, context, &ids->path, error);
    const size_t count = count_items(node);
    if (count == 0 || node->kind == TF_MAP)
        return TF_REFUSE(error, "expected a list of IDs, or a file of them");
    int64_t *values = tf_document_memory(context->document, count * sizeof *values), *next = values;
    if (!values)
        return TF_OUT_OF_MEMORY(error);
    for (const tf_node *item = tf_first_item(node); item; item = tf_next_item(node, item)) {
        const char *text = item->kind == TF_SCALAR ? item->text : "";
        TF_TRY(tf_read_id(text, strlen(text), next++, error));
    }
    *ids = (tf_ids){count, values};
    return TF_OK;
}
