#include "src/io/snapshots/text_lines.h"

#include <string.h>

#include "src/io/snapshots/formats.h"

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

tf_status tf_lines_open(tf_lines *lines, const char *path, tf_error *error)
{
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
        return TF_REFUSE(error, "%s",
                         lines->number == 1 ? "neither " TF_KNOWN_FORMATS ", nor a table of text"
                                            : "this line holds a NUL byte");
    if (stop - lines->at >= TF_LONGEST_LINE)
        return TF_REFUSE(error, "this line is longer than the limit of %d characters", TF_LONGEST_LINE - 1);
    lines->at = stop + (stop < lines->end) + (stop[0] == '\r' && stop[1] == '\n');
    *stop = '\0';
    return TF_OK;
}
