/* Command-line flags, each stated once. */
#include <ctype.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/cli/cli.h"

static const tf_flag flags[] = {
    {'o', "output", "DIR", "the run directory, instead of the pipeline's"},
    {'s', "set", "KEY=VALUE", "override an option, as in --set force.accuracy=1e-4; may be repeated"},
    {'b', "backend", "auto|cuda|cpu", "where to compute; auto takes the GPU if there is one"},
    {'t', "threads", "N", "CPU threads; the default is OMP_NUM_THREADS, or else all cores"},
    {'w', "max-walltime", "DURATION", "stop in time, with a checkpoint: 12 h, 24:00:00 or 2-00:00:00"},
    {'f', "fresh", NULL, "start anew, moving an earlier run in the directory aside"},
    {'q', "quiet", NULL, "print only warnings and errors"},
    {'n', "bodies", "N", "how many; the default is 2^22 on a GPU and 2^17 on a CPU"},
    {'j', "json", NULL, "print JSON"},
    {'c', "columns", "NAMES", "a table's columns, as in --columns m,x,y,z,vx,vy,vz"},
    {'k', "skip-lines", "N", "lines at the top of a table to pass over"},
    {'T', "time", "DURATION", "the time limit of each job; the default is 24 h"},
    {'p', "partition", "NAME", "the partition to submit to"},
    {'a', "account", "NAME", "the account to charge"},
    {'g', "gpus", "0|1", "GPUs for each rank; the default is 1, or 0 with --backend cpu"},
    {'r', "ranks", "N", "MPI ranks that share the run; the default is 1"},
    {'N', "nodes", "N", "nodes that the ranks are spread over; the default is 1"},
    {'S', "sbatch", "OPTION", "one more #SBATCH line, as in --sbatch=--qos=long; may be repeated"},
    {'W', "sweep", "KEY=A,B,...",
     "a job array with a run for each value; several sweeps give all combinations"},
    {'L', "setup", "COMMAND", "a shell line to run first, as in --setup 'module load hdf5'; may be repeated"},
};

enum { FLAG_BASE = 256, HELP = 'h', MAX_THREADS = 4096 };

const tf_flag *tf_next_flag(const tf_command *command, const tf_flag *flag)
{
    for (flag = flag ? flag + 1 : flags; flag < flags + TF_COUNT(flags); flag++)
        if (strchr(command->flags, flag->letter))
            return flag;
    return NULL;
}

void tf_print_usage(const tf_command *command)
{
    printf("usage: treefall %s %s%s\n\n%s\n%s", command->name, command->operand,
           *command->flags ? " [FLAGS]" : "", command->help, *command->flags ? "\n" : "");
    TF_EACH_FLAG (flag, command)
        printf("  --%s %-*s %s\n", flag->name, (int)(22 - strlen(flag->name)), flag->value ? flag->value : "",
               flag->help);
}

static tf_status read_backend(const char *value, tf_backend *backend, tf_error *error)
{
    static const char *const names[] = {
        [TF_BACKEND_AUTO] = "auto", [TF_BACKEND_CUDA] = "cuda", [TF_BACKEND_CPU] = "cpu"};
    for (size_t i = 0; i < TF_COUNT(names); i++)
        if (strcmp(value, names[i]) == 0) {
            *backend = (tf_backend)i;
            return TF_OK;
        }
    return TF_REFUSE(error, "expected auto, cuda or cpu, not '%s'", value);
}

static tf_status read_count(const char *value, int least, int most, int *count, tf_error *error)
{
    char *end = NULL;
    const double number = strtod(value, &end);
    if (*end || number != floor(number) || number < least || number > most)
        return TF_REFUSE(error, "expected a whole number from %d to %d, not '%s'", least, most, value);
    *count = (int)number;
    return TF_OK;
}

static tf_status append(const char **list, const char *value, tf_error *error)
{
    for (size_t i = 0; i < TF_MAX_REPEATS; i++)
        if (!list[i]) {
            list[i] = value;
            return TF_OK;
        }
    return TF_REFUSE(error, "may be given at most %d times", TF_MAX_REPEATS);
}

/* These go into #SBATCH lines, which have no quoting that could be relied on. */
static tf_status read_slurm_name(const char *value, const char **name, tf_error *error)
{
    *name = value;
    for (; *value; value++)
        if (!isalnum((unsigned char)*value) && !strchr("_-.,+@:/", *value))
            return TF_REFUSE(error, "a Slurm name cannot hold '%c'", *value);
    return TF_OK;
}

static tf_status read_sbatch_option(const char *value, tf_arguments *arguments, tf_error *error)
{
    if (value[0] != '-' || strpbrk(value, "\r\n"))
        return TF_REFUSE(error, "expected one option of sbatch on one line, as in --sbatch=--qos=long");
    return append(arguments->sbatch_options, value, error);
}

static tf_status read_flag(const tf_flag *flag, const char *value, tf_arguments *arguments, tf_error *error)
{
    if (flag->value && !*value)
        return TF_REFUSE(error, "needs a value: %s", flag->value);
    switch (flag->letter) {
    case 'o':
        arguments->output = value;
        return TF_OK;
    case 's':
        return append(arguments->overrides, value, error);
    case 'b':
        return read_backend(value, &arguments->backend, error);
    case 't':
        return read_count(value, 1, MAX_THREADS, &arguments->threads, error);
    case 'n':
        return read_count(value, 2, 2000000000, &arguments->bodies, error);
    case 'w':
        return tf_parse_wall_time(value, &arguments->max_walltime, error);
    case 'T':
        TF_TRY(tf_parse_wall_time(value, &arguments->job_time, error));
        return arguments->job_time <= 1e9 ? TF_OK : TF_REFUSE(error, "'%s' is too long", value);
    case 'p':
        return read_slurm_name(value, &arguments->partition, error);
    case 'a':
        return read_slurm_name(value, &arguments->account, error);
    case 'g':
        arguments->has_gpus = true;
        return tf_in_context(read_count(value, 0, 1, &arguments->gpus, error), error,
                             "a rank uses one GPU at most: see --ranks");
    case 'r':
        return read_count(value, 1, TF_MAX_RANKS, &arguments->ranks, error);
    case 'N':
        return read_count(value, 1, TF_MAX_RANKS, &arguments->nodes, error);
    case 'S':
        return read_sbatch_option(value, arguments, error);
    case 'W':
        return append(arguments->sweeps, value, error);
    case 'L':
        return append(arguments->setup_lines, value, error);
    case 'c':
        arguments->columns = value;
        return TF_OK;
    case 'k':
        return read_count(value, 0, 2000000000, &arguments->skip_lines, error);
    case 'j':
        arguments->json = true;
        return TF_OK;
    case 'f':
        arguments->fresh = true;
        return TF_OK;
    default:
        arguments->quiet = true;
        return TF_OK;
    }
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
    struct option known[TF_COUNT(flags) + 2] = {{"help", no_argument, NULL, HELP}};
    for (size_t i = 0, count = 1; i < TF_COUNT(flags); i++)
        if (strchr(command->flags, flags[i].letter))
            known[count++] = (struct option){flags[i].name, flags[i].value ? required_argument : no_argument,
                                             NULL, FLAG_BASE + (int)i};

    /* The leading '-' returns operands in place, as code 1, and the ':' leaves the messages to us. */
    for (int word = optind, code; (code = getopt_long(argc, argv, "-:h", known, NULL)) != -1; word = optind) {
        const tf_flag *flag = code >= FLAG_BASE ? &flags[code - FLAG_BASE] : NULL;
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
