/* Text tables, with a body in each row. docs/input.md has the forms that are read.
 *
 * Lines before the first row may be titles. From there on every line that is no comment must be a row like
 * the first, so that no body is dropped in silence. */
#include <stdlib.h>
#include <string.h>

#include "src/base/decimal.h"
#include "src/io/columns.h"
#include "src/io/formats.h"
#include "src/io/lines.h"

enum { COORDINATES = 6 };

typedef struct table {
    const tf_input *input;
    tf_particle_header *header;
    const tf_particles *into;
    tf_error *error;
    tf_lines lines;
    tf_cells cells;

    tf_columns columns, named; /* those in use, and the header's */
    size_t header_line;        /* 0 if there is none */

    /* A short line of numbers among the titles, which must give the count of the rows. */
    size_t short_line;
    double claimed;

    size_t first_line, width, filled; /* of the first row */
    char separator, mark;
    size_t mark_line;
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

/* A header names the six coordinates, perhaps after words that end in a colon. The last such line counts. */
static void look_for_names(table *t, const char *line)
{
    const char *colon = strstr(line, ": "), *starts[] = {colon ? colon + 1 : line, line};
    for (size_t k = 0; k < TF_COUNT(starts); k++)
        for (const char *separator = ";|, \t"; *separator; separator++) {
            tf_columns columns;
            tf_split_names(starts[k], *separator, &t->cells);
            tf_name_columns(&t->cells, &columns);
            if (tf_first_missing(&columns) == TF_M) {
                t->named = columns;
                t->header_line = t->lines.number;
                return;
            }
            tf_split_line(starts[k], *separator, &t->cells);
            if (t->header_line > 0 && tf_take_units(&t->cells, &t->named))
                return;
        }
}

static tf_status use_given_columns(table *t)
{
    tf_cells names;
    tf_split_names(t->input->columns, strchr(t->input->columns, ',') ? ',' : ' ', &names);
    tf_name_columns(&names, &t->columns);
    if (tf_first_missing(&t->columns) != TF_M)
        return TF_REFUSE(t->error, "columns names no %s. It needs x, y, z, vx, vy and vz",
                         tf_meaning_names[tf_first_missing(&t->columns)]);
    if (t->columns.filled > t->width)
        return TF_REFUSE(t->error, "columns has %zu names, and this first row has %zu cells",
                         t->columns.filled, t->width);
    const bool has_header = t->header_line > 0 && t->named.count >= t->filled && t->named.filled <= t->width;
    for (int meaning = 0; has_header && meaning <= TF_M; meaning++)
        for (int own = 0; own <= TF_M && t->columns.in_cgs[meaning] == 0; own++)
            if (t->named.place[own] == t->columns.place[meaning] &&
                tf_dimension_of(own) == tf_dimension_of(meaning))
                t->columns.in_cgs[meaning] = t->named.in_cgs[own];
    if (t->columns.filled < t->filled && !has_header)
        snprintf(t->header->remark, sizeof t->header->remark,
                 "columns names the first %zu of its %zu columns, and the rest are left out",
                 t->columns.filled, t->filled);
    return TF_OK;
}

static tf_status use_header(table *t)
{
    if (t->header_line == 0)
        return TF_REFUSE(t->error,
                         "no header names x, y, z, vx, vy and vz, so the order of these %zu columns is "
                         "unknown. State it, as "
                         "in columns: [m, x, y, z, vx, vy, vz]",
                         t->filled);
    if (t->named.count < t->filled || t->named.filled > t->width)
        return TF_REFUSE(t->error, "this first row has %zu cells, and the header on line %zu has %zu names%s",
                         t->filled, t->header_line, t->named.filled,
                         t->separator == ',' && t->filled > t->named.count
                             ? ". Decimal commas need semicolons between the cells"
                             : ". State the order with columns");
    t->columns = t->named;
    return TF_OK;
}

static tf_status settle_columns(table *t)
{
    tf_particle_header *header = t->header;
    TF_TRY(t->input->columns ? use_given_columns(t) : use_header(t));
    const tf_columns *columns = &t->columns;
    if (columns->repeated >= 0)
        return TF_REFUSE(
            t->error,
            "two columns are named as %s. State which is meant with columns, and call the other skip",
            tf_meaning_names[columns->repeated]);
    for (tf_meaning meaning = TF_X; meaning <= TF_M; meaning++) {
        double *unit = &header->in_cgs[tf_dimension_of(meaning)];
        if (meaning % 3 > 0 && *unit != columns->in_cgs[meaning])
            return TF_REFUSE(t->error, "the columns %s and %s have different units",
                             tf_meaning_names[meaning - 1], tf_meaning_names[meaning]);
        *unit = columns->in_cgs[meaning];
    }
    memcpy(header->unknown_unit, columns->unknown_unit, sizeof header->unknown_unit);
    header->has_masses = columns->place[TF_M] >= 0;
    header->has_ids = columns->place[TF_ID] >= 0;
    return TF_OK;
}

/* Returns with `first_line` set if this is the first row. A row with a bad cell must not pass for a title. */
static tf_status read_preamble(table *t, char *line)
{
    char *comment = comment_in(line);
    if (comment || !trim(line)) {
        look_for_names(t, comment ? comment : "");
        return TF_OK;
    }
    t->separator = split_best(line, &t->cells);
    const size_t numbers = count_numbers(&t->cells), filled = t->cells.filled;
    if (numbers >= COORDINATES ||
        (filled >= COORDINATES && 2 * (numbers + count_non_numbers(&t->cells)) > filled)) {
        t->first_line = t->lines.number;
        t->width = t->cells.count;
        t->filled = filled;
        return t->width < TF_MAX_CELLS
                   ? settle_columns(t)
                   : TF_REFUSE(t->error, "a row may have at most %d cells", TF_MAX_CELLS - 1);
    }
    tf_decimal first = {0};
    if (numbers < filled || !is_number(t->cells.cells[0], &first)) {
        look_for_names(t, line);
    } else if (t->short_line == 0 && (filled > 2 || !first.mark)) {
        t->short_line = t->lines.number;
        t->claimed = first.value;
    }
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
        return refuse_cell(t, meaning, "is not a finite number");
    if (decimal.mark && decimal.mark != t->mark) {
        if (t->mark)
            return TF_REFUSE(t->error,
                             "decimal points and commas are mixed, here and on line %zu, so one of them may "
                             "group thousands",
                             t->mark_line);
        t->mark = decimal.mark;
        t->mark_line = t->lines.number;
    }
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
        if (t->first_line == 0)
            TF_TRY(read_preamble(t, line));
        if (t->first_line > 0 && !comment_in(line) && trim(line))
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
