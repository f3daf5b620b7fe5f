/* The analyse stage's profiles and modes. A component's disc is its bodies of type 2, or else all of it. */
#include <stdio.h>
#include <stdlib.h>

#include "src/nbody/observers/analyse.h"

enum { DISC_TYPE = 2, MODE_VALUES = sizeof(tf_mode) / sizeof(double) };

static size_t row_bytes(const tf_analyse *self)
{
    const size_t state = sizeof(tf_body) + 3 * sizeof(double);
    return self->profiles.count > 0 ? state + 2 * sizeof(tf_force) : self->modes.count > 0 ? state : 0;
}

static tf_status name_modes(tf_analyse *self, tf_error *error)
{
    tf_text_add(&self->mode_header, "time");
    for (const double *m = self->modes.values; m < self->modes.values + self->modes.count; m++) {
        if (*m != floor(*m) || (m > self->modes.values && *m <= m[-1]))
            return TF_REFUSE(error, "expected whole numbers, each above the one before");
        tf_text_add(&self->mode_header, ",strength_%g,radius_%g,phase_%g,pattern_speed_%g", *m, *m, *m, *m);
    }
    tf_text_add(&self->mode_header, "\n");
    return tf_text_status(&self->mode_header, error);
}

tf_status tf_plan_structure(tf_stage *stage, tf_run *run, tf_error *error)
{
    tf_analyse *self = stage->section.values;
    const tf_bins *bins = &self->profiles;
    const double column_bytes = 20 * (double)tf_clock_outputs(&run->clock, self->when);
    if (bins->outer > 0 && bins->inner >= bins->outer)
        return tf_blame(TF_REFUSE(error, "inner must be less than outer"), &stage->section, "profiles",
                        error);
    TF_TRY(tf_blame(name_modes(self, error), &stage->section, "modes", error));
    for (tf_component_log *log = self->logs; log < self->logs + self->log_count; log++) {
        if (self->modes.count > 0)
            tf_add_table(log, run, TF_MODE_TABLE, self->mode_header.data,
                         column_bytes * (double)(1 + MODE_VALUES * self->modes.count));
        if (bins->count == 0)
            continue;
        tf_word owner;
        snprintf(owner.text, sizeof owner.text, "profile.%s", log->name);
        tf_add_table(log, run, TF_PROFILE_TABLE, "time," TF_PROFILE_COLUMNS "\n",
                     column_bytes * (double)(bins->count * TF_PROFILE_VALUES));
        TF_KEEP_ARRAY(run, owner.text, "range", log->range);
    }
    run->host_bytes += run->store.capacity * row_bytes(self);
    return TF_OK;
}

tf_status tf_start_structure(tf_stage *stage, tf_run *run, tf_error *error)
{
    tf_analyse *self = stage->section.values;
    const tf_nbody *nbody = run->state;
    const size_t rows = run->store.capacity;
    tf_motion *copy = &self->on_host;
    if (row_bytes(self) == 0)
        return TF_OK;
    copy->bodies = aligned_alloc(TF_DEVICE_ALIGNMENT, tf_aligned(rows * row_bytes(self)));
    if (!copy->bodies)
        return TF_OUT_OF_MEMORY(error);
    tf_force *forces = (tf_force *)(copy->bodies + rows);
    const bool has_forces = self->profiles.count > 0;
    copy->force = has_forces && nbody->force ? forces : NULL;
    copy->external = has_forces && nbody->external ? forces + rows : NULL;
    copy->velocities = (double *)(has_forces ? forces + 2 * rows : forces);
    return TF_OK;
}

static tf_status download(const tf_motion *copy, const tf_run *run, tf_error *error)
{
    const tf_nbody *nbody = run->state;
    const size_t rows = nbody->count;
    if (copy->force)
        TF_TRY(tf_download(run->device, (void *)copy->force, nbody->force, rows * sizeof(tf_force), error));
    if (copy->external)
        TF_TRY(tf_download(run->device, copy->external, nbody->external, rows * sizeof(tf_force), error));
    TF_TRY(tf_download(run->device, copy->bodies, nbody->bodies, rows * sizeof(tf_body), error));
    return tf_download(run->device, copy->velocities, nbody->velocities, 3 * rows * sizeof(double), error);
}

