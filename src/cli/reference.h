/* The option tables as a reference, which `stages` and `export` print in their several forms. */
#ifndef TF_CLI_REFERENCE_H
#define TF_CLI_REFERENCE_H

#include "src/cli/cli.h"

typedef struct tf_topic {
    const char *name; /* NULL for the top level */
    const char *help;
    const tf_option *options;
    const tf_model *model; /* if it is a stage */
} tf_topic;

/* The top level, the clock, the checkpoints, and then each model's stages. Returns false after the last. */
bool tf_topic_at(size_t index, tf_topic *topic);

/* Adds an option's help, its default, and what it goes with. */
void tf_explain_option(const tf_option *table, const tf_option *option, tf_text *text);

void tf_write_schema(tf_text *text);
void tf_write_man_page(tf_text *text);
void tf_write_completion(tf_text *text);

#endif
