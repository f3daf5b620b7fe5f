/* One run of a pipeline: what the stages share, and the loop that calls them. */
#ifndef TF_ENGINE_RUN_H
#define TF_ENGINE_RUN_H

#include "src/device/arena.h"
#include "src/engine/checkpoint.h"
#include "src/engine/directory.h"
#include "src/engine/stop.h"
#include "src/io/csv.h"
#include "src/io/hdf5/provenance.h"
#include "src/particles/store.h"
#include "src/pipeline/pipeline.h"

typedef struct tf_sequence tf_sequence;

/* Starts as {.pipeline, .log, .ranks, .team}, and must not move. */
struct tf_run {
    tf_pipeline *pipeline;
    tf_log log;
    int ranks;
    tf_comm *comm; /* NULL on one rank, and in a run that is only planned */
    void *state;   /* the model's */

    double input_time; /* set by a survey; the start, unless the pipeline gives one */
    tf_clock clock;
    double first_end; /* time.end before any extension */
    int64_t stride;   /* the ticks that the pass under way takes */
    tf_text resolved; /* the pipeline, with every option stated */

    tf_rows rows;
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
    tf_csv *csvs[TF_MAX_STAGES];
    tf_sequence *sequences[TF_MAX_STAGES];
    size_t csv_count, sequence_count;
    bool is_fresh, are_outputs_open;
    bool is_complete; /* it had reached the end before this start */
};

typedef struct tf_run_controls {
    bool fresh;
    tf_stop stop;
    void (*on_step)(void *context, const tf_run *run);
    void *context;
} tf_run_controls;

/* Finds out all that can be known without a device, and writes nothing. If the directory was inspected or
 * claimed and holds a run, the plan is that of its continuation. */
TF_STATUS tf_run_plan(tf_run *run, tf_error *error);

/* The most host memory that the planned run needs at one time, besides the arena. */
static inline size_t tf_run_host_bytes(const tf_run *run)
{
    return run->host_bytes > run->loading_bytes ? run->host_bytes : run->loading_bytes;
}

/* Starts or resumes the run, and takes it to its end, or to a checkpoint and TF_STOPPED. The device must
 * outlive the run. */
TF_STATUS tf_run_execute(tf_run *run, tf_device *device, const tf_run_controls *controls, tf_error *error);

/* Every rank comes here, however far it got, and leaves with the same status and message. */
TF_STATUS tf_run_conclude(tf_run *run, tf_status status, tf_error *error);

void tf_run_free(tf_run *run);

/* For stages. */

static inline tf_provenance tf_run_provenance(const tf_run *run)
{
    return (tf_provenance){run->resolved.data, run->device->name, run->clock.step};
}

/* From a plan: adds a line to `contents`. */
void tf_run_list(tf_run *run, const char *what, const char *whose, double count);

/* A row in the closing table, for a part of a stage. */
int tf_run_add_timer(tf_run *run, const char *stage, const char *part);

/* From a plan: has the engine open, sync, roll back and close a CSV file. Its length is kept under `owner`. A
 * pipeline may have as many as it has stages. */
void tf_run_add_csv(tf_run *run, const char *owner, tf_csv *csv);

/* From a plan, for the file of a stage's option `file`. A resumed run does not need it, but one that has
 * changed means that its user expects another run. `*fingerprint` is the stage's, and is kept. */
TF_STATUS tf_run_watch_input(tf_run *run, const tf_stage *stage, const char *path, int64_t *fingerprint,
                             tf_error *error);

/* Comes before any output, on every rank. The first call brings the directory in line with the run's state.
 */
TF_STATUS tf_run_open_outputs(tf_run *run, tf_error *error);

/* For the engine. */

/* Makes a numbered file the run's own, before it is written. Collective. */
TF_STATUS tf_run_name_file(tf_run *run, tf_ledger_entry *own, const tf_numbered *names, int64_t number,
                           tf_path *path, tf_error *error);

/* The start of a part's stamp: a hash of the pipeline, the moment and the rank. It is continued with the
 * part's values, which tell apart runs of one pipeline, while equal runs still give equal files. */
uint64_t tf_run_stamp(const tf_run *run);

#endif
