/* Text tables, with a body in each row. docs/input.md has the forms that are read.
 *
 * Lines before the first row may be titles. From there on every line that is no comment must be a row like
 * the first, so that no body is dropped in silence. */
#include "src/io/snapshots/text.h"

#include <stdlib.h>
#include <string.h>

/* Returns the text of a comment, or NULL if the line is none. */
static char *comment_in(char *line)
{
    line += strspn(line, " \t");
    return (*line && strchr("#%!", *line)) || strncmp(line, "//", 2) == 0 ? line + strspn(line, "#%!/")
                                                                          : NULL;
}

/* Cuts off a trailing comment, or the ^Z with which old editors end a file. Returns whether text is left. */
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

/* A spreadsheet's errors start like comments, and tables that were joined may each have a header. */
static tf_status read_comment(tf_text_table *t, const char *line, const char *comment)
{
    static const char *const errors[] = {"#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"};
    for (size_t k = 0; k < TF_COUNT(errors); k++)
        if (strncmp(line, errors[k], strlen(errors[k])) == 0)
            return TF_REFUSE(t->error, "column 1: '%s' is a spreadsheet's error", errors[k]);
    if (t->first_line == 0 && tf_ecsv_take_line(&t->ecsv, line, t->lines.number))
        return TF_OK;
    if (t->first_line > 0 && !strpbrk(comment, "zZ"))
        return TF_OK;
    const tf_text_columns before = t->titles.named;
    const bool had_header = t->titles.header_line > 0;
    tf_read_title(&t->titles, comment, t->lines.number);
    if (t->first_line > 0 && t->titles.header_line == t->lines.number &&
        !tf_have_same_order(had_header ? &before : &t->columns, &t->titles.named))
        return TF_REFUSE(t->error, "this header gives another order than the rows above have");
    for (tf_meaning meaning = TF_X; t->first_line > 0 && meaning <= TF_M; meaning++) {
        const tf_column_unit *now = &t->titles.named.units.of[meaning];
        if (now->in_cgs > 0 && before.units.of[meaning].in_cgs > 0 &&
            now->in_cgs != before.units.of[meaning].in_cgs)
            return TF_REFUSE(t->error, "this line gives %s another unit, %s, than the rows above have",
                             tf_meaning_names[meaning], now->text.text);
    }
    return TF_OK;
}

static tf_status refuse_cell(const tf_text_table *t, tf_meaning meaning, const char *fault)
{
    const tf_cell_text cell = t->cells.cells[t->columns.index[meaning]];
    return TF_REFUSE(t->error, "column %d (%s): '%.*s' %s", t->columns.index[meaning] + 1,
                     tf_meaning_names[meaning], (int)TF_MIN(cell.length, 40), cell.text, fault);
}

tf_status tf_note_decimal_mark(tf_text_table *t, tf_cell_text cell, tf_decimal decimal)
{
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
        t->has_sure_decimal = !tf_may_group_thousands(cell.text);
    return TF_OK;
}

static tf_status read_value(tf_text_table *t, tf_meaning meaning, double *value)
{
    tf_decimal decimal = {0};
    if (!tf_is_number(t->cells.cells[t->columns.index[meaning]], &decimal) || !isfinite(decimal.value))
        return refuse_cell(t, meaning,
                           meaning > TF_M
                               ? "is not a number. To pass the column over, call it skip in columns"
                               : "is not a finite number");

    TF_TRY(tf_note_decimal_mark(t, t->cells.cells[t->columns.index[meaning]], decimal));
    *value = meaning <= TF_M ? decimal.value * t->scale[meaning] : decimal.value;
    return TF_OK;
}

