/* treefall stages: the option tables as text. */
#include <stdio.h>
#include <string.h>

#include "src/cli/cli.h"

static void print_wrapped(int indent, const char *text)
{
    const size_t width = (size_t)(100 - indent);
    while (*text) {
        size_t length = strlen(text);
        if (length > width)
            for (length = width; length > 1 && text[length] != ' ';)
                length--;
        printf("%*s%.*s\n", indent, "", (int)length, text);
        text += length + (text[length] == ' ');
    }
}

static tf_status print_section(const char *name, const char *help, const tf_option *options, tf_error *error)
{
    printf("%s\n", name);
    print_wrapped(2, help);
    TF_EACH_OPTION (option, options) {
        tf_text kind = {0}, details = {0};
        tf_describe_option(option, &kind);
        tf_text_add(&details, "%s Default: %s.", option->help,
                    option->fallback ? option->fallback : option->if_unset);
        if (option->excluded_by)
            tf_text_add(&details, " Not with %s.", option->excluded_by);
        if (option->only_with) {
            tf_text_add(&details, " Only with %s: ", option->only_with);
            tf_list_choices(tf_find_option(options, option->only_with), option->only_for, " or ", &details);
            tf_text_add(&details, ".");
        }
        if (option->may_change)
            tf_text_add(&details, " May change on resume.");
        const bool failed = kind.failed || details.failed;
        if (!failed) {
            printf("    %s (%s)\n", option->name, kind.data);
            print_wrapped(8, details.data);
        }
        tf_text_free(&kind);
        tf_text_free(&details);
        if (failed)
            return TF_OUT_OF_MEMORY(error);
    }
    printf("\n");
    return TF_OK;
}

static bool is_wanted(tf_nearest *wanted, const char *name)
{
    if (wanted->word)
        tf_nearest_offer(wanted, name);
    return !wanted->word || strcmp(wanted->word, name) == 0;
}

static tf_status execute(const tf_arguments *arguments, tf_error *error)
{
    tf_nearest wanted = {.word = arguments->operand};
    if (!wanted.word)
        TF_TRY(print_section(
            "(top level)",
            "Besides these: model (nbody), units (nbody, galactic, or a map of length, mass and velocity), "
            "and the list of stages. A quantity without a unit is in the run's units.",
            tf_settings_options, error));
    if (is_wanted(&wanted, "time"))
        TF_TRY(print_section("time", "The run's clock.", tf_time_options, error));
    if (is_wanted(&wanted, "checkpoint"))
        TF_TRY(print_section("checkpoint", "Saved states, from which the same command resumes the run.",
                             tf_checkpoint_options, error));
    for (const tf_model *const *model = tf_models; *model; model++)
        for (const tf_stage_kind *const *kind = (*model)->stages; *kind; kind++)
            if (is_wanted(&wanted, (*kind)->name))
                TF_TRY(print_section((*kind)->name, (*kind)->help, (*kind)->options, error));
    if (wanted.word && strcmp(wanted.word, wanted.best) != 0)
        return TF_REFUSE(error, "there is no stage '%s'; the nearest is '%s'", wanted.word, wanted.best);
    return TF_OK;
}

const tf_command tf_stages_command = {
    .name = "stages",
    .operand = "[NAME]",
    .help = "List every stage and option, with its type, range and default.",
    .flags = "",
    .execute = execute,
};
