#include "src/engine/execute.h"

#include <math.h>
#include <stdlib.h>

#include "config.h"
#include "src/engine/checkpoint.h"
#include "src/engine/plan.h"
#include "src/engine/resume.h"
#include "src/engine/sequence.h"

#ifdef TF_DEBUG
static const bool is_debug_build = true;
#else
static const bool is_debug_build = false;
#endif

static tf_status catch_up(tf_run *run, tf_error *error)
{
    return run->pipeline->model->catch_up ? run->pipeline->model->catch_up(run, error) : TF_OK;
}

/* Only what is found at the starting time can be blamed on the input. */
static tf_status at_this_time(tf_status status, const tf_run *run, tf_error *error)
{
    return status == TF_OK ? TF_OK
                           : tf_in_context(TF_FAILED, error, "at time %s", tf_clock_words(&run->clock).text);
}

static tf_status take_checkpoint(tf_run *run, tf_error *error)
{
    TF_TRY(at_this_time(catch_up(run, error), run, error));
    return tf_checkpoint_take(run, error);
}

tf_status tf_run_checkpoint(tf_run *run, tf_error *error)
{
    TF_TRY(take_checkpoint(run, error));
    return tf_writer_drain(&run->writer, error);
}

/* Makes one of the descriptors'  calls, given by its offset, for every stage that has it. */
static tf_status call_stages(tf_run *run, size_t offset, tf_error *error)
{
    for (tf_stage *stage = run->pipeline->stages; stage->kind; stage++) {
        tf_stage_call *call = *(tf_stage_call *const *)((const char *)stage->kind + offset);
        if (!call)
            continue;
        TF_TRY(tf_switch_timer(run->device, stage->timer, error));
        if (call == stage->kind->step && (!stage->kind->looks || stage->kind->looks(stage, run)))
            TF_TRY(catch_up(run, error));
        if (is_debug_build)
            TF_TRY(tf_arena_spoil_scratch(&run->arena, error));
        TF_TRY(call(stage, run, error));
    }
    return TF_OK;
}

static tf_status step_stages(tf_run *run, tf_error *error)
{
    if (run->comm)
        TF_TRY(run->pipeline->model->rebalance(run, error));
    return call_stages(run, offsetof(tf_stage_kind, step), error);
}

/* A whole step, unless a stage asks for less. */
static tf_status take_pass(tf_run *run, tf_error *error)
{
    run->stride = TF_TICKS;
    TF_TRY(at_this_time(call_stages(run, offsetof(tf_stage_kind, begin_step), error), run, error));
    tf_clock_advance(&run->clock, run->stride);
    TF_TRY(at_this_time(step_stages(run, error), run, error));
    return tf_writer_poll(&run->writer, error);
}

static bool may_pause(const tf_run *run)
{
    for (tf_stage *stage = run->pipeline->stages; stage->kind; stage++)
        if (stage->kind->carries_over && stage->kind->carries_over(stage, run))
            return false;
    return true;
}

/* Makes the state what it is after any step. In a new run that takes one pass through the stages. */
static tf_status begin(tf_run *run, tf_error *error)
{
    const bool is_resuming = run->is_resuming;
    TF_TRY(tf_require_memory(run->device, tf_arena_bytes(&run->arena), tf_run_host_bytes(run), error));
    run->arena.is_scattered = is_debug_build;
    TF_TRY(tf_arena_allocate(&run->arena, run->device, error));
    TF_TRY(tf_store_open(&run->store, error));
    if (!is_resuming) {
        TF_TRY(call_stages(run, offsetof(tf_stage_kind, load), error));
        if (run->pipeline->model->loaded)
            TF_TRY(run->pipeline->model->loaded(run, error));
    }
    TF_TRY(tf_checkpoints_open(run, error));
    if (is_resuming)
        TF_TRY(tf_resume_restore(run, error));
    for (tf_stage *stage = run->pipeline->stages; stage->kind; stage++)
        if (stage->kind->start)
            TF_TRY(stage->kind->start(stage, run, error));
    for (size_t k = 0; k < run->numbered_count; k++)
        TF_TRY(tf_sequence_start(run->numbered[k]->context, error));
    TF_TRY(tf_writer_start(&run->writer, run->comm, error));
    if (!is_resuming)
        TF_TRY(step_stages(run, error));
    return tf_run_open_outputs(run, error);
}

/* Goes on after a failure, and reports the last. */
static tf_status close_csvs(const tf_run *run, tf_error *error)
{
    tf_status status = TF_OK;
    for (size_t k = 0; k < run->csv_count; k++)
        status = tf_csv_close(run->csvs[k], error) == TF_OK ? status : TF_FAILED;
    return status;
}

