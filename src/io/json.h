/* JSON text, written value by value. */
#ifndef TF_IO_JSON_H
#define TF_IO_JSON_H

#include "src/base/text.h"

/* Starts as {0}. A key is NULL at the top and in a list. */
typedef struct tf_json {
    tf_text text;
    int depth;
    bool has_sibling;
} tf_json;

void tf_json_open(tf_json *json, const char *key, char bracket);
void tf_json_close(tf_json *json, char bracket);

/* NULL becomes null, and so does a number that is not finite. Bytes that are not UTF-8 become U+FFFD. */
void tf_json_text(tf_json *json, const char *key, const char *text);
void tf_json_number(tf_json *json, const char *key, double value);
void tf_json_flag(tf_json *json, const char *key, bool value);

/* `value` is JSON already. */
void tf_json_raw(tf_json *json, const char *key, const char *value);

#endif
