/* The commands of the program. Only this directory prints. */
#ifndef TF_CLI_CLI_H
#define TF_CLI_CLI_H

#include "src/api/models.h"
#include "src/engine/run.h"

enum { TF_MAX_FLAGS = 32, TF_MAX_REPEATS = 256 };

typedef struct tf_arguments {
    const char *operand; /* or NULL */
    const char *output;
    const char *overrides[TF_MAX_REPEATS + 1];
    tf_backend backend;
    int threads, bodies, ranks;
    double max_walltime;
    bool fresh, quiet, json, help;
    const char *columns;
    int skip_lines;

    /* For a job script. */
    double job_time;
    const char *partition, *account;
    const char *sbatch_options[TF_MAX_REPEATS + 1], *setup_lines[TF_MAX_REPEATS + 1];
    const char *sweeps[TF_MAX_REPEATS + 1];
    int gpus, nodes; /* the first is -1 unless it is given */
} tf_arguments;

typedef struct tf_command {
    const char *name, *operand, *help;
    bool needs_operand;
    const char *flags; /* the names of those that it takes, with spaces between them */
    tf_status (*execute)(const tf_arguments *arguments, tf_error *error);
} tf_command;

extern const tf_command tf_run_command, tf_check_command, tf_slurm_command, tf_stages_command,
    tf_info_command, tf_bench_command, tf_export_command;

/* Ends with NULL. */
extern const tf_command *const tf_commands[];

typedef struct tf_flag tf_flag;
struct tf_flag {
    const char *name;
    size_t offset; /* in tf_arguments */
    tf_status (*read)(const tf_flag *flag, const char *text, void *into, tf_error *error);
    const char *value; /* as the help shows it; NULL if it takes none */
    const char *help;
    int min, max; /* of a count */
};

/* The flags that a command takes, one after another: NULL starts and ends. */
const tf_flag *tf_next_flag(const tf_command *command, const tf_flag *flag);

/* To standard output, unless making the text failed. */
TF_STATUS tf_print(const tf_text *text, tf_error *error);
void tf_print_error(const tf_error *error);

/* argv[0] is the command's name. */
TF_STATUS tf_parse_arguments(const tf_command *command, int argc, char **argv, tf_arguments *arguments,
                             tf_error *error);
void tf_print_usage(const tf_command *command);

TF_STATUS tf_load_pipeline(tf_pipeline *pipeline, const tf_arguments *arguments, tf_error *error);

/* Loads and plans the pipeline without a device, and hands the plan to `use`. With `in_directory`, the plan
 * is that of a run in the output directory as it is now. */
typedef tf_status tf_plan_user(void *context, tf_run *run, tf_error *error);
TF_STATUS tf_with_plan(const tf_arguments *arguments, bool in_directory, tf_plan_user *use, void *context,
                       tf_error *error);

#endif
