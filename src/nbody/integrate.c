/* The integrate stage: kick-drift-kick leapfrog, with one step for all bodies or with block steps. */
#include <stdio.h>

#include "src/nbody/nbody.h"

/* A shared step needs the bodies' wishes only for a warning, so it seldom asks. */
enum { STEPS_BETWEEN_LOOKS = 64 };

typedef struct integrate {
    int64_t levels;
    double eta, length;

    tf_level_choice choice;
    int64_t passes, steps_of_bodies, deepest_used;
    bool has_warned;
} integrate;

static const tf_option options[] = {
    {TF_INTEGER(integrate, levels), .fallback = "1", .least = 1, .most = TF_MAX_LEVELS,
     .help =
         "Each body takes time.step, or a half, a quarter, ... of it, down to time.step / 2^(levels - 1). "
         "With 1, all share one step."},
    {TF_REAL(integrate, eta, TF_PURE), .fallback = "0.025", .is_positive = true,
     .help = "A body wants a step no longer than sqrt(2 eta length / |acceleration|)."},
    {TF_REAL(integrate, length, TF_LENGTH), .is_positive = true, .if_unset = "the body's softening length",
     .help = "The length in that rule. Block steps need it for bodies that have no softening."},
    {0},
};

static tf_status announce(tf_stage *stage, tf_run *run, tf_error *error)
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
    self->choice = (tf_level_choice){.levels = levels->count, .species = nbody->species};
    TF_DECLARE(&run->arena, "level report", TF_SCRATCH, self->choice.report, 1);
    for (int s = 0; s < nbody->species.count; s++) {
        if (self->length == 0 && nbody->species.softening[s] == 0 && tf_has_levels(levels))
            return TF_REFUSE_AT(
                tf_place_of(&stage->section, "levels"), error,
                "block steps follow from the softening length, and some bodies have none: set "
                "force.softening, or integrate.length to the smallest scale that matters");
        self->choice.bearable[s] =
            tf_bearable_acceleration(nbody, nbody->species.softening[s], run->clock.dt);
    }
    if (tf_has_levels(levels)) {
        TF_DECLARE_STATE(&run->arena, "levels", levels->of_row, TF_UINT8, (size_t)nbody->count, 1);
        TF_KEEP_ARRAY(run, "integrate", "bodies_by_level", levels->bodies);
        TF_KEEP(run, "integrate", "passes", self->passes);
        TF_KEEP(run, "integrate", "steps_of_bodies", self->steps_of_bodies);
        TF_KEEP(run, "integrate", "deepest_used", self->deepest_used);
    }
    return TF_OK;
}

static tf_status advance(const tf_run *run, double drift, tf_error *error)
{
    const tf_motion motion = tf_motion_of(run);
    return tf_kernels_of(run->device)->advance(run->device, &motion, run->clock.dt / 2, drift, error);
}

static tf_status kick_and_drift(tf_stage *stage, tf_run *run, tf_error *error)
{
    run->stride = tf_levels_stride(&((const tf_nbody *)run->state)->levels);
    return advance(run, run->clock.dt * ((double)run->stride / TF_TICKS), error);
}

static void warn_of_long_steps(integrate *self, const tf_run *run, const tf_level_report *report)
{
    if (report->too_fast == 0 || self->has_warned)
        return;
    self->has_warned = true;
    const int wanted = (int)report->deepest_wanted + 1;
    tf_word levels = {""};
    if (wanted <= TF_MAX_LEVELS)
        snprintf(levels.text, sizeof levels.text, "integrate.levels: %d, or ", wanted);
    tf_say(&run->log, TF_WARNING,
           "at time %.6g, %u %s a shorter step than %.6g. That takes %sa time.step %.0f times shorter",
           tf_clock_time(&run->clock), report->too_fast, report->too_fast == 1 ? "body wants" : "bodies want",
           ldexp(run->clock.dt, 1 - self->choice.levels), levels.text,
           ldexp(1, wanted - self->choice.levels));
}

static tf_status choose_levels(integrate *self, const tf_run *run, tf_error *error)
{
    tf_device *device = run->device;
    tf_levels *levels = &((tf_nbody *)run->state)->levels;
    tf_level_report report;
    self->choice.motion = tf_motion_of(run);
    TF_TRY(device->ops->fill(device, self->choice.report, 0, sizeof report, error));
    TF_TRY(tf_kernels_of(device)->choose_levels(device, &self->choice, error));
    TF_TRY(device->ops->download(device, &report, self->choice.report, sizeof report, error));
    for (int level = 0; level < levels->count; level++)
        levels->bodies[level] = report.bodies[level];
    levels->too_fast = report.too_fast;
    warn_of_long_steps(self, run, &report);
    return TF_OK;
}

/* At the starting time there is no step to close. */
static tf_status close_steps(tf_stage *stage, tf_run *run, tf_error *error)
{
    integrate *self = stage->section.values;
    const tf_nbody *nbody = run->state;
    if (tf_clock_has_moved(&run->clock)) {
        TF_TRY(advance(run, 0, error));
        self->passes++;
        self->steps_of_bodies += nbody->count - tf_idle_at(&nbody->levels, run->clock.tick);
        self->deepest_used = TF_MAX(self->deepest_used, tf_activity_at(&nbody->levels, run->stride).lowest);
    }
    const bool looks =
        !self->has_warned && run->clock.steps > 0 && run->clock.step % STEPS_BETWEEN_LOOKS == 0;
    return tf_has_levels(&nbody->levels) || looks ? choose_levels(self, run, error) : TF_OK;
}

static tf_status finish(tf_stage *stage, tf_run *run, tf_error *error)
{
    const integrate *self = stage->section.values;
    const tf_nbody *nbody = run->state;
    if (tf_has_levels(&nbody->levels) && self->passes > 0)
        tf_say(&run->log, TF_NOTE,
               "block steps: %lld passes, %.3g%% of the bodies active in each; the shortest step was %.9g",
               (long long)self->passes,
               100 * (double)self->steps_of_bodies / (double)self->passes / nbody->count,
               ldexp(run->clock.dt, -(int)self->deepest_used));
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
    .announce = announce,
    .plan = plan,
    .begin_step = kick_and_drift,
    .step = close_steps,
    .finish = finish,
};
