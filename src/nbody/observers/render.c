/* The render stage: projects the bodies on the device, and has the writer thread make a PNG frame of that. */
#include <stdio.h>
#include <stdlib.h>

#include "src/analysis/smoothing.h"
#include "src/analysis/totals.h"
#include "src/base/rotation.h"
#include "src/engine/sequence.h"
#include "src/io/image/picture.h"
#include "src/nbody/components.h"
#include "src/nbody/universe.h"

enum { BY_MASS, BY_NUMBER };

typedef struct render {
    tf_schedule when;
    double width, depth, rotation[3], peak, decades, smoothing;
    tf_time_table centre;
    tf_list pixels;
    unsigned types;
    int weight;

    int64_t count_of_type[TF_TYPES];
    double width_in_use, peak_in_use; /* unless they are given, the first frame sets them */
    tf_projection projection;
    tf_shells shells;
    tf_sequence files;
    const tf_time_table *path; /* of the centre; NULL if that follows a component */
    double fixed_centre[4];    /* the table's one row, if none is given */
    tf_membership followed;
    tf_component_finder finder;

    /* The writer's, while a frame is pending. */
    const tf_pixel *counted;
    float *planes;
    double time, whole; /* the second is the mass, or the number, that the whole tally stands for */
    bool is_by_mass;
} render;

static const char *const weights[] = {[BY_MASS] = "mass", [BY_NUMBER] = "number", NULL};

static const tf_option options[] = {
    TF_SCHEDULE(render, true, "frames", TF_AT_BOTH_ENDS),
    {TF_REAL(render, width, TF_LENGTH), .is_positive = true, .may_change = true,
     .if_unset = "a cosmological run's box, or else six times the radius about the centre that holds half of "
                 "the first frame's weight",
     .help = "What the frame spans from left to right."},
    {TF_REAL(render, depth, TF_LENGTH), .is_positive = true, .may_change = true, .if_unset = "no limit",
     .help = "Shows only a slab this thick, about the centre."},
    {TF_TIME_TABLE(render, centre, TF_LENGTH, 3),
     .if_unset = "[0, 0, 0]. In a cosmological run: the middle of the box", .may_change = true,
     .may_name = true,
     .help = "What is in its middle. The name of a component or of an external field follows that."},
    {TF_VECTOR(render, rotation, TF_PURE), .default_text = "[0, 0, 0]", .may_change = true,
     .help = "Degrees by which the scene turns about x, then y, then z. Then x goes right and y up; [-90, 0, "
             "0] has z up."},
    {TF_LIST_OF(render, pixels, TF_PURE), .default_text = "800", .min = 1, .max = 8192, .may_change = true,
     .help = "The side of a square frame, or [across, up]."},
    {TF_CHOICES(render, types, tf_type_names), .default_text = "[1, 2, 3, 4, 5]",
     .help = "The particle types to show."},
    {TF_CHOICE(render, weight, weights), .default_text = "mass",
     .help = "Tracers show only by number. A run of tracers alone always takes that."},
    {TF_REAL(render, peak, TF_PURE), .is_positive = true, .may_change = true,
     .if_unset = "the first frame's highest; in a cosmological run, 100 times the mean",
     .help = "The surface density that gets the brightest colour, in the run's own units: in galactic ones, "
             "1 is 1e4 Msun/pc^2."},
    {TF_REAL(render, decades, TF_PURE), .default_text = "4", .cosmological_default = "3", .min = 0.1,
     .max = 30, .may_change = true, .help = "The powers of ten from there down to black."},
    {TF_REAL(render, smoothing, TF_PURE), .default_text = "24", .cosmological_default = "8", .min = 0,
     .max = 1e6, .may_change = true,
     .help = "Sparse parts are blurred until a pixel rests on about this many bodies. 0 leaves the pixels as "
             "counted."},
    {0},
};

static size_t pixel_count(const render *self)
{
    return (size_t)self->projection.width * self->projection.height;
}

static double to_two_digits(double value)
{
    const double digit = pow(10, floor(log10(value)) - 1);
    return digit * round(value / digit);
}

