/* The analyse stage: a CSV file for each component, with its centre, bound mass and Lagrangian radii. */
#include "src/nbody/observers/analyse.h"

#include <stdio.h>
#include <stdlib.h>

#include "src/nbody/init.h"
#include "src/nbody/universe.h"

static const tf_option bin_options[] = {
    {.name = "bins",
     .type = TF_OPTION_INTEGER,
     .offset = offsetof(tf_bins, count),
     .default_text = "30",
     .min = 1,
     .max = TF_MAX_BINS,
     .help = "How many, of equal width in ln r."},
    {TF_REAL(tf_bins, inner, TF_LENGTH), .is_positive = true,
     .if_unset = "what holds 0.1% of the component, and 30 bodies, in the first row",
     .help = "Where they begin."},
    {TF_REAL(tf_bins, outer, TF_LENGTH), .is_positive = true, .if_unset = "what holds 99% of it then",
     .help = "Where they end."},
    {0},
};

static const tf_option options[] = {
    TF_SCHEDULE(tf_analyse, true, "rows", TF_AT_BOTH_ENDS),
    {TF_LIST_OF(tf_analyse, percent, TF_PURE), .default_text = "[10, 50, 90]", .min = 1e-6, .max = 100,
     .help = "The percentages of the mass whose radii are wanted."},
    {TF_WORDS(tf_analyse, bound_to), .if_unset = "none",
     .help = "Components that help each one to hold its bodies, as a halo does its stars."},
    {TF_MAP_OF(tf_analyse, profiles, tf_bins, bin_options), .if_unset = "none",
     .help = "Writes densities, dispersions and the rotation curve to profile_NAME.csv."},
    {TF_LIST_OF(tf_analyse, modes, TF_PURE), .min = 1, .max = 12, .if_unset = "none",
     .help = "Writes the strength, the phase and the pattern speed of these azimuthal modes to "
             "modes_NAME.csv. They are whole numbers in rising order, and a bar is 2."},
    {0},
};

static const char *also_reads(const tf_stage *stage)
{
    return tf_given(&stage->section, "profiles") ? TF_USE_FORCES : NULL;
}

static tf_status configure(tf_stage *stage, tf_run *run, tf_error *error)
{
    tf_nbody *nbody = run->state;
    TF_TRY(tf_refuse_in_universe(run, stage, NULL, error));
    nbody->needs_populations = nbody->builds_trees = true;
    for (tf_stage *other = run->pipeline->stages; other->kind; other++)
        if (other->kind == &tf_init_stage)
            TF_TRY(tf_check_file_name(other, error));
    return TF_OK;
}

void tf_add_table(tf_component_log *log, tf_run *run, int table, const char *header, double bytes)
{
    static const char *const files[] = {"component", "profile", "modes"}, *const owners[] = {
                                                                              "analyse", "profile", "modes"};
    tf_word *name = &log->file_names[table], owner;
    snprintf(name->text, sizeof name->text, "%s_%s.csv", files[table], log->name);
    snprintf(owner.text, sizeof owner.text, "%s.%s", owners[table], log->name);
    log->tables[table] = (tf_csv){.name = name->text, .header = header};
    tf_run_add_csv(run, owner.text, &log->tables[table]);
    run->disk_bytes += bytes;
}

/* A table keeps the columns that it began with, and those of version 1.0.0 lack the last three. */
static void add_log(tf_analyse *self, tf_run *run, const char *name, int component,
                    const tf_membership *holders)
{
    tf_component_log *added = &self->logs[self->log_count++];
    *added = (tf_component_log){name, component, *holders, .columns = 13 + self->percent.count};
    tf_add_members(&added->binding, run->state, component);
    tf_add_table(added, run, TF_COMPONENT_TABLE, self->header.data,
                 20 * (double)added->columns * (double)tf_clock_outputs(&run->clock, self->when));
    tf_csv *table = &added->tables[TF_COMPONENT_TABLE];
    const char *directory = run->directory.path.text;
    if (table->bytes > 0 && tf_csv_is_foreign(table, directory) &&
        !tf_csv_is_foreign(&(tf_csv){table->name, self->old_header.data}, directory)) {
        table->header = self->old_header.data;
        added->columns -= 3;
    }
}

static tf_status name_columns(const tf_stage *stage, const tf_run *run, tf_error *error)
{
    tf_analyse *self = stage->section.values;
    tf_text *first = &self->old_header;
    tf_text_add(first, "time,centre_x,centre_y,centre_z,velocity_x,velocity_y,velocity_z,bound_mass,"
                       "bound_fraction,bound_radius_50");
    for (size_t k = 0; k < self->percent.count; k++) {
        if (k > 0 && self->percent.values[k] <= self->percent.values[k - 1])
            return TF_REFUSE_AT(tf_location_of(&stage->section, "percent"), error,
                                "%s.percent: each must be above the one before", stage->section.name);
        tf_text_add(first, ",radius_%s", tf_number(self->percent.values[k]).text);
    }
    if (self->percent.count > 0 && self->percent.values[self->percent.count - 1] < 1)
        tf_say(&run->log, TF_WARNING,
               "%s.percent asks only for radii within 1%% of the mass: half of it is 50",
               stage->section.name);
    TF_TRY(tf_text_status(first, error));
    tf_text_add(&self->header, "%s,bound_velocity_x,bound_velocity_y,bound_velocity_z\n", first->data);
    tf_text_add(first, "\n");
    TF_TRY(tf_text_status(first, error));
    return tf_text_status(&self->header, error);
}

