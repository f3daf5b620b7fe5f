/* The units that a table's header gives its columns. */
#include <string.h>

#include "src/io/snapshots/text_columns.h"

tf_dimension tf_dimension_of(tf_meaning meaning)
{
    return meaning <= TF_Z ? TF_LENGTH : meaning <= TF_VZ ? TF_VELOCITY : meaning == TF_M ? TF_MASS : TF_PURE;
}

static tf_word without_brackets(tf_cell_text unit)
{
    tf_word bare = {""};
    for (size_t i = 0, length = 0; i < unit.length && length + 1 < sizeof bare.text; i++)
        if (!strchr("[]()", unit.text[i]) && (length > 0 || !strchr(" _/", unit.text[i])))
            bare.text[length++] = unit.text[i];
    return bare;
}

/* A number alone, as in x(1), counts the columns, and a dash stands for no unit. */
tf_column_unit tf_read_column_unit(tf_meaning meaning, tf_cell_text unit)
{
    tf_column_unit found = {without_brackets(unit)};
    tf_error ignored;
    if (meaning > TF_M || !found.text.text[strspn(found.text.text, "0123456789-")])
        return (tf_column_unit){0};
    if (tf_parse_unit(found.text.text, tf_dimension_of(meaning), &found.in_cgs, &ignored) != TF_OK)
        found.in_cgs = 0;
    return found;
}

void tf_note_unit(tf_units_found *units, tf_meaning meaning, tf_cell_text unit)
{
    const tf_column_unit found = tf_read_column_unit(meaning, unit);
    if (*found.text.text)
        units->of[meaning] = found;
}

void tf_add_units(tf_units_found *units, const tf_units_found *more)
{
    for (tf_meaning meaning = TF_X; meaning <= TF_M; meaning++)
        if (!*units->of[meaning].text.text)
            units->of[meaning] = more->of[meaning];
    for (size_t cell = 0; cell < TF_MAX_CELLS; cell++)
        if (units->as_length[cell] == 0)
            units->as_length[cell] = more->as_length[cell];
}

/* Blanks cannot show an empty cell, so a row may also skip the columns that have no dimension. */
static size_t index_of_unit(const tf_cells *units, const tf_text_columns *columns, tf_meaning meaning)
{
    size_t with_dimension = 0, before = 0;
    for (tf_meaning other = TF_X; other <= TF_M; other++) {
        with_dimension += columns->index[other] >= 0;
        before += columns->index[other] >= 0 && columns->index[other] < columns->index[meaning];
    }
    return units->count == with_dimension ? before : (size_t)columns->index[meaning];
}

bool tf_look_like_units(const tf_cells *cells)
{
    size_t known = 0;
    for (size_t k = 0; k < cells->filled; k++)
        known += tf_read_column_unit(TF_X, cells->cells[k]).in_cgs > 0 ||
                 tf_read_column_unit(TF_VX, cells->cells[k]).in_cgs > 0;
    return known >= 3;
}

/* A row with a cell for each column needs only one unit that fits, if other cells are empty or dashes. */
bool tf_take_units(const tf_cells *units, tf_text_columns *columns)
{
    tf_units_found found = {0};
    bool does_one_fit = false;
    for (tf_meaning meaning = TF_X; meaning <= TF_M; meaning++)
        if (columns->index[meaning] >= 0 && index_of_unit(units, columns, meaning) < units->filled) {
            tf_note_unit(&found, meaning, units->cells[index_of_unit(units, columns, meaning)]);
            does_one_fit = does_one_fit || found.of[meaning].in_cgs > 0;
        }
    bool has_gaps = false;
    for (size_t k = 0; k < units->count; k++) {
        has_gaps = has_gaps || strspn(units->cells[k].text, "-") >= units->cells[k].length;
        found.as_length[k] =
            units->count == columns->count ? tf_read_column_unit(TF_X, units->cells[k]).in_cgs : 0;
    }
    if (!tf_look_like_units(units) && !(does_one_fit && has_gaps && units->count == columns->count))
        return false;
    tf_add_units(&found, &columns->units);
    columns->units = found;
    return true;
}
