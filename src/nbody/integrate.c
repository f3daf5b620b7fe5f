/* The integrate stage: kick-drift-kick leapfrog, with one step for all bodies or with block steps. */
#include <stdio.h>

#include "src/engine/resume.h"
#include "src/nbody/comoving.h"
#include "src/nbody/leapfrog.h"
#include "src/nbody/passes.h"
#include "src/nbody/satellites.h"
#include "src/nbody/universe.h"

/* With a shared step the criterion for steps only leads to a warning, so it is seldom evaluated. */
enum { STEPS_BETWEEN_CHECKS = 64 };

typedef struct integrate {
    int64_t levels;
    double eta, length;
    int scheme;

    tf_level_choice choice;
    int64_t passes, steps_of_bodies, deepest_used;
    bool has_warned;
    tf_satellite_watch satellites;
} integrate;

enum { CORRECTED, PLAIN };
static const char *const schemes[] = {[CORRECTED] = "corrected", [PLAIN] = "plain", NULL};

static const tf_option options[] = {
    {TF_INTEGER(integrate, levels), .default_text = "1", .cosmological_default = "auto", .min = 1,
     .max = TF_MAX_LEVELS, .word_for_max = "auto", .may_change = true,
     .help = "Each body takes time.step, or a half, a quarter, ... of it, down to time.step / 2^(levels - "
             "1). With 1, all share one step. auto goes as deep as the bodies want, up to the limit."},
    {TF_REAL(integrate, eta, TF_PURE), .default_text = "0.025", .cosmological_default = "0.012",
     .is_positive = true, .may_change = true,
     .help = "A body wants a step no longer than sqrt(2 eta length / |acceleration|)."},
    {TF_REAL(integrate, length, TF_LENGTH), .is_positive = true, .if_unset = "the body's softening length",
     .help = "The length in that rule. Block steps need it for bodies that have no softening."},
    {TF_CHOICE(integrate, scheme, schemes), .default_text = "corrected", .cosmological_default = "plain",
     .help = "Of block steps. corrected applies the rule at both ends of a step, keeps heavy bodies "
             "in pace with their neighbours, and corrects each change of step. plain does none of that. A "
             "run that began as plain, as all did in version 1.0.0, stays so."},
    {0},
};

static tf_status configure(tf_stage *stage, tf_run *run, tf_error *error)
{
    integrate *self = stage->section.values;
    tf_nbody *nbody = run->state;
    const bool had_levels = tf_resumes_column(run, TF_LEVELS_COLUMN);
    if (had_levels && !tf_resumes_column(run, TF_HISTORIES_COLUMN) && !tf_given(&stage->section, "scheme"))
        self->scheme = PLAIN;
    if (self->scheme == CORRECTED) /* it takes all of the run's steps to be equal */
        TF_TRY(tf_refuse_in_universe(run, stage, "scheme", error));
    nbody->levels = (tf_levels){.count = (int)self->levels,
                                .are_used = self->levels > 1 || had_levels || tf_is_cosmological(run)};
    nbody->eta = self->eta;
    nbody->step_length = self->length;
    return TF_OK;
}

/* The acceleration that moves a body by about the rule's length in a whole step. */
static double typical_acceleration(const integrate *self, const tf_run *run)
{
    const tf_nbody *nbody = run->state;
    double length = self->length;
    for (int type = 0; type < TF_TYPES; type++)
        length = fmax(length, nbody->softening.value[type]);
    return (length > 0 ? length : 1) / run->clock.dt / run->clock.dt;
}

static void plan_levels(integrate *self, tf_run *run)
{
    tf_levels *levels = &((tf_nbody *)run->state)->levels;
    const bool is_held = tf_resumes_column(run, TF_LEVELS_COLUMN);
    tf_store_add(&run->store, (tf_column){{TF_LEVELS_COLUMN}, TF_UINT8, 0, &levels->of_row});
    tf_keep_if(run, is_held, "integrate", "bodies_by_level",
               (tf_array){TF_INT64, TF_MAX_LEVELS, .data = levels->bodies});
    tf_keep_if(run, is_held, "integrate", "passes", (tf_array){TF_INT64, 1, .data = &self->passes});
    tf_keep_if(run, is_held, "integrate", "steps_of_bodies",
               (tf_array){TF_INT64, 1, .data = &self->steps_of_bodies});
    tf_keep_if(run, is_held, "integrate", "deepest_used",
               (tf_array){TF_INT64, 1, .data = &self->deepest_used});
    tf_plan_passes(run);
    if (self->scheme == CORRECTED) {
        tf_store_add(&run->store,
                     (tf_column){{TF_HISTORIES_COLUMN}, TF_FLOAT32, 4, &levels->histories.of_row});
        levels->histories.unit = typical_acceleration(self, run);
    }
}

