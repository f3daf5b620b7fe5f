#include "src/cli/directives.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "src/base/error.h"

typedef struct directive {
    const char *name, *value;
    int name_length, value_length;
    bool is_quoted; /* by the user, and the value includes the marks */
} directive;

static bool starts_option(const char *at)
{
    return at[0] == ' ' && at[1] == '-' && isalpha((unsigned char)at[2 + (at[2] == '-')]);
}

/* Reads --name, --name=value, --name value, -X value or -Xvalue, and moves on past it. */
static bool read_directive(const char **at, directive *found)
{
    const char *name = *at + strspn(*at, " ");
    if (!*name)
        return false;
    const size_t length = name[0] == '-' && isalpha((unsigned char)name[1]) ? 2 : strcspn(name, "= ");
    const char *value = name + length + (name[length] == '=');
    while (*value == ' ' && !starts_option(value))
        value++;
    const char *closing = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
    const bool is_quoted = closing && (!closing[1] || closing[1] == ' ');
    const char *end = is_quoted ? closing : value;
    while (*end && !starts_option(end))
        end++;
    *at = end;
    while (end > value && end[-1] == ' ')
        end--;
    *found = (directive){.name = name,
                         .value = value,
                         .name_length = (int)length,
                         .value_length = (int)(end - value),
                         .is_quoted = is_quoted && end == closing + 1};
    return true;
}

static bool is_named(const directive *found, const char *name)
{
    return (size_t)found->name_length == strlen(name) && strncmp(found->name, name, strlen(name)) == 0;
}

static bool is_for_gpus(const directive *found)
{
    static const char *const names[] = {"-G", "--gpus", "--gpus-per-node", "--gpus-per-socket",
                                        "--gpus-per-task"};
    for (size_t k = 0; k < TF_COUNT(names); k++)
        if (is_named(found, names[k]))
            return true;
    return (is_named(found, "--gres") || is_named(found, "--tres-per-task")) &&
           memmem(found->value, (size_t)found->value_length, "gpu", strlen("gpu"));
}

static bool is_for_memory(const directive *found)
{
    return is_named(found, "--mem") || is_named(found, "--mem-per-cpu") || is_named(found, "--mem-per-gpu");
}

static bool has_one(const char *const *options, bool (*is_wanted)(const directive *))
{
    directive found;
    for (; *options; options++)
        for (const char *at = *options; read_directive(&at, &found);)
            if (is_wanted(&found))
                return true;
    return false;
}

bool tf_asks_for_gpus(const char *const *options)
{
    return has_one(options, is_for_gpus);
}

bool tf_asks_for_memory(const char *const *options)
{
    return has_one(options, is_for_memory);
}

/* sbatch splits at blanks, ends the line at #, and knows quotation marks and backslashes. */
static void print_value(const directive *found)
{
    const bool needs_quotes =
        !found->is_quoted && strcspn(found->value, " \t#'\"\\") < (size_t)found->value_length;
    fputs(needs_quotes ? "\"" : "", stdout);
    for (const char *at = found->value; at < found->value + found->value_length; at++)
        printf("%s%c", needs_quotes && strchr("\"\\", *at) ? "\\" : "", *at);
    fputs(needs_quotes ? "\"" : "", stdout);
}

void tf_print_own_directives(const char *const *options, int gpus)
{
    directive found;
    for (; *options; options++)
        for (const char *at = *options; read_directive(&at, &found);) {
            printf("#SBATCH %.*s", (int)(found.value - found.name), found.name);
            if (gpus > 0 && is_named(&found, "--gres"))
                printf("gpu:%d,", gpus);
            print_value(&found);
            putchar('\n');
        }
}
