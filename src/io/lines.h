/* The lines of a text file in UTF-8 or UTF-16, with or without a byte-order mark, and LF, CRLF or CR. */
#ifndef TF_IO_LINES_H
#define TF_IO_LINES_H

#include <stdbool.h>
#include <stdio.h>

#include "src/base/text.h"

enum { TF_LONGEST_LINE = 1 << 16 };

typedef struct tf_lines {
    FILE *file;
    const char *if_binary;
    size_t number; /* of the last line given */
    bool has_ended, is_wide, is_big_endian;
    char *at, *end;
    char buffer[2 * TF_LONGEST_LINE + 1];
} tf_lines;

/* `if_binary` is the message for a file that is no text at all. */
TF_STATUS tf_lines_open(tf_lines *lines, const char *path, const char *if_binary, tf_error *error);
void tf_lines_close(tf_lines *lines);

/* `*line` ends with a NUL, lasts until the next call, and is NULL after the last. Refuses a binary file. */
TF_STATUS tf_lines_next(tf_lines *lines, char **line, tf_error *error);

/* Appends a whole file, with a LF after each line. Refuses one of more than `most` bytes. */
TF_STATUS tf_read_lines(const char *path, size_t most, tf_text *text, tf_error *error);

#endif
