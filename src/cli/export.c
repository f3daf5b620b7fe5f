/* treefall export */
#include <string.h>

#include "src/cli/reference.h"

static tf_status execute(const tf_arguments *arguments, tf_error *error)
{
    static const struct {
        const char *name;
        void (*write)(tf_text *text);
    } forms[] = {{"schema", tf_write_schema}, {"man", tf_write_man_page}, {"bash", tf_write_completion}};
    for (size_t k = 0; k < TF_COUNT(forms); k++)
        if (strcmp(arguments->operand, forms[k].name) == 0) {
            tf_text text = {0};
            forms[k].write(&text);
            const tf_status status = tf_print(&text, error);
            tf_text_free(&text);
            return status;
        }
    return TF_REFUSE(error, "export: expected schema, man or bash, not '%s'", arguments->operand);
}

const tf_command tf_export_command = {
    .name = "export",
    .operand = "schema|man|bash",
    .needs_operand = true,
    .help = "Print the pipelines' JSON Schema, the man page, or the completion for bash.",
    .flags = "",
    .execute = execute,
};
