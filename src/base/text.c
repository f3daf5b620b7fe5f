#include "src/base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool reserve(tf_text *text, size_t more)
{
    if (text->length + more < text->capacity)
        return true;
    const size_t capacity = 2 * (text->length + more) + 64;
    char *data = realloc(text->data, capacity);
    if (data) {
        text->data = data;
        text->capacity = capacity;
    }
    return data != NULL;
}

void tf_text_add(tf_text *text, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    const int length = vsnprintf(NULL, 0, format, values);
    va_end(values);
    text->failed = text->failed || length < 0 || !reserve(text, (size_t)length);
    if (text->failed)
        return;
    va_start(values, format);
    vsnprintf(text->data + text->length, text->capacity - text->length, format, values);
    va_end(values);
    text->length += (size_t)length;
}

void tf_text_add_bytes(tf_text *text, const void *bytes, size_t length)
{
    text->failed = text->failed || !reserve(text, length);
    if (text->failed)
        return;
    memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

tf_status tf_text_status(const tf_text *text, tf_error *error)
{
    return text->failed ? TF_OUT_OF_MEMORY(error) : TF_OK;
}

void tf_text_free(tf_text *text)
{
    free(text->data);
    *text = (tf_text){0};
}

tf_word tf_number(double value)
{
    tf_word word = {"nan"}; /* whatever its sign bit */
    for (int digits = 15; digits <= 17 && !isnan(value); digits++) {
        snprintf(word.text, sizeof word.text, "%.*g", digits, value);
        if (strtod(word.text, NULL) == value)
            break;
    }
    return word;
}

tf_word tf_bytes(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < TF_COUNT(units); unit++)
        bytes /= 1024;
    tf_word word;
    snprintf(word.text, sizeof word.text, "%.*f %s", unit > 0, bytes, units[unit]);
    return word;
}

tf_word tf_duration(double seconds)
{
    tf_word word;
    const long long whole = llround(fmin(seconds, 1e15));
    if (whole < 60)
        snprintf(word.text, sizeof word.text, "%.*f s", seconds < 10, seconds);
    else if (whole < 3600)
        snprintf(word.text, sizeof word.text, "%lld min %02lld s", whole / 60, whole % 60);
    else
        snprintf(word.text, sizeof word.text, "%lld h %02lld min", whole / 3600, whole / 60 % 60);
    return word;
}

/* Levenshtein's, ignoring case, over the first few dozen characters. */
static size_t edit_distance(const char *a, const char *b)
{
    enum { LONGEST = 48 };
    const size_t length = strnlen(b, LONGEST);
    size_t row[LONGEST + 1];
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (size_t i = 0; a[i] && i < LONGEST; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            const size_t replaced =
                diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j - 1]));
            const size_t skipped = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = replaced < skipped ? replaced : skipped;
        }
    }
    return row[length];
}

void tf_nearest_offer(tf_nearest *nearest, const char *candidate)
{
    const size_t distance = edit_distance(nearest->word, candidate);
    if (!nearest->best || distance < nearest->distance) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}

tf_word tf_nearest_hint(const tf_nearest *nearest)
{
    tf_word hint = {""};
    if (nearest->best && nearest->distance <= (strlen(nearest->best) + 1) / 2)
        snprintf(hint.text, sizeof hint.text, "; the nearest is '%.28s'", nearest->best);
    return hint;
}
