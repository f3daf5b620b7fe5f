/* Text tables, with a body in each row. docs/input.md has the forms that are read.
 *
 * Lines before the first row may be titles. From there on every line that is no comment must be a row like
 * the first, so that no body is dropped in silence. */
#include <stdlib.h>
#include <string.h>

#include "src/base/decimal.h"

#include "src/io/formats.h"
#include "src/io/lines.h"
#include "src/io/titles.h"

enum { COORDINATES = 6 };

typedef struct table {
    const tf_input *input;
    tf_particle_header *header;
    const tf_particles *into;
    tf_error *error;
    tf_lines lines;
    tf_cells cells;

    tf_titles titles;
    tf_columns columns; /* in use */

    /* A short line of numbers among the titles, which must give the count of the rows. */
    size_t short_line;
    double claimed;

    size_t first_line, width, filled; /* of the first row */
    char separator, mark;
    size_t mark_line;
    bool has_sure_decimal; /* one whose comma cannot group thousands */
} table;

static bool is_number(tf_cell_text cell, tf_decimal *decimal)
{
    return cell.length > 0 && tf_read_decimal(cell.text, cell.length, decimal) == cell.length;
}

static size_t count_numbers(const tf_cells *cells)
{
    size_t numbers = 0;
    for (size_t k = 0; k < cells->filled; k++)
        numbers += is_number(cells->cells[k], &(tf_decimal){0});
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

/* Returns the text of a comment, or NULL if the line is none. */
static char *comment_in(char *line)
{
    line += strspn(line, " \t");
    return (*line && strchr("#%!", *line)) || strncmp(line, "//", 2) == 0 ? line + strspn(line, "#%!/")
                                                                          : NULL;
}

/* Cuts off a comment that follows the cells. Returns whether anything is left. Old editors end a file with
 * ^Z. */
static bool trim(char *line)
{
    for (char *sign = line; (sign = strpbrk(sign, "#!\"")); sign++) {
        char *closing = *sign == '"' ? strchr(sign + 1, '"') : NULL;
        if (*sign != '"' && (sign == line || strchr(" \t", sign[-1]))) {
            *sign = '\0';
            break;
        }
        sign = closing ? closing : sign;
    }
    return line[strspn(line, " \t,;|\"\f\x1a")] != '\0';
}

static tf_status use_given_columns(table *t)
{
    tf_cells names;
    tf_split_names(t->input->columns, strchr(t->input->columns, ',') ? ',' : ' ', &names);
    tf_name_columns(&names, &t->columns);
    const tf_meaning missing = tf_first_missing(&t->columns);
    return missing == TF_M ? TF_OK
                           : TF_REFUSE(t->error, "columns names no %s. It needs x, y, z, vx, vy and vz",
                                       tf_meaning_names[missing]);
}

/* Only tabs that divide the row just as the names are divided can mark empty cells, or leave spaces within
 * one. */
static void choose_tabs(table *t, const char *line)
{
    const tf_columns *names = t->input->columns ? &t->columns : t->titles.has_tabs ? &t->titles.tabbed : NULL;
    tf_split_line(line, '\t', &t->cells);
    if (t->separator == ' ' && names && t->cells.count == names->count && names->filled >= t->cells.filled) {
        t->separator = '\t';
        t->columns = *names;
    }
    tf_split_line(line, t->separator, &t->cells);
}

static tf_status match_given_columns(table *t)
{
    const tf_titles *titles = &t->titles;
    char *remark = t->header->remark;
    if (t->columns.filled > t->width)
        return TF_REFUSE(t->error, "columns has %zu names, and this first row has %zu cells",
                         t->columns.filled, t->width);
    const bool has_header =
        titles->header_line > 0 && titles->named.count >= t->filled && titles->named.filled <= t->width;
    if (has_header && !tf_have_same_places(&t->columns, &titles->named))
        snprintf(remark, sizeof t->header->remark,
                 "columns is used, though the header on line %zu gives another order", titles->header_line);
    else if (!has_header && t->columns.filled < t->filled)
        snprintf(remark, sizeof t->header->remark,
                 "columns names the first %zu of its %zu columns, and the rest are left out",
                 t->columns.filled, t->filled);
    return TF_OK;
}

static tf_status match_header(table *t, const char *line)
{
    tf_columns *columns = &t->columns;
    if (t->titles.header_line == 0)
        return TF_REFUSE(t->error,
                         "no header names x, y, z, vx, vy and vz, so the order of these %zu columns is "
                         "unknown. State it, as "
                         "in columns: [m, x, y, z, vx, vy, vz]",
                         t->filled);
    const bool has_row_names = *line == '"' && t->filled == columns->count + 1; /* as R writes them */
    for (int meaning = 0; has_row_names && meaning < TF_MEANINGS; meaning++)
        columns->place[meaning] += columns->place[meaning] >= 0;
    columns->filled += has_row_names;
    if (has_row_names || (columns->count >= t->filled && columns->filled <= t->width))
        return TF_OK;
    return TF_REFUSE(t->error, "this first row has %zu cells, and the header on line %zu has %zu names. %s",
                     t->filled, t->titles.header_line, columns->filled,
                     t->filled < columns->filled ? "If it is a title, put a # before it"
                     : t->separator == ','       ? "Decimal commas need semicolons between the cells"
                                                 : "Name every cell in columns, with skip for an index");
}

static tf_status settle_columns(table *t, const char *line)
{
    tf_particle_header *header = t->header;
    tf_columns *columns = &t->columns;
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
    tf_lend_units(&t->titles, t->filled, columns);
    memcpy(header->in_cgs, columns->units.in_cgs, sizeof header->in_cgs);
    memcpy(header->unknown_unit, columns->units.unknown, sizeof header->unknown_unit);
    header->has_masses = columns->place[TF_M] >= 0;
    header->has_ids = columns->place[TF_ID] >= 0;
    return TF_OK;
}

/* pandas heads columns that have no names with 0, 1, 2, ... */
static bool counts_columns(const tf_cells *cells)
{
    const size_t first = cells->cells[0].length == 0;
    tf_decimal decimal = {0};
    for (size_t k = first; k < cells->filled; k++)
        if (!is_number(cells->cells[k], &decimal) || decimal.mark || decimal.value != (double)(k - first))
            return false;
    return cells->filled >= COORDINATES;
}

/* Returns with `first_line` set if this is the first row. A damaged row must not pass for a title: once the
 * columns are known, any line that starts with a number is a row. */
static tf_status read_preamble(table *t, const char *line)
{
    t->separator = split_best(line, &t->cells);
    const size_t numbers = count_numbers(&t->cells), filled = t->cells.filled;
    if (t->separator == ',' && t->titles.header_line == 0 && counts_columns(&t->cells))
        return TF_OK;
    if (numbers >= COORDINATES ||
        (filled >= COORDINATES && 2 * (numbers + count_non_numbers(&t->cells)) > filled))
        return settle_columns(t, line);
    tf_decimal first = {0};
    const char *start = line + strspn(line, " \t\"|");
    const bool starts_with_number = tf_read_decimal(start, strlen(start), &first) > 0 ||
                                    strncmp(start, "\xe2\x88\x92", 3) == 0; /* a minus sign */
    if (numbers < filled || !starts_with_number) {
        const bool are_columns_known = t->titles.header_line > 0 || t->input->columns;
        const bool is_known_title = tf_read_title(&t->titles, line, t->lines.number);
        return starts_with_number && are_columns_known && !is_known_title ? settle_columns(t, line) : TF_OK;
    }
    if (t->short_line == 0 && (filled > 2 || !first.mark || t->titles.header_line > 0)) {
        t->short_line = t->lines.number;
        t->claimed = first.value;
    }
    return TF_OK;
}

/* A spreadsheet's errors start like comments, and tables that were joined may each have a header. */
static tf_status read_comment(table *t, const char *line, const char *comment)
{
    static const char *const errors[] = {"#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"};
    for (size_t k = 0; k < TF_COUNT(errors); k++)
        if (strncmp(line, errors[k], strlen(errors[k])) == 0)
            return TF_REFUSE(t->error, "column 1: '%s' is a spreadsheet's error", errors[k]);
    if (t->first_line > 0 && !strpbrk(comment, "zZ"))
        return TF_OK;
    const tf_columns before = t->titles.named;
    const bool had_header = t->titles.header_line > 0;
    tf_read_title(&t->titles, comment, t->lines.number);
    if (t->first_line > 0 && t->titles.header_line == t->lines.number &&
        !tf_have_same_places(had_header ? &before : &t->columns, &t->titles.named))
        return TF_REFUSE(t->error, "this header gives another order than the rows above have");
    return TF_OK;
}

static tf_status refuse_cell(const table *t, tf_meaning meaning, const char *fault)
{
    const tf_cell_text cell = t->cells.cells[t->columns.place[meaning]];
    return TF_REFUSE(t->error, "column %d (%s): '%.*s' %s", t->columns.place[meaning] + 1,
                     tf_meaning_names[meaning], (int)TF_MIN(cell.length, 40), cell.text, fault);
}

static tf_status read_value(table *t, tf_meaning meaning, double *value)
{
    tf_decimal decimal = {0};
    if (!is_number(t->cells.cells[t->columns.place[meaning]], &decimal) || !isfinite(decimal.value))
        return refuse_cell(t, meaning,
                           meaning > TF_M
                               ? "is not a number. To pass the column over, call it skip in columns"
                               : "is not a finite number");
    if (decimal.mark && decimal.mark != t->mark) {
        if (t->mark)
            return TF_REFUSE(t->error,
                             "decimal points and commas are mixed, here and on line %zu, so one of them may "
                             "group thousands",
                             t->mark_line);
        t->mark = decimal.mark;
        t->mark_line = t->lines.number;
    }
    if (decimal.mark == ',' && !t->has_sure_decimal)
        t->has_sure_decimal = !tf_may_group_thousands(t->cells.cells[t->columns.place[meaning]].text);
    *value = decimal.value;
    return TF_OK;
}

/* An ID in plain digits is exact beyond 2^53. */
static tf_status read_id(const table *t, double value, int64_t *id)
{
    const tf_cell_text cell = t->cells.cells[t->columns.place[TF_ID]];
    const bool is_plain = strspn(cell.text, "0123456789") == cell.length;
    if (value < 0 || value != floor(value) || (!is_plain && value > 0x1p53) ||
        (*id = is_plain ? strtoll(cell.text, NULL, 10) : (int64_t)value) == INT64_MAX)
        return refuse_cell(t, TF_ID, "is not a whole number from 0 to 2^63 - 2");
    return TF_OK;
}

static tf_status read_row(table *t, const char *line)
{
    tf_split_line(line, t->separator, &t->cells);
    if (t->separator == '\t' && t->cells.count != t->width && t->cells.filled != t->filled)
        tf_split_line(line, ' ', &t->cells);
    if ((t->cells.count != t->width && t->cells.filled != t->filled) || t->cells.count < t->columns.filled)
        return TF_REFUSE(t->error, "this line has %zu cells, and the first row, on line %zu, has %zu",
                         t->cells.filled, t->first_line, t->filled);
    double values[TF_MEANINGS] = {[TF_KIND] = 1};
    int64_t id = 0;
    for (tf_meaning meaning = TF_X; meaning < TF_MEANINGS; meaning++)
        if (t->columns.place[meaning] >= 0)
            TF_TRY(read_value(t, meaning, &values[meaning]));
    if (values[TF_M] < 0)
        return refuse_cell(t, TF_M, "is negative");
    if (values[TF_KIND] < 0 || values[TF_KIND] >= TF_TYPES || values[TF_KIND] != floor(values[TF_KIND]))
        return refuse_cell(t, TF_KIND, "is not a type from 0 to 5");
    if (t->header->has_ids)
        TF_TRY(read_id(t, values[TF_ID], &id));

    const int type = (int)values[TF_KIND];
    const size_t row = t->header->count[type]++;
    const tf_particles *into = t->into ? &t->into[type] : NULL;
    if (into && into->bodies && row < into->count) {
        into->bodies[row] = (tf_body){{values[TF_X], values[TF_Y], values[TF_Z]}, values[TF_M]};
        memcpy(&into->velocities[3 * row], &values[TF_VX], 3 * sizeof *values);
        into->ids[row] = id;
    }
    return TF_OK;
}

static tf_status read_lines(table *t)
{
    for (;;) {
        char *line = NULL;
        TF_TRY(tf_lines_next(&t->lines, &line, t->error));
        if (!line)
            return TF_OK;
        if (t->lines.number <= (size_t)t->input->skip_lines)
            continue;
        const char *comment = comment_in(line);
        if (comment)
            TF_TRY(read_comment(t, line, comment));
        if (comment || !trim(line))
            continue;
        if (t->first_line == 0)
            TF_TRY(read_preamble(t, line));
        if (t->first_line > 0)
            TF_TRY(read_row(t, line));
    }
}

/* Leaves the number of the line at fault, or 0. */
static tf_status check_whole(table *t)
{
    size_t rows = 0;
    for (int type = 0; type < TF_TYPES; type++)
        rows += t->header->count[type];
    t->lines.number = t->short_line;
    if (rows == 0 && t->titles.header_line > 0)
        return TF_REFUSE(t->error, "under the header on line %zu there is no row of six numbers or more",
                         t->titles.header_line);
    if (rows == 0)
        return TF_REFUSE(
            t->error,
            "neither GADGET HDF5, GADGET binary, Tipsy, nor a table with a row of six numbers or more");
    if (t->short_line > 0 && t->claimed != (double)rows)
        return TF_REFUSE(t->error,
                         "this line is too short for a row, and if it is a header it claims %.15g bodies, "
                         "where the table has %zu. "
                         "If it is neither, set skip_lines: %zu",
                         t->claimed, rows, t->first_line - 1);
    t->lines.number = t->first_line;
    if (t->separator == ',' && !t->mark && t->columns.filled < t->filled)
        return TF_REFUSE(t->error, "there are more cells than columns, and all are whole numbers. If these "
                                   "are decimal commas, put semicolons between the cells");
    t->lines.number = t->mark_line;
    if (t->separator == ',' && t->mark == ',' && !t->has_sure_decimal)
        return TF_REFUSE(t->error,
                         "a comma here may be decimal, or may group thousands: write numbers without one");
    t->lines.number = 0;
    return t->into ? tf_check_counts(t->header, t->into, t->error) : TF_OK;
}

tf_status tf_read_table(const tf_input *input, tf_particle_header *header, const tf_particles into[TF_TYPES],
                        tf_error *error)
{
    table *t = calloc(1, sizeof *t);
    if (!t)
        return TF_OUT_OF_MEMORY(error);
    t->input = input;
    t->header = header;
    t->into = into;
    t->error = error;
    header->has_time = false;
    snprintf(header->format, sizeof header->format, "a table of text");
    tf_status status = tf_lines_open(&t->lines, input->path, error);
    if (status == TF_OK)
        status = read_lines(t);
    if (status == TF_OK)
        status = check_whole(t);
    const size_t line = t->lines.number;
    tf_lines_close(&t->lines);
    free(t);
    return line > 0 ? tf_in_context(status, error, "%s:%zu", input->path, line)
                    : tf_in_context(status, error, "%s", input->path);
}
