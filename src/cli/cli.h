/* The commands of the program. Only this directory prints. */
#ifndef TF_CLI_CLI_H
#define TF_CLI_CLI_H

#include "src/engine/run.h"

enum { TF_MAX_OVERRIDES = 256 };

typedef struct tf_arguments {
    const char *operand; /* or NULL */
    const char *output;
    const char *overrides[TF_MAX_OVERRIDES + 1];
    tf_backend backend;
    int threads;
    bool fresh, quiet, help;
} tf_arguments;

typedef struct tf_command {
    const char *name, *operand, *help;
    bool needs_operand;
    const char *flags; /* the letters of those that it takes: see arguments.c */
    tf_status (*execute)(const tf_arguments *arguments, tf_error *error);
} tf_command;

extern const tf_command tf_run_command, tf_check_command, tf_stages_command;
extern const tf_model *const tf_models[];

/* argv[0] is the command's name. */
TF_STATUS tf_parse_arguments(const tf_command *command, int argc, char **argv, tf_arguments *arguments,
                             tf_error *error);
void tf_print_usage(const tf_command *command);

TF_STATUS tf_load_pipeline(tf_pipeline *pipeline, const tf_arguments *arguments, tf_error *error);

#endif
