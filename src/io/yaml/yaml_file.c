/* YAML files as editors save them. YAML itself forbids tabs in indentation. */
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#include "src/io/files.h"
#include "src/io/yaml/document.h"

static const char byte_order_mark[] = "\xef\xbb\xbf";

/* A line ends with LF, CRLF or CR. */
static const char *next_line(const char *line, const char *end)
{
    const char *stop = line + strcspn(line, "\r\n");
    return stop >= end ? end : stop + 1 + (stop[0] == '\r' && stop[1] == '\n');
}

typedef struct indentation {
    size_t first_tabbed_line; /* 0 if there is none */
    bool is_mixed;            /* some lines start with a tab, and some with a space */
} indentation;

static indentation scan_lines(const tf_text *text)
{
    indentation found = {0};
    bool starts_with_tab = false, starts_with_space = false;
    const char *end = text->data + text->length;
    size_t number = 1;
    for (const char *line = text->data; line < end; line = next_line(line, end), number++) {
        if (found.first_tabbed_line == 0 && memchr(line, '\t', strspn(line, " \t-")))
            found.first_tabbed_line = number;
        if (strchr("#\r\n", line[strspn(line, " \t")]))
            continue;
        starts_with_tab = starts_with_tab || *line == '\t';
        starts_with_space = starts_with_space || *line == ' ';
    }
    found.is_mixed = starts_with_tab && starts_with_space;
    return found;
}

/* Expands the tabs before a line's text, and after its list's dash. */
static tf_status parse_expanded(tf_document *document, const tf_text *text, tf_location origin, int tab_width,
                                tf_node **root, tf_error *error)
{
    tf_text expanded = {0};
    const char *end = text->data + text->length;
    for (const char *at = text->data; at < end;) {
        const char *next = next_line(at, end);
        for (int column = 0; *at && strchr(" \t-", *at); at++) {
            const int width = *at == '\t' ? tab_width - column % tab_width : 1;
            tf_text_add(&expanded, "%*c", width, *at == '\t' ? ' ' : *at);
            column += width;
        }
        tf_text_add_bytes(&expanded, at, (size_t)(next - at));
        at = next;
    }
    const tf_status status =
        expanded.failed ? TF_OUT_OF_MEMORY(error)
                        : tf_yaml_parse(document, expanded.data, expanded.length, origin, root, error);
    tf_text_free(&expanded);
    return status;
}

static bool is_same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool are_alike(const tf_node *a, const tf_node *b)
{
    for (; a && b; a = a->next, b = b->next)
        if (a->kind != b->kind || !is_same_text(a->key, b->key) || !is_same_text(a->text, b->text) ||
            !are_alike(a->first, b->first))
            return false;
    return a == b;
}

/* Among spaces a tab may be 2, 4 or 8 wide. All widths that make valid YAML must make the same. */
static tf_status parse_mixed(tf_document *document, const tf_text *text, tf_location tabbed, tf_node **root,
                             tf_error *error)
{
    *root = NULL;
    for (int width = 2; width <= 8; width *= 2) {
        tf_node *reading = NULL;
        const tf_status status = parse_expanded(document, text, tabbed, width, &reading, error);
        if (status == TF_FAILED)
            return status;
        if (status == TF_OK && *root && !are_alike(*root, reading))
            return TF_REFUSE_AT(tabbed, error,
                                "tabs and spaces are mixed, and the meaning depends on how wide a tab is: "
                                "indent with spaces");
        *root = status == TF_OK ? reading : *root;
    }
    return *root ? TF_OK
                 : tf_in_context(TF_BAD_INPUT, error,
                                 "%s:%zu:1: tabs and spaces are mixed, and no width of a tab fits",
                                 tabbed.origin, tabbed.line);
}

static tf_status parse_file(tf_document *document, const tf_text *whole, const char *path, tf_node **root,
                            tf_error *error)
{
    const tf_location origin = {path, 1, 1};
    const size_t mark = strncmp(whole->data, byte_order_mark, 3) == 0 ? 3 : 0;
    const tf_text text = {whole->data + mark, whole->length - mark};
    const tf_status status = tf_yaml_parse(document, text.data, text.length, origin, root, error);
    const indentation found = scan_lines(&text);
    if (status != TF_BAD_INPUT || found.first_tabbed_line == 0 || strlen(text.data) < text.length)
        return status;
    return found.is_mixed
               ? parse_mixed(document, &text, (tf_location){path, found.first_tabbed_line, 1}, root, error)
               : parse_expanded(document, &text, origin, 8, root, error);
}

/* libyaml reads UTF-16 itself, but tabs are expanded in UTF-8. */
static tf_status from_utf16(tf_text *text, const char *path, tf_error *error)
{
    size_t left = text->length, room = 2 * left;
    char *narrow = calloc(room + 1, 1), *from = text->data, *to = narrow;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    const bool is_open = (intptr_t)converter != -1;
    tf_status status = narrow && is_open ? TF_OK : TF_OUT_OF_MEMORY(error);
    if (status == TF_OK && iconv(converter, &from, &left, &to, &room) == (size_t)-1)
        status = TF_REFUSE(error, "%s: not valid UTF-16 at byte %zu", path, text->length - left);
    if (is_open)
        iconv_close(converter);
    const size_t length = status == TF_OK ? (size_t)(to - narrow) : 0;
    tf_text_free(text);
    *text = (tf_text){.data = narrow, .length = length, .capacity = length + 1};
    return status;
}

tf_status tf_yaml_read(tf_document *document, const char *path, tf_node **root, tf_error *error)
{
    tf_text text = {0};
    tf_status status = tf_read_file(path, TF_MAX_YAML_BYTES, &text, error);
    if (status == TF_OK && (strncmp(text.data, "\xff\xfe", 2) == 0 || strncmp(text.data, "\xfe\xff", 2) == 0))
        status = from_utf16(&text, path, error);
    if (status == TF_OK)
        status = parse_file(document, &text, path, root, error);
    tf_text_free(&text);
    return status;
}
