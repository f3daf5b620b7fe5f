/* The small parsers: numbers, against strtod; units; wall times; sweeps; diagnostics.csv; and the quoting of
 * JSON. */
#include <string.h>

#include "src/base/decimal.h"
#include "src/cli/sweep.h"
#include "src/io/json.h"
#include "tests/fuzz/fuzz.h"

static void compare_with_strtod(const char *text)
{
    tf_decimal decimal = {0};
    char *end = NULL;
    const size_t length = tf_read_decimal(text, strlen(text), &decimal);
    const double expected = strtod(text, &end);
    if (end > text && strspn(text, "0123456789+-.eE") >= (size_t)(end - text))
        expect(length > (size_t)(end - text) || (text + length == end && decimal.value == expected));
}

static void make_cases(const char *sweep)
{
    static tf_arguments arguments, made;
    tf_document strings = {0};
    tf_error error;
    size_t count = 0;
    arguments.sweeps[0] = sweep;
    if (tf_count_cases(arguments.sweeps, &count, &error) == TF_OK) {
        expect(tf_make_case(&arguments, "out", count - 1, &strings, &made, &error) == TF_OK);
        expect(!strchr(made.output, '/'));
    }
    tf_document_free(&strings);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    expect(text);
    const tf_units units = tf_galactic_units();
    tf_error error;
    tf_csv_summary column;
    tf_json json = {0};
    double value = 0;
    compare_with_strtod(text);
    for (tf_dimension d = TF_PURE; d < TF_DIMENSIONS; d++) {
        expect(tf_parse_quantity(text, d, &units, &value, &error) != TF_OK || isfinite(value));
        expect(d == TF_PURE || tf_parse_unit(text, d, &value, &error) != TF_OK ||
               (isfinite(value) && value > 0));
    }
    expect(tf_parse_wall_time(text, &value, &error) != TF_OK || (isfinite(value) && value > 0));
    make_cases(text);
    expect(tf_csv_scan(as_file(data, size), "time", &column, &error) == TF_OK);
    tf_json_text(&json, NULL, text);
    expect(!strchr(json.text.data, '\n'));
    tf_text_free(&json.text);
    free(text);
    return 0;
}
