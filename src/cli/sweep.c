#include "src/cli/sweep.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MAX_CASES = 1000 }; /* Slurm's default limit on an array */

/* Up to the next comma outside brackets and quotation marks. */
static size_t value_length(const char *value)
{
    int depth = 0;
    const char *at = value;
    for (; *at && (*at != ',' || depth > 0); at++) {
        const char *closing = strchr("'\"", *at) && (at == value || depth > 0) ? strchr(at + 1, *at) : NULL;
        depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
        at = closing ? closing : at;
    }
    return (size_t)(at - value);
}

/* NULL after the last. */
static const char *next_value(const char *value)
{
    const char *end = value + value_length(value);
    return *end ? end + 1 : NULL;
}

static const char *value_of(const char *sweep, size_t index)
{
    const char *value = strchr(sweep, '=') + 1;
    for (; index > 0; index--)
        value = next_value(value);
    return value;
}

static size_t count_values(const char *sweep)
{
    size_t count = 1;
    for (const char *value = value_of(sweep, 0); count <= MAX_CASES && (value = next_value(value));)
        count++;
    return count;
}

tf_status tf_count_cases(const char *const *sweeps, size_t *count, tf_error *error)
{
    *count = 1;
    for (const char *const *sweep = sweeps; *sweep; sweep++) {
        if (!strchr(*sweep, '='))
            return TF_REFUSE(error, "--sweep %s: expected KEY=A,B,..., as in init.bodies=1e4,1e5", *sweep);
        for (const char *const *earlier = sweeps; earlier < sweep; earlier++)
            if (strncmp(*earlier, *sweep, strcspn(*sweep, "=") + 1) == 0)
                return TF_REFUSE(error, "--sweep %s: that key is swept twice", *sweep);
        *count *= count_values(*sweep);
        if (*count > MAX_CASES)
            return TF_REFUSE(error, "--sweep: an array may have at most %d runs", MAX_CASES);
    }
    return TF_OK;
}

static void add_to_name(tf_text *name, char separator, const char *setting)
{
    tf_text_add(name, "%c", separator);
    for (; *setting; setting++)
        if (!strchr(" []{}'\"", *setting))
            tf_text_add(name, "%c",
                        isalnum((unsigned char)*setting) || strchr("=.-", *setting) ? *setting : '_');
}

/* A name that is too long for a directory keeps its two ends, with a hash of the whole between them. */
static void shorten(tf_text *path)
{
    enum { KEPT = 100 };
    char *slash = strrchr(path->data, '/'), *name = slash ? slash + 1 : path->data;
    const size_t length = strlen(name);
    if (length <= NAME_MAX)
        return;
    char *cut = name + KEPT, *tail = name + length - KEPT, ending[NAME_MAX];
    while ((*cut & 0xc0) == 0x80 && cut > name) /* within a UTF-8 character */
        cut--;
    while ((*tail & 0xc0) == 0x80)
        tail++;
    snprintf(ending, sizeof ending, "_%016" PRIx64 "_%.*s", tf_hash(0, name, length), KEPT, tail);
    path->length = (size_t)(cut - path->data);
    tf_text_add(path, "%s", ending);
}

tf_status tf_make_case(const tf_arguments *arguments, const char *output, size_t number,
                       tf_document *document, tf_arguments *made, tf_error *error)
{
    size_t cases = 0, overrides = 0, length = strlen(output);
    TF_TRY(tf_count_cases(arguments->sweeps, &cases, error));
    *made = *arguments;
    while (made->overrides[overrides])
        overrides++;
    while (length > 1 && output[length - 1] == '/' && arguments->sweeps[0])
        length--;
    tf_text name = {0}, setting = {0};
    tf_text_add(&name, "%.*s", (int)length, output);
    const char *const *sweep = arguments->sweeps;
    for (; *sweep && overrides < TF_MAX_REPEATS && !setting.failed; sweep++) {
        cases /= count_values(*sweep);
        const char *value = value_of(*sweep, number / cases % count_values(*sweep));
        setting.length = 0;
        tf_text_add(&setting, "%.*s=%.*s", (int)strcspn(*sweep, "="), *sweep, (int)value_length(value),
                    value);
        if (!setting.failed) {
            made->overrides[overrides++] = tf_document_text(document, setting.data, setting.length);
            add_to_name(&name, sweep == arguments->sweeps ? '-' : '+', setting.data);
        }
    }
    if (!name.failed && arguments->sweeps[0])
        shorten(&name);
    made->output = name.failed || setting.failed ? NULL : tf_document_text(document, name.data, name.length);
    tf_text_free(&name);
    tf_text_free(&setting);
    if (!made->output || document->failed)
        return TF_OUT_OF_MEMORY(error);
    return *sweep
               ? TF_REFUSE(error, "--set and --sweep together may be given at most %d times", TF_MAX_REPEATS)
               : TF_OK;
}
