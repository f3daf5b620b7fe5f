/* The vegetation's init stage: the uniform state with noise, or the fields of a file. */
#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/physics/random.h"
#include "src/engine/resume_check.h"
#include "src/vegetation/vegetation.h"

typedef struct init {
    const char *file;
    tf_list cells;
    int64_t seed;
    double noise, biomass, head, nutrient;

    tf_map map;
    double uniform[TF_GRID_FIELDS];
    int64_t fingerprint;
} init;

#define SOWN .excluded_by = "file"
#define UNIFORM_STATE SOWN, .if_unset = "that of the uniform steady state"

static const tf_option options[] = {
    {TF_INPUT(init, file), .if_unset = "the fields are uniform, with noise",
     .help = "An HDF5 file with the datasets biomass, head and nutrient, each shaped (ny, nx), such as a map "
             "of an earlier run."},
    {TF_LIST_OF(init, cells, TF_PURE), .default_text = "96", .min = 1, .max = 1e8, SOWN,
     .help = "The side of a square grid, or [nx, ny]."},
    {TF_INTEGER(init, seed), .default_text = "1", .min = 0, .max = INFINITY, SOWN,
     .help = "The same seed gives the same noise."},
    {TF_REAL(init, noise, TF_PURE), .default_text = "0.5", .min = 0, .max = 1, SOWN,
     .help = "Each cell's biomass is multiplied by a random number within this much of 1."},
    {TF_REAL(init, biomass, TF_PURE), .min = 0, .max = INFINITY, UNIFORM_STATE, .help = "In g/m^2."},
    {TF_REAL(init, head, TF_LENGTH), .is_positive = true, UNIFORM_STATE, .help = "Of the water, in m."},
    {TF_REAL(init, nutrient, TF_PURE), .min = 0, .max = INFINITY, UNIFORM_STATE, .help = "In g/m^2."},
    {0},
};

static tf_status count_input(tf_stage *stage, tf_run *run, tf_error *error)
{
    init *self = stage->section.values;
    tf_vegetation *model = run->state;
    self->map = (tf_map){tf_grid_fields};
    if (self->file) {
        tf_h5 file;
        tf_h5_open(&file, self->file, error);
        tf_read_map_header(&file, &self->map);
        TF_TRY(tf_at(tf_h5_close(&file) == TF_OK ? TF_OK : TF_BAD_INPUT,
                     tf_location_of(&stage->section, "file"), error));
    } else {
        TF_TRY(tf_read_sides(&stage->section, "cells", &self->cells, &self->map.nx, &self->map.ny, error));
    }
    model->nx = (int64_t)TF_MIN(self->map.nx, INT64_MAX);
    model->ny = (int64_t)TF_MIN(self->map.ny, INT64_MAX);
    run->input_time = self->map.time;
    return TF_OK;
}

/* Gives the head and the nutrient at which this biomass, and the water, are steady. Returns the nutrient's
 * net input. */
static double balance(const tf_vegetation_parameters *p, double biomass, double state[TF_GRID_FIELDS])
{
    const double wetness = p->precipitation / (p->transpiration * biomass + p->evaporation);
    state[TF_BIOMASS] = biomass;
    state[TF_HEAD] = p->wilting_head + wetness * (p->unstressed_head - p->wilting_head);
    state[TF_NUTRIENT] =
        p->porosity * state[TF_HEAD] * (p->recycling + p->plant_loss) / (p->growth * wetness);
    return p->nutrient_input - p->nutrient_loss * state[TF_NUTRIENT] -
           p->plant_loss * p->uptake / p->growth * biomass;
}

/* That input falls as the biomass rises. With less than `low`, the plants could not draw off the rain. */
static bool find_uniform_state(const tf_vegetation_parameters *p, double state[TF_GRID_FIELDS])
{
    double low = fmax((p->precipitation - p->evaporation) / p->transpiration, 0),
           high = p->nutrient_input * p->growth / (p->plant_loss * p->uptake);
    if (!(balance(p, low, state) > 0 && isfinite(high)))
        return false;
    for (double middle = (low + high) / 2; low < middle && middle < high;) {
        *(balance(p, middle, state) > 0 ? &low : &high) = middle;
        middle = (low + high) / 2;
    }
    return true;
}

static tf_status choose_uniform_state(const tf_stage *stage, const tf_run *run, tf_error *error)
{
    init *self = stage->section.values;
    const tf_vegetation_parameters vegetation = tf_parameters_now(run);
    const double given[TF_GRID_FIELDS] = {self->biomass, self->head, self->nutrient};
    const bool exists = find_uniform_state(&vegetation, self->uniform);
    for (int field = 0; field < TF_GRID_FIELDS; field++)
        if (tf_given(&stage->section, tf_grid_fields[field].name))
            self->uniform[field] = given[field];
        else if (!exists)
            return TF_REFUSE_AT(
                stage->section.location, error,
                "with these parameters no uniform cover of plants is steady: there is no rain, or too little "
                "nutrient for the rain. State init.biomass, init.head and init.nutrient, or init.file");
    return TF_OK;
}

