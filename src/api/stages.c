#include "src/api/stages.h"

#include <stdio.h>
#include <stdlib.h>

#include "kernels/physics/comoving.h"
#include "src/nbody/leapfrog.h"
#include "src/nbody/nbody.h"
#include "src/nbody/universe.h"

static const tf_user_kind *kind_of(const tf_stage *stage)
{
    return (const tf_user_kind *)stage->kind;
}

static tf_status require_options(const tf_stage *stage, tf_error *error)
{
    const tf_user_kind *kind = kind_of(stage);
    for (size_t k = 0; k < kind->option_count; k++)
        if (!tf_applies(&stage->section, &kind->options[k]))
            return TF_REFUSE_AT(stage->section.location, error, "%s needs the option '%s'",
                                stage->section.name, kind->options[k].name);
    return TF_OK;
}

static int64_t fingerprint_of(const char *text)
{
    return text ? (int64_t)(tf_hash(0, text, strlen(text)) >> 1) : 0;
}

/* The pipeline that a resume compares says nothing of the program's code. */
static tf_status watch_definition(const tf_stage *stage, tf_run *run, tf_error *error)
{
    int64_t *kept = ((tf_user_stage *)stage->section.values)->fingerprints;
    const int64_t now[] = {fingerprint_of(kind_of(stage)->header), fingerprint_of(kind_of(stage)->version)};
    size_t earlier = 0; /* potentials of one kind share an owner */
    for (const tf_stage *other = run->pipeline->stages; other < stage; other++)
        earlier += strcmp(other->owner.text, stage->owner.text) == 0;
    if (earlier > 0)
        return TF_OK;
    memcpy(kept, now, sizeof now);
    tf_keep(run, stage->owner.text, "fingerprints", (tf_array){TF_INT64, 2, .data = kept}, NULL);
    TF_TRY(run->resumed.status);
    if (kept[0] != now[0])
        return TF_REFUSE_AT(
            stage->section.location, error,
            "the columns of %s are not those that the run began with: undo that, or start anew",
            stage->section.name);
    if (kept[1] != now[1])
        tf_say(&run->log, TF_WARNING,
               "%s has changed since the checkpoint. The run keeps what it had computed by then",
               stage->kind->name);
    kept[1] = now[1];
    return TF_OK;
}

static tf_status call_user(const tf_stage *stage, tf_run *run, tf_access *access, treefall_call call,
                           tf_error *error)
{
    treefall_run *owner = (treefall_run *)run;
    const treefall_stage *given = &kind_of(stage)->given;
    call.run = owner;
    call.bodies = access->count;
    call.time = tf_clock_time(&run->clock);
    call.G = run->pipeline->units.G;
    call.options = ((const tf_user_stage *)stage->section.values)->options;
    access->role = given->role;
    owner->access = access;
    tf_leave(owner->context, TF_OK);
    const char *message = given->call(given->user, &call);
    tf_enter(owner->context);
    owner->access = NULL;
    if (!message)
        return TF_OK;
    tf_error cause; /* the message may be the context's own */
    tf_error_set(&cause, "%s", message);
    return TF_FAIL(error, "%s: %s", stage->section.name, cause.message);
}

static tf_status configure_stage(tf_stage *stage, tf_run *run, tf_error *error)
{
    ((tf_nbody *)run->state)->has_users_physics |= !stage->kind->only_observes;
    return require_options(stage, error);
}

static tf_status keep_state(const tf_stage *stage, tf_run *run, const char *name, size_t rows, size_t width,
                            double **values, tf_error *error)
{
    if (rows * width == 0)
        return TF_OK;
    run->host_bytes += rows * width * sizeof **values;
    *values = calloc(rows * width, sizeof **values);
    if (!*values)
        return TF_OUT_OF_MEMORY(error);
    tf_keep(run, stage->owner.text, name, (tf_array){TF_FLOAT64, rows, width, .data = *values}, NULL);
    return TF_OK;
}