/* The checkpoint comes last: once it says that the run is complete, nothing may be left to do. */
tf_status tf_run_finish(tf_run *run, tf_error *error)
{
    run->checkpoints.timer = tf_run_add_timer(run, "last output", NULL);
    TF_TRY(tf_switch_timer(run->device, run->checkpoints.timer, error));
    TF_TRY(tf_writer_drain(&run->writer, error));
    TF_TRY(call_stages(run, offsetof(tf_stage_kind, finish), error));
    if (run->pipeline->model->finish)
        TF_TRY(run->pipeline->model->finish(run, error));
    for (size_t k = 0; k < run->numbered_count; k++)
        TF_TRY(tf_sequence_finish(run->numbered[k]->context, error));
    TF_TRY(tf_run_checkpoint(run, error));
    TF_TRY(close_csvs(run, error));
    TF_TRY(tf_switch_timer(run->device, 0, error));
    return run->device->ops->synchronize_timers(run->device, error);
}

static tf_status stop_early(tf_run *run, const char *reason, tf_error *error)
{
    TF_TRY(tf_run_finish(run, error));
    if (tf_rank(run->comm) == 0)
        TF_TRY(tf_stop_acknowledge(run, error));
    tf_error_set(error,
                 "stopped at time %s of %s (%s), with a checkpoint; the same command%s continues the run",
                 tf_clock_words(&run->clock).text, tf_time_words(&run->clock, run->clock.end).text, reason,
                 run->is_fresh ? ", without --fresh," : "");
    return TF_STOPPED;
}

/* Ranks that plan different runs would each wait for what the other never sends. */
static tf_status check_same_plan(const tf_run *run, tf_error *error)
{
    const uint64_t hash = tf_hash(0, run->resolved.data, run->resolved.length);
    int64_t most[] = {(int64_t)(hash >> 1), -(int64_t)(hash >> 1)};
    TF_TRY(tf_comm_allreduce(run->comm, TF_MAXIMUM, most, TF_COUNT(most), error));
    return most[0] == -most[1] ? TF_OK
                               : TF_REFUSE(error, "the ranks were given different pipelines or options, but "
                                                  "they share one run. Start separate runs separately");
}

/* What any rank has seen, all act on. Only rank 0 goes by its clock. */
static tf_status poll_stop_and_checkpoint(tf_run *run, tf_stop *stop, int *reason, bool *is_due,
                                          tf_error *error)
{
    int64_t seen[] = {tf_stop_reason(stop, run), tf_rank(run->comm) == 0 && tf_checkpoint_is_due(run)};
    TF_TRY(tf_comm_allreduce(run->comm, TF_MAXIMUM, seen, TF_COUNT(seen), error));
    *reason = (int)seen[0];
    *is_due = seen[1];
    return TF_OK;
}

tf_status tf_run_start(tf_run *run, tf_device *device, const tf_run_controls *controls, tf_error *error)
{
    run->device = device;
    run->is_fresh = controls->fresh;
    TF_TRY(tf_switch_timer(device, 0, error));
    TF_TRY(tf_directory_claim(&run->directory, run->pipeline->output, run->comm, &run->log, error));
    TF_TRY(tf_run_plan(run, error));
    TF_TRY(check_same_plan(run, error));
    if (run->is_complete) {
        tf_say(&run->log, TF_NOTE,
               "the run in %s is complete: it has reached time %s. A later time.end extends it",
               run->directory.path.text, tf_clock_words(&run->clock).text);
        return tf_h5_close(&run->resumed);
    }
    return begin(run, error);
}

tf_status tf_run_advance(tf_run *run, tf_run_controls *controls, double until, tf_error *error)
{
    for (;; controls->has_moved = true) {
        if (controls->on_step)
            controls->on_step(controls->context, run);
        if (run->clock.step == run->clock.steps)
            return tf_run_finish(run, error);
        if (run->clock.tick == 0 && until != INFINITY && tf_clock_has_reached(&run->clock, until))
            return TF_OK;
        int reason = 0;
        bool is_due = false;
        if (may_pause(run))
            TF_TRY(poll_stop_and_checkpoint(run, &controls->stop, &reason, &is_due, error));
        if (reason)
            return stop_early(run, tf_stop_words(reason), error);
        if (is_due && controls->has_moved)
            TF_TRY(take_checkpoint(run, error));
        TF_TRY(take_pass(run, error));
    }
}

tf_status tf_run_conclude(tf_run *run, tf_status status, tf_error *error)
{
    status = tf_comm_conclude(run->comm, status, error);
    if (run->comm)
        tf_writer_salvage(&run->writer, run->comm);
    return status;
}

void tf_run_free(tf_run *run)
{
    tf_writer_stop(&run->writer);
    tf_checkpoints_close(run);
    tf_error ignored; /* a CSV file is still open only in a run that has failed already */
    (void)!close_csvs(run, &ignored);
    for (size_t k = 0; k < run->numbered_count; k++)
        tf_sequence_release(run->numbered[k]->context);
    if (run->state) {
        for (tf_stage *stage = run->pipeline->stages; stage->kind; stage++)
            if (stage->kind->release)
                stage->kind->release(stage, run);
        if (run->pipeline->model->release)
            run->pipeline->model->release(run);
    }
    tf_store_close(&run->store);
    tf_arena_release(&run->arena);
    tf_directory_release(&run->directory);
    tf_text_free(&run->resolved);
    tf_text_free(&run->contents);
    tf_text_free(&run->inputs.used);
    free(run->state);
}