/* The populations must be neighbours, as those of one component are. */
static void take_rows(tf_listed_bodies *set, const tf_component_finder *finder, int first, int last)
{
    set->rows = finder->rows + finder->first[first];
    set->count = finder->first[last + 1] - finder->first[first];
}

static void list_bodies(const tf_analyse *self, const tf_run *run, const tf_component_log *log,
                        tf_listed_bodies *set, tf_listed_bodies *disc)
{
    const tf_populations *populations = &((const tf_nbody *)run->state)->populations;
    int first = populations->count, last = 0, discs = 0, of_disc = 0;
    for (int p = 0; p < populations->count; p++) {
        if (log->component != TF_ANY && populations->component[p] != log->component)
            continue;
        first = TF_MIN(first, p);
        last = p;
        of_disc = populations->type[p] == DISC_TYPE ? p : of_disc;
        discs += populations->type[p] == DISC_TYPE;
    }
    *set = (tf_listed_bodies){self->on_host,
                              .weight = log->found.mass > 0 ? tf_weight_by_mass() : tf_weight_by_number(1),
                              .axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, .comm = run->comm};
    memcpy(set->centre, log->found.centre, sizeof set->centre);
    memcpy(set->velocity, log->found.velocity, sizeof set->velocity);
    take_rows(set, &self->finder, first, last);
    *disc = *set;
    if (discs == 1)
        take_rows(disc, &self->finder, of_disc, of_disc);
}

static tf_status write_profile(tf_bins bins, tf_component_log *log, const tf_listed_bodies *set,
                               const tf_listed_bodies *disc, double time, tf_error *error)
{
    if (log->range[1] == 0) {
        log->range[1] = bins.outer > 0 ? bins.outer : fmax(log->edge > 0 ? log->edge : 1, 2 * bins.inner);
        log->range[0] =
            bins.inner > 0 ? bins.inner : fmin(fmax(log->core, 1e-6 * log->range[1]), log->range[1] / 2);
    }
    double rows[TF_MAX_BINS][TF_PROFILE_VALUES];
    TF_TRY(tf_measure_profile(set, disc, &(tf_bins){bins.count, log->range[0], log->range[1]}, rows, error));
    for (int k = 0; k < bins.count; k++) {
        double row[1 + TF_PROFILE_VALUES] = {time};
        memcpy(row + 1, rows[k], sizeof rows[k]);
        TF_TRY(tf_csv_add(&log->tables[TF_PROFILE_TABLE], row, TF_COUNT(row), error));
    }
    return TF_OK;
}

static tf_status write_modes(const tf_list *modes, tf_component_log *log, const tf_listed_bodies *disc,
                             double time, tf_error *error)
{
    double row[TF_MAX_CSV_COLUMNS] = {time};
    for (size_t k = 0; k < modes->count; k++) {
        tf_mode mode;
        TF_TRY(tf_measure_mode(disc, (int)modes->values[k], log->reach + DBL_MIN, &mode, error));
        memcpy(row + 1 + k * MODE_VALUES, &mode, sizeof mode);
    }
    return tf_csv_add(&log->tables[TF_MODE_TABLE], row, 1 + modes->count * MODE_VALUES, error);
}

tf_status tf_write_structure(tf_analyse *self, tf_run *run, tf_error *error)
{
    const double time = tf_clock_time(&run->clock);
    if (row_bytes(self) == 0)
        return TF_OK;
    TF_TRY(download(&self->on_host, run, error));
    for (tf_component_log *log = self->logs; log < self->logs + self->log_count; log++) {
        tf_listed_bodies set, disc;
        list_bodies(self, run, log, &set, &disc);
        TF_TRY(tf_align_with_spin(&disc, log->reach, error));
        if (self->profiles.count > 0)
            TF_TRY(write_profile(self->profiles, log, &set, &disc, time, error));
        if (self->modes.count > 0)
            TF_TRY(write_modes(&self->modes, log, &disc, time, error));
    }
    return TF_OK;
}
