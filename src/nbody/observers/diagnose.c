/* The diagnose stage: the conserved quantities, as rows of diagnostics.csv. */
#include "src/analysis/totals.h"
#include "src/io/csv.h"
#include "src/nbody/nbody.h"
#include "src/nbody/universe.h"

typedef struct diagnose {
    tf_schedule when;

    tf_totals *parts; /* scratch */
    tf_text header;
    int level_columns; /* the last also counts the levels beyond it */
    tf_csv csv;
    double first_energy, largest_energy_error; /* the first is NaN until there is a row */
    bool has_warned;

    /* In a cosmological run, as of the last step: its scale factor, a K, and the integral of K over a. */
    double expansion[3];
} diagnose;

static const tf_option options[] = {
    TF_SCHEDULE(diagnose, true, "rows", "every step"),
    {0},
};

static tf_status name_columns(diagnose *self, const tf_run *run, int levels, tf_error *error)
{
    const tf_nbody *nbody = run->state;
    const bool has_work = tf_find_column(&run->store.columns, TF_WORK_COLUMN);
    tf_text *header = &self->header;
    tf_text_free(header);
    tf_text_add(header,
                "time,kinetic,potential,total,energy_error,virial_ratio,momentum_x,momentum_y,momentum_z,"
                "angular_momentum_x,angular_momentum_y,angular_momentum_z,centre_x,centre_y,centre_z");
    if (nbody->fields.count > 0)
        tf_text_add(header, ",self_potential,external_potential");
    for (int level = 0; level < levels; level++)
        tf_text_add(header, ",level_%d", level);
    tf_text_add(header, "%s%s%s\n", levels > 0 ? ",too_fast" : "", has_work ? ",work" : "",
                tf_is_cosmological(run) ? ",redshift" : "");
    self->level_columns = levels;
    self->csv = (tf_csv){.name = TF_DIAGNOSTICS, .header = header->data};
    return tf_text_status(header, error);
}

/* integrate.levels may change on a resume, but a table keeps the columns that it began with. */
static tf_status choose_columns(diagnose *self, const tf_run *run, bool goes_on, tf_error *error)
{
    const tf_nbody *nbody = run->state;
    const int wanted = tf_has_levels(&nbody->levels) ? nbody->levels.count : 0;
    const char *directory = run->directory.path.text;
    TF_TRY(name_columns(self, run, wanted, error));
    if (!goes_on || !tf_csv_is_foreign(&self->csv, directory))
        return TF_OK;
    for (int levels = 0; levels <= TF_MAX_LEVELS; levels++) {
        TF_TRY(name_columns(self, run, levels, error));
        if (tf_csv_is_foreign(&self->csv, directory))
            continue;
        if (levels < wanted)
            tf_say(&run->log, TF_NOTE, TF_DIAGNOSTICS " keeps its columns, so %s",
                   levels > 0 ? "its last level counts the deeper ones too" : "it counts no levels");
        return TF_OK;
    }
    return name_columns(self, run, wanted, error);
}

static tf_schedule schedule(const diagnose *self, const tf_run *run)
{
    return tf_or_every_step(&run->clock, self->when);
}

static tf_status plan(tf_stage *stage, tf_run *run, tf_error *error)
{
    diagnose *self = stage->section.values;
    const double row_bytes = 320;
    TF_DECLARE(&run->arena, "partial totals", TF_SCRATCH, self->parts, TF_TOTAL_PARTS);
    TF_TRY(choose_columns(self, run, run->is_resuming && !stage->is_added, error));
    tf_run_add_csv(run, "diagnose", &self->csv);
    self->first_energy = NAN;
    TF_KEEP(run, "diagnose", "first_energy", self->first_energy);
    TF_KEEP(run, "diagnose", "largest_energy_error", self->largest_energy_error);
    if (tf_is_cosmological(run))
        TF_KEEP_ARRAY(run, "diagnose", "expansion", self->expansion);
    run->disk_bytes += row_bytes * (double)tf_clock_outputs(&run->clock, schedule(self, run));
    return TF_OK;
}

/* `scale` is the size of the energy's parts, since their sum may be near 0. */
static void warn_of_energy(diagnose *self, const tf_run *run, double change, double scale)
{
    const tf_nbody *nbody = run->state;
    if (!nbody->work && tf_fields_do_work(nbody))
        return;
    if (self->has_warned || nbody->has_users_physics || fabs(change) <= 0.02 * scale)
        return;
    self->has_warned = true;
    tf_say(&run->log, TF_WARNING,
           "by time %s the energy has changed by %.2g%% of its parts: the steps are too long for some orbits",
           tf_clock_words(&run->clock).text, 100 * fabs(change) / scale);
}

/* Makes the energies physical and the momenta those of p = a^2 dx/dt, and adds the last step to the integral
 * of K. The logarithmic mean is exact for a power of a. */
static void follow_expansion(diagnose *self, double a, double sum[TF_TOTALS])
{
    sum[TF_TOTAL_KINETIC] *= a;
    sum[TF_TOTAL_POTENTIAL] /= a;
    for (int k = TF_TOTAL_MOMENTUM; k < TF_TOTAL_MASS_MOMENT; k++)
        sum[k] *= pow(a, 1.5);
    const double before = self->expansion[1], now = a * sum[TF_TOTAL_KINETIC], growth = log(now / before),
                 mean =
                     isfinite(growth) && fabs(growth) > 1e-4 ? (now - before) / growth : (now + before) / 2;
    if (self->expansion[0] > 0)
        self->expansion[2] += mean * log(a / self->expansion[0]);
    self->expansion[0] = a;
    self->expansion[1] = now;
}

