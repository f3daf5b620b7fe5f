/* Fits the clock to a pipeline's times, and to those of an earlier run. */
#include "src/engine/plan_time.h"

#include <math.h>
#include <stdio.h>

#include "src/engine/resume.h"
#include "src/engine/resume_check.h"

/* The spans from the start on which the steps must land; in a cosmological run, the scale factors. */
typedef struct landings {
    double *values;
    size_t count;
} landings;

static tf_status land_on_all(tf_run *run, double start, double end, const landings *wanted, tf_error *error)
{
    return tf_clock_has_moved(&run->clock)
               ? tf_clock_extend(&run->clock, end, wanted->values, wanted->count, error)
               : tf_clock_fit(&run->clock, start, end, run->pipeline->time.step, wanted->values,
                              wanted->count, error);
}

static tf_times times_in(const tf_section *section, const tf_option *option)
{
    const void *value = (const char *)section->values + option->offset;
    return option->type == TF_OPTION_TIMES
               ? *(const tf_times *)value
               : (tf_times){option->type == TF_OPTION_INTERVAL && tf_applies(section, option), value};
}

static void warn_of_missed(const tf_run *run, const tf_section *section, const tf_option *option)
{
    const tf_times times = times_in(section, option);
    for (size_t k = 0; option->type == TF_OPTION_TIMES && k < times.count; k++)
        if (!tf_clock_covers(&run->clock, times.values[k])) {
            tf_say(&run->log, TF_WARNING, "%s.%s lists %s, which the run does not pass", section->name,
                   option->name, tf_time_words(&run->clock, times.values[k]).text);
            return;
        }
}

static void add_landings(const tf_run *run, const tf_section *section, const tf_option *option,
                         landings *wanted)
{
    const tf_clock *clock = &run->clock;
    const tf_times times = times_in(section, option);
    warn_of_missed(run, section, option);
    for (const double *time = times.values; time < times.values + times.count; time++)
        if (option->type == TF_OPTION_INTERVAL)
            wanted->values[wanted->count++] = *time;
        else if (tf_clock_covers(clock, *time) && tf_clock_span_to(clock, *time) > 1e-6 * fabs(clock->dt))
            wanted->values[wanted->count++] = tf_clock_span_to(clock, *time);
}

/* Takes one option after another, so that a refusal points at the first that does not fit. */
static tf_status fit_clock(tf_run *run, double start, double end, tf_error *error)
{
    tf_pipeline *pipeline = run->pipeline;
    const tf_clock *clock = &run->clock;
    const bool has_moved = tf_clock_has_moved(clock);
    size_t most = 1;
    for (tf_stage *stage = pipeline->stages; stage->kind; stage++)
        for (const tf_option *option = stage->kind->options; option && option->name; option++)
            most += times_in(&stage->section, option).count;
    landings wanted = {tf_document_memory(&pipeline->document, most * sizeof(double))};
    if (!wanted.values)
        return TF_OUT_OF_MEMORY(error);
    TF_TRY(tf_blame(land_on_all(run, start, end, &wanted, error), &pipeline->time_section,
                    has_moved ? "end" : "step", error));
    for (tf_stage *stage = pipeline->stages; stage->kind; stage++)
        for (const tf_option *option = stage->kind->options; option && option->name; option++)
            if (times_in(&stage->section, option).count > 0) {
                add_landings(run, &stage->section, option, &wanted);
                TF_TRY(tf_blame(land_on_all(run, start, end, &wanted, error), &stage->section, option->name,
                                error));
            }
    if (!has_moved && fabs(clock->dt) != pipeline->time.step)
        tf_say(&run->log, TF_NOTE, "the step is %s instead of %s, to land on the end and on every output",
               tf_time_words(clock, fabs(clock->dt)).text, tf_time_words(clock, pipeline->time.step).text);
    return TF_OK;
}

/* The scale factors that an option calls for. Only counts them if there is no room yet. */
static tf_status add_scales(const tf_section *section, const tf_option *option, double start, double end,
                            landings *wanted, tf_error *error)
{
    const tf_times times = times_in(section, option);
    const bool is_interval = option->type == TF_OPTION_INTERVAL && times.count > 0;
    const double count = is_interval ? fmax(log(end / start) / *times.values, 0) : (double)times.count;
    if (count > TF_MAX_SCALE_STEPS)
        return tf_blame(TF_REFUSE(error, "calls for more than %d outputs", TF_MAX_SCALE_STEPS), section,
                        option->name, error);
    for (size_t k = 0; wanted->values && k < (size_t)count; k++)
        wanted->values[wanted->count + k] =
            is_interval ? start * exp((double)(k + 1) * *times.values) : times.values[k];
    wanted->count += (size_t)count;
    return TF_OK;
}

static tf_status list_scales(const tf_pipeline *pipeline, double start, double end, landings *wanted,
                             tf_error *error)
{
    for (const tf_stage *stage = pipeline->stages; stage->kind; stage++)
        for (const tf_option *option = stage->kind->options; option && option->name; option++)
            TF_TRY(add_scales(&stage->section, option, start, end, wanted, error));
    return TF_OK;
}

