#include "src/api/run.h"

#include <stdlib.h>
#include <string.h>

#include "src/api/models.h"
#include "src/base/host.h"
#include "src/nbody/model.h"

static void tell_progress(void *argument, const tf_run *run)
{
    treefall_run *self = argument;
    treefall_context *context = self->context;
    const double now = tf_wall_seconds(), interval = 0.1;
    if (!context->setup.progress || now < self->next_progress)
        return;
    self->next_progress = now + interval;
    tf_leave(context, TF_OK);
    context->setup.progress(context->setup.user, tf_clock_time(&run->clock),
                            run->clock.steps > 0 ? tf_clock_progress(&run->clock) / (double)run->clock.steps
                                                 : 1);
    tf_enter(context);
}

static void extend_model(treefall_run *self)
{
    size_t count = 0;
    for (const tf_stage_kind *const *kind = tf_nbody_model.stages; *kind; kind++)
        self->kinds[count++] = *kind;
    for (size_t k = 0; k < self->context->stage_count; k++)
        self->kinds[count++] = tf_engine_kind(self->context->stages[k]);
    self->nbody = tf_nbody_model;
    self->nbody.stages = self->kinds;
}

static const char *keep_text(tf_pipeline *pipeline, const char *text)
{
    return tf_document_text(&pipeline->document, text, strlen(text));
}

/* Messages may quote the path and the overrides at any time, so they are copied. */
tf_status tf_load_given(treefall_run *self, const treefall_pipeline *given, bool is_partial, tf_error *error)
{
    tf_pipeline *pipeline = &self->pipeline;
    if (!given->path && !given->text)
        return TF_REFUSE(error, "a pipeline needs a path or a text");
    size_t count = 0;
    while (given->set && given->set[count])
        count++;
    const char **overrides = tf_document_memory(&pipeline->document, (count + 1) * sizeof *overrides);
    for (size_t k = 0; overrides && k < count; k++)
        overrides[k] = keep_text(pipeline, given->set[k]);
    const char *path = keep_text(pipeline, given->path ? given->path : "pipeline");
    if (pipeline->document.failed)
        return TF_OUT_OF_MEMORY(error);
    if (given->output && !*given->output)
        return TF_REFUSE(error, "output must not be empty");
    extend_model(self);
    const tf_model *const models[] = {&self->nbody, tf_models[1], NULL};
    TF_TRY(tf_pipeline_load(
        pipeline, &(tf_pipeline_request){path, given->output, overrides, models, given->text, is_partial},
        error));
    tf_path output; /* the caller may change its working directory while the run is open */
    TF_TRY(tf_path_beside(&output, "pipeline", pipeline->output, error));
    pipeline->output = keep_text(pipeline, output.text);
    return pipeline->output ? TF_OK : TF_OUT_OF_MEMORY(error);
}

static tf_status start(treefall_run *self, const treefall_pipeline *pipeline, tf_error *error)
{
    treefall_context *context = self->context;
    treefall_pipeline given;
    TF_TRY(tf_take_struct(&given, sizeof given, pipeline, "treefall_pipeline", error));
    if (!(given.max_walltime >= 0))
        return TF_REFUSE(error, "max_walltime must not be negative");
    self->run = (tf_run){.pipeline = &self->pipeline, .log = context->log, .ranks = 1};
    self->controls =
        (tf_run_controls){.fresh = given.fresh,
                          .stop = {&context->stop, tf_deadline(tf_wall_seconds(), given.max_walltime)},
                          .on_step = tell_progress,
                          .context = self};
    TF_TRY(tf_load_given(self, &given, false, error));
    TF_TRY(tf_run_start(&self->run, context->device, &self->controls, error));
    self->has_ended = self->run.is_complete;
    return TF_OK;
}

static void free_run(treefall_run *self)
{
    tf_run_free(&self->run);
    tf_pipeline_free(&self->pipeline);
    free(self);
}

int treefall_run_open(treefall_context *context, const treefall_pipeline *pipeline, treefall_run **run)
{
    *run = NULL;
    TF_TRY(tf_require_device(context));
    treefall_run *self = calloc(1, sizeof *self);
    if (!self)
        return TF_OUT_OF_MEMORY(&context->error);
    self->context = context;
    self->is_busy = true;
    tf_enter(context);
    const tf_status status = start(self, pipeline, &context->error);
    self->is_busy = false;
    if (status == TF_OK) {
        *run = self;
        context->users++;
    } else {
        free_run(self);
    }
    return tf_leave(context, status);
}

static tf_status refuse_if_busy(const treefall_run *self)
{
    return self->is_busy ? TF_REFUSE(&self->context->error,
                                     "a run cannot be advanced, saved or closed from within itself")
                         : TF_OK;
}

static tf_status refuse_if_over(const treefall_run *self)
{
    return self->outcome == TF_OK
               ? TF_OK
               : TF_REFUSE(&self->context->error, "the run has %s: close it, and open it again to resume",
                           self->outcome == TF_STOPPED ? "stopped" : "failed");
}

static tf_status advance(treefall_run *self, double until, tf_error *error)
{
    if (isnan(until))
        return TF_REFUSE(error, "the time to advance to is not a number");
    TF_TRY(refuse_if_over(self));
    if (self->has_ended)
        return TF_OK;
    self->is_busy = true;
    self->outcome = tf_run_advance(&self->run, &self->controls, until, error);
    self->is_busy = false;
    self->has_ended = self->outcome != TF_OK || self->run.clock.step == self->run.clock.steps;
    if (self->has_ended)
        self->context->stop = 0;
    return self->outcome;
}

int treefall_run_advance(treefall_run *run, double until)
{
    TF_TRY(refuse_if_busy(run));
    tf_enter(run->context);
    return tf_leave(run->context, advance(run, until, &run->context->error));
}

int treefall_run_checkpoint(treefall_run *run)
{
    TF_TRY(refuse_if_busy(run));
    TF_TRY(refuse_if_over(run));
    if (run->has_ended)
        return TREEFALL_OK;
    tf_enter(run->context);
    run->is_busy = true;
    run->outcome = tf_run_checkpoint(&run->run, &run->context->error);
    run->is_busy = false;
    run->has_ended = run->outcome != TF_OK;
    return tf_leave(run->context, run->outcome);
}

int treefall_run_quantity(treefall_run *run, const char *text, int kind, double *value)
{
    tf_error *error = &run->context->error;
    if (!text || kind < TREEFALL_NUMBER || kind > TREEFALL_VELOCITY)
        return TF_REFUSE(error, "expected a text, and a kind of quantity");
    tf_enter(run->context);
    return tf_leave(run->context,
                    tf_parse_quantity(text, (tf_dimension)kind, &run->pipeline.units, value, error));
}

double treefall_run_time(const treefall_run *run)
{
    return tf_clock_time(&run->run.clock);
}

int treefall_run_is_complete(const treefall_run *run)
{
    return run->has_ended && run->outcome == TF_OK;
}

const char *treefall_run_directory(const treefall_run *run)
{
    return run->pipeline.output;
}

int treefall_run_close(treefall_run *run)
{
    if (!run)
        return TREEFALL_OK;
    TF_TRY(refuse_if_busy(run));
    treefall_context *context = run->context;
    run->is_busy = true;
    tf_enter(context);
    const tf_status status = run->has_ended ? TF_OK : tf_run_finish(&run->run, &context->error);
    free_run(run);
    tf_leave(context, status);
    treefall_close(context);
    return (int)status;
}
