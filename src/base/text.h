/* Growing strings, and numbers and names as people read them. */
#ifndef TF_BASE_TEXT_H
#define TF_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>

#include "src/base/error.h"

/* Starts as {0}. Running out of memory is remembered, so that one tf_text_status covers many additions. */
typedef struct tf_text {
    char *data;
    size_t length, capacity;
    bool failed;
} tf_text;

void tf_text_add(tf_text *text, const char *format, ...) TF_PRINTF(2, 3);
void tf_text_add_bytes(tf_text *text, const void *bytes, size_t length);
TF_STATUS tf_text_status(const tf_text *text, tf_error *error);
void tf_text_free(tf_text *text);

/* A short string, returned by value for use in a format: printf("%s", tf_number(x).text). */
typedef struct tf_word {
    char text[48];
} tf_word;

/* The fewest digits that read back as the same value. */
tf_word tf_number(double value);

/* "1.5 GiB" */
tf_word tf_bytes(double bytes);

/* "42 s", "3 min 20 s", "2 h 05 min" */
tf_word tf_duration(double seconds);

/* Finds the candidate nearest to a mistyped word. Start with {.word = ...} and offer each candidate. */
typedef struct tf_nearest {
    const char *word, *best;
    size_t distance;
} tf_nearest;

void tf_nearest_offer(tf_nearest *nearest, const char *candidate);
/* "; the nearest is 'x'", or nothing if that is too far off to have been meant. */
tf_word tf_nearest_hint(const tf_nearest *nearest);

#endif
