/* NULs part an input into files, which are named a, b, c and so on. Whatever is accepted is evaluated. */
#include "src/io/agama/agama.h"

#include <string.h>

#include "tests/fuzz/fuzz.h"

typedef struct archive {
    const char *first, *end;
} archive;

static tf_status read_member(void *context, const char *name, const char **text, tf_error *error)
{
    const archive *files = context;
    char letter = 'a';
    for (*text = files->first; *text < files->end && letter <= 'z'; *text += strlen(*text) + 1)
        if (name[0] == letter++ && !name[1])
            return TF_OK;
    return TF_REFUSE(error, "no such file");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tf_document memory = {0};
    const char *text = tf_document_text(&memory, (const char *)data, size);
    expect(text);
    const tf_agama_source source = {read_member, &(archive){text, text + size}, &memory, 1};
    tf_field field = {0};
    tf_error error = {0};
    const tf_status status = tf_read_agama(&source, "a", NULL, &field, &error);
    expect(status == TF_OK ? field.parts != NULL : *error.message != '\0');
    const double points[][3] = {{0, 0, 0}, {0, 0, 1}, {1e-9, 0, 0}, {1.5, -2, 0.5}, {1e9, 1e9, -1e9}};
    for (size_t k = 0; k < TF_COUNT(points) && status == TF_OK; k++)
        tf_add_field(&(tf_force){{0}}, &field, NULL, (double)k - 1, points[k]);
    tf_document_free(&memory);
    return 0;
}
