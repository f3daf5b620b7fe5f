/* The external stage: adds the force of a potential that the bodies do not change. */
#include "src/nbody/external.h"

#include <stdio.h>

#include "src/nbody/leapfrog.h"
#include "src/nbody/satellites.h"
#include "src/nbody/universe.h"

static tf_status configure(tf_stage *stage, tf_run *run, tf_error *error)
{
    tf_external *self = stage->section.values;
    tf_nbody *nbody = run->state;
    TF_TRY(tf_refuse_in_universe(run, stage, NULL, error));
    static const char *const for_free[] = {"placed_at", "friction"};
    for (size_t k = 0; k < TF_COUNT(for_free); k++)
        if (tf_given(&stage->section, for_free[k]) && !tf_is_free(stage))
            return tf_blame(TF_REFUSE(error, "needs velocity or observed, which set the field free"),
                            &stage->section, for_free[k], error);
    if (tf_is_free(stage) && self->centre.rows > 1)
        return tf_blame(TF_REFUSE(error, "a field whose centre follows a table cannot be free too"),
                        &stage->section, "velocity", error);
    nbody->fields.at[nbody->fields.count++] = &self->field;
    return tf_make_field(stage, run, error);
}

static bool is_first(const tf_external *self, const tf_run *run)
{
    return ((const tf_nbody *)run->state)->fields.at[0] == &self->field;
}

static void warn_of_short_table(const tf_stage *stage, const tf_run *run)
{
    const tf_time_table *centre = &((const tf_external *)stage->section.values)->centre;
    const tf_clock *clock = &run->clock;
    if (centre->rows < 2)
        return;
    const double first = centre->values[0], last = tf_time_table_row(centre, centre->rows - 1)[0],
                 slack = 1e-6 * fabs(clock->dt);
    if (first > fmin(clock->start, clock->end) + slack || last < fmax(clock->start, clock->end) - slack)
        tf_say(&run->log, TF_WARNING,
               "%s.centre covers the times from %s to %s alone, and rests outside them", stage->section.name,
               tf_time_words(clock, first).text, tf_time_words(clock, last).text);
}

static tf_status plan_orbit(tf_stage *stage, tf_run *run, tf_error *error)
{
    tf_external *self = stage->section.values;
    for (const tf_stage *earlier = run->pipeline->stages; earlier < stage; earlier++)
        if (tf_is_free(earlier) && strcmp(earlier->section.name, stage->section.name) == 0)
            return TF_REFUSE_AT(stage->section.location, error,
                                "a second free field needs a name, which its file takes");
    TF_TRY(tf_check_file_name(stage, error));
    tf_word owner;
    snprintf(owner.text, sizeof owner.text, "orbit.%s", stage->section.name);
    snprintf(self->file_name.text, sizeof self->file_name.text, "orbit_%s.csv", stage->section.name);
    self->orbit = (tf_csv){.name = self->file_name.text, .header = "time,x,y,z,vx,vy,vz\n"};
    tf_run_add_csv(run, owner.text, &self->orbit);
    run->disk_bytes += 140 * (double)run->clock.steps;
    return TF_OK;
}

static tf_status plan(tf_stage *stage, tf_run *run, tf_error *error)
{
    tf_external *self = stage->section.values;
    tf_nbody *nbody = run->state;
    if (is_first(self, run))
        tf_store_add(&run->store, (tf_column){{TF_EXTERNAL_FORCE}, TF_FLOAT64, 4, &nbody->external});
    TF_DECLARE(&run->arena, "first broken row", TF_LASTING, self->first_broken, 1);
    if (tf_table_bytes(&self->field) > 0)
        TF_DECLARE(&run->arena, "field's tables", TF_LASTING, self->tables, tf_table_bytes(&self->field));
    warn_of_short_table(stage, run);
    return tf_is_free(stage) ? plan_orbit(stage, run, error) : TF_OK;
}

static tf_status start(tf_stage *stage, tf_run *run, tf_error *error)
{
    const tf_external *self = stage->section.values;
    return tf_upload_tables(run->device, &self->field, self->tables, error);
}

/* Each part is put off until the next, so that the last can go with the drift. */
static tf_status add_parts(tf_stage *stage, tf_run *run, tf_error *error)
{
    const tf_external *self = stage->section.values;
    const tf_field *field = &self->field;
    tf_nbody *nbody = run->state;
    const double time = tf_clock_time(&run->clock);
    const bool changes = nbody->work && tf_field_changes(field);
    size_t offset = 0;
    for (const tf_field_part *part = field->parts; part; offset += part->table_bytes, part = part->next) {
        tf_potential_work work = tf_work_of_part(field, part, time, self->tables, offset);
        work.is_first = is_first(self, run) && part == field->parts;
        work.first_broken = self->first_broken;
        for (int side = 0; changes && side < 2; side++)
            work.rates[side] =
                tf_placement_rate(field, part, time, time + (side ? 1 : -1) * tf_moment_of(run));
        if (changes || work.is_first)
            work.account = tf_account_of(run);
        if (!work.is_first && work.placement.amplitude == 0 && work.rates[0].amplitude == 0 &&
            work.rates[1].amplitude == 0)
            continue;
        TF_TRY(tf_catch_up(run, error));
        nbody->arrears.external = stage;
        nbody->arrears.potential = work;
    }
    return TF_OK;
}

static tf_status write_orbit(tf_external *self, tf_run *run, tf_error *error)
{
    double row[7] = {tf_clock_time(&run->clock)};
    tf_field_state_at(&self->field, row[0], row + 1);
    TF_TRY(tf_run_open_outputs(run, error));
    return tf_csv_add(&self->orbit, row, TF_COUNT(row), error);
}

static tf_status step(tf_stage *stage, tf_run *run, tf_error *error)
{
    tf_external *self = stage->section.values;
    const tf_nbody *nbody = run->state;
    TF_TRY(add_parts(stage, run, error));
    TF_TRY(tf_drag_satellites(run, &self->field, error));
    if (tf_has_levels(&nbody->levels) || !tf_clock_has_moved(&run->clock))
        TF_TRY(tf_catch_up(run, error));
    return self->orbit.name && run->clock.tick == 0 ? write_orbit(self, run, error) : TF_OK;
}

const tf_stage_kind tf_external_stage = {
    .name = "external",
    .help = "Adds a field that the bodies do not change. It may be of any shape, turn, grow, follow a path "
            "or fall freely. The stage may appear several times, and needs no force "
            "stage.",
    .options = tf_external_options,
    .size = sizeof(tf_external),
    .repeats = TF_OFTEN,
    .reads = {TF_USE_BODIES},
    .writes = {TF_USE_FORCES},
    .configure = configure,
    .plan = plan,
    .start = start,
    .step = step,
};
