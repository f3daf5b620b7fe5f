/* What the engine knows of a stage and of a model: one constant descriptor each. */
#ifndef TF_PIPELINE_STAGE_H
#define TF_PIPELINE_STAGE_H

#include "src/base/array.h"
#include "src/pipeline/options.h"

typedef struct tf_run tf_run;
typedef struct tf_stage tf_stage;

typedef tf_status tf_stage_call(tf_stage *stage, tf_run *run, tf_error *error);

enum { TF_MAX_USES = 4, TF_MAX_NAME_LENGTH = 24 };

typedef enum tf_repeats {
    TF_ONCE,
    TF_OFTEN,
    TF_OFTEN_IF_NAMED /* all but one need a name, which their files take: see tf_stage.series_name */
} tf_repeats;

typedef struct tf_stage_kind {
    const char *name, *help;
    const tf_option *options;
    size_t size; /* of the struct that holds its options and its state */
    tf_repeats repeats;
    bool only_observes; /* it changes no state, so a resume may add it */

    /* A stage must come after every stage that writes what it reads, and one of those must exist. `follows`
     * asks for the order alone. `also_reads` names a need that depends on the options, or returns NULL. */
    const char *reads[TF_MAX_USES], *follows[TF_MAX_USES], *writes[TF_MAX_USES];
    const char *(*also_reads)(const tf_stage *stage);

    /* All optional, and called in this order. The first three have no device. */
    tf_stage_call *configure; /* tells the model what the plans of other stages depend on */
    tf_stage_call *count;     /* learns how large the initial state is; not in a resumed run */
    tf_stage_call *plan; /* checks its options against the others, and declares its needs and what it keeps */
    tf_stage_call *load; /* makes the initial state; not in a resumed run */
    tf_stage_call *start;      /* the state is on the device */
    tf_stage_call *begin_step; /* before the clock moves on; it may shorten run->stride */
    tf_stage_call *step;       /* at the starting time, and after every move of the clock */
    tf_stage_call *finish;     /* when the run ends or stops, with all output written */
    void (*release)(tf_stage *stage, tf_run *run); /* whatever went before */

    /* Whether the next pass will use a buffer outside the store as the last one left it. A checkpoint holds
     * none, so it waits until no stage says so, which must be by the end of the step. */
    bool (*carries_over)(const tf_stage *stage, const tf_run *run);

    /* Optional: whether its step will look at the state this time. If not, the model need not catch up first.
     */
    bool (*looks)(const tf_stage *stage, const tf_run *run);
} tf_stage_kind;

struct tf_stage {
    const tf_stage_kind *kind;
    tf_section section;      /* its `values` are the stage's own struct */
    const char *series_name; /* its own name if others of its kind write files too; otherwise NULL */
    tf_word owner;           /* of what it keeps in checkpoints */
    int timer;
    bool is_added; /* by a resume: the checkpoint holds nothing of it */
};

typedef struct tf_unit_system {
    const char *name;
    tf_units (*make)(void);
} tf_unit_system;

typedef struct tf_model {
    const char *name;
    const tf_stage_kind *const *stages; /* ends with NULL */
    size_t size;                        /* of the state that its stages share */

    const char *defaults;     /* optional: YAML that stands for whatever a pipeline leaves out */
    bool is_reversible;       /* so that a run may go backwards */
    double default_span;      /* from the start to a time.end that is not given */
    const tf_option *options; /* at the top level; their offsets are in tf_pipeline */
    /* Ends with {0}. The first is the default. If that has no name, a pipeline takes no `units`. */
    const tf_unit_system *unit_systems;

    tf_status (*plan)(tf_run *run, tf_error *error);   /* after the stages' counts, before their plans */
    tf_status (*loaded)(tf_run *run, tf_error *error); /* optional: after their loads */

    /* For a model that several ranks can share: migrates rows, between begin_step and step. */
    tf_status (*rebalance)(tf_run *run, tf_error *error);
    tf_status (*finish)(tf_run *run, tf_error *error); /* optional: after the stages' */

    /* Optional: does the work that its stages have put off, before a step looks at the state or a checkpoint
     * does. */
    tf_status (*catch_up)(tf_run *run, tf_error *error);

    /* Optional: makes some rows of a column that the resumed checkpoint is too old to hold. */
    tf_status (*upgrade)(tf_run *run, const char *column, tf_window rows, void *values);

    /* Optional, for a planned run without a device: warns of what is likely to spoil it. */
    tf_status (*preflight)(tf_run *run, tf_error *error);
    void (*release)(tf_run *run);
} tf_model;

#endif
