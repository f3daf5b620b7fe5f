/* Rows of numbers in a text that tf_read_lines has given. Blanks or commas part the numbers. */
#ifndef TF_IO_ROWS_H
#define TF_IO_ROWS_H

#include <stdint.h>

#include "src/base/error.h"
#include "src/base/time_table.h"

/* Some characters of a longer text. */
typedef struct tf_slice {
    const char *text;
    size_t length;
} tf_slice;

tf_slice tf_trim(tf_slice slice);

/* Starts as {text}. */
typedef struct tf_line_cursor {
    const char *next;
    size_t number; /* of the last line given */
} tf_line_cursor;

/* Gives the next line, trimmed. Returns false after the last. */
bool tf_next_line(tf_line_cursor *cursor, tf_slice *line);

bool tf_starts_with_number(tf_slice line);

/* Stores the first `room` numbers, and counts them all. A # ends the row. */
TF_STATUS tf_read_row(tf_slice line, double *values, size_t room, size_t *count, tf_error *error);

/* How many numbers tf_read_time_rows needs room for. */
size_t tf_room_for_time_rows(const char *text, size_t width);

/* Fills a table that has its width. Each row has a time and the values, and perhaps their rates. Lines that
 * start with no number are passed over, but among the rows only if they are comments or `is_lenient`. The
 * room always has space for rates, which follow the values. */
TF_STATUS tf_read_time_rows(const char *text, bool is_lenient, double *room, tf_time_table *table,
                            tf_error *error);

TF_STATUS tf_read_id(const char *text, size_t length, int64_t *id, tf_error *error);

/* All IDs in a text, whose first line may be a title. Stores them unless `ids` is NULL. */
TF_STATUS tf_read_ids(const char *text, int64_t *ids, size_t *count, tf_error *error);

#endif
