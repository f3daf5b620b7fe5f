/* Finds the command, and turns its status into the program's. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "config.h"
#include "src/cli/cli.h"

const tf_command *const tf_commands[] = {
    &tf_run_command,  &tf_check_command, &tf_slurm_command,  &tf_stages_command,
    &tf_info_command, &tf_bench_command, &tf_export_command, NULL};

tf_status tf_print(const tf_text *text, tf_error *error)
{
    TF_TRY(tf_text_status(text, error));
    fwrite(text->data, 1, text->length, stdout);
    return TF_OK;
}

void tf_print_error(const tf_error *error)
{
    fprintf(stderr, "treefall: %s\n", error->message);
}

static void print_commands(FILE *stream)
{
    fprintf(stream, "usage: treefall COMMAND ...\n\n");
    for (size_t i = 0; tf_commands[i]; i++)
        fprintf(stream, "  %-7s %-15s %s\n", tf_commands[i]->name, tf_commands[i]->operand,
                tf_commands[i]->help);
    fprintf(
        stream,
        "\n'treefall COMMAND --help' lists a command's flags, and 'treefall --version' gives the version.\n");
}

static tf_status dispatch(int argc, char **argv, tf_error *error)
{
    if (strcmp(argv[0], "help") == 0 && argc == 2)
        return dispatch(2, (char *[]){argv[1], "--help", NULL}, error);
    if (strcmp(argv[0], "--help") == 0 || strcmp(argv[0], "-h") == 0 || strcmp(argv[0], "help") == 0) {
        print_commands(stdout);
        return TF_OK;
    }
    if (strcmp(argv[0], "--version") == 0) {
        printf("%s (%s, %s)\n", PACKAGE_STRING, TF_CUDA_SUMMARY, TF_MPI_SUMMARY);
        return TF_OK;
    }
    tf_nearest nearest = {.word = argv[0]};
    for (size_t i = 0; tf_commands[i]; i++) {
        tf_nearest_offer(&nearest, tf_commands[i]->name);
        if (strcmp(argv[0], tf_commands[i]->name) != 0)
            continue;
        tf_arguments arguments = {0};
        TF_TRY(tf_parse_arguments(tf_commands[i], argc, argv, &arguments, error));
        if (!arguments.help)
            return tf_commands[i]->execute(&arguments, error);
        tf_print_usage(tf_commands[i]);
        return TF_OK;
    }
    return TF_REFUSE(error, "there is no command '%s'%s", argv[0], tf_nearest_hint(&nearest).text);
}

/* A closed stream would leave its number to the next file that is opened, which would then get the log.
 * Opened for reading, it still fails every write. */
static void occupy_closed_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            (void)!open("/dev/null", O_RDONLY);
}

int main(int argc, char **argv)
{
    occupy_closed_streams();
    if (argc < 2) {
        print_commands(stderr);
        return TF_BAD_INPUT;
    }
    signal(SIGXFSZ, SIG_IGN); /* a file-size limit is then an error like any other */
    tf_h5_prepare_process();
    tf_error error = {""};
    tf_status status = dispatch(argc - 1, argv + 1, &error);
    if (status == TF_OK && (fflush(stdout) != 0 || ferror(stdout)))
        status = TF_FAIL_ERRNO(&error, "cannot write to standard output");
    if (status != TF_OK && *error.message) /* a run on several ranks has spoken already */
        tf_print_error(&error);
    return (int)status;
}
