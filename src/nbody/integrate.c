/* The integrate stage: kick-drift-kick leapfrog, with one step for all bodies or with block steps. */
#include <stdio.h>

#include "src/nbody/leapfrog.h"
#include "src/nbody/nbody.h"

/* With a shared step the criterion for steps only leads to a warning, so it is seldom evaluated. */
enum { STEPS_BETWEEN_CHECKS = 64 };

typedef struct integrate {
    int64_t levels;
    double eta, length;

    tf_level_choice choice;
    int64_t passes, steps_of_bodies, deepest_used;
    bool has_warned;
} integrate;

static const tf_option options[] = {
    {TF_INTEGER(integrate, levels), .default_text = "1", .min = 1, .max = TF_MAX_LEVELS,
     .help = "Each body takes time.step, or a half, a quarter, ... of it, down to time.step / 2^(levels - "
             "1). With 1, all share one step."},
    {TF_REAL(integrate, eta, TF_PURE), .default_text = "0.025", .is_positive = true,
     .help = "A body wants a step no longer than sqrt(2 eta length / |acceleration|)."},
    {TF_REAL(integrate, length, TF_LENGTH), .is_positive = true, .if_unset = "the body's softening length",
     .help = "The length in that rule. Block steps need it for bodies that have no softening."},
    {0},
};

static tf_status configure(tf_stage *stage, tf_run *run, tf_error *error)
{
    const integrate *self = stage->section.values;
    tf_nbody *nbody = run->state;
    nbody->levels.count = (int)self->levels;
    nbody->eta = self->eta;
    nbody->step_length = self->length;
    return TF_OK;
}

static tf_status plan(tf_stage *stage, tf_run *run, tf_error *error)
{
    integrate *self = stage->section.values;
    tf_nbody *nbody = run->state;
    tf_levels *levels = &nbody->levels;
    self->choice = (tf_level_choice){.levels = levels->count};
    TF_DECLARE(&run->arena, "level report", TF_SCRATCH, self->choice.report, 1);
    for (int type = 0; type < TF_TYPES; type++)
        if (self->length == 0 && tf_takes_given_length(nbody, type) && nbody->softening.value[type] == 0 &&
            tf_has_levels(levels))
            return TF_REFUSE_AT(
                tf_location_of(&stage->section, "levels"), error,
                "block steps follow from the softening length, and some bodies have none: set "
                "force.softening, or integrate.length to the smallest scale that matters");
    if (!tf_given(&run->pipeline->time_section, "end"))
        tf_say(&run->log, TF_WARNING, "time.end is not set, so no step is taken");
    if (tf_has_levels(levels)) {
        tf_store_add(&run->store, (tf_column){{"levels"}, TF_UINT8, 0, &levels->of_row});
        TF_KEEP_ARRAY(run, "integrate", "bodies_by_level", levels->bodies);
        TF_KEEP(run, "integrate", "passes", self->passes);
        TF_KEEP(run, "integrate", "steps_of_bodies", self->steps_of_bodies);
        TF_KEEP(run, "integrate", "deepest_used", self->deepest_used);
    }
    return TF_OK;
}

static tf_status kick_and_drift(tf_stage *stage, tf_run *run, tf_error *error)
{
    run->stride = tf_levels_stride(&((const tf_nbody *)run->state)->levels);
    return tf_leap(run, run->clock.dt / 2, run->clock.dt * ((double)run->stride / TF_TICKS), error);
}

static void warn_of_long_steps(integrate *self, const tf_run *run, int64_t too_fast, int deepest_wanted)
{
    if (too_fast == 0 || self->has_warned)
        return;
    self->has_warned = true;
    const int wanted = deepest_wanted + 1;
    tf_word levels = {""};
    if (wanted <= TF_MAX_LEVELS)
        snprintf(levels.text, sizeof levels.text, "integrate.levels: %d, or ", wanted);
    tf_say(&run->log, TF_WARNING,
           "at time %s, %lld %s a shorter step than %s. That takes %sa time.step %.0f times shorter",
           tf_clock_words(&run->clock).text, (long long)too_fast,
           too_fast == 1 ? "body wants" : "bodies want",
           tf_time_words(&run->clock, ldexp(run->clock.dt, 1 - self->choice.levels)).text, levels.text,
           ldexp(1, wanted - self->choice.levels));
}

