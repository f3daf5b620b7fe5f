#include "src/io/lines.h"

#include <stdlib.h>
#include <string.h>

/* Whatever in UTF-16 is not ASCII becomes '?'. */
static size_t narrow(const tf_lines *lines, char *text, size_t bytes)
{
    for (size_t k = 0; k < bytes / 2; k++) {
        const unsigned char low = (unsigned char)text[2 * k + lines->is_big_endian],
                            high = (unsigned char)text[2 * k + !lines->is_big_endian];
        text[k] = (char)(high == 0 && low < 128 ? low : '?');
    }
    return bytes / 2;
}

static tf_status refill(tf_lines *lines, tf_error *error)
{
    const size_t kept = (size_t)(lines->end - lines->at);
    char *fresh = lines->buffer + kept;
    memmove(lines->buffer, lines->at, kept);
    size_t length = fread(fresh, 1, TF_LONGEST_LINE, lines->file);
    if (ferror(lines->file))
        return TF_REFUSE_ERRNO(error, "cannot read it");
    lines->has_ended = length < TF_LONGEST_LINE;
    length = lines->is_wide ? narrow(lines, fresh, length) : length;
    lines->at = lines->buffer;
    lines->end = fresh + length;
    *lines->end = '\0';
    return TF_OK;
}

tf_status tf_lines_open(tf_lines *lines, const char *path, const char *if_binary, tf_error *error)
{
    lines->if_binary = if_binary;
    unsigned char mark[3] = {0};
    lines->file = fopen(path, "rb");
    if (!lines->file || (fread(mark, 1, sizeof mark, lines->file) < sizeof mark && ferror(lines->file)))
        return TF_REFUSE_ERRNO(error, "cannot read it");
    lines->number = 0;
    lines->has_ended = false;
    lines->is_big_endian = mark[0] == 0xfe && mark[1] == 0xff;
    lines->is_wide = lines->is_big_endian || (mark[0] == 0xff && mark[1] == 0xfe);
    lines->at = lines->end = lines->buffer;
    *lines->end = '\0';
    const long skipped = lines->is_wide ? 2 : memcmp(mark, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    return fseek(lines->file, skipped, SEEK_SET) == 0 ? TF_OK : TF_REFUSE_ERRNO(error, "cannot read it");
}

void tf_lines_close(tf_lines *lines)
{
    if (lines->file)
        fclose(lines->file);
    lines->file = NULL;
}

tf_status tf_lines_next(tf_lines *lines, char **line, tf_error *error)
{
    char *stop = lines->at + strcspn(lines->at, "\r\n");
    /* The last character may be the first half of a CRLF. */
    while (stop + 1 >= lines->end && !lines->has_ended && stop - lines->at < TF_LONGEST_LINE) {
        TF_TRY(refill(lines, error));
        stop = lines->at + strcspn(lines->at, "\r\n");
    }
    *line = lines->at < lines->end ? lines->at : NULL;
    lines->number += *line != NULL;
    if (stop < lines->end && *stop == '\0')
        return TF_REFUSE(error, "%s", lines->number == 1 ? lines->if_binary : "this line holds a NUL byte");
    if (stop - lines->at >= TF_LONGEST_LINE)
        return TF_REFUSE(error, "this line is longer than the limit of %d characters", TF_LONGEST_LINE - 1);
    lines->at = stop + (stop < lines->end) + (stop[0] == '\r' && stop[1] == '\n');
    *stop = '\0';
    return TF_OK;
}

static tf_status add_lines(tf_lines *lines, size_t most, tf_text *text, tf_error *error)
{
    tf_text_add(text, "%s", "");
    for (char *line = NULL; text->length <= most; tf_text_add(text, "%s\n", line)) {
        const tf_status status = tf_lines_next(lines, &line, error);
        TF_TRY(tf_in_context(status, error, "line %zu", lines->number));
        if (!line)
            return tf_text_status(text, error);
    }
    return TF_REFUSE(error, "it is larger than the limit of %s", tf_bytes((double)most).text);
}

tf_status tf_read_lines(const char *path, size_t most, tf_text *text, tf_error *error)
{
    tf_lines *lines = calloc(1, sizeof *lines);
    if (!lines)
        return TF_OUT_OF_MEMORY(error);
    tf_status status = tf_lines_open(lines, path, "it is not a text file", error);
    if (status == TF_OK)
        status = add_lines(lines, most, text, error);
    tf_lines_close(lines);
    free(lines);
    return tf_in_context(status, error, "%s", path);
}
