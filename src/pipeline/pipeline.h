/* A pipeline file, read and checked: the model, the settings, and the stages with their options. */
#ifndef TF_PIPELINE_PIPELINE_H
#define TF_PIPELINE_PIPELINE_H

#include "src/cosmology/background.h"
#include "src/pipeline/stage.h"

enum { TF_MAX_STAGES = 48 };

typedef struct tf_time_settings {
    double start, end, step;
} tf_time_settings;

typedef struct tf_checkpoint_settings {
    tf_cadence every;
    int64_t keep;
} tf_checkpoint_settings;

/* The row that every model has among its options at the top level. */
#define TF_OUTPUT_OPTION                                                                                     \
    {                                                                                                        \
        TF_TEXT(tf_pipeline, output), .may_change = true, .if_unset = "runs/ and the pipeline file's stem",  \
                                      .help = "The run directory, relative to the working directory."        \
    }

extern const tf_option tf_time_options[], tf_checkpoint_options[];
extern const char *const tf_unit_keys[]; /* ends with NULL */

/* Starts as {0}, and must not move. */
typedef struct tf_pipeline {
    tf_document document;
    const char *path;
    tf_node *root;
    const tf_model *model;
    tf_units units;
    const char *units_name; /* unless a map gives them; NULL if the model allows no choice */
    tf_cosmology cosmology; /* these two as they are given */
    double box;
    const char *output;
    tf_time_settings time;
    tf_checkpoint_settings checkpoint;
    tf_section settings_section, time_section, checkpoint_section;
    tf_stage stages[TF_MAX_STAGES + 1]; /* ends with one that has no kind */
    size_t stage_count;
} tf_pipeline;

typedef struct tf_pipeline_request {
    const char *path;
    const char *output;            /* replaces the file's, or NULL */
    const char *const *overrides;  /* KEY=VALUE; ends with NULL */
    const tf_model *const *models; /* ends with NULL; the first is the default */
    const char *text;              /* stands for the file's, or NULL */
    bool is_partial;               /* it will not run, so its stages may lack what they read */
} tf_pipeline_request;

TF_STATUS tf_pipeline_load(tf_pipeline *pipeline, const tf_pipeline_request *request, tf_error *error);
void tf_pipeline_free(tf_pipeline *pipeline);

/* The pipeline as YAML with every option stated, in the run's units. The times are passed in, since input
 * files and the clock decide them. */
TF_STATUS tf_pipeline_resolve(tf_pipeline *pipeline, const tf_time_settings *times, tf_text *yaml,
                              tf_error *error);

/* The top-level keys by number: those of every pipeline, then the model's options, then NULL. */
const char *tf_top_key(const tf_model *model, size_t index);

/* In a pipeline's tree; NULL if it has no list of stages. */
const tf_node *tf_first_stage(const tf_node *root);

/* Fills `stages` from the pipeline's tree. */
TF_STATUS tf_read_stages(tf_pipeline *pipeline, const tf_option_context *context, tf_error *error);

/* Applies one KEY=VALUE to a pipeline's tree. A key starts with a top-level key, or with a stage's name or
 * kind, or with "all" for every stage that states the option. */
TF_STATUS tf_apply_override(tf_pipeline *pipeline, const char *override, tf_error *error);

/* The stage with this name of its own, or the only one of this kind. Refuses any other, with the nearest. */
TF_STATUS tf_find_stage(tf_pipeline *pipeline, const char *name, tf_stage **found, tf_error *error);

/* Whether it has only letters, digits, '_' and '-'. */
bool tf_is_plain_name(const char *name);

/* Refuses a stage's name that is too long to be part of a file's. */
TF_STATUS tf_check_file_name(const tf_stage *stage, tf_error *error);

bool tf_writes(const tf_stage_kind *kind, const char *product);

/* Refuses stages that lack what they read, or come before it. */
TF_STATUS tf_check_order(tf_pipeline *pipeline, tf_error *error);

#endif
