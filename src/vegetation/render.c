/* The vegetation's render stage: coarsens a field on the device, and has the writer thread make a PNG. */
#include <stdio.h>
#include <stdlib.h>

#include "src/engine/sequence.h"
#include "src/io/image/picture.h"
#include "src/vegetation/vegetation.h"

typedef struct render {
    tf_schedule when;
    int field;
    int64_t pixels;
    tf_list range;

    tf_coarsening coarse;
    size_t zoom; /* pixels along a side of one of its squares */
    tf_sequence files;

    /* The writer's, while a frame is pending. */
    const double *means;
    float *shades;
    double time;
} render;

static const char *const fields[] = {
    [TF_BIOMASS] = "biomass", [TF_HEAD] = "head", [TF_NUTRIENT] = "nutrient", NULL};

static const tf_option options[] = {
    TF_SCHEDULE(render, true, "frames", TF_AT_BOTH_ENDS),
    {TF_CHOICE(render, field, fields), .default_text = "biomass", .help = "What to show."},
    {TF_INTEGER(render, pixels), .default_text = "800", .min = 1, .max = 8192, .may_change = true,
     .help = "The most along the longer side. The grid is enlarged or averaged down by a whole factor."},
    {TF_LIST_OF(render, range, TF_PURE), .may_change = true,
     .if_unset = "each frame's own least and greatest, and for biomass from 0",
     .help = "The values of the darkest and the brightest colour. The scale is linear."},
    {0},
};

/* Bilinear, between the middles of the squares, and round the edges. */
static double value_at(const render *self, size_t x, size_t y)
{
    const size_t size[] = {self->coarse.width, self->coarse.height}, pixel[] = {x, y};
    size_t low[2], high[2];
    double into[2];
    for (int a = 0; a < 2; a++) {
        const double coordinate = ((double)pixel[a] + 0.5) / (double)self->zoom + 0.5;
        high[a] = (size_t)coordinate % size[a];
        low[a] = (high[a] + size[a] - 1) % size[a];
        into[a] = coordinate - floor(coordinate);
    }
    const double *below = self->means + low[1] * size[0], *above = self->means + high[1] * size[0];
    return (1 - into[1]) * (below[low[0]] + into[0] * (below[high[0]] - below[low[0]])) +
           into[1] * (above[low[0]] + into[0] * (above[high[0]] - above[low[0]]));
}

static void choose_range(const render *self, double *darkest, double *brightest)
{
    *darkest = self->field == TF_BIOMASS ? 0 : INFINITY;
    *brightest = 0;
    for (size_t k = 0; k < (size_t)self->coarse.width * self->coarse.height; k++) {
        *darkest = TF_MIN(*darkest, self->means[k]);
        *brightest = TF_MAX(*brightest, self->means[k]);
    }
    *darkest = self->range.count > 0 ? self->range.values[0] : *darkest;
    *brightest = self->range.count > 0 ? self->range.values[1] : *brightest;
}

static tf_status write_frame(void *context, const char *path, tf_error *error)
{
    const render *self = context;
    const tf_run *run = self->files.run;
    const double cell_size = ((const tf_vegetation *)run->state)->options.vegetation.cell_size;
    tf_picture picture = {
        (uint32_t)(self->coarse.width * self->zoom), (uint32_t)(self->coarse.height * self->zoom),
        self->shades, .pixel_size = cell_size * self->coarse.side / (double)self->zoom, .length_unit = "m"};
    double darkest = 0, brightest = 0;
    choose_range(self, &darkest, &brightest);
    for (size_t y = 0; y < picture.height; y++)
        for (size_t x = 0; x < picture.width; x++)
            self->shades[y * picture.width + x] =
                brightest > darkest
                    ? (float)fmin(fmax((value_at(self, x, y) - darkest) / (brightest - darkest), 0), 1)
                    : 0;
    snprintf(picture.time.text, sizeof picture.time.text, "t = %.6g yr", self->time);
    snprintf(picture.darkest.text, sizeof picture.darkest.text, "%.4g", darkest);
    snprintf(picture.brightest.text, sizeof picture.brightest.text, "%.4g %s", brightest,
             tf_grid_fields[self->field].unit);
    return tf_write_picture(path, &picture, error);
}

static size_t pixel_count(const render *self)
{
    return self->coarse.width * self->zoom * self->coarse.height * self->zoom;
}

static tf_status plan(tf_stage *stage, tf_run *run, tf_error *error)
{
    render *self = stage->section.values;
    const tf_grid *grid = &((const tf_vegetation *)run->state)->grid;
    if (tf_given(&stage->section, "range") &&
        (self->range.count != 2 || self->range.values[0] >= self->range.values[1]))
        return TF_REFUSE_AT(tf_location_of(&stage->section, "range"), error, "%s.range: expected [low, high]",
                            stage->section.name);
    const uint32_t most = (uint32_t)self->pixels, longer = TF_MAX(TF_MAX(grid->nx, grid->ny), 1),
                   side = (longer + most - 1) / most;
    self->coarse = (tf_coarsening){.field = self->field,
                                   .side = side,
                                   .width = (grid->nx + side - 1) / side,
                                   .height = (grid->ny + side - 1) / side};
    self->zoom = TF_MAX(most / longer, 1);
    const size_t squares = (size_t)self->coarse.width * self->coarse.height;
    TF_DECLARE(&run->arena, "coarse field", TF_SCRATCH, self->coarse.means, squares);
    run->host_bytes += pixel_count(self) * sizeof *self->shades + tf_picture_bytes(pixel_count(self));
    self->files = (tf_sequence){.names = tf_frame_names,
                                .counted = "frames",
                                .when = self->when,
                                .staging_bytes = squares * sizeof *self->means,
                                .file_bytes = pixel_count(self),
                                .write = write_frame,
                                .context = self};
    return tf_sequence_plan(&self->files, stage, run, error);
}

static tf_status start(tf_stage *stage, tf_run *run, tf_error *error)
{
    render *self = stage->section.values;
    self->shades = malloc(pixel_count(self) * sizeof *self->shades);
    return self->shades ? TF_OK : TF_OUT_OF_MEMORY(error);
}

static tf_status step(tf_stage *stage, tf_run *run, tf_error *error)
{
    render *self = stage->section.values;
    if (!tf_clock_is_due(&run->clock, self->when))
        return TF_OK;
    TF_TRY(tf_sequence_begin(&self->files, error));
    self->coarse.grid = ((const tf_vegetation *)run->state)->grid;
    self->time = tf_clock_time(&run->clock);
    self->means = tf_sequence_next(&self->files);
    TF_TRY(run->device->kernels->coarsen(run->device, &self->coarse, error));
    TF_TRY(tf_sequence_copy(&self->files, self->coarse.means, self->files.staging_bytes, error));
    tf_sequence_submit(&self->files);
    return TF_OK;
}

static void release(tf_stage *stage, tf_run *run)
{
    render *self = stage->section.values;
    free(self->shades);
}

const tf_stage_kind tf_vegetation_render_stage = {
    .name = "render",
    .help = "Writes one field as PNG frames. Where there are several render stages, those with a name give "
            "it to their files.",
    .options = options,
    .size = sizeof(render),
    .repeats = TF_OFTEN_IF_NAMED,
    .only_observes = true,
    .reads = {TF_USE_FIELDS},
    .follows = {TF_USE_GROWTH},
    .plan = plan,
    .start = start,
    .step = step,
    .release = release,
};