static tf_status plan(tf_stage *stage, tf_run *run, tf_error *error)
{
    tf_analyse *self = stage->section.values;
    const tf_nbody *nbody = run->state;
    TF_TRY(name_columns(stage, run, error));
    tf_membership holders = {0};
    tf_word name;
    for (const char *names = self->bound_to; names && tf_next_word(&names, &name);) {
        int component = 0;
        TF_TRY(tf_blame(tf_find_component(nbody, name.text, &component, error), &stage->section, "bound_to",
                        error));
        tf_add_members(&holders, nbody, component);
    }
    bool lacks_all = nbody->component_count == nbody->inherited_count;
    for (int k = 0; k < (int)nbody->component_count; k++) {
        add_log(self, run, nbody->components[k].name, k, &holders);
        lacks_all = lacks_all && strcmp(nbody->components[k].name, "all") != 0;
    }
    if (lacks_all)
        add_log(self, run, "all", TF_ANY, &holders);
    int64_t most = 0;
    for (size_t k = 0; k < self->log_count; k++)
        most = TF_MAX(most, tf_count_members(nbody, &self->logs[k].binding));
    TF_TRY(tf_plan_structure(stage, run, error));
    return tf_plan_finder(&self->finder, stage, run, most, error);
}

static bool are_same(const tf_membership *one, const tf_membership *other)
{
    return memcmp(one->chosen, other->chosen, sizeof one->chosen) == 0;
}

static tf_status find_centre_and_radii(tf_analyse *self, const tf_run *run, tf_component_log *log,
                                       const tf_membership *own, tf_error *error)
{
    tf_halo_finder *halo = &self->finder.halo;
    TF_TRY(tf_find_members(&self->finder, run, own, &log->found, error));
    TF_TRY(tf_count_halo(halo, &log->found, error));
    for (size_t k = 0; k < self->percent.count; k++)
        log->radii[k] = tf_shells_radius(&halo->shells, self->percent.values[k] / 100);
    log->core = tf_shells_radius(&halo->shells, fmin(fmax(1e-3, 30 / halo->total), 0.5));
    log->reach = tf_shells_radius(&halo->shells, 0.9);
    log->edge = tf_shells_radius(&halo->shells, 0.99);
    return TF_OK;
}

/* Components that are bound to others come second, so that those with one binding share its work. */
static tf_status measure(tf_analyse *self, const tf_run *run, tf_error *error)
{
    tf_component_finder *finder = &self->finder;
    const tf_membership *unbound = NULL;
    TF_TRY(tf_list_rows(finder, run, error));
    for (int round = 0; round < 2; round++)
        for (tf_component_log *log = self->logs; log < self->logs + self->log_count; log++) {
            const tf_membership own = tf_members_of_component(run->state, log->component);
            if (round == 0)
                TF_TRY(find_centre_and_radii(self, run, log, &own, error));
            if (are_same(&own, &log->binding) != (round == 0))
                continue;
            if (!unbound || !are_same(unbound, &log->binding)) {
                tf_halo whole = log->found;
                if (round == 1)
                    TF_TRY(tf_find_members(finder, run, &log->binding, &whole, error));
                TF_TRY(tf_unbind_halo(&finder->halo, &whole, error));
            }
            unbound = round == 1 ? &log->binding : NULL;
            TF_TRY(tf_measure_component(finder, run, &log->binding, log->component, &log->found, &log->bound,
                                        error));
        }
    return TF_OK;
}

static tf_status add_row(const tf_analyse *self, tf_component_log *log, double time, tf_error *error)
{
    const double *x = log->found.centre, *v = log->found.velocity;
    double row[TF_MAX_CSV_COLUMNS] = {
        time, x[0], x[1], x[2], v[0], v[1], v[2], log->bound.mass, log->bound.fraction, log->bound.radius};
    memcpy(row + 10, log->radii, self->percent.count * sizeof *row);
    memcpy(row + 10 + self->percent.count, log->bound.velocity, sizeof log->bound.velocity);
    return tf_csv_add(&log->tables[TF_COMPONENT_TABLE], row, log->columns, error);
}

static bool is_due(const tf_stage *stage, const tf_run *run)
{
    const tf_analyse *self = stage->section.values;
    return tf_clock_is_due(&run->clock, self->when);
}

static tf_status step(tf_stage *stage, tf_run *run, tf_error *error)
{
    tf_analyse *self = stage->section.values;
    if (!is_due(stage, run))
        return TF_OK;
    TF_TRY(measure(self, run, error));
    TF_TRY(tf_run_open_outputs(run, error));
    for (size_t k = 0; k < self->log_count; k++)
        TF_TRY(add_row(self, &self->logs[k], tf_clock_time(&run->clock), error));
    return tf_write_structure(self, run, error);
}

static void release(tf_stage *stage, tf_run *run)
{
    tf_analyse *self = stage->section.values;
    free(self->on_host.bodies);
    tf_text_free(&self->header);
    tf_text_free(&self->old_header);
    tf_text_free(&self->mode_header);
    tf_finder_free(&self->finder);
}

const tf_stage_kind tf_analyse_stage = {
    .name = "analyse",
    .help = "Writes the density centre, the bound mass and the Lagrangian radii of each named init to "
            "component_NAME.csv. If none has a name, all bodies are one component, named all. The components "
            "of a snapshot that an unnamed init reads get their files too.",
    .options = options,
    .size = sizeof(tf_analyse),
    .only_observes = true,
    .reads = {TF_USE_BODIES},
    .follows = {TF_USE_VELOCITIES},
    .also_reads = also_reads,
    .configure = configure,
    .plan = plan,
    .start = tf_start_structure,
    .step = step,
    .looks = is_due,
    .release = release,
};
