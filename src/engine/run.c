#include "src/engine/run.h"

#include <stdlib.h>

#include "config.h"
#include "src/base/host.h"

#ifdef TF_DEBUG
static const bool is_debug_build = true;
#else
static const bool is_debug_build = false;
#endif

static tf_status require_memory(const char *where, size_t needed, size_t available, tf_error *error)
{
    if (needed <= available)
        return TF_OK;
    return TF_REFUSE(
        error, "the run is too large for %s: it needs %zu bytes (%s), and %zu bytes (%s) are free", where,
        needed, tf_bytes((double)needed).text, available, tf_bytes((double)available).text);
}

static tf_status check_memory(tf_run *run, tf_error *error)
{
    size_t on_host = tf_run_host_bytes(run);
    if (run->device->backend == TF_BACKEND_CPU) {
        on_host += tf_arena_bytes(&run->arena);
    } else {
        size_t available = 0;
        TF_TRY(run->device->ops->free_bytes(run->device, &available, error));
        TF_TRY(require_memory("the GPU's memory", tf_arena_bytes(&run->arena), available, error));
    }
    return require_memory("the host's memory", on_host, tf_host_free_bytes(), error);
}

tf_status tf_run_output_path(tf_run *run, const char *name, tf_path *path, tf_error *error)
{
    if (!run->is_recorded) {
        TF_TRY(tf_path_format(path, error, "%s/" TF_RESOLVED_PIPELINE, run->directory.path.text));
        TF_TRY(tf_write_file(path->text, run->resolved.data, run->resolved.length, error));
        run->is_recorded = true;
    }
    return tf_path_format(path, error, "%s/%s", run->directory.path.text, name);
}

/* Makes one of the descriptors' calls, named by its offset, for every stage that has it. */
#define CALL_STAGES(run, call, error) call_stages(run, offsetof(tf_stage_kind, call), error)

static tf_status call_stages(tf_run *run, size_t offset, tf_error *error)
{
    TF_EACH_STAGE (stage, run->pipeline) {
        tf_stage_call *call = *(tf_stage_call *const *)((const char *)stage->kind + offset);
        if (!call)
            continue;
        TF_TRY(run->device->ops->switch_timer(run->device, stage->timer, error));
        if (is_debug_build)
            TF_TRY(tf_arena_spoil_scratch(&run->arena, error));
        TF_TRY(call(stage, run, error));
    }
    return TF_OK;
}

static tf_status take_step(tf_run *run, tf_error *error)
{
    TF_TRY(CALL_STAGES(run, begin_step, error));
    run->clock.step++;
    const tf_status status = CALL_STAGES(run, step, error);
    /* Only what is found at the starting time can be blamed on the input. */
    if (status != TF_OK)
        return tf_in_context(TF_FAILED, error, "at time %s", tf_number(tf_clock_time(&run->clock)).text);
    return tf_writer_poll(&run->writer, error);
}

static tf_status begin(tf_run *run, const tf_run_controls *controls, tf_error *error)
{
    TF_TRY(tf_run_plan(run, error));
    TF_TRY(run->device->ops->switch_timer(run->device, 0, error));
    TF_TRY(check_memory(run, error));
    TF_TRY(tf_directory_claim(&run->directory, run->pipeline->settings.output, controls->fresh, &run->log,
                              error));
    run->arena.is_scattered = is_debug_build;
    TF_TRY(tf_arena_allocate(&run->arena, run->device, error));
    TF_TRY(CALL_STAGES(run, load, error));
    TF_TRY(run->pipeline->model->loaded(run, error));
    TF_EACH_STAGE (stage, run->pipeline)
        if (stage->kind->start)
            TF_TRY(stage->kind->start(stage, run, error));
    TF_TRY(tf_writer_start(&run->writer, error));
    return CALL_STAGES(run, step, error);
}

static tf_status finish(tf_run *run, tf_error *error)
{
    tf_path directory;
    TF_TRY(run->device->ops->switch_timer(run->device, tf_run_add_timer(run, "last output", NULL), error));
    TF_TRY(tf_run_output_path(run, ".", &directory, error));
    TF_TRY(tf_writer_drain(&run->writer, error));
    TF_TRY(CALL_STAGES(run, finish, error));
    TF_TRY(tf_sync(directory.text, error));
    TF_TRY(run->device->ops->switch_timer(run->device, 0, error));
    return run->device->ops->settle_timers(run->device, error);
}

tf_status tf_run_execute(tf_run *run, tf_device *device, const tf_run_controls *controls, tf_error *error)
{
    run->device = device;
    TF_TRY(begin(run, controls, error));
    for (;;) {
        if (controls->on_step)
            controls->on_step(controls->context, run);
        if (run->clock.step == run->clock.steps)
            return finish(run, error);
        TF_TRY(take_step(run, error));
    }
}

void tf_run_free(tf_run *run)
{
    tf_writer_stop(&run->writer);
    if (run->state) {
        TF_EACH_STAGE (stage, run->pipeline)
            if (stage->kind->release)
                stage->kind->release(stage, run);
        run->pipeline->model->release(run);
    }
    tf_arena_release(&run->arena);
    tf_directory_release(&run->directory);
    tf_text_free(&run->resolved);
    free(run->state);
}
