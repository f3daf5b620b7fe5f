#include "src/io/rows.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "src/base/decimal.h"

enum { LONGEST_QUOTE = 40 };

static int quoted_length(size_t length)
{
    return length < LONGEST_QUOTE ? (int)length : LONGEST_QUOTE;
}

static bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

tf_slice tf_trim(tf_slice slice)
{
    for (; slice.length > 0 && is_blank(*slice.text); slice.length--)
        slice.text++;
    while (slice.length > 0 && is_blank(slice.text[slice.length - 1]))
        slice.length--;
    return slice;
}

bool tf_next_line(tf_line_cursor *cursor, tf_slice *line)
{
    const char *text = cursor->next;
    if (!*text)
        return false;
    const size_t length = strcspn(text, "\n");
    *line = tf_trim((tf_slice){text, length});
    cursor->next += length + (text[length] != '\0');
    cursor->number++;
    return true;
}

bool tf_starts_with_number(tf_slice line)
{
    tf_decimal number;
    return line.length > 0 && *line.text != ',' && tf_read_decimal(line.text, line.length, &number) > 0;
}

static bool is_remark(tf_slice line)
{
    return line.length == 0 || *line.text == '#' || *line.text == ';';
}

/* Takes the next word off a row, and then what parts it from the one after. `*parting` gets 1 for a comma
 * that touches both, and 2 for blanks alone. */
static tf_slice take_word(tf_slice *row, int *parting)
{
    tf_slice word = {row->text, 0};
    while (word.length < row->length && !strchr(" \t,#", word.text[word.length]))
        word.length++;
    const char *end = word.text + word.length;
    *row = tf_trim((tf_slice){end, row->length - word.length});
    const bool has_comma = row->length > 0 && *row->text == ',';
    *row = tf_trim((tf_slice){row->text + has_comma, row->length - has_comma});
    row->length = row->length > 0 && *row->text != '#' ? row->length : 0;
    *parting |= row->length == 0 ? 0 : has_comma ? row->text == end + 1 : 2;
    return word;
}

tf_status tf_read_row(tf_slice line, double *values, size_t room, size_t *count, tf_error *error)
{
    int parting = 0;
    for (*count = 0, line = tf_trim(line); line.length > 0; ++*count) {
        const tf_slice word = take_word(&line, &parting);
        tf_decimal number = {0};
        if (word.length == 0 || tf_read_decimal(word.text, word.length, &number) != word.length ||
            !isfinite(number.value))
            return TF_REFUSE(error, "'%.*s' is not a finite number", quoted_length(word.length), word.text);
        if (*count < room)
            values[*count] = number.value;
    }
    return parting == 3 ? TF_REFUSE(error, "both commas and blanks part its numbers: write decimal points")
                        : TF_OK;
}

static size_t count_rows(const char *text)
{
    size_t rows = 0;
    tf_slice line;
    for (tf_line_cursor cursor = {text}; tf_next_line(&cursor, &line);)
        rows += tf_starts_with_number(line);
    return rows;
}

size_t tf_room_for_time_rows(const char *text, size_t width)
{
    return (count_rows(text) + 1) * (1 + 2 * width);
}

/* The first row sets `*expected`, the count of numbers in each. */
static tf_status add_time_row(tf_slice line, size_t *expected, double *values, double *rates,
                              tf_time_table *table, tf_error *error)
{
    const size_t width = table->width;
    double row[1 + 2 * 3];
    size_t count = 0;
    TF_TRY(tf_read_row(line, row, TF_COUNT(row), &count, error));
    if (table->rows == 0)
        *expected = count == 1 + 2 * width ? count : 1 + width;
    if (count != *expected)
        return table->rows > 0
                   ? TF_REFUSE(error, "it has %zu numbers, and the first row had %zu", count, *expected)
                   : TF_REFUSE(
                         error,
                         "expected a time and %zu value%s, and perhaps as many rates, but found %zu numbers",
                         width, width > 1 ? "s" : "", count);
    if (table->rows > 0 && row[0] <= tf_time_table_row(table, table->rows - 1)[0])
        return TF_REFUSE(error, "its time is not later than that of the row before");
    memcpy(values + table->rows * (1 + width), row, (1 + width) * sizeof *row);
    if (count > 1 + width)
        memcpy(rates + table->rows * width, row + 1 + width, width * sizeof *row);
    table->rows++;
    return TF_OK;
}

tf_status tf_read_time_rows(const char *text, bool is_lenient, double *room, tf_time_table *table,
                            tf_error *error)
{
    double *rates = room + count_rows(text) * (1 + table->width);
    table->rows = 0;
    table->values = room;
    size_t expected = 0;
    tf_slice line;
    for (tf_line_cursor cursor = {text}; tf_next_line(&cursor, &line);)
        if (tf_starts_with_number(line))
            TF_TRY(tf_in_context(add_time_row(line, &expected, room, rates, table, error), error, "line %zu",
                                 cursor.number));
        else if (table->rows > 0 && !is_lenient && !is_remark(line))
            return TF_REFUSE(error, "line %zu: it starts with no number", cursor.number);
    table->rates = expected > 1 + table->width ? rates : NULL;
    return table->rows > 0 ? TF_OK : TF_REFUSE(error, "it has no rows of numbers");
}

/* NumPy writes whole numbers as 1.2e+01 unless it is told otherwise. */
tf_status tf_read_id(const char *text, size_t length, int64_t *id, tf_error *error)
{
    size_t digits = 0;
    bool overflows = false;
    for (*id = 0; digits < length && isdigit((unsigned char)text[digits]); digits++)
        overflows = overflows || __builtin_mul_overflow(*id, 10, id) ||
                    __builtin_add_overflow(*id, text[digits] - '0', id);
    if (length > 0 && digits == length && !overflows)
        return TF_OK;
    tf_decimal number = {0};
    if (length == 0 || tf_read_decimal(text, length, &number) != length ||
        !(number.value >= 0 && number.value < 0x1p53) || number.value != floor(number.value))
        return TF_REFUSE(error, "'%.*s' is not an ID", quoted_length(length), text);
    *id = (int64_t)number.value;
    return TF_OK;
}

tf_status tf_read_ids(const char *text, int64_t *ids, size_t *count, tf_error *error)
{
    *count = 0;
    tf_slice line;
    for (tf_line_cursor cursor = {text}; tf_next_line(&cursor, &line);) {
        if (is_remark(line) || (cursor.number == 1 && !tf_starts_with_number(line)))
            continue;
        for (int parting = 0; line.length > 0; ++*count) {
            const tf_slice word = take_word(&line, &parting);
            int64_t unused = 0;
            TF_TRY(tf_in_context(tf_read_id(word.text, word.length, ids ? &ids[*count] : &unused, error),
                                 error, "line %zu", cursor.number));
        }
    }
    return *count > 0 ? TF_OK : TF_REFUSE(error, "it lists no IDs");
}
