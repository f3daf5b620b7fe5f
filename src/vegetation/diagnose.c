/* The vegetation's diagnose stage: means, budgets and the pattern's measures, as rows of diagnostics.csv. */
#include <stdlib.h>

#include "src/vegetation/spectrum.h"
#include "src/vegetation/vegetation.h"

typedef struct diagnose {
    tf_schedule when;

    double *parts, *corner; /* scratch */
    double *values;         /* the host's copy of the corner */
    tf_excerpt window;
    tf_csv csv;
} diagnose;

static const tf_option options[] = {
    TF_SCHEDULE(diagnose, true, "rows", "the whole number of steps nearest to a year"),
    {0},
};

static const char header[] = "time,precipitation,mean_biomass,mean_head,mean_nutrient,water,water_gain,total_"
                             "nutrient,nutrient_gain,cover,wavelength,substeps\n";

static tf_schedule schedule(const diagnose *self, const tf_run *run)
{
    return tf_schedule_or(self->when, run->clock.dt * fmax(round(1 / run->clock.dt), 1));
}

static tf_status plan(tf_stage *stage, tf_run *run, tf_error *error)
{
    diagnose *self = stage->section.values;
    const tf_grid *grid = &((const tf_vegetation *)run->state)->grid;
    const size_t width = TF_MIN(grid->nx, TF_LONGEST_TRANSFORM),
                 height = TF_MIN(grid->ny, TF_LONGEST_TRANSFORM);
    const double row_bytes = 200;
    TF_DECLARE(&run->arena, "partial sums", TF_SCRATCH, self->parts, (size_t)TF_GRID_PARTS * TF_GRID_SUMS);
    TF_DECLARE(&run->arena, "corner", TF_SCRATCH, self->corner, width * height);
    self->csv = (tf_csv){.name = TF_DIAGNOSTICS, .header = header};
    tf_run_add_csv(run, "diagnose", &self->csv);
    run->disk_bytes += row_bytes * (double)tf_clock_outputs(&run->clock, schedule(self, run));
    self->values = malloc(width * height * sizeof *self->values);
    self->window = (tf_excerpt){width,
                                height,
                                {width == grid->nx, height == grid->ny},
                                self->values,
                                malloc(width * height * sizeof(double complex))};
    return self->values && self->window.spectrum ? TF_OK : TF_OUT_OF_MEMORY(error);
}

static tf_status take_means(tf_device *device, const tf_grid_sum *request, double means[TF_GRID_SUMS],
                            tf_error *error)
{
    double parts[TF_GRID_PARTS][TF_GRID_SUMS];
    TF_TRY(device->kernels->sum_cells(device, request, error));
    TF_TRY(tf_download(device, parts, request->parts, sizeof parts, error));
    for (int k = 0; k < TF_GRID_SUMS; k++) {
        means[k] = 0;
        for (int part = 0; part < TF_GRID_PARTS; part++)
            means[k] += parts[part][k];
        means[k] /= (double)tf_grid_cells(&request->grid);
    }
    return TF_OK;
}

static tf_status fetch_corner(const diagnose *self, tf_device *device, const tf_grid *grid, tf_error *error)
{
    const tf_coarsening corner = {
        *grid, TF_BIOMASS, 1, (uint32_t)self->window.width, (uint32_t)self->window.height, self->corner};
    TF_TRY(device->kernels->coarsen(device, &corner, error));
    return tf_download(device, self->values, self->corner,
                       self->window.width * self->window.height * sizeof *self->values, error);
}

static tf_status step(tf_stage *stage, tf_run *run, tf_error *error)
{
    diagnose *self = stage->section.values;
    const tf_vegetation *model = run->state;
    if (!tf_clock_is_due(&run->clock, schedule(self, run)))
        return TF_OK;
    tf_grid_sum request = {model->grid, tf_parameters_now(run), .parts = self->parts};
    double mean[TF_GRID_SUMS];
    TF_TRY(take_means(run->device, &request, mean, error));
    request.threshold =
        mean[TF_BIOMASS] * (1 + 1e-12); /* a flat field has no cover, however its mean was rounded */
    TF_TRY(take_means(run->device, &request, mean, error));
    TF_TRY(fetch_corner(self, run->device, &model->grid, error));

    const tf_vegetation_parameters *p = &request.vegetation;
    const double in_plants = p->uptake / p->growth * mean[TF_BIOMASS];
    const double row[] = {tf_clock_time(&run->clock),
                          p->precipitation,
                          mean[TF_BIOMASS],
                          mean[TF_HEAD],
                          mean[TF_NUTRIENT],
                          p->porosity * mean[TF_HEAD],
                          p->precipitation - mean[TF_SUM_LOST_WATER],
                          mean[TF_NUTRIENT] + in_plants,
                          p->nutrient_input - p->nutrient_loss * mean[TF_NUTRIENT] -
                              p->plant_loss * in_plants,
                          mean[TF_SUM_COVERED],
                          p->cell_size * tf_mean_wavelength(&self->window),
                          (double)model->substeps};
    TF_TRY(tf_run_open_outputs(run, error));
    return tf_csv_add(&self->csv, row, TF_COUNT(row), error);
}

static void release(tf_stage *stage, tf_run *run)
{
    diagnose *self = stage->section.values;
    free(self->values);
    free(self->window.spectrum);
}

const tf_stage_kind tf_vegetation_diagnose_stage = {
    .name = "diagnose",
    .help = "Writes the means, the budgets of water and nutrient, the cover and the wavelength to "
            "diagnostics.csv.",
    .options = options,
    .size = sizeof(diagnose),
    .only_observes = true,
    .reads = {TF_USE_FIELDS},
    .follows = {TF_USE_GROWTH},
    .plan = plan,
    .step = step,
    .release = release,
};
