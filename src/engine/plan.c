#include "src/engine/plan.h"

#include <stdlib.h>

#include "src/engine/checkpoint.h"
#include "src/engine/resume.h"
#include "src/engine/resume_check.h"

/* Takes one interval after another, so that a refusal points at the first that does not fit. */
static tf_status fit_clock(tf_run *run, double start, double end, tf_error *error)
{
    tf_pipeline *pipeline = run->pipeline;
    tf_clock *clock = &run->clock;
    const double longest = pipeline->time.step;
    const bool has_moved = tf_clock_has_moved(clock);
    double intervals[TF_MAX_STAGES];
    size_t count = 0;
    if (has_moved)
        TF_TRY(tf_blame(tf_clock_extend(clock, end, intervals, count, error), &pipeline->time_section, "end",
                        error));
    else
        TF_TRY(tf_blame(tf_clock_fit(clock, start, end, longest, intervals, count, error),
                        &pipeline->time_section, "step", error));

    for (tf_stage *stage = pipeline->stages; stage->kind; stage++)
        for (const tf_option *option = stage->kind->options; option && option->name; option++) {
            if (option->type != TF_OPTION_INTERVAL || !tf_applies(&stage->section, option) ||
                count == TF_COUNT(intervals))
                continue;
            intervals[count++] = *(const double *)((const char *)stage->section.values + option->offset);
            const tf_status status = has_moved
                                         ? tf_clock_extend(clock, end, intervals, count, error)
                                         : tf_clock_fit(clock, start, end, longest, intervals, count, error);
            TF_TRY(tf_blame(status, &stage->section, option->name, error));
        }
    if (!has_moved && clock->dt != longest)
        tf_say(&run->log, TF_NOTE, "the step is %s instead of %s, to land on the end and on every output",
               tf_time_words(clock, clock->dt).text, tf_time_words(clock, longest).text);
    return TF_OK;
}

/* A resume reads the resolved pipeline, which is longer than the one that was written. */
static tf_status check_readable(const tf_run *run, tf_error *error)
{
    tf_document document = {0};
    tf_node *root = NULL;
    const tf_status status =
        tf_yaml_parse(&document, run->resolved.data, run->resolved.length, (tf_location){0}, &root, error);
    tf_document_free(&document);
    return tf_in_context(status, error, "%s, with its defaults filled in", run->pipeline->path);
}

static void fix_moments(tf_run *run, double start, double end)
{
    for (tf_stage *stage = run->pipeline->stages; stage->kind; stage++)
        for (const tf_option *option = stage->kind->options; option && option->name; option++) {
            if (option->type != TF_OPTION_MOMENT)
                continue;
            tf_moment *moment = (tf_moment *)((char *)stage->section.values + option->offset);
            moment->time = moment->anchor == TF_AT_START ? start
                           : moment->anchor == TF_AT_END ? end
                                                         : moment->time;
        }
}

static void warn_of_early_end(const tf_run *run, double end)
{
    const tf_clock *clock = &run->clock;
    tf_say(&run->log, TF_WARNING,
           "time.end is now %s, which the run has reached; it was stopped on its way to %s. To close it with "
           "a last output, set time.end to %s",
           tf_time_words(clock, end).text, tf_time_words(clock, clock->end).text,
           tf_end_after(clock, (double)(clock->step + 1) * clock->dt).text);
}

static tf_status plan_time(tf_run *run, tf_error *error)
{
    tf_pipeline *pipeline = run->pipeline;
    const tf_section *section = &pipeline->time_section;
    const bool is_resuming = run->is_resuming;
    run->clock.units = &pipeline->units;
    for (int k = 0; k < TF_CLOCK_VALUES; k++) {
        const tf_clock_value held = tf_clock_value_at(&run->clock, k);
        tf_keep_since(run, held.since, "time", held.name, held.value);
    }
    const double start = tf_given(section, "start") ? pipeline->time.start
                         : is_resuming              ? run->clock.start
                                                    : run->input_time;
    const double end = tf_given(section, "end") ? pipeline->time.end : start + pipeline->model->default_span;
    if (end < start)
        return TF_REFUSE_AT(tf_location_of(section, "end"), error,
                            "time.end (%s) lies before the start (%s%s)",
                            tf_time_words(&run->clock, end).text, tf_time_words(&run->clock, start).text,
                            tf_given(section, "start") || start == 0 ? "" : ", the input file's time");
    run->first_end = end;
    tf_keep_since(run, 2, "time", "first_end", (tf_array){TF_FLOAT64, 1, .data = &run->first_end});
    fix_moments(run, start, run->first_end);
    if (is_resuming) { /* pipelines record the step in use, which the one asked for at the start stands for */
        const double step = pipeline->time.step == run->clock.longest ? run->clock.dt : pipeline->time.step;
        TF_TRY(tf_pipeline_resolve(pipeline, &(tf_time_settings){start, end, step}, &run->resolved, error));
        TF_TRY(tf_check_changes(run, error));
        run->is_complete = tf_clock_has_reached(&run->clock, end);
        if (run->is_complete && run->clock.step < run->clock.steps)
            warn_of_early_end(run, end);
        if (run->is_complete)
            return TF_OK;
    }
    TF_TRY(fit_clock(run, start, end, error));
    tf_text_free(&run->resolved);
    TF_TRY(
        tf_pipeline_resolve(pipeline, &(tf_time_settings){start, end, run->clock.dt}, &run->resolved, error));
    TF_TRY(check_readable(run, error));
    return is_resuming ? TF_OK : tf_check_changes(run, error);
}

static tf_status plan_stages(tf_run *run, tf_error *error)
{
    tf_pipeline *pipeline = run->pipeline;
    for (tf_stage *stage = pipeline->stages; stage->kind; stage++)
        if (stage->kind->configure)
            TF_TRY(stage->kind->configure(stage, run, error));
    for (tf_stage *stage = pipeline->stages; stage->kind; stage++)
        if (stage->kind->count && !run->is_resuming)
            TF_TRY(stage->kind->count(stage, run, error));
    TF_TRY(plan_time(run, error));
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
    run->state = calloc(1, pipeline->model->size);
    if (!run->state)
        return TF_OUT_OF_MEMORY(error);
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
