/* The analyse stage: a CSV file for each component, with its centre, bound mass and Lagrangian radii. */
#include <stdio.h>
#include <stdlib.h>

#include "src/analysis/halo.h"
#include "src/nbody/init.h"
#include "src/nbody/nbody.h"

typedef struct component_log {
    tf_word name;
    tf_csv csv;
    int64_t total, own_of_type[TF_TYPES];
} component_log;

typedef struct analyse {
    double every;
    tf_list percent;

    tf_list shares;
    tf_text header;
    component_log logs[TF_MAX_STAGES];
    size_t log_count;
    tf_halo_finder finder;
    uint32_t *members; /* scratch: the rows of each component in turn */
    uint32_t *on_host; /* the same, and then each row's population */
} analyse;

static const tf_option options[] = {
    {TF_INTERVAL(analyse, every), .may_change = true, .if_unset = "the first and the last moment only",
     .help = "The time between rows."},
    {TF_LIST_OF(analyse, percent, TF_PURE), .default_text = "[10, 50, 90]", .min = 1e-6, .max = 100,
     .help = "The percentages of the mass whose radii are wanted."},
    {0},
};

static tf_status configure(tf_stage *stage, tf_run *run, tf_error *error)
{
    tf_nbody *nbody = run->state;
    nbody->needs_populations = nbody->builds_trees = true;
    for (tf_stage *other = run->pipeline->stages; other->kind; other++)
        if (other->kind == &tf_init_stage)
            TF_TRY(tf_check_file_name(other, error));
    return TF_OK;
}

static void add_log(analyse *self, tf_run *run, const char *name, const int64_t *count_of_type)
{
    const double row_bytes = 20 * (10 + (double)self->percent.count);
    component_log *added = &self->logs[self->log_count++];
    snprintf(added->name.text, sizeof added->name.text, "component_%s.csv", name);
    added->csv = (tf_csv){.name = added->name.text, .header = self->header.data};
    added->total = tf_count_all(count_of_type);
    tf_word owner;
    snprintf(owner.text, sizeof owner.text, "analyse.%s", name);
    tf_run_add_csv(run, owner.text, &added->csv);
    run->disk_bytes += row_bytes * (double)tf_clock_outputs(&run->clock, self->every);
}

static tf_status plan(tf_stage *stage, tf_run *run, tf_error *error)
{
    analyse *self = stage->section.values;
    const tf_nbody *nbody = run->state;
    if (stage->is_added && run->is_resuming &&
        !tf_ids_tell_components(&nbody->populations, nbody->components, nbody->component_count))
        return TF_REFUSE_AT(stage->section.location, error,
                            "%s cannot be added to this run, since its checkpoints may not say which init "
                            "each body came from. Give each init consecutive IDs, or have %s from the start",
                            stage->section.name, stage->section.name);
    tf_text_add(&self->header, "time,centre_x,centre_y,centre_z,velocity_x,velocity_y,velocity_z,bound_mass,"
                               "bound_fraction,bound_radius_50");
    for (size_t k = 0; k < self->percent.count; k++) {
        if (k > 0 && self->percent.values[k] <= self->percent.values[k - 1])
            return TF_REFUSE_AT(tf_location_of(&stage->section, "percent"), error,
                                "%s.percent: each must be above the one before", stage->section.name);
        tf_text_add(&self->header, ",radius_%s", tf_number(self->percent.values[k]).text);
        self->shares.values[self->shares.count++] = self->percent.values[k] / 100;
    }
    if (self->percent.count > 0 && self->percent.values[self->percent.count - 1] < 1)
        tf_say(&run->log, TF_WARNING,
               "%s.percent asks only for radii within 1%% of the mass: half of it is 50",
               stage->section.name);
    tf_text_add(&self->header, "\n");
    TF_TRY(tf_text_status(&self->header, error));

    for (const tf_component *named = nbody->components; named < nbody->components + nbody->component_count;
         named++)
        add_log(self, run, named->name, named->count_of_type);
    if (self->log_count == 0)
        add_log(self, run, "all", nbody->count_of_type);
    size_t most = 0;
    for (size_t k = 0; k < self->log_count; k++)
        most = TF_MAX(most, TF_MIN((size_t)self->logs[k].total, run->store.capacity));
    TF_DECLARE(&run->arena, "members", TF_SCRATCH, self->members, run->store.capacity);
    run->host_bytes += run->store.capacity * (sizeof *self->on_host + 1);
    return tf_halo_finder_declare(&self->finder, (uint32_t)most, &nbody->solver.options, &run->arena, error);
}

/* Neighbouring rows mostly have one population. */
static uint32_t end_of_run(const uint8_t *of_row, uint32_t row, uint32_t count)
{
    const uint8_t population = of_row[row];
    while (row < count && of_row[row] == population)
        row++;
    return row;
}

