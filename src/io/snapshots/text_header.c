#include "src/io/snapshots/text_header.h"

#include <stdio.h>
#include <string.h>

static const char separators[] = ";|, \t", unit_separators[] = "\t;|, ";

/* A header names the six coordinates, perhaps after words that end in a colon. */
static bool read_header(tf_titles *titles, const char *line, tf_cells *cells)
{
    const char *colon = strstr(line, ": "), *starts[] = {colon ? colon + 1 : line, line};
    for (size_t k = 0; k < TF_COUNT(starts); k++)
        for (const char *separator = separators; *separator; separator++) {
            tf_text_columns columns;
            tf_split_names(starts[k], *separator, cells);
            tf_name_columns(cells, &columns);
            if (tf_first_missing(&columns) != TF_M)
                continue;
            if (titles->header_line > 0 && tf_have_same_order(&columns, &titles->named))
                tf_add_units(&columns.units, &titles->named.units);
            titles->named = columns;
            titles->separator = *separator;
            snprintf(titles->header, sizeof titles->header, "%s", starts[k]);
            tf_split_line(starts[k], '\t', cells);
            tf_name_columns(cells, &titles->tabbed);
            titles->has_tabs = tf_first_missing(&titles->tabbed) == TF_M;
            return true;
        }
    return false;
}

static bool take_row_of_units(const char *line, tf_text_columns *columns)
{
    tf_cells cells;
    for (const char *separator = unit_separators; *separator; separator++) {
        tf_split_units(line, *separator, &cells);
        if (tf_take_units(&cells, columns))
            return true;
    }
    return false;
}

static bool read_row_of_units(tf_titles *titles, const char *line, tf_cells *cells)
{
    if (titles->header_line > 0)
        return take_row_of_units(line, &titles->named);
    for (const char *separator = unit_separators; *separator; separator++) {
        tf_split_units(line, *separator, cells);
        if (tf_look_like_units(cells) && strlen(line) < sizeof titles->unit_row)
            snprintf(titles->unit_row, sizeof titles->unit_row, "%s", line);
    }
    return false;
}

bool tf_read_title(tf_titles *titles, const char *line, size_t number)
{
    tf_cells cells;
    int brackets = 0;
    for (const char *at = line; (at = strpbrk(at, "[(")); at++)
        brackets++;
    if (brackets >= 3 && strlen(line) < sizeof titles->bracketed)
        snprintf(titles->bracketed, sizeof titles->bracketed, "%s", line);
    if (!read_header(titles, line, &cells))
        return read_row_of_units(titles, line, &cells);
    titles->header_line = number;
    return true;
}

static void lend_bracketed(const tf_titles *titles, size_t cells, tf_text_columns *columns)
{
    tf_cells names = {0};
    for (const char *separator = separators; *separator && names.filled != cells; separator++)
        tf_split_names(titles->bracketed, *separator, &names);
    tf_units_found found = {0};
    for (tf_meaning meaning = TF_X; meaning <= TF_M && names.filled == cells; meaning++) {
        const size_t index = (size_t)columns->index[meaning];
        const tf_cell_text name = index < cells ? names.cells[index] : (tf_cell_text){0};
        const size_t length = name.text ? strcspn(name.text, "[(") : 0;
        if (length < name.length)
            tf_note_unit(&found, meaning, (tf_cell_text){name.text + length, name.length - length});
    }
    tf_add_units(&columns->units, &found);
}

/* Without a header to stand under, a row of units must have a cell for each column. */
static void lend_row(const tf_titles *titles, size_t cells, tf_text_columns *columns)
{
    tf_cells units;
    tf_text_columns same_order = *columns;
    for (const char *separator = unit_separators; *separator; separator++) {
        tf_split_units(titles->unit_row, *separator, &units);
        if (units.count == cells && tf_take_units(&units, &same_order))
            tf_add_units(&columns->units, &same_order.units);
    }
}

void tf_lend_units(const tf_titles *titles, size_t cells, tf_text_columns *columns)
{
    if (titles->header_line > 0) {
        tf_add_units(&columns->units, &titles->named.units);
    } else {
        lend_bracketed(titles, cells, columns);
        lend_row(titles, cells, columns);
    }
}

tf_cell_text tf_title_of(const tf_titles *titles, size_t index)
{
    tf_cells names = {0};
    if (titles->header_line > 0)
        tf_split_names(titles->header, titles->separator, &names);
    return index < names.count ? names.cells[index] : (tf_cell_text){"", 0};
}