static tf_status plan_csv(const tf_stage *stage, tf_run *run, tf_error *error)
{
    tf_user_stage *self = stage->section.values;
    const char *name = stage->series_name ? stage->series_name : stage->kind->name;
    snprintf(self->file_name.text, sizeof self->file_name.text, "%s.csv", name);
    static const char *const ours[] = {"component_", "profile_", "modes_", "orbit_"};
    bool is_ours = strcmp(self->file_name.text, TF_DIAGNOSTICS) == 0;
    for (size_t k = 0; k < TF_COUNT(ours); k++)
        is_ours = is_ours || strncmp(name, ours[k], strlen(ours[k])) == 0;
    if (is_ours)
        return TF_REFUSE_AT(stage->section.location, error, "%s is a name for treefall's own files",
                            self->file_name.text);
    self->csv = (tf_csv){.name = self->file_name.text, .header = kind_of(stage)->header};
    tf_run_add_csv(run, stage->owner.text, &self->csv);
    return TF_OK;
}

static tf_status plan_stage(tf_stage *stage, tf_run *run, tf_error *error)
{
    tf_user_stage *self = stage->section.values;
    const tf_user_kind *kind = kind_of(stage);
    TF_TRY(watch_definition(stage, run, error));
    self->last_time = NAN;
    TF_KEEP(run, stage->owner.text, "last_time", self->last_time);
    TF_TRY(keep_state(stage, run, "state", (size_t)kind->given.state_values, 1, &self->state, error));
    TF_TRY(keep_state(stage, run, "body_state", run->store.total, (size_t)kind->given.values_per_body,
                      &self->body_state, error));
    TF_DECLARE(&run->arena, "partial totals", TF_SCRATCH, self->parts, TF_TOTAL_PARTS);
    return kind->header ? plan_csv(stage, run, error) : TF_OK;
}

static tf_status weigh(const tf_stage *stage, tf_run *run, tf_error *error)
{
    tf_nbody *nbody = run->state;
    const tf_totals_sum request = {{nbody->count, nbody->bodies},
                                   tf_weight_by_mass(),
                                   .radius = INFINITY,
                                   .parts = ((const tf_user_stage *)stage->section.values)->parts};
    tf_totals totals;
    TF_TRY(tf_sum_totals(run->device, &request, &totals, error));
    const double mass = totals.sum[TF_TOTAL_MASS];
    if (!isfinite(mass) || (mass == 0) != (nbody->mass == 0))
        return TF_FAIL(error, "%s: the total mass cannot go from %g to %g", stage->section.name, nbody->mass,
                       mass);
    nbody->mass = mass;
    return TF_OK;
}

/* At a whole step, the stages that make the tree and the forces can simply be called again. */
static tf_status renew_forces(const tf_stage *after, tf_run *run, tf_error *error)
{
    for (tf_stage *stage = run->pipeline->stages; stage < after; stage++)
        if (tf_writes(stage->kind, TF_USE_TREE) || tf_writes(stage->kind, TF_USE_FORCES)) {
            TF_TRY(tf_switch_timer(run->device, stage->timer, error));
            TF_TRY(stage->kind->step(stage, run, error));
            TF_TRY(tf_catch_up(run, error));
        }
    return tf_switch_timer(run->device, after->timer, error);
}

static bool is_due(const tf_stage *stage, const tf_run *run)
{
    const tf_user_stage *self = stage->section.values;
    return tf_clock_is_due(&run->clock, tf_or_every_step(&run->clock, self->when));
}

static tf_status step_stage(tf_stage *stage, tf_run *run, tf_error *error)
{
    tf_user_stage *self = stage->section.values;
    const tf_user_kind *kind = kind_of(stage);
    if (!is_due(stage, run))
        return TF_OK;
    double row[TF_MAX_CSV_COLUMNS] = {tf_clock_time(&run->clock)};
    for (size_t k = 0; k < kind->column_count; k++)
        row[1 + k] = NAN;
    tf_access access = {.count = (uint32_t)run->store.count};
    const treefall_call call = {.elapsed = isnan(self->last_time) ? 0 : row[0] - self->last_time,
                                .state = self->state,
                                .body_state = self->body_state,
                                .row = row + 1};
    TF_TRY(call_user(stage, run, &access, call, error));
    self->last_time = row[0];
    if (access.outdates_forces) {
        tf_nbody *nbody = run->state;
        const tf_wrapping wrapping = {nbody->bodies, nbody->count, nbody->universe.box};
        TF_TRY(tf_is_cosmological(run) ? run->device->kernels->wrap(run->device, &wrapping, error)
                                       : weigh(stage, run, error));
        TF_TRY(renew_forces(stage, run, error));
    }
    if (!kind->header)
        return TF_OK;
    TF_TRY(tf_run_open_outputs(run, error));
    return tf_csv_add(&self->csv, row, 1 + kind->column_count, error);
}

