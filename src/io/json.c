#include "src/io/json.h"

#include <math.h>

/* 0 if no valid character of several bytes starts here. */
static size_t utf8_length(const unsigned char *at)
{
    const size_t length = *at >= 0xf5 ? 0 : *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : *at >= 0xc2 ? 2 : 0;
    const int lowest = *at == 0xe0   ? 0xa0
                       : *at == 0xf0 ? 0x90
                                     : 0x80,
              highest = *at == 0xed   ? 0x9f
                        : *at == 0xf4 ? 0x8f
                                      : 0xbf;
    for (size_t k = 1; k < length; k++)
        if (at[k] < (k == 1 ? lowest : 0x80) || at[k] > (k == 1 ? highest : 0xbf))
            return 0;
    return length;
}

static void add_quoted(tf_text *text, const char *value)
{
    tf_text_add(text, "\"");
    for (const unsigned char *at = (const unsigned char *)value; *at; at++) {
        const size_t length = *at < 0x80 ? 1 : utf8_length(at);
        if (length == 0 || *at < ' ')
            tf_text_add(text, "\\u%04x", length == 0 ? 0xfffd : *at);
        else
            tf_text_add(text, "%s%.*s", *at == '"' || *at == '\\' ? "\\" : "", (int)length, at);
        at += length > 0 ? length - 1 : 0;
    }
    tf_text_add(text, "\"");
}

static void begin_value(tf_json *json, const char *key)
{
    if (json->depth > 0)
        tf_text_add(&json->text, "%s\n%*s", json->has_sibling ? "," : "", json->depth, "");
    json->has_sibling = true;
    if (key) {
        add_quoted(&json->text, key);
        tf_text_add(&json->text, ": ");
    }
}

void tf_json_raw(tf_json *json, const char *key, const char *value)
{
    begin_value(json, key);
    tf_text_add(&json->text, "%s", value);
}

void tf_json_open(tf_json *json, const char *key, char bracket)
{
    tf_json_raw(json, key, (char[]){bracket, '\0'});
    json->depth++;
    json->has_sibling = false;
}

void tf_json_close(tf_json *json, char bracket)
{
    tf_text_add(&json->text, "%c%s", bracket, --json->depth == 0 ? "\n" : "");
    json->has_sibling = true;
}

void tf_json_text(tf_json *json, const char *key, const char *text)
{
    tf_json_raw(json, key, text ? "" : "null");
    if (text)
        add_quoted(&json->text, text);
}

void tf_json_number(tf_json *json, const char *key, double value)
{
    tf_json_raw(json, key, isfinite(value) ? tf_number(value).text : "null");
}

void tf_json_flag(tf_json *json, const char *key, bool value)
{
    tf_json_raw(json, key, value ? "true" : "false");
}
