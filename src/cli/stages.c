/* treefall stages: the option tables as text. */
#include <stdio.h>
#include <string.h>

#include "src/cli/reference.h"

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

/* `map` is the option whose members these are, or NULL. */
static tf_status print_options(const tf_option *options, const char *map, tf_error *error)
{
    for (const tf_option *option = options; option && option->name; option++) {
        tf_text kind = {0}, details = {0};
        tf_describe_option(option, &kind);
        tf_explain_option(options, option, &details);
        const bool failed = kind.failed || details.failed;
        if (!failed) {
            printf("    %s%s%s (%s)\n", map ? map : "", map ? "." : "", option->name, kind.data);
            print_wrapped(8, details.data);
        }
        tf_text_free(&kind);
        tf_text_free(&details);
        TF_TRY(failed ? TF_OUT_OF_MEMORY(error) : print_options(option->members, option->name, error));
    }
    return TF_OK;
}

static tf_status print_topic(const tf_topic *topic, tf_error *error)
{
    const bool is_other = topic->model && topic->model != tf_models[0];
    printf("%s%s%s\n", topic->name ? topic->name : "(top level)", is_other ? ", with model: " : "",
           is_other ? topic->model->name : "");
    print_wrapped(2, topic->help);
    TF_TRY(print_options(topic->options, NULL, error));
    printf("\n");
    return TF_OK;
}

static tf_status execute(const tf_arguments *arguments, tf_error *error)
{
    tf_nearest wanted = {.word = arguments->operand};
    tf_topic topic;
    for (size_t k = 0; tf_topic_at(k, &topic); k++) {
        if (wanted.word && topic.name)
            tf_nearest_offer(&wanted, topic.name);
        if (!wanted.word || (topic.name && strcmp(wanted.word, topic.name) == 0))
            TF_TRY(print_topic(&topic, error));
    }
    if (wanted.word && wanted.best && strcmp(wanted.word, wanted.best) != 0)
        return TF_REFUSE(error, "there is no stage '%s'%s", wanted.word, tf_nearest_hint(&wanted).text);
    return TF_OK;
}

const tf_command tf_stages_command = {
    .name = "stages",
    .operand = "[NAME]",
    .help = "List every stage and option, with its type, range and default.",
    .flags = "",
    .execute = execute,
};