static void label(const render *self, tf_picture *picture)
{
    const tf_run *run = self->files.run;
    const tf_units *units = &run->pipeline->units;
    const tf_display_unit time =
                              tf_unit_for(fmax(fabs(run->clock.start), fabs(run->clock.end)), TF_TIME, units),
                          length = tf_unit_for(self->width_in_use / 4, TF_LENGTH, units);
    const bool is_physical = self->is_by_mass && !units->is_nominal;
    const double peak =
        self->peak_in_use * (is_physical ? units->in_cgs[TF_MASS] / TF_SOLAR_MASS_IN_G *
                                               pow(TF_PARSEC_IN_CM / units->in_cgs[TF_LENGTH], 2)
                                         : 1);
    if (units->is_cosmological)
        snprintf(picture->time.text, sizeof picture->time.text, "z = %.2f", 1 / self->time - 1);
    else
        snprintf(picture->time.text, sizeof picture->time.text, "t = %.4g %s", self->time * time.scale,
                 time.name);
    snprintf(picture->darkest.text, sizeof picture->darkest.text, "%g",
             to_two_digits(peak * pow(10, -self->decades)));
    snprintf(picture->brightest.text, sizeof picture->brightest.text, "%g%s", to_two_digits(peak),
             !is_physical             ? ""
             : units->is_cosmological ? " h Msun/pc^2"
                                      : " Msun/pc^2");
    picture->pixel_size = self->width_in_use * length.scale / picture->width;
    picture->length_unit = length.name;
}

/* Puts each pixel's share of the whole in the first plane. Returns the surface density of a share of 1. */
static double develop(const render *self)
{
    const double side = self->width_in_use / self->projection.width;
    tf_smooth_pixels(self->counted, self->projection.width, self->projection.height, self->smoothing,
                     self->planes);
    return self->whole / (side * side);
}

static tf_status write_frame(void *context, const char *path, tf_error *error)
{
    const render *self = context;
    const float offset = (float)log10(develop(self) / self->peak_in_use),
                per_decade = (float)(1 / self->decades);
    for (size_t k = 0; k < pixel_count(self); k++)
        self->planes[k] = self->planes[k] > 0 ? 1 + (log10f(self->planes[k]) + offset) * per_decade : 0;
    tf_picture picture = {self->projection.width, self->projection.height, self->planes};
    label(self, &picture);
    return tf_write_picture(path, &picture, error);
}

static const tf_field *field_named(const tf_nbody *nbody, const char *name)
{
    for (size_t k = 0; k < nbody->fields.count; k++)
        if (strcmp(nbody->fields.at[k]->name, name) == 0)
            return nbody->fields.at[k];
    return NULL;
}

static tf_status configure(tf_stage *stage, tf_run *run, tf_error *error)
{
    const render *self = stage->section.values;
    tf_nbody *nbody = run->state;
    if (self->centre.name && tf_is_cosmological(run))
        return tf_blame(TF_REFUSE(error, "in a cosmological run it cannot be a name"), &stage->section,
                        "centre", error);
    if (self->centre.name && !field_named(nbody, self->centre.name))
        nbody->needs_populations = nbody->builds_trees = true;
    return TF_OK;
}

static tf_status plan_centre(tf_stage *stage, tf_run *run, tf_error *error)
{
    render *self = stage->section.values;
    const tf_nbody *nbody = run->state;
    if (!tf_given(&stage->section, "centre")) {
        self->fixed_centre[1] = self->fixed_centre[2] = self->fixed_centre[3] = nbody->universe.box / 2;
        self->centre = (tf_time_table){1, 3, self->fixed_centre};
    }
    const tf_field *field = self->centre.name ? field_named(nbody, self->centre.name) : NULL;
    self->path = field ? &field->centre : self->centre.name ? NULL : &self->centre;
    if (self->path)
        return TF_OK;
    int component = 0;
    TF_TRY(tf_blame(tf_find_component(nbody, self->centre.name, &component, error), &stage->section, "centre",
                    error));
    self->followed = tf_members_of_component(nbody, component);
    return tf_plan_finder(&self->finder, stage, run, tf_count_members(nbody, &self->followed), error);
}

