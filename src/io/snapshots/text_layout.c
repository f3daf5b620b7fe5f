/* Finds a table's first row, and from it and the titles decides the separator, the columns and the units. */
#include <string.h>

#include "src/io/snapshots/text.h"

enum { COORDINATES = 6 };

static size_t count_numbers(const tf_cells *cells)
{
    size_t numbers = 0;
    for (size_t k = 0; k < cells->filled; k++)
        numbers += tf_is_number(cells->cells[k], &(tf_decimal){0});
    return numbers;
}

/* What programs print where a number should be. */
static size_t count_non_numbers(const tf_cells *cells)
{
    size_t count = 0;
    for (const tf_cell_text *cell = cells->cells; cell < cells->cells + cells->filled; cell++) {
        const char *word = cell->text + (cell->length > 0 && strchr("+-", *cell->text));
        count += strncasecmp(word, "nan", 3) == 0 || strncasecmp(word, "inf", 3) == 0 ||
                 strncmp(word, "**", 2) == 0;
    }
    return count;
}

/* Splits the line in the first way that gives enough numbers, or else the most. Commas come last: they may be
 * decimal. */
static char split_best(const char *line, tf_cells *cells)
{
    char best = ' ';
    size_t most = 0;
    for (const char *separator = ";| ,"; *separator; separator++) {
        tf_split_line(line, *separator, cells);
        const size_t numbers = count_numbers(cells) + count_non_numbers(cells);
        if (numbers > most && most < COORDINATES) {
            best = *separator;
            most = numbers;
        }
    }
    tf_split_line(line, best, cells);
    return best;
}

void tf_split_column_names(const tf_text_table *t, tf_cells *names)
{
    const char *given = t->input->columns;
    if (given)
        tf_split_names(given, strchr(given, ',') ? ',' : ' ', names);
    else if (t->separator == '\t')
        tf_split_line(t->titles.header, '\t', names);
    else
        tf_split_names(t->titles.header, t->titles.separator, names);
}

static tf_status use_given_columns(tf_text_table *t)
{
    tf_cells names;
    tf_split_column_names(t, &names);
    tf_name_columns(&names, &t->columns);
    const tf_meaning missing = tf_first_missing(&t->columns);
    return missing == TF_M ? TF_OK
                           : TF_REFUSE(t->error, "columns names no %s. It needs x, y, z, vx, vy and vz",
                                       tf_meaning_names[missing]);
}

/* Tabs mark empty cells, or leave spaces within one, only if they divide the row as they do the names. */
static void choose_tabs(tf_text_table *t, const char *line)
{
    const tf_text_columns *names = t->input->columns    ? &t->columns
                                   : t->titles.has_tabs ? &t->titles.tabbed
                                                        : NULL;
    tf_split_line(line, '\t', &t->cells);
    if (t->separator == ' ' && names && t->cells.count == names->count && names->filled >= t->cells.filled) {
        t->separator = '\t';
        t->columns = *names;
    }
    tf_split_line(line, t->separator, &t->cells);
}

static tf_status match_given_columns(tf_text_table *t)
{
    const tf_titles *titles = &t->titles;
    if (t->columns.filled > t->width)
        return TF_REFUSE(t->error, "columns has %zu names, and this first row has %zu cells",
                         t->columns.filled, t->width);
    const bool has_header =
        titles->header_line > 0 && titles->named.count >= t->filled && titles->named.filled <= t->width;
    if (has_header && !tf_have_same_order(&t->columns, &titles->named))
        tf_warn(&t->header->remarks, "columns is used, though the header on line %zu gives another order",
                titles->header_line);
    else if (!has_header && t->columns.filled < t->filled)
        tf_warn(&t->header->remarks,
                "columns names the first %zu of its %zu columns, and the rest are left out",
                t->columns.filled, t->filled);
    return TF_OK;
}

static tf_status match_header(tf_text_table *t, const char *line)
{
    tf_text_columns *columns = &t->columns;
    if (t->titles.header_line == 0)
        return TF_REFUSE(t->error,
                         "no header names x, y, z, vx, vy and vz, so the order of these %zu columns is "
                         "unknown. State it, as in columns: [m, x, y, z, vx, vy, vz]",
                         t->filled);
    const bool has_row_names = t->has_row_names = *line == '"' && t->filled == columns->count + 1;
    for (int meaning = 0; has_row_names && meaning < TF_MEANINGS; meaning++)
        columns->index[meaning] += columns->index[meaning] >= 0;
    columns->filled += has_row_names;
    if (has_row_names || (columns->count >= t->filled && columns->filled <= t->width))
        return TF_OK;
    return TF_REFUSE(t->error, "this first row has %zu cells, and the header on line %zu has %zu names. %s",
                     t->filled, t->titles.header_line, columns->filled,
                     t->filled < columns->filled ? "If it is a title, put a # before it"
                     : t->separator == ','       ? "Decimal commas need semicolons between the cells"
                                                 : "Name every cell in columns, with skip for an index");
}