static tf_status choose_levels(integrate *self, tf_run *run, tf_error *error)
{
    TF_TRY(tf_catch_up(run, error));
    tf_nbody *nbody = run->state;
    tf_levels *levels = &nbody->levels;
    tf_level_report report;
    self->choice.motion = tf_motion_of(run);
    self->choice.classes = nbody->classes;
    self->choice.softenings = self->length > 0 ? NULL : nbody->softenings;
    self->choice.per_softening = tf_max_acceleration(nbody, 1, run->clock.dt);
    for (int s = 0; s < nbody->classes.count; s++)
        self->choice.max_acceleration[s] =
            tf_max_acceleration(nbody, nbody->classes.softening[s], run->clock.dt);
    TF_TRY(tf_report_levels(run->device, &self->choice, &report, error));
    for (int level = 0; level < levels->count; level++)
        levels->bodies[level] = report.bodies[level];
    levels->too_fast = report.too_fast;
    int64_t deepest_wanted = report.deepest_wanted;
    TF_TRY(tf_comm_allreduce(run->comm, TF_SUM, levels->bodies, (size_t)levels->count, error));
    TF_TRY(tf_comm_allreduce(run->comm, TF_SUM, &levels->too_fast, 1, error));
    TF_TRY(tf_comm_allreduce(run->comm, TF_MAXIMUM, &deepest_wanted, 1, error));
    warn_of_long_steps(self, run, levels->too_fast, (int)deepest_wanted);
    return TF_OK;
}

/* At the starting time there is no step to close. */
static tf_status close_steps(tf_stage *stage, tf_run *run, tf_error *error)
{
    integrate *self = stage->section.values;
    tf_nbody *nbody = run->state;
    if (tf_clock_has_moved(&run->clock)) {
        if (tf_has_levels(&nbody->levels))
            TF_TRY(tf_leap(run, run->clock.dt / 2, 0, error));
        else
            nbody->arrears.closing_kick = run->clock.dt / 2;
        self->passes++;
        self->steps_of_bodies += nbody->total - tf_idle_at(&nbody->levels, run->clock.tick);
        self->deepest_used = TF_MAX(self->deepest_used, tf_activity_at(&nbody->levels, run->stride).lowest);
    }
    const bool checks =
        !self->has_warned && run->clock.steps > 0 && run->clock.step % STEPS_BETWEEN_CHECKS == 0;
    return tf_has_levels(&nbody->levels) || checks ? choose_levels(self, run, error) : TF_OK;
}

/* It catches up by itself, where it must. */
static bool looks(const tf_stage *stage, const tf_run *run)
{
    return false;
}

static tf_status finish(tf_stage *stage, tf_run *run, tf_error *error)
{
    const integrate *self = stage->section.values;
    const tf_nbody *nbody = run->state;
    if (tf_has_levels(&nbody->levels) && self->passes > 0)
        tf_say(&run->log, TF_NOTE,
               "block steps: %lld passes, %.3g%% of the bodies active in each; the shortest step was %s",
               (long long)self->passes,
               100 * (double)self->steps_of_bodies / (double)self->passes / (double)nbody->total,
               tf_time_words(&run->clock, ldexp(run->clock.dt, -(int)self->deepest_used)).text);
    return TF_OK;
}

const tf_stage_kind tf_integrate_stage = {
    .name = "integrate",
    .help = "Moves the bodies by kick-drift-kick leapfrog. Later stages see positions and velocities of one "
            "moment.",
    .options = options,
    .size = sizeof(integrate),
    .reads = {TF_USE_FORCES},
    .writes = {TF_USE_VELOCITIES},
    .configure = configure,
    .plan = plan,
    .begin_step = kick_and_drift,
    .step = close_steps,
    .finish = finish,
    .looks = looks,
};