static tf_status add_row(diagnose *self, tf_run *run, const double sum[TF_TOTALS], tf_error *error)
{
    const tf_nbody *nbody = run->state;
    const double kinetic = sum[TF_TOTAL_KINETIC], own = sum[TF_TOTAL_POTENTIAL],
                 external = sum[TF_TOTAL_EXTERNAL_POTENTIAL];
    const double energy = kinetic + (own + external);
    if (!isfinite(energy))
        return TF_FAIL(error, "the total energy is beyond the range of float64");
    /* Layzer and Irvine's constant is a (K + W) plus the integral of K over a. W starts out positive, so it
     * cannot be the only scale. */
    const double a = tf_is_cosmological(run) ? self->expansion[0] : 1,
                 conserved = a * energy + self->expansion[2] - sum[TF_TOTAL_WORK];
    if (isnan(self->first_energy))
        self->first_energy = conserved;
    const double scale = tf_is_cosmological(run) ? a * fmax(fabs(own), kinetic) : fabs(self->first_energy),
                 energy_error =
                     conserved == self->first_energy ? 0 : (conserved - self->first_energy) / scale;
    self->largest_energy_error = fmax(self->largest_energy_error, fabs(energy_error));

    warn_of_energy(self, run, conserved - self->first_energy, a * (kinetic + fabs(own) + fabs(external)));

    double row[TF_MAX_CSV_COLUMNS] = {tf_clock_time(&run->clock),
                                      kinetic,
                                      own + external,
                                      energy,
                                      energy_error,
                                      2 * kinetic / fabs(own + sum[TF_TOTAL_EXTERNAL_VIRIAL])};
    size_t count = 6;
    for (int k = TF_TOTAL_MOMENTUM; k < TF_TOTALS; k++)
        row[count++] = k < TF_TOTAL_MASS_MOMENT ? sum[k] : sum[k] / sum[TF_TOTAL_MASS];
    if (nbody->fields.count > 0) {
        row[count++] = own;
        row[count++] = external;
    }
    if (self->level_columns > 0) {
        for (int level = 0; level < TF_MAX_LEVELS; level++)
            row[count + (size_t)TF_MIN(level, self->level_columns - 1)] +=
                (double)nbody->levels.bodies[level];
        count += (size_t)self->level_columns;
        row[count++] = (double)nbody->levels.too_fast;
    }
    if (nbody->work)
        row[count++] = sum[TF_TOTAL_WORK];
    if (tf_is_cosmological(run))
        row[count++] = 1 / a - 1;
    return tf_csv_add(&self->csv, row, count, error);
}

static bool is_due(const tf_stage *stage, const tf_run *run)
{
    const diagnose *self = stage->section.values;
    return tf_clock_is_due(&run->clock, schedule(self, run));
}

/* The integral of K takes every step. */
static bool looks(const tf_stage *stage, const tf_run *run)
{
    return is_due(stage, run) || (tf_is_cosmological(run) && run->clock.tick == 0);
}

static tf_status step(tf_stage *stage, tf_run *run, tf_error *error)
{
    diagnose *self = stage->section.values;
    if (!looks(stage, run))
        return TF_OK;
    TF_TRY(tf_run_open_outputs(run, error));
    const tf_nbody *nbody = run->state;
    tf_totals_sum request = {
        tf_motion_of(run), nbody->mass > 0 ? tf_weight_by_mass() : tf_weight_by_number((double)nbody->total),
        .radius = INFINITY, .parts = self->parts, .work = nbody->work};
    if (nbody->fields.count > 0)
        tf_time_table_at(&nbody->fields.at[0]->centre, tf_clock_time(&run->clock), request.potential_centre);
    tf_totals totals;
    TF_TRY(tf_sum_totals(run->device, &request, &totals, error));
    if (tf_is_cosmological(run))
        follow_expansion(self, tf_clock_time(&run->clock), totals.sum);
    return is_due(stage, run) ? add_row(self, run, totals.sum, error) : TF_OK;
}

static tf_status finish(tf_stage *stage, tf_run *run, tf_error *error)
{
    const diagnose *self = stage->section.values;
    if (run->clock.step > 0 && !isnan(self->first_energy))
        tf_say(&run->log, TF_NOTE, "largest %s: %.1e",
               tf_is_cosmological(run) ? "Layzer-Irvine error" : "energy error |dE/E|",
               self->largest_energy_error);
    return TF_OK;
}

static void release(tf_stage *stage, tf_run *run)
{
    tf_text_free(&((diagnose *)stage->section.values)->header);
}

const tf_stage_kind tf_diagnose_stage = {
    .name = "diagnose",
    .help = "Writes energies, the virial ratio, momenta, the centre of mass and the bodies on each level to "
            "diagnostics.csv.",
    .options = options,
    .size = sizeof(diagnose),
    .only_observes = true,
    .reads = {TF_USE_FORCES},
    .follows = {TF_USE_VELOCITIES},
    .plan = plan,
    .step = step,
    .looks = looks,
    .finish = finish,
    .release = release,
};