static void note_other_columns(const tf_text_table *t)
{
    const bool has_names = t->titles.named.count >= t->filled;
    for (size_t index = 0; index < TF_MAX(t->filled, t->columns.filled); index++) {
        bool is_used = false;
        for (tf_meaning meaning = TF_X; meaning < TF_MEANINGS; meaning++)
            is_used = is_used || t->columns.index[meaning] == (int)index;
        for (size_t k = 0; k < t->input->carry_count; k++)
            is_used = is_used || t->carried_cell[k] == index;
        const tf_cell_text name =
            has_names && !is_used ? tf_title_of(&t->titles, index) : (tf_cell_text){"", 0};
        if (!is_used)
            tf_leave_out(&t->header->remarks, "column %zu%s%.*s%s", index + 1, name.length > 0 ? " (" : "",
                         (int)TF_MIN(name.length, 30), name.text, name.length > 0 ? ")" : "");
    }
}

static tf_status decide_columns(tf_text_table *t, const char *line)
{
    tf_particle_header *header = t->header;
    tf_text_columns *columns = &t->columns;
    *columns = t->titles.named;
    if (t->input->columns)
        TF_TRY(use_given_columns(t));
    choose_tabs(t, line);
    t->first_line = t->lines.number;
    t->width = t->cells.count;
    t->filled = t->cells.filled;
    if (t->width == TF_MAX_CELLS)
        return TF_REFUSE(t->error, "a row may have at most %d cells", TF_MAX_CELLS - 1);
    TF_TRY(t->input->columns ? match_given_columns(t) : match_header(t, line));
    if (columns->repeated >= 0)
        return TF_REFUSE(
            t->error,
            "two columns are named as %s. State which is meant with columns, and call the other skip",
            tf_meaning_names[columns->repeated]);
    TF_TRY(tf_decide_units(t));
    TF_TRY(tf_find_carried(t));
    note_other_columns(t);
    header->has_masses = columns->index[TF_M] >= 0;
    header->has_ids = columns->index[TF_ID] >= 0;
    return TF_OK;
}

/* pandas heads columns that have no names with 0, 1, 2, ... */
static bool counts_columns(const tf_cells *cells)
{
    const size_t first = cells->cells[0].length == 0;
    tf_decimal decimal = {0};
    for (size_t k = first; k < cells->filled; k++)
        if (!tf_is_number(cells->cells[k], &decimal) || decimal.mark || decimal.value != (double)(k - first))
            return false;
    return cells->filled >= COORDINATES;
}

static size_t count_known_columns(const tf_text_table *t)
{
    tf_cells names;
    if (!t->input->columns)
        return t->titles.named.count;
    tf_split_column_names(t, &names);
    return names.count;
}

/* A row that starts with a name and has gaps: it is mostly numbers, or has a cell for each column and a
 * number in one. Blanks also divide a title's words, so between them it takes three numbers. */
static bool resembles_row(const tf_text_table *t, const char *line)
{
    tf_cells cells;
    for (const char *separator = "\t;|, "; *separator; separator++) {
        tf_split_line(line, *separator, &cells);
        const size_t numbers = count_numbers(&cells) + count_non_numbers(&cells);
        if ((numbers >= 3 && 2 * numbers > cells.filled) ||
            (cells.count == count_known_columns(t) && count_numbers(&cells) >= (*separator == ' ' ? 3 : 1)))
            return true;
    }
    return false;
}

tf_status tf_seek_first_row(tf_text_table *t, const char *line)
{
    t->separator = split_best(line, &t->cells);
    const size_t numbers = count_numbers(&t->cells), filled = t->cells.filled;
    if (t->separator == ',' && t->titles.header_line == 0 && counts_columns(&t->cells))
        return TF_OK;
    if (numbers >= COORDINATES ||
        (filled >= COORDINATES && 2 * (numbers + count_non_numbers(&t->cells)) > filled))
        return decide_columns(t, line);
    tf_decimal first = {0};
    const char *start = line + strspn(line, " \t\"|");
    const bool starts_with_number = tf_read_decimal(start, strlen(start), &first) > 0 ||
                                    strncmp(start, "\xe2\x88\x92", 3) == 0; /* a minus sign */
    if (numbers < filled || !starts_with_number) {
        const bool are_columns_known = t->titles.header_line > 0 || t->input->columns;
        const bool is_known_title = tf_read_title(&t->titles, line, t->lines.number);
        if (is_known_title || !are_columns_known)
            return TF_OK;
        if (starts_with_number || resembles_row(t, line))
            return decide_columns(t, line);
        tf_leave_out(&t->header->remarks, "line %zu (taken for a title)", t->lines.number);
        return TF_OK;
    }
    if (t->short_line == 0 && (filled > 2 || !first.mark || t->titles.header_line > 0)) {
        t->short_line = t->lines.number;
        t->claimed = first.value;
    }
    return TF_OK;
}