/* Lists the rows by population, which is by component and then by type. Without named components, the one log
 * has the rows of none. */
static void sort_rows(analyse *self, const tf_nbody *nbody, const uint8_t *of_row, uint32_t *members)
{
    const tf_populations *populations = &nbody->populations;
    uint32_t next[TF_MAX_POPULATIONS + 1] = {0};
    const uint32_t count = nbody->count;
    for (uint32_t row = 0, end = 0; row < count; row = end) {
        end = end_of_run(of_row, row, count);
        next[of_row[row] + 1] += end - row;
    }
    for (int p = 0; p < populations->count; p++) {
        const size_t log = nbody->component_count > 0 ? populations->component[p] : 0;
        if (log != TF_NO_COMPONENT)
            self->logs[log].own_of_type[populations->type[p]] = next[p + 1];
        next[p + 1] += next[p];
    }
    for (uint32_t row = 0; row < count;) {
        const uint32_t end = end_of_run(of_row, row, count);
        uint32_t *slot = members + next[of_row[row]];
        next[of_row[row]] += end - row;
        while (row < end)
            *slot++ = row++;
    }
}

static tf_status start(tf_stage *stage, tf_run *run, tf_error *error)
{
    analyse *self = stage->section.values;
    self->on_host = calloc(run->store.capacity + 1, sizeof *self->on_host + 1);
    return self->on_host ? TF_OK : TF_OUT_OF_MEMORY(error);
}

static tf_status list_members(analyse *self, const tf_run *run, tf_error *error)
{
    const tf_nbody *nbody = run->state;
    uint8_t *populations = (uint8_t *)(self->on_host + run->store.capacity);
    if (nbody->populations.of_row)
        TF_TRY(tf_download(run->device, populations, nbody->populations.of_row, nbody->count, error));
    sort_rows(self, nbody, populations, self->on_host);
    return tf_upload(run->device, self->members, self->on_host, nbody->count * sizeof *self->on_host, error);
}

static tf_status add_row(const analyse *self, component_log *component, double time, const tf_halo *found,
                         const double *radii, tf_error *error)
{
    const double *x = found->centre, *v = found->velocity;
    double row[TF_MAX_CSV_COLUMNS] = {time,
                                      x[0],
                                      x[1],
                                      x[2],
                                      v[0],
                                      v[1],
                                      v[2],
                                      found->bound_mass,
                                      found->mass > 0 ? found->bound_mass / found->mass : 0,
                                      found->bound_radius};
    size_t count = 10;
    for (size_t k = 0; k < self->shares.count; k++)
        row[count++] = radii[k];
    return tf_csv_add(&component->csv, row, count, error);
}

static bool is_due(const tf_stage *stage, const tf_run *run)
{
    const analyse *self = stage->section.values;
    return tf_clock_is_due(&run->clock, self->every);
}

static tf_status step(tf_stage *stage, tf_run *run, tf_error *error)
{
    analyse *self = stage->section.values;
    const tf_nbody *nbody = run->state;
    if (!is_due(stage, run))
        return TF_OK;

    TF_TRY(list_members(self, run, error));
    tf_subset subset = {tf_motion_of(run), &run->store, nbody->softenings, self->members,
                        .law = nbody->solver.options.law};
    for (component_log *component = self->logs; component < self->logs + self->log_count; component++) {
        tf_halo found;
        double radii[TF_MAX_LIST];
        subset.classes = tf_classes_of(nbody, component->own_of_type);
        subset.total = component->total;
        TF_TRY(
            tf_in_context(tf_find_halo(&self->finder, &subset, self->shares.values, self->shares.count,
                                       &found, radii, error),
                          error,
                          nbody->has_self_gravity
                              ? "%s"
                              : "%s takes its softening from a force stage, so add tree and force before it",
                          stage->section.name));
        TF_TRY(tf_run_open_outputs(run, error));
        TF_TRY(add_row(self, component, tf_clock_time(&run->clock), &found, radii, error));
        subset.rows += tf_count_all(component->own_of_type);
    }
    return TF_OK;
}

static void release(tf_stage *stage, tf_run *run)
{
    analyse *self = stage->section.values;
    free(self->on_host);
    tf_text_free(&self->header);
    tf_halo_finder_free(&self->finder);
}

const tf_stage_kind tf_analyse_stage = {
    .name = "analyse",
    .help = "Writes the density centre, the bound mass and the Lagrangian radii of each named init to "
            "component_NAME.csv. If none has a name, all bodies are one component, named all.",
    .options = options,
    .size = sizeof(analyse),
    .only_observes = true,
    .reads = {TF_USE_BODIES},
    .follows = {TF_USE_VELOCITIES},
    .configure = configure,
    .plan = plan,
    .start = start,
    .step = step,
    .looks = is_due,
    .release = release,
};