/* An ID in plain digits is exact beyond 2^53. */
static tf_status read_id(const tf_text_table *t, double value, int64_t *id)
{
    const tf_cell_text cell = t->cells.cells[t->columns.index[TF_ID]];
    const bool is_plain = strspn(cell.text, "0123456789") == cell.length;
    if (value < 0 || value != floor(value) || (!is_plain && value > 0x1p53) ||
        (*id = is_plain ? strtoll(cell.text, NULL, 10) : (int64_t)value) == INT64_MAX)
        return refuse_cell(t, TF_ID, "is not a whole number from 0 to 2^63 - 2");
    return TF_OK;
}

static bool is_read(const tf_text_table *t, tf_meaning meaning)
{
    return t->columns.index[meaning] >= 0 && !(meaning == TF_M && t->input->ignores_masses) &&
           !(meaning == TF_ID && t->input->ignores_ids);
}

static tf_status read_row(tf_text_table *t, const char *line)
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
        if (is_read(t, meaning))
            TF_TRY(read_value(t, meaning, &values[meaning]));
    if (values[TF_M] < 0)
        return refuse_cell(t, TF_M, "is negative");
    if (values[TF_KIND] < 0 || values[TF_KIND] >= TF_TYPES || values[TF_KIND] != floor(values[TF_KIND]))
        return refuse_cell(t, TF_KIND, "is not a type from 0 to 5");
    if (is_read(t, TF_ID))
        TF_TRY(read_id(t, values[TF_ID], &id));

    const int type = (int)values[TF_KIND];
    const size_t number = t->header->count[type]++;
    const tf_portion *portion = t->into ? &t->into[type] : NULL;
    if (!portion || number < portion->first || number >= portion->first + portion->rows.count)
        return tf_read_carried(t, type, (tf_particles){0});
    const tf_particles into = tf_particles_slice(portion->rows, number - portion->first, 1);
    *into.bodies = (tf_body){{values[TF_X], values[TF_Y], values[TF_Z]}, values[TF_M]};
    memcpy(into.velocities, &values[TF_VX], 3 * sizeof *values);
    *into.ids = id;
    return tf_read_carried(t, type, into);
}

static tf_status read_lines(tf_text_table *t)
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
            TF_TRY(tf_seek_first_row(t, line));
        if (t->first_line > 0)
            TF_TRY(read_row(t, line));
    }
}

/* Afterwards the line number is that of the line at fault, or 0. */
static tf_status check_whole(tf_text_table *t)
{
    size_t rows = 0;
    for (int type = 0; type < TF_TYPES; type++)
        rows += t->header->count[type];
    t->lines.number = t->short_line;
    if (rows == 0 && t->titles.header_line > 0)
        return TF_REFUSE(t->error, "under the header on line %zu there is no row of six numbers or more",
                         t->titles.header_line);
    if (rows == 0)
        return TF_REFUSE(t->error,
                         "neither " TF_KNOWN_FORMATS ", nor a table with a row of six numbers or more");
    if (t->short_line > 0 && t->claimed != (double)rows)
        return TF_REFUSE(t->error,
                         "this line is too short for a row, and if it is a header it claims %.15g bodies, "
                         "where the table has %zu. If it is neither, set skip_lines: %zu",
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

tf_status tf_read_table(const tf_input *input, tf_particle_header *header, const tf_portion into[TF_TYPES],
                        tf_error *error)
{
    tf_text_table *t = calloc(1, sizeof *t);
    if (!t)
        return TF_OUT_OF_MEMORY(error);
    t->input = input;
    t->header = header;
    t->into = into;
    t->error = error;
    header->has_time = false;
    snprintf(header->format, sizeof header->format, "a table of text");
    tf_status status =
        tf_lines_open(&t->lines, input->path, "neither " TF_KNOWN_FORMATS ", nor a table of text", error);
    if (status == TF_OK)
        status = read_lines(t);
    if (status == TF_OK)
        status = check_whole(t);
    const size_t line = t->lines.number;
    tf_lines_close(&t->lines);
    tf_text_free(&t->ecsv.list);
    free(t);
    return line > 0 ? tf_in_context(status, error, "%s:%zu", input->path, line)
                    : tf_in_context(status, error, "%s", input->path);
}