static tf_status plan(tf_stage *stage, tf_run *run, tf_error *error)
{
    integrate *self = stage->section.values;
    tf_nbody *nbody = run->state;
    const tf_levels *levels = &nbody->levels;
    self->choice =
        (tf_level_choice){.levels = levels->count, .length = self->length, .G = run->pipeline->units.G};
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
    if (tf_has_levels(levels))
        plan_levels(self, run);
    return tf_plan_satellites(&self->satellites, stage, run, error);
}

static tf_status kick_and_drift(tf_stage *stage, tf_run *run, tf_error *error)
{
    const tf_nbody *nbody = run->state;
    run->stride = tf_levels_stride(&nbody->levels);
    if (tf_is_cosmological(run))
        tf_begin_comoving_pass(run);
    if (nbody->passes.kind == TF_SPARSE_PASS)
        return tf_begin_sparse_pass(run, error);
    return tf_leap(run, tf_phase_at(run, run->clock.tick + run->stride) - tf_phase_at(run, run->clock.tick),
                   error);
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
           tf_step_words(&run->clock, ldexp(fabs(run->clock.dt), 1 - self->choice.levels)).text, levels.text,
           ldexp(1, wanted - self->choice.levels));
}

/* Under block steps this makes the closing kicks too. */
static tf_status choose_levels(integrate *self, tf_run *run, tf_error *error)
{
    TF_TRY(tf_catch_up(run, error));
    tf_nbody *nbody = run->state;
    tf_levels *levels = &nbody->levels;
    tf_level_report report;
    self->choice.motion = tf_motion_of(run);
    self->choice.classes = nbody->classes;
    self->choice.softenings = nbody->softenings;
    const double step = tf_step_for_rule(run);
    const bool closes = tf_has_levels(levels) && tf_clock_has_moved(&run->clock);
    self->choice.per_length = 2 * self->eta / (step * step);
    self->choice.kick = closes && !tf_is_cosmological(run) ? step / 2 : 0;
    if (closes && tf_is_cosmological(run))
        TF_TRY(tf_close_comoving_steps(run, error));
    if (levels->histories.of_row && nbody->has_self_gravity)
        self->choice.per_mean_mass = (double)nbody->total / nbody->mass;
    TF_TRY(tf_report_levels(run->device, &self->choice, &report, error));
    const tf_motion *counted = &self->choice.motion;
    for (int level = counted->rows ? counted->activity.lowest : 0; level < TF_MAX_LEVELS; level++)
        levels->bodies[level] = report.bodies[level];
    levels->too_fast = report.too_fast;
    int64_t deepest_wanted = report.deepest_wanted;
    TF_TRY(tf_comm_allreduce(run->comm, TF_SUM, levels->bodies, TF_MAX_LEVELS, error));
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
        if (!tf_has_levels(&nbody->levels))
            nbody->arrears.closing_kick = run->clock.dt / 2;
        self->passes++;
        self->steps_of_bodies += nbody->total - tf_idle_at(&nbody->levels, run->clock.tick);
        self->deepest_used = TF_MAX(self->deepest_used, tf_activity_at(&nbody->levels, run->stride).lowest);
    }
    const bool checks =
        !self->has_warned && run->clock.steps > 0 && run->clock.step % STEPS_BETWEEN_CHECKS == 0;
    if (tf_has_levels(&nbody->levels) || checks)
        TF_TRY(choose_levels(self, run, error));
    if (run->clock.tick == 0)
        TF_TRY(tf_watch_satellites(&self->satellites, run, error));
    return tf_choose_next_pass(run, error);
}

static bool carries_over(const tf_stage *stage, const tf_run *run)
{
    return ((const tf_nbody *)run->state)->passes.kind != TF_FULL_PASS;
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
               tf_step_words(&run->clock, ldexp(fabs(run->clock.dt), -(int)self->deepest_used)).text);
    return TF_OK;
}

static void release(tf_stage *stage, tf_run *run)
{
    tf_finder_free(&((integrate *)stage->section.values)->satellites.finder);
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
    .release = release,
    .looks = looks,
    .carries_over = carries_over,
};
