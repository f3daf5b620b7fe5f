/* The power stage: the power spectrum of a cosmological box, as numbered CSV files. */
#include "kernels/physics/mesh/poisson.h"
#include "src/engine/sequence.h"
#include "src/nbody/universe.h"

enum { FEWEST_CELLS = 128 };

typedef struct power {
    tf_schedule when;
    int64_t mesh;

    tf_density density;
    tf_power_sum sum;
    tf_sequence files;
    double time; /* the writer's, while a file is pending */
} power;

static const tf_option options[] = {
    TF_SCHEDULE(power, true, "spectra", TF_AT_BOTH_ENDS),
    {TF_INTEGER(power, mesh), .min = 16, .max = TF_MOST_MESH_CELLS, .may_change = true,
     .if_unset = "two for each mean spacing, and at least 128",
     .help = "The cells along a side of its mesh: an even number with no prime factor above 127. The "
             "spectrum has a quarter as many rows."},
    {0},
};

static size_t count_parts(const power *self)
{
    return (size_t)self->sum.bins * (2 * self->sum.bins + 1);
}

static tf_status write_spectrum(void *context, const char *path, tf_error *error)
{
    const power *self = context;
    const tf_nbody *nbody = self->files.run->state;
    const tf_power_bin *parts = (const tf_power_bin *)self->files.staging.data;
    const double box = nbody->universe.box, volume = box * box * box,
                 shot_noise = volume * nbody->universe.mass_squares / (nbody->mass * nbody->mass);
    tf_text text = {0};
    tf_text_add(&text, "k,power,modes,shot_noise,time,redshift\n");
    for (size_t bin = 0; bin < self->sum.bins; bin++) {
        tf_power_bin sum = {0};
        for (size_t k = bin; k < count_parts(self); k += self->sum.bins)
            sum = (tf_power_bin){sum.modes + parts[k].modes, sum.number + parts[k].number,
                                 sum.power + parts[k].power};
        const double row[] = {2 * M_PI / box * sum.number / sum.modes,
                              volume * sum.power / sum.modes,
                              sum.modes,
                              shot_noise,
                              self->time,
                              1 / self->time - 1};
        for (size_t k = 0; k < TF_COUNT(row); k++)
            tf_text_add(&text, "%s%c", tf_number(row[k]).text, k + 1 < TF_COUNT(row) ? ',' : '\n');
    }
    const tf_status status =
        text.failed ? TF_OUT_OF_MEMORY(error) : tf_write_file(path, text.data, text.length, error);
    tf_text_free(&text);
    return status;
}

static tf_status configure(tf_stage *stage, tf_run *run, tf_error *error)
{
    const int64_t mesh = ((const power *)stage->section.values)->mesh;
    if (mesh > 0 && (mesh % 2 != 0 || !tf_is_smooth((uint32_t)mesh)))
        return tf_blame(TF_REFUSE(error, "must be even, with no prime factor above 127"), &stage->section,
                        "mesh", error);
    return tf_require_universe(run, stage, error);
}

static tf_status plan(tf_stage *stage, tf_run *run, tf_error *error)
{
    power *self = stage->section.values;
    const tf_nbody *nbody = run->state;
    const uint32_t cells = self->mesh > 0 ? (uint32_t)self->mesh : tf_cells_for(nbody->total, FEWEST_CELLS);
    TF_TRY(tf_density_declare(&self->density, cells, nbody->universe.box, run->ranks, &run->arena, error));
    self->sum = (tf_power_sum){.shifted = self->density.mesh, .bins = cells / 4};
    TF_DECLARE(&run->arena, "shifted mesh", TF_SCRATCH, self->sum.shifted.values, tf_mesh_values(cells));
    TF_DECLARE(&run->arena, "partial spectra", TF_SCRATCH, self->sum.parts, count_parts(self));
    self->files = (tf_sequence){.names = {"power_", ".csv"},
                                .counted = "tables",
                                .when = self->when,
                                .staging_bytes = count_parts(self) * sizeof(tf_power_bin),
                                .file_bytes = 100 * (size_t)self->sum.bins,
                                .write = write_spectrum,
                                .context = self};
    return tf_sequence_plan(&self->files, stage, run, error);
}

static bool is_due(const tf_stage *stage, const tf_run *run)
{
    return tf_clock_is_due(&run->clock, ((const power *)stage->section.values)->when);
}

static tf_status step(tf_stage *stage, tf_run *run, tf_error *error)
{
    power *self = stage->section.values;
    const tf_nbody *nbody = run->state;
    if (!is_due(stage, run))
        return TF_OK;
    TF_TRY(tf_sequence_begin(&self->files, error));
    self->sum.plain = self->density.mesh;
    for (int shift = 0; shift < 2; shift++) {
        const tf_assignment bodies = {shift ? self->sum.shifted : self->sum.plain, nbody->bodies,
                                      nbody->count, 1 / nbody->mass, 0.5 * shift};
        TF_TRY(tf_density_find(&self->density, run->device, bodies, error));
    }
    TF_TRY(run->device->kernels->sum_power(run->device, &self->sum, error));
    TF_TRY(tf_sequence_copy(&self->files, self->sum.parts, self->files.staging_bytes, error));
    self->time = tf_clock_time(&run->clock);
    tf_sequence_submit(&self->files);
    return TF_OK;
}

static void release(tf_stage *stage, tf_run *run)
{
    tf_density_free(&((power *)stage->section.values)->density);
}

const tf_stage_kind tf_power_stage = {
    .name = "power",
    .help = "Writes the power spectrum of a cosmological box, as power_0000.csv and on.",
    .options = options,
    .size = sizeof(power),
    .only_observes = true,
    .reads = {TF_USE_BODIES},
    .configure = configure,
    .plan = plan,
    .step = step,
    .looks = is_due,
    .release = release,
};