static tf_status find_centre(render *self, const tf_run *run, tf_halo *middle, tf_error *error)
{
    *middle = (tf_halo){0};
    if (self->path) {
        tf_time_table_at(self->path, self->time, middle->centre);
        return TF_OK;
    }
    TF_TRY(tf_list_rows(&self->finder, run, error));
    return tf_find_members(&self->finder, run, &self->followed, middle, error);
}

static tf_status plan(tf_stage *stage, tf_run *run, tf_error *error)
{
    render *self = stage->section.values;
    size_t across = 0, up = 0;
    TF_TRY(tf_read_sides(&stage->section, "pixels", &self->pixels, &across, &up, error));
    TF_TRY(tf_choose_types(stage, run->state, self->types, self->count_of_type, error));
    self->projection = (tf_projection){.width = (uint32_t)across,
                                       .height = (uint32_t)up,
                                       .box = ((const tf_nbody *)run->state)->universe.box};
    self->width = self->width > 0 ? self->width : self->projection.box;
    const size_t pixels = pixel_count(self);
    TF_DECLARE(&run->arena, "pixels", TF_SCRATCH, self->projection.pixels, pixels);
    TF_KEEP(run, stage->owner.text, "width", self->width_in_use);
    TF_KEEP(run, stage->owner.text, "peak", self->peak_in_use);
    self->width_in_use = self->width > 0 ? self->width : self->width_in_use;
    self->peak_in_use = self->peak > 0 ? self->peak : self->peak_in_use;
    run->host_bytes += TF_SMOOTHING_PLANES * pixels * sizeof *self->planes + tf_picture_bytes(pixels);
    self->files = (tf_sequence){.names = tf_frame_names,
                                .counted = "frames",
                                .when = self->when,
                                .staging_bytes = pixels * sizeof(tf_pixel),
                                .file_bytes = pixels,
                                .write = write_frame,
                                .context = self};
    TF_TRY(tf_sequence_plan(&self->files, stage, run, error));
    TF_TRY(plan_centre(stage, run, error));
    return tf_shells_declare(&self->shells, &run->arena, error);
}

static tf_status start(tf_stage *stage, tf_run *run, tf_error *error)
{
    render *self = stage->section.values;
    const tf_nbody *nbody = run->state;
    self->is_by_mass = self->weight == BY_MASS && nbody->mass > 0;
    self->planes = malloc(TF_SMOOTHING_PLANES * pixel_count(self) * sizeof *self->planes);
    return self->planes ? TF_OK : TF_OUT_OF_MEMORY(error);
}

/* Returns how many there are. */
static size_t list_sets(const render *self, const tf_run *run, const double centre[3],
                        tf_weighted_bodies sets[TF_TYPES])
{
    const tf_nbody *nbody = run->state;
    tf_weighted_bodies set = {nbody->bodies, nbody->count, .indices = run->store.indices,
                              .weight = self->is_by_mass
                                            ? tf_in_tallies(tf_weight_by_mass(), nbody->mass)
                                            : tf_in_tallies(tf_weight_by_number((double)nbody->total), 1)};
    memcpy(set.centre, centre, sizeof set.centre);
    size_t count = 0;
    for (int type = 0; type < TF_TYPES; type++) {
        const tf_window rows = tf_window_of_type(nbody->own_of_type, type);
        set.first = (uint32_t)rows.first;
        set.members = (uint32_t)rows.count;
        if (!set.indices) {
            set.bodies = nbody->bodies + set.first;
            set.count = set.members;
        }
        if (self->count_of_type[type] > 0 && set.members > 0)
            sets[count++] = set;
    }
    return count;
}

