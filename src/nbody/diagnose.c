/* The diagnose stage: the conserved quantities, as rows of diagnostics.csv. */
#include "src/io/series.h"
#include "src/nbody/nbody.h"

typedef struct diagnose {
    double every;

    tf_totals *parts; /* scratch */
    tf_series series;
    double first_energy, largest_energy_error;
} diagnose;

static const tf_option options[] = {
    {TF_INTERVAL(diagnose, every), .may_change = true, .if_unset = "every step",
     .help = "The time between rows."},
    {0},
};

static const char header[] =
    "time,kinetic,potential,total,energy_error,virial_ratio,momentum_x,momentum_y,momentum_z,"
    "angular_momentum_x,angular_momentum_y,angular_momentum_z,centre_x,centre_y,centre_z\n";

static double interval(const diagnose *self, const tf_run *run)
{
    return self->every > 0 ? self->every : run->clock.dt;
}

static tf_status plan(tf_stage *stage, tf_run *run, tf_error *error)
{
    diagnose *self = stage->section.values;
    const double row_bytes = 320;
    TF_DECLARE(&run->arena, "partial totals", TF_SCRATCH, self->parts, TF_TOTAL_PARTS);
    self->series = (tf_series){.name = TF_DIAGNOSTICS, .header = header};
    tf_run_add_series(run, stage, &self->series);
    TF_KEEP(run, "diagnose", "first_energy", self->first_energy);
    TF_KEEP(run, "diagnose", "largest_energy_error", self->largest_energy_error);
    run->disk_bytes += row_bytes * (double)tf_clock_outputs(&run->clock, interval(self, run));
    return TF_OK;
}

static tf_status sum_totals(const diagnose *self, const tf_run *run, tf_totals *totals, tf_error *error)
{
    const tf_motion motion = tf_motion_of(run->state);
    tf_totals parts[TF_TOTAL_PARTS];
    TF_TRY(tf_kernels_of(run->device)->sum_totals(run->device, &motion, self->parts, error));
    TF_TRY(run->device->ops->download(run->device, parts, self->parts, sizeof parts, error));
    for (int part = 0; part < TF_TOTAL_PARTS; part++)
        for (int k = 0; k < TF_TOTALS; k++)
            totals->sum[k] += parts[part].sum[k];
    return TF_OK;
}

static tf_status add_row(diagnose *self, tf_run *run, const double sum[TF_TOTALS], tf_error *error)
{
    const double kinetic = sum[TF_TOTAL_KINETIC], potential = sum[TF_TOTAL_POTENTIAL],
                 energy = kinetic + potential;
    const double *p = &sum[TF_TOTAL_MOMENTUM], *l = &sum[TF_TOTAL_ANGULAR_MOMENTUM],
                 *moment = &sum[TF_TOTAL_MASS_MOMENT];
    const double mass = sum[TF_TOTAL_MASS];
    if (!isfinite(energy))
        return TF_FAIL(error, "the total energy is beyond the range of float64");
    if (run->clock.step == 0)
        self->first_energy = energy;
    const double energy_error =
        energy == self->first_energy ? 0 : (energy - self->first_energy) / fabs(self->first_energy);
    self->largest_energy_error = fmax(self->largest_energy_error, fabs(energy_error));
    const double row[] = {tf_clock_time(&run->clock),
                          kinetic,
                          potential,
                          energy,
                          energy_error,
                          2 * kinetic / fabs(potential),
                          p[0],
                          p[1],
                          p[2],
                          l[0],
                          l[1],
                          l[2],
                          moment[0] / mass,
                          moment[1] / mass,
                          moment[2] / mass};
    return tf_series_add(&self->series, row, TF_COUNT(row), error);
}

static tf_status step(tf_stage *stage, tf_run *run, tf_error *error)
{
    diagnose *self = stage->section.values;
    if (!tf_clock_is_due(&run->clock, interval(self, run)))
        return TF_OK;
    TF_TRY(tf_run_open_outputs(run, error));
    tf_totals totals = {{0}};
    TF_TRY(sum_totals(self, run, &totals, error));
    return add_row(self, run, totals.sum, error);
}

static tf_status finish(tf_stage *stage, tf_run *run, tf_error *error)
{
    const diagnose *self = stage->section.values;
    if (run->clock.step > 0)
        tf_say(&run->log, TF_NOTE, "largest energy error |dE/E|: %.1e", self->largest_energy_error);
    return TF_OK;
}

const tf_stage_kind tf_diagnose_stage = {
    .name = "diagnose",
    .help = "Writes energies, the virial ratio, momenta and the centre of mass to diagnostics.csv.",
    .options = options,
    .size = sizeof(diagnose),
    .reads = {TF_USE_FORCES},
    .follows = {TF_USE_VELOCITIES},
    .plan = plan,
    .step = step,
    .finish = finish,

};