/* The rain is left out, since other rain is the usual reason to start from a map. */
static tf_status warn_of_other_parameters(const init *self, const tf_run *run, tf_error *error)
{
    const tf_vegetation_parameters vegetation = tf_parameters_now(run);
    tf_h5 file;
    tf_h5_open(&file, self->file, error);
    for (const tf_option *option = tf_grow_options; option && option->name; option++) {
        double then = 0;
        if (option->type == TF_OPTION_REAL && tf_h5_get(&file, "/Parameters", option->name, &then, 1) &&
            then != tf_vegetation_parameter(&vegetation, option))
            tf_say(&run->log, TF_WARNING, "%s: it was grown with grow.%s: %s, which is now %s", self->file,
                   option->name, tf_number(then).text,
                   tf_number(tf_vegetation_parameter(&vegetation, option)).text);
    }
    return tf_h5_close(&file);
}

static tf_status plan(tf_stage *stage, tf_run *run, tf_error *error)
{
    init *self = stage->section.values;
    const double cell_size = tf_parameters_now(run).cell_size;
    if (self->map.spacing > 0 && self->map.spacing != cell_size)
        tf_say(&run->log, TF_WARNING, "%s: its Spacing is %g m, and grow.cell_size, which counts, is %g m",
               self->file, self->map.spacing, cell_size);
    if (self->file && !run->is_resuming)
        TF_TRY(warn_of_other_parameters(self, run, error));
    if (self->file)
        return tf_run_watch_input(run, stage, self->file, &self->fingerprint, error);
    return run->is_resuming ? TF_OK : choose_uniform_state(stage, run, error);
}

static tf_status make_field(const init *self, int field, double *values, tf_error *error)
{
    if (self->file) {
        tf_h5 file;
        tf_h5_open(&file, self->file, error);
        tf_read_map_field(&file, &self->map, field, values);
        return tf_h5_close(&file);
    }
    const size_t cells = self->map.nx * self->map.ny;
#pragma omp parallel for if (cells > 1 << 16)
    for (size_t cell = 0; cell < cells; cell++) {
        tf_random random = tf_random_stream((uint64_t)self->seed, cell);
        values[cell] = self->uniform[field] *
                       (field == TF_BIOMASS ? 1 + self->noise * (2 * tf_random_uniform(&random) - 1) : 1);
    }
    return TF_OK;
}

/* Checks the values, and packs them in the grid's precision. The extremes of a step are float32 in either. */
static tf_status pack_field(const tf_grid *grid, int field, double *values, tf_error *error)
{
    for (size_t cell = 0; cell < tf_grid_cells(grid); cell++) {
        const double value = values[cell];
        if (!(value >= (field == TF_HEAD ? FLT_MIN : 0) && value <= FLT_MAX))
            return TF_REFUSE(error, "the %s in row %zu, column %zu is %g, and must be finite and %s",
                             tf_grid_fields[field].name, cell / grid->nx, cell % grid->nx, value,
                             field == TF_HEAD ? "above 0" : "at least 0");
        if (grid->is_float32)
            memcpy((char *)values + cell * sizeof(float), &(float){(float)value}, sizeof(float));
    }
    return TF_OK;
}

static tf_status load_fields(const tf_stage *stage, const tf_run *run, double *values, tf_error *error)
{
    const init *self = stage->section.values;
    const tf_grid *grid = &((const tf_vegetation *)run->state)->grid;
    const size_t bytes = tf_plane_bytes(grid);
    for (int field = 0; field < TF_GRID_FIELDS; field++) {
        TF_TRY(make_field(self, field, values, error));
        TF_TRY(tf_at(pack_field(grid, field, values, error),
                     self->file ? (tf_location){self->file} : stage->section.location, error));
        TF_TRY(tf_upload(run->device, (char *)grid->values + (size_t)field * bytes, values, bytes, error));
    }
    return TF_OK;
}

static tf_status load(tf_stage *stage, tf_run *run, tf_error *error)
{
    double *values = malloc(tf_grid_cells(&((const tf_vegetation *)run->state)->grid) * sizeof *values);
    const tf_status status = values ? load_fields(stage, run, values, error) : TF_OUT_OF_MEMORY(error);
    free(values);
    return status;
}

const tf_stage_kind tf_vegetation_init_stage = {
    .name = "init",
    .help = "Sets the grid and its fields. A pipeline of this model that lists no stages has all five.",
    .options = options,
    .size = sizeof(init),
    .writes = {TF_USE_FIELDS},
    .count = count_input,
    .plan = plan,
    .load = load,
};
