#include "src/io/snapshots/ecsv.h"

#include <string.h>

#include "src/io/yaml/document.h"

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Only the list is kept: the rest is its writer's own metadata, which tables that imitate ECSV lack. */
bool tf_ecsv_take_line(tf_ecsv *ecsv, const char *line, size_t number)
{
    if (!starts_with(line, "# "))
        return false;
    const char *yaml = line + strlen("# ");
    ecsv->is_declared = ecsv->is_declared || starts_with(yaml, "%ECSV");
    if (ecsv->is_in_list && *yaml && !strchr(" -", *yaml)) {
        ecsv->is_in_list = false;
        ecsv->has_list_ended = true;
    }
    const bool has_key = starts_with(yaml, "datatype:"),
               is_bare =
                   !ecsv->is_declared && (starts_with(yaml, "- {name: ") || starts_with(yaml, "- name: "));
    if (!ecsv->is_in_list && !ecsv->has_list_ended && (has_key || is_bare)) {
        ecsv->is_in_list = true;
        ecsv->first_line = number;
        yaml += has_key ? strlen("datatype:") : 0;
    }
    if (ecsv->is_in_list && ecsv->list.length < TF_MAX_YAML_BYTES)
        tf_text_add(&ecsv->list, "%s\n", yaml);
    return ecsv->is_declared;
}

static tf_cell_text text_of(const tf_node *column, const char *key)
{
    const tf_node *value = tf_node_find(column, key);
    return value && value->kind == TF_SCALAR ? (tf_cell_text){value->text, strlen(value->text)}
                                             : (tf_cell_text){"", 0};
}

static void lend_listed(const tf_node *list, size_t cells, tf_text_columns *columns)
{
    size_t listed = 0;
    for (const tf_node *column = list->first; column; column = column->next)
        listed++;
    tf_units_found found = {0};
    int index = 0;
    for (const tf_node *column = list->first; column; column = column->next, index++)
        for (tf_meaning meaning = TF_X; meaning <= TF_M; meaning++)
            if (listed == cells ? columns->index[meaning] == index
                                : tf_meaning_of(text_of(column, "name")) == meaning)
                tf_note_unit(&found, meaning, text_of(column, "unit"));
    index = 0;
    for (const tf_node *column = list->first; column && listed == cells; column = column->next, index++)
        found.as_length[index] = tf_read_column_unit(TF_X, text_of(column, "unit")).in_cgs;
    tf_add_units(&columns->units, &found);
    index = 0;
    for (const tf_node *column = list->first; column && listed == cells; column = column->next, index++)
        for (tf_type type = 0; type < TF_VALUE_TYPES; type++)
            if (strcmp(text_of(column, "datatype").text, tf_type_name(type)) == 0)
                columns->declared[index] = (uint8_t)(1 + type);
}

tf_status tf_ecsv_lend_units(const tf_ecsv *ecsv, size_t cells, tf_text_columns *columns, tf_error *error)
{
    TF_TRY(tf_text_status(&ecsv->list, error));
    if (ecsv->list.length == 0)
        return TF_OK;
    tf_document document = {0};
    tf_node *list = NULL;
    const tf_status status =
        tf_yaml_parse(&document, ecsv->list.data, ecsv->list.length, (tf_location){0}, &list, error);
    if (status == TF_OK)
        lend_listed(list, cells, columns);
    tf_document_free(&document);
    if (status == TF_BAD_INPUT && !ecsv->is_declared) /* a comment that only looked like a list */
        return TF_OK;
    return tf_in_context(status, error, "the ECSV list of columns that starts on line %zu", ecsv->first_line);
}