static tf_status project(render *self, tf_run *run, tf_error *error)
{
    tf_device *device = run->device;
    tf_projection *projection = &self->projection;
    tf_weighted_bodies sets[TF_TYPES];
    tf_halo middle;
    TF_TRY(find_centre(self, run, &middle, error));
    const size_t count = list_sets(self, run, middle.centre, sets),
                 bytes = pixel_count(self) * sizeof(tf_pixel);
    if (self->width_in_use == 0) {
        TF_TRY(tf_shells_count(&self->shells, device, sets, count, error));
        const double radius = tf_shells_radius(&self->shells, 0.5);
        self->width_in_use = radius > 0 ? 6 * radius : 1;
    }
    const tf_rotation rotation = tf_rotation_by(self->rotation);
    for (int a = 0; a < 3; a++) {
        projection->right[a] = rotation.rows[0][a] * projection->width / self->width_in_use;
        projection->sight[a] = self->depth > 0 ? 2 * rotation.rows[2][a] / self->depth : 0;
        projection->up[a] = rotation.rows[1][a] * projection->width / self->width_in_use;
    }
    TF_TRY(tf_fill(device, projection->pixels, 0, bytes, error));
    for (size_t k = 0; k < count; k++) {
        projection->source = sets[k];
        TF_TRY(device->kernels->project(device, projection, error));
    }
    void *counted = tf_sequence_next(&self->files);
    self->counted = counted;
    TF_TRY(tf_sequence_copy(&self->files, projection->pixels, bytes, error));
    if (!run->comm)
        return TF_OK;
    TF_TRY(device->ops->await_staging(device, &self->files.staging, error));
    return tf_comm_allreduce(run->comm, TF_SUM, counted, bytes / sizeof(int64_t), error);
}

/* It is kept in checkpoints, so it cannot be left to the writer. */
static tf_status find_peak(render *self, const tf_stage *stage, tf_run *run, tf_error *error)
{
    TF_TRY(run->device->ops->await_staging(run->device, &self->files.staging, error));
    const double unit = develop(self);
    float highest = 0;
    for (size_t k = 0; k < pixel_count(self); k++)
        highest = TF_MAX(highest, self->planes[k]);
    if (highest == 0)
        tf_say(&run->log, TF_WARNING,
               "the first frame of %s is empty: see its centre and width, and for tracers its weight",
               stage->section.name);
    self->peak_in_use = unit * (highest > 0 ? highest : 1e-3);
    return TF_OK;
}

static bool is_due(const tf_stage *stage, const tf_run *run)
{
    const render *self = stage->section.values;
    return tf_clock_is_due(&run->clock, self->when);
}

static tf_status step(tf_stage *stage, tf_run *run, tf_error *error)
{
    render *self = stage->section.values;
    if (!is_due(stage, run))
        return TF_OK;
    TF_TRY(tf_sequence_begin(&self->files, error));
    const tf_nbody *nbody = run->state;
    self->time = tf_clock_time(&run->clock);
    self->whole = self->is_by_mass ? nbody->mass : (double)nbody->total;
    TF_TRY(project(self, run, error));
    const double box = nbody->universe.box;
    if (self->peak_in_use == 0 && box > 0) /* the first frame has no structure yet */
        self->peak_in_use =
            100 * self->whole / pow(box, 3) * (self->depth > 0 ? fmin(self->depth, box) : box);
    if (self->peak_in_use == 0)
        TF_TRY(find_peak(self, stage, run, error));
    tf_sequence_submit(&self->files);
    return TF_OK;
}

static void release(tf_stage *stage, tf_run *run)
{
    render *self = stage->section.values;
    free(self->planes);
    tf_finder_free(&self->finder);
    tf_shells_free(&self->shells);
}

const tf_stage_kind tf_render_stage = {
    .name = "render",
    .help = "Writes the surface density as PNG frames, on a logarithmic colour scale. Where there are "
            "several render stages, those with a name give it to their files.",
    .options = options,
    .size = sizeof(render),
    .repeats = TF_OFTEN_IF_NAMED,
    .only_observes = true,
    .reads = {TF_USE_BODIES},
    .configure = configure,
    .plan = plan,
    .start = start,
    .step = step,
    .looks = is_due,
    .release = release,
};
