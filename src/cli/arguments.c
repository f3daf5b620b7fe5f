/* From a command line to a command's arguments. */
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "src/cli/cli.h"

enum { FLAG_BASE = 256, HELP = 'h' };

void tf_print_usage(const tf_command *command)
{
    printf("usage: treefall %s %s%s\n\n%s\n%s", command->name, command->operand,
           *command->flags ? " [FLAGS]" : "", command->help, *command->flags ? "\n" : "");
    for (const tf_flag *flag = tf_next_flag(command, NULL); flag; flag = tf_next_flag(command, flag))
        printf("  --%s %-*s %s\n", flag->name, (int)(22 - strlen(flag->name)), flag->value ? flag->value : "",
               flag->help);
}

static tf_status read_flag(const tf_flag *flag, const char *value, tf_arguments *arguments, tf_error *error)
{
    if (flag->value && !*value)
        return TF_REFUSE(error, "needs a value: %s", flag->value);
    return flag->read(flag, value, (char *)arguments + flag->offset, error);
}

/* getopt accepts abbreviations, which a flag added later would make ambiguous under users' scripts. */
static bool is_spelt_out(const tf_flag *flag, const char *word)
{
    return strncmp(word + 2, flag->name, strlen(flag->name)) == 0;
}

static tf_status read_operand(const tf_command *command, const char *word, tf_arguments *arguments,
                              tf_error *error)
{
    if (arguments->operand || !*command->operand)
        return TF_REFUSE(error, "'%s' is one word too many; see treefall %s --help", word, command->name);
    arguments->operand = word;
    return TF_OK;
}

static tf_status refuse_flag(const tf_command *command, const char *word, tf_error *error)
{
    return TF_REFUSE(error, "%s has no flag %s; see treefall %s --help", command->name, word, command->name);
}

tf_status tf_parse_arguments(const tf_command *command, int argc, char **argv, tf_arguments *arguments,
                             tf_error *error)
{
    arguments->ranks = arguments->nodes = 1;
    arguments->gpus = -1;
    const tf_flag *flags[TF_MAX_FLAGS];
    struct option known[TF_MAX_FLAGS + 2] = {{"help", no_argument, NULL, HELP}};
    int count = 0;
    for (const tf_flag *flag = tf_next_flag(command, NULL); flag; flag = tf_next_flag(command, flag)) {
        known[count + 1] = (struct option){flag->name, flag->value ? required_argument : no_argument, NULL,
                                           FLAG_BASE + count};
        flags[count++] = flag;
    }
    /* The leading '-' returns operands in place, as code 1, and the ':' leaves the messages to us. */
    for (int word = optind, code; (code = getopt_long(argc, argv, "-:h", known, NULL)) != -1; word = optind) {
        const tf_flag *flag = code >= FLAG_BASE ? flags[code - FLAG_BASE] : NULL;
        if (code == HELP)
            arguments->help = true;
        else if (code == 1)
            TF_TRY(read_operand(command, optarg, arguments, error));
        else if (code == ':')
            return TF_REFUSE(error, "%s needs a value", argv[word]);
        else if (!flag || !is_spelt_out(flag, argv[word]))
            return refuse_flag(command, argv[word], error);
        else
            TF_TRY(tf_in_context(read_flag(flag, optarg, arguments, error), error, "--%s", flag->name));
    }
    while (optind < argc) /* after "--" */
        TF_TRY(read_operand(command, argv[optind++], arguments, error));
    if (command->needs_operand && !arguments->operand && !arguments->help)
        return TF_REFUSE(error, "usage: treefall %s %s", command->name, command->operand);
    return TF_OK;
}

tf_status tf_load_pipeline(tf_pipeline *pipeline, const tf_arguments *arguments, tf_error *error)
{
    const tf_pipeline_request request = {arguments->operand, arguments->output, arguments->overrides,
                                         tf_models};
    return tf_pipeline_load(pipeline, &request, error);
}
