#include "src/vegetation/vegetation.h"

#define STAGE(kind) extern const tf_stage_kind kind;
#include "src/vegetation/stages.def"
#undef STAGE

static const tf_stage_kind *const stages[] = {
#define STAGE(kind) &(kind),
#include "src/vegetation/stages.def"
#undef STAGE
    NULL};

const tf_map_field tf_grid_fields[] = {[TF_BIOMASS] = {"biomass", "g/m^2"},
                                       [TF_HEAD] = {"head", "m"},
                                       [TF_NUTRIENT] = {"nutrient", "g/m^2"},
                                       {0}};

/* The kernels number columns, rows and blocks in 32 bits. */
#define MAX_CELLS 1e11
#define LONGEST_SIDE 1e8

tf_vegetation_parameters tf_parameters_now(const tf_run *run)
{
    const tf_vegetation_options *options = &((const tf_vegetation *)run->state)->options;
    tf_vegetation_parameters vegetation = options->vegetation;
    tf_time_table_at(&options->precipitation, tf_clock_time(&run->clock), &vegetation.precipitation);
    return vegetation;
}

static tf_units own_units(void)
{
    const double year = 1e-9 * TF_GYR_IN_S;
    return (tf_units){
        .in_cgs = {
            [TF_PURE] = 1, [TF_LENGTH] = 100, [TF_MASS] = 1, [TF_TIME] = year, [TF_VELOCITY] = 100 / year}};
}

/* A pipeline without a grow stage has that stage's defaults. */
static tf_status take_options(tf_run *run, tf_error *error)
{
    tf_pipeline *pipeline = run->pipeline;
    tf_vegetation_options *options = &((tf_vegetation *)run->state)->options;
    for (tf_stage *stage = pipeline->stages; stage->kind; stage++)
        if (stage->kind == &tf_vegetation_grow_stage) {
            *options = *(const tf_vegetation_options *)stage->section.values;
            return TF_OK;
        }
    if (run->clock.steps > 0)
        tf_say(&run->log, TF_WARNING, "there is no grow stage, so nothing will change");
    const tf_option_context context = {&pipeline->document, &pipeline->units, pipeline->path};
    return tf_parse_section(&(tf_section){"grow", tf_grow_options, options}, NULL, &context, error);
}

static tf_status plan(tf_run *run, tf_error *error)
{
    tf_vegetation *self = run->state;
    TF_TRY(take_options(run, error));
    TF_KEEP(run, "model", "nx", self->nx);
    TF_KEEP(run, "model", "ny", self->ny);
    TF_KEEP(run, "model", "substeps", self->substeps);
    const double nx = (double)self->nx, ny = (double)self->ny;
    if (nx * ny > MAX_CELLS || fmax(nx, ny) > LONGEST_SIDE)
        return TF_REFUSE(error,
                         "%s: the run is too large: it has %.0f by %.0f cells, and the limits are %.0e a "
                         "side and %.0e in all",
                         run->pipeline->path, nx, ny, LONGEST_SIDE, MAX_CELLS);
    tf_grid *grid = &self->grid;
    *grid = (tf_grid){(uint32_t)self->nx, (uint32_t)self->ny, self->options.precision == TF_FLOAT32_GRID};
    tf_store_plan(&run->store, (size_t)TF_GRID_FIELDS * grid->ny, 1, NULL, &run->arena);
    tf_store_add(&run->store,
                 (tf_column){{"grid"}, tf_grid_type(grid), grid->nx > 1 ? grid->nx : 0, &grid->values});
    run->loading_bytes = run->is_resuming ? 0 : tf_grid_cells(grid) * sizeof(double);
    tf_run_list(run, "cells", NULL, nx * ny);
    return TF_OK;
}

const tf_model tf_vegetation_model = {
    .name = "vegetation",
    .stages = stages,
    .size = sizeof(tf_vegetation),
    .defaults = "{time: {step: 0.002}, stages: [init, grow, diagnose, write, render]}",
    .default_span = 400,
    .options = (const tf_option[]){TF_OUTPUT_OPTION, {0}},
    .unit_systems = (const tf_unit_system[]){{.make = own_units}, {0}},
    .plan = plan,
};
