/* The state of one run of a pipeline. plan.h fills it, and execute.h runs it. */
#ifndef TF_ENGINE_RUN_H
#define TF_ENGINE_RUN_H

#include "src/engine/checkpoint_format.h"
#include "src/engine/directory.h"
#include "src/engine/ledger.h"
#include "src/engine/writer.h"
#include "src/io/csv.h"
#include "src/io/hdf5/provenance.h"
#include "src/particles/store.h"
#include "src/pipeline/pipeline.h"

/* A value on the host that checkpoints hold: see tf_keep. */
enum { TF_MAX_KEPT = 1024 };
typedef struct tf_kept {
    tf_dataset_name name;
    tf_array value;
    const int64_t *rows_in_use; /* NULL: all */
    tf_array copy;              /* the writer's */
} tf_kept;

/* What checkpoint.c needs from one checkpoint to the next. */
typedef struct tf_checkpoints {
    tf_staging staging;
    tf_job job;
    int timer;
    tf_ledger_entry own;
    uint64_t stamp;                 /* of this rank's part of the last one */
    int64_t number;                 /* of the next one */
    tf_path path;                   /* of the last one */
    double last_moment;             /* when the last one was taken, in wall seconds */
    _Atomic double longest_seconds; /* that one took to reach the disk; 0 until one has */
} tf_checkpoints;

/* A stage's numbered files, as outputs.c knows them. */
typedef struct tf_numbered_output {
    tf_ledger_entry own;
    tf_status (*roll_back)(void *context, tf_error *error); /* removes those that are later than the state */
    void *context;
} tf_numbered_output;

/* The files of inputs.c, as a checkpoint has them. */
typedef struct tf_inputs {
    const char *held; /* by the one that is resumed, or NULL */
    tf_text used;     /* by this start */
    int64_t held_bytes, used_bytes, count;
} tf_inputs;

enum { TF_MAX_CSVS = 6 * TF_MAX_STAGES };

/* Starts as {.pipeline, .log, .ranks, .comm}, and must not move. */
struct tf_run {
    tf_pipeline *pipeline;
    tf_log log;
    int ranks;
    tf_comm *comm; /* NULL on one rank, and in a run that is only planned */
    void *state;   /* the model's */

    double input_time; /* set by a `count` call; the start, unless the pipeline gives one */
    tf_clock clock;
    double first_end; /* time.end before any extension */
    int64_t stride;   /* the ticks that the pass under way takes */
    tf_text resolved; /* the pipeline, with every option stated */

    bool is_resuming;
    tf_h5 resumed; /* the checkpoint; open from tf_resume_choose to tf_resume_restore */
    int64_t resumed_number;
    bool is_planning_added; /* a stage that is_added, for which tf_keep restores nothing */
    tf_text earlier;        /* the pipeline of the run that is continued, or started over */

    tf_inputs inputs;
    tf_store store;
    tf_kept kept[TF_MAX_KEPT];
    size_t kept_count;

    tf_arena arena;       /* this rank's, as are the next two */
    size_t host_bytes;    /* needed throughout, besides the arena */
    size_t loading_bytes; /* needed on the host while the initial state is made */
    double disk_bytes;    /* of the whole run */

    tf_text contents; /* what it holds and writes, as lines of YAML comments */

    tf_word timer_names[TF_MAX_TIMERS];
    int timer_count;

    tf_device *device;
    tf_directory directory;
    tf_writer writer;
    tf_checkpoints checkpoints;
    tf_csv *csvs[TF_MAX_CSVS];
    tf_numbered_output *numbered[TF_MAX_STAGES];
    size_t csv_count, numbered_count;
    bool is_fresh, are_outputs_open;
    bool is_complete; /* it had reached the end before this start */
};

/* The most host memory that the planned run needs at one time, besides the arena. */
static inline size_t tf_run_host_bytes(const tf_run *run)
{
    return run->host_bytes > run->loading_bytes ? run->host_bytes : run->loading_bytes;
}

static inline tf_provenance tf_run_provenance(const tf_run *run)
{
    return (tf_provenance){run->resolved.data, run->device->name, run->clock.step};
}

/* From a plan: adds a line to `contents`. */
void tf_run_list(tf_run *run, const char *what, const char *whose, double count);

/* A row in the closing table, for a part of a stage. */
int tf_run_add_timer(tf_run *run, const char *stage, const char *part);

/* From a plan: makes a value on the host part of every checkpoint. A resumed run restores it at once. */
void tf_keep(tf_run *run, const char *owner, const char *name, tf_array value, const int64_t *rows_in_use);

/* Keeps a value that a resumed checkpoint may lack, and then leaves it unchanged. */
void tf_keep_if(tf_run *run, bool is_held, const char *owner, const char *name, tf_array value);

/* Likewise, for any checkpoint that has it. */
void tf_keep_if_held(tf_run *run, const char *owner, const char *name, tf_array value);

/* Keeps a value that checkpoints have held since a format version. An earlier one leaves it unchanged. */
void tf_keep_since(tf_run *run, int version, const char *owner, const char *name, tf_array value);

/* Keeps a value that is restored only on as many ranks as wrote it. */
void tf_keep_for_ranks(tf_run *run, const char *owner, const char *name, tf_array value);

#define TF_TYPE_OF(value) _Generic((value), double : TF_FLOAT64, int64_t : TF_INT64)
#define TF_KEEP(run, owner, name, value)                                                                     \
    tf_keep(run, owner, name, (tf_array){TF_TYPE_OF(value), 1, .data = &(value)}, NULL)
#define TF_KEEP_ARRAY(run, owner, name, values)                                                              \
    tf_keep(run, owner, name, (tf_array){TF_TYPE_OF((values)[0]), TF_COUNT(values), .data = (values)}, NULL)

#endif
