#include "src/engine/plan.h"

#include <stdlib.h>

#include "src/engine/checkpoint.h"
#include "src/engine/inputs.h"
#include "src/engine/plan_time.h"
#include "src/engine/resume.h"

tf_status tf_run_plan_time(tf_run *run, tf_error *error)
{
    tf_pipeline *pipeline = run->pipeline;
    run->state = calloc(1, pipeline->model->size);
    if (!run->state)
        return TF_OUT_OF_MEMORY(error);
    TF_TRY(tf_open_inputs(run, error));
    for (tf_stage *stage = pipeline->stages; stage->kind; stage++)
        if (stage->kind->configure)
            TF_TRY(stage->kind->configure(stage, run, error));
    for (tf_stage *stage = pipeline->stages; stage->kind; stage++)
        if (stage->kind->count && !run->is_resuming)
            TF_TRY(stage->kind->count(stage, run, error));
    return tf_plan_clock(run, error);
}

static tf_status plan_stages(tf_run *run, tf_error *error)
{
    tf_pipeline *pipeline = run->pipeline;
    TF_TRY(tf_run_plan_time(run, error));
    TF_TRY(pipeline->model->plan(run, error));
    for (tf_stage *stage = pipeline->stages; stage->kind; stage++) {
        TF_TRY(run->resumed.status); /* a kept value is missing */
        tf_arena_reuse_scratch(&run->arena);
        if (stage->kind->step || stage->kind->begin_step)
            stage->timer = tf_run_add_timer(run, stage->section.name, NULL);
        run->is_planning_added = stage->is_added;
        if (stage->kind->plan)
            TF_TRY(stage->kind->plan(stage, run, error));
    }
    tf_keep_inputs(run);
    return run->resumed.status;
}

tf_status tf_run_plan(tf_run *run, tf_error *error)
{
    const tf_pipeline *pipeline = run->pipeline;
    if (run->ranks > 1 && !pipeline->model->rebalance)
        return TF_REFUSE(
            error,
            "%s: the %s model takes one rank, not %d. It uses one GPU, or the --threads of one process",
            pipeline->path, pipeline->model->name, run->ranks);
    if (run->directory.holds_run && !run->is_fresh)
        TF_TRY(tf_resume_choose(run, error));
    tf_run_add_timer(run, "start-up", NULL);
    TF_TRY(plan_stages(run, error));
    if (run->directory.holds_run && !run->is_fresh && !run->is_resuming)
        tf_say(&run->log, TF_WARNING, "the run in %s ended before its first checkpoint, so it starts over",
               run->directory.path.text);
    TF_TRY(tf_text_status(&run->contents, error));
    run->checkpoints.timer = tf_run_add_timer(run, "checkpoints", NULL);

    const size_t checkpoint = tf_checkpoint_bytes(run);
    run->host_bytes += checkpoint + tf_store_host_bytes(&run->store);
    run->disk_bytes +=
        (double)checkpoint * run->ranks * (run->clock.steps > 0 ? (double)pipeline->checkpoint.keep + 1 : 1);
    const double disk = (double)tf_disk_free_bytes(pipeline->output);
    if (run->disk_bytes > disk && !run->is_complete)
        tf_say(&run->log, TF_WARNING, "the run will write about %s, and only %s are free",
               tf_bytes(run->disk_bytes).text, tf_bytes(disk).text);
    return TF_OK;
}