static void release_stage(tf_stage *stage, tf_run *run)
{
    tf_user_stage *self = stage->section.values;
    free(self->state);
    free(self->body_state);
}

const tf_stage_kind tf_user_stage_calls = {
    .size = sizeof(tf_user_stage),
    .repeats = TF_OFTEN_IF_NAMED,
    .reads = {TF_USE_BODIES},
    .follows = {TF_USE_FORCES, TF_USE_VELOCITIES},
    .configure = configure_stage,
    .plan = plan_stage,
    .step = step_stage,
    .looks = is_due,
    .release = release_stage,
};

static tf_status configure_potential(tf_stage *stage, tf_run *run, tf_error *error)
{
    tf_user_stage *self = stage->section.values;
    tf_nbody *nbody = run->state;
    TF_TRY(tf_refuse_in_universe(run, stage, NULL, error));
    nbody->fields.at[nbody->fields.count++] = &self->place;
    nbody->has_users_physics = true;
    nbody->users_potential = stage->section.name;
    return require_options(stage, error);
}

static bool is_first(const tf_stage *stage, const tf_run *run)
{
    return ((const tf_nbody *)run->state)->fields.at[0] ==
           &((const tf_user_stage *)stage->section.values)->place;
}

static tf_status plan_potential(tf_stage *stage, tf_run *run, tf_error *error)
{
    tf_active_selection *selection = &((tf_user_stage *)stage->section.values)->selection;
    tf_nbody *nbody = run->state;
    TF_TRY(watch_definition(stage, run, error));
    if (is_first(stage, run))
        tf_store_add(&run->store, (tf_column){{TF_EXTERNAL_FORCE}, TF_FLOAT64, 4, &nbody->external});
    if (!tf_has_levels(&nbody->levels))
        return TF_OK;
    selection->workspace_bytes = tf_selection_bytes(nbody->count);
    TF_DECLARE(&run->arena, "active bodies", TF_SCRATCH, selection->chosen, nbody->count);
    TF_DECLARE_BYTES(&run->arena, "selection workspace", TF_SCRATCH, selection->workspace,
                     selection->workspace_bytes);
    return TF_OK;
}

static tf_status step_potential(tf_stage *stage, tf_run *run, tf_error *error)
{
    tf_active_selection *selection = &((tf_user_stage *)stage->section.values)->selection;
    const tf_nbody *nbody = run->state;
    const tf_motion motion = tf_motion_of(run);
    tf_access access = {.count = nbody->count - (uint32_t)tf_idle_at(&nbody->levels, run->clock.tick),
                        .rows = motion.rows,
                        .is_first = is_first(stage, run)};
    if (access.count < motion.count) {
        selection->candidate_count = motion.count;
        selection->activity = motion.activity;
        selection->count = access.count;
        access.rows = selection->chosen;
        TF_TRY(run->device->kernels->select_active(run->device, selection, error));
    }
    TF_TRY(call_user(stage, run, &access, (treefall_call){0}, error));
    return access.has_acceleration && access.has_potential
               ? TF_OK
               : TF_FAIL(error, "%s must set both Acceleration and Potential", stage->section.name);
}

const tf_stage_kind tf_user_potential_calls = {
    .size = sizeof(tf_user_stage),
    .repeats = TF_OFTEN,
    .reads = {TF_USE_BODIES},
    .writes = {TF_USE_FORCES},
    .configure = configure_potential,
    .plan = plan_potential,
    .step = step_potential,
};
