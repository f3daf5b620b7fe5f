/* The grow stage: forward Euler steps, divided wherever the state needs that to stay stable.
 *
 * A step's kernel also finds the extremes of the state that it starts from. If they show that the step was
 * too long, its result is dropped, and a shorter one is taken. */

#include "src/vegetation/vegetation.h"

/* A divided step stays this far below the limit, so that the next one seldom has to be taken twice. */
static const double margin = 0.9;
enum { MAX_SUBSTEPS = 1 << 20 };

typedef struct grow {
    tf_vegetation_options options; /* first, since the table describes it */

    void *spare;        /* changes places with the grid */
    uint32_t *extremes; /* scratch */
    double rate;        /* of the last step: 1 / its limit */

    bool has_warned;
} grow;

static tf_status plan(tf_stage *stage, tf_run *run, tf_error *error)
{
    grow *self = stage->section.values;
    const tf_vegetation_parameters *vegetation = &self->options.vegetation;
    if (vegetation->unstressed_head <= vegetation->wilting_head)
        return TF_REFUSE_AT(tf_location_of(&stage->section, tf_given(&stage->section, "wilting_head")
                                                                ? "wilting_head"
                                                                : "unstressed_head"),
                            error, "%s.unstressed_head (%g) must be above wilting_head (%g)",
                            stage->section.name, vegetation->unstressed_head, vegetation->wilting_head);
    const size_t bytes = TF_GRID_FIELDS * tf_plane_bytes(&((const tf_vegetation *)run->state)->grid);
    TF_DECLARE_BYTES(&run->arena, "spare grid", TF_LASTING, self->spare, bytes);
    TF_DECLARE(&run->arena, "extremes", TF_SCRATCH, self->extremes, TF_EXTREMES);
    TF_KEEP(run, "grow", "rate", self->rate);
    return TF_OK;
}

/* A step keeps the fields stable and positive if its product with each of three rates is at most 1. */
static double fastest_rate(const tf_vegetation_parameters *p, const float most[TF_EXTREMES])
{
    const double area = p->cell_size * p->cell_size, range = p->unstressed_head - p->wilting_head;
    const double water = (2 * p->conductivity * (1 + p->anisotropy) * most[TF_MOST_HEAD] / area +
                          (p->transpiration * most[TF_MOST_BIOMASS] + p->evaporation) / range) /
                         p->porosity;
    const double plants = 4 * p->plant_diffusion / area + p->recycling + p->plant_loss;
    return fmax(fmax(water, plants), most[TF_MOST_NUTRIENT_RATE]);
}

static tf_status judge_state(grow *self, const tf_run *run, const tf_vegetation_parameters *vegetation,
                             const float most[TF_EXTREMES], tf_error *error)
{
    const double time = tf_clock_time(&run->clock),
                 least_head = 1 / (vegetation->porosity * most[TF_MOST_DILUTION]);
    if (!(least_head > 0))
        return TF_FAIL(error,
                       "at time %.9g: a cell has run dry, and the model needs a head above 0. In a drought, "
                       "a grow.wilting_head above 0 keeps water in the ground",
                       time);
    if (!isfinite(most[TF_MOST_HEAD] + most[TF_MOST_BIOMASS] + most[TF_MOST_NUTRIENT_RATE]))
        return TF_FAIL(error, "at time %.9g: the fields, or their rates, have left the range of float32",
                       time);
    if (vegetation->slope * vegetation->cell_size > least_head && !self->has_warned) {
        self->has_warned = true;
        tf_say(&run->log, TF_WARNING,
               "at time %.6g the ground falls by %.3g m over a cell, and the least head is only %.3g m, so a "
               "cell may run dry. A smaller cell_size avoids that",
               time, vegetation->slope * vegetation->cell_size, least_head);
    }
    self->rate = fastest_rate(vegetation, most);
    if (run->clock.dt * self->rate <= MAX_SUBSTEPS)
        return TF_OK;
    return TF_FAIL(error,
                   "at time %.9g: the stable step is %.3g years, under a millionth of time.step. The head "
                   "ranges from %.3g to %.3g m",
                   time, 1 / self->rate, least_head, (double)most[TF_MOST_HEAD]);
}

/* Divides what is left of the run's step evenly. */
static int64_t choose_stride(const grow *self, const tf_run *run)
{
    const int64_t left = TF_TICKS - run->clock.tick;
    const double load = run->clock.dt * self->rate * ((double)left / TF_TICKS);
    return load <= 1 ? left : left / (int64_t)ceil(load / margin);
}

static tf_status try_step(grow *self, tf_run *run, tf_growth *growth, tf_error *error)
{
    tf_device *device = run->device;
    const tf_kernels *kernels = device->kernels;
    float most[TF_EXTREMES];
    run->stride = choose_stride(self, run);
    growth->dt = run->clock.dt * ((double)run->stride / TF_TICKS);
    TF_TRY(tf_fill(device, self->extremes, 0, sizeof most, error));
    TF_TRY((growth->from.is_float32 ? kernels->grow_32 : kernels->grow_64)(device, growth, error));
    TF_TRY(tf_download(device, most, self->extremes, sizeof most, error));
    return judge_state(self, run, &growth->vegetation, most, error);
}

static tf_status begin_step(tf_stage *stage, tf_run *run, tf_error *error)
{
    grow *self = stage->section.values;
    tf_vegetation *model = run->state;
    tf_growth growth = {model->grid, self->spare, tf_parameters_now(run), .extremes = self->extremes};
    TF_TRY(try_step(self, run, &growth, error));
    if (growth.dt * self->rate > 1) /* the second try knows this state's own rate */
        TF_TRY(try_step(self, run, &growth, error));
    self->spare = model->grid.values;
    model->grid.values = growth.to;
    model->substeps++;
    return TF_OK;
}

static tf_status finish(tf_stage *stage, tf_run *run, tf_error *error)
{
    const int64_t substeps = ((const tf_vegetation *)run->state)->substeps;
    if ((double)substeps > ceil(tf_clock_progress(&run->clock)))
        tf_say(&run->log, TF_NOTE,
               "to stay stable, a step was divided into %.3g on average; the limit is now %.3g years",
               (double)substeps / tf_clock_progress(&run->clock),
               1 / ((const grow *)stage->section.values)->rate);
    return TF_OK;
}

const tf_stage_kind tf_vegetation_grow_stage = {
    .name = "grow",
    .help = "Advances the biomass, the water and the nutrient. It divides time.step wherever stability needs "
            "that.",
    .options = tf_grow_options,
    .size = sizeof(grow),
    .reads = {TF_USE_FIELDS},
    .writes = {TF_USE_GROWTH},
    .plan = plan,
    .begin_step = begin_step,
    .finish = finish,
};