static tf_status fit_scale_clock(tf_run *run, double start, double end, tf_error *error)
{
    tf_pipeline *pipeline = run->pipeline;
    landings wanted = {0};
    TF_TRY(list_scales(pipeline, start, end, &wanted, error));
    wanted = (landings){tf_document_memory(&pipeline->document, (wanted.count + 1) * sizeof(double))};
    if (!wanted.values)
        return TF_OUT_OF_MEMORY(error);
    TF_TRY(list_scales(pipeline, start, end, &wanted, error));
    TF_TRY(tf_at(
        tf_scale_clock_fit(&run->clock, start, end, pipeline->time.step, wanted.values, wanted.count, error),
        pipeline->time_section.location, error));
    for (const tf_stage *stage = pipeline->stages; stage->kind; stage++)
        for (const tf_option *option = stage->kind->options; option && option->name; option++)
            warn_of_missed(run, &stage->section, option);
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
            moment->time = moment->anchor == TF_AT_START || !tf_given(&stage->section, option->name) ? start
                           : moment->anchor == TF_AT_END                                             ? end
                                                         : moment->time;
        }
}

static void warn_of_early_end(const tf_run *run, double end)
{
    const tf_clock *clock = &run->clock;
    tf_say(&run->log, TF_WARNING,
           "time.end is now %s, which the run has reached; it was stopped on its way to %s. To go on, set "
           "that end again. To close it with a last output, set time.end to %s",
           tf_time_words(clock, end).text, tf_time_words(clock, clock->end).text,
           tf_clock_is_logarithmic(clock)
               ? tf_quantity(clock->scale[1], 14, TF_TIME, clock->units).text
               : tf_end_after(clock, (double)(clock->step + 1) * fabs(clock->dt)).text);
}

/* With a start that the pipeline does not state, the end may have been meant as a duration. */
static tf_status go_backwards(const tf_run *run, double start, double end, tf_error *error)
{
    const tf_section *section = &run->pipeline->time_section;
    const bool is_from_input = !tf_given(section, "start") && start != 0;
    char fact[256];
    snprintf(fact, sizeof fact, "time.end (%s) lies before the start (%s%s)",
             tf_time_words(&run->clock, end).text, tf_time_words(&run->clock, start).text,
             is_from_input ? ", the input file's time" : "");
    if (!run->pipeline->model->is_reversible)
        return TF_REFUSE_AT(tf_location_of(section, "end"), error, "%s", fact);
    tf_say(&run->log, is_from_input ? TF_WARNING : TF_NOTE, "%s, so the run goes backwards", fact);
    return TF_OK;
}

tf_status tf_plan_clock(tf_run *run, tf_error *error)
{
    tf_pipeline *pipeline = run->pipeline;
    const tf_section *section = &pipeline->time_section;
    const bool is_resuming = run->is_resuming, is_cosmological = pipeline->units.is_cosmological;
    run->clock.units = &pipeline->units;
    for (int k = 0; k < TF_CLOCK_VALUES; k++) {
        const tf_clock_value held = tf_clock_value_at(&run->clock, k);
        tf_keep_since(run, held.since, "time", held.name, held.value);
    }
    if (is_cosmological) /* a checkpoint without it is refused below, for its other units */
        tf_keep_if_held(run, "time", "scale", (tf_array){TF_FLOAT64, 2, .data = run->clock.scale});
    const double start = tf_given(section, "start") ? pipeline->time.start
                         : is_resuming              ? run->clock.start
                                                    : run->input_time;
    const double end = tf_given(section, "end") ? pipeline->time.end : start + pipeline->model->default_span;
    if (is_cosmological && start == 0 && !is_resuming)
        return TF_REFUSE_AT(section->location, error, "a cosmological run needs time.start, such as z=63");
    if (end < start && !tf_clock_has_moved(&run->clock) && !is_cosmological)
        TF_TRY(go_backwards(run, start, end, error));
    run->first_end = end;
    tf_keep_since(run, 2, "time", "first_end", (tf_array){TF_FLOAT64, 1, .data = &run->first_end});
    fix_moments(run, start, run->first_end);
    if (is_resuming) { /* pipelines record the step in use, which the one asked for at the start stands for */
        const double step = pipeline->time.step == run->clock.longest && !is_cosmological
                                ? fabs(run->clock.dt)
                                : pipeline->time.step;
        TF_TRY(tf_pipeline_resolve(pipeline, &(tf_time_settings){start, end, step}, &run->resolved, error));
        TF_TRY(tf_check_changes(run, error));
        run->is_complete =
            tf_clock_has_reached(&run->clock, end) && (tf_clock_has_moved(&run->clock) || end == start);
        if (run->is_complete && run->clock.step < run->clock.steps)
            warn_of_early_end(run, end);
        if (run->is_complete)
            return TF_OK;
    }
    TF_TRY((is_cosmological ? fit_scale_clock : fit_clock)(run, start, end, error));
    const tf_time_settings in_use = {start, end, is_cosmological ? run->clock.longest : fabs(run->clock.dt)};
    tf_text_free(&run->resolved);
    TF_TRY(tf_pipeline_resolve(pipeline, &in_use, &run->resolved, error));
    TF_TRY(check_readable(run, error));
    return is_resuming ? TF_OK : tf_check_changes(run, error);
}
