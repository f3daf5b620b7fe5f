/* A pipeline's external fields at the caller's points. */
#include <stdlib.h>

#include "src/api/run.h"
#include "src/engine/plan.h"
#include "src/nbody/external.h"
#include "src/nbody/paths.h"

struct treefall_fields {
    treefall_run planned; /* as far as its clock */
    tf_growing tables[TF_MAX_FIELDS], points, forces, first_broken;
};

static tf_status plan(treefall_fields *self, const treefall_pipeline *pipeline, tf_error *error)
{
    treefall_run *planned = &self->planned;
    tf_device *device = planned->context->device;
    treefall_pipeline given;
    TF_TRY(tf_take_struct(&given, sizeof given, pipeline, "treefall_pipeline", error));
    planned->run = (tf_run){.pipeline = &planned->pipeline, .log = planned->context->log, .ranks = 1};
    TF_TRY(tf_load_given(planned, &given, true, error));
    TF_TRY(tf_run_plan_time(&planned->run, error));
    const tf_nbody *nbody = planned->run.state;
    if (planned->pipeline.model != &planned->nbody || nbody->fields.count == 0)
        return TF_REFUSE(error, "%s has no external stage", planned->pipeline.path);
    TF_TRY(tf_free_the_fields(&planned->run, error));
    for (size_t k = 0; k < nbody->fields.count; k++) {
        TF_TRY(tf_grow(device, &self->tables[k], tf_table_bytes(nbody->fields.at[k]), error));
        TF_TRY(tf_upload_tables(device, nbody->fields.at[k], self->tables[k].data, error));
    }
    return tf_grow(device, &self->first_broken, sizeof(uint32_t), error);
}

static void free_fields(treefall_fields *self)
{
    tf_device *device = self->planned.context->device;
    for (size_t k = 0; k < TF_COUNT(self->tables); k++)
        tf_let_go(device, &self->tables[k]);
    tf_let_go(device, &self->points);
    tf_let_go(device, &self->forces);
    tf_let_go(device, &self->first_broken);
    tf_run_free(&self->planned.run);
    tf_pipeline_free(&self->planned.pipeline);
    free(self);
}

int treefall_fields_open(treefall_context *context, const treefall_pipeline *pipeline,
                         treefall_fields **fields)
{
    *fields = NULL;
    TF_TRY(tf_require_device(context));
    treefall_fields *self = calloc(1, sizeof *self);
    if (!self)
        return TF_OUT_OF_MEMORY(&context->error);
    self->planned.context = context;
    tf_enter(context);
    const tf_status status = plan(self, pipeline, &context->error);
    if (status == TF_OK) {
        *fields = self;
        context->users++;
    } else {
        free_fields(self);
    }
    return tf_leave(context, status);
}

/* Adds to the forces. */
static tf_status add_field(const treefall_fields *self, size_t number, double time, uint32_t count,
                           tf_error *error)
{
    const tf_run *run = &self->planned.run;
    const tf_nbody *nbody = run->state;
    const tf_field *field = nbody->fields.at[number];
    tf_device *device = self->planned.context->device;
    if (!field->parts)
        return TF_REFUSE(error, "%s is your own potential, which only you can evaluate", field->name);
    for (const tf_stage *stage = run->pipeline->stages; stage->kind; stage++)
        if (tf_is_free(stage) && stage->section.name == field->name && !tf_clock_covers(&run->clock, time))
            return TF_REFUSE(error,
                             "%s falls freely, and its orbit is known only from time.start to time.end",
                             field->name);
    size_t offset = 0;
    uint32_t row = 0;
    TF_TRY(tf_fill(device, self->first_broken.data, 0xff, sizeof row, error));
    for (const tf_field_part *part = field->parts; part; offset += part->table_bytes, part = part->next) {
        tf_potential_work work = tf_work_of_part(field, part, time, self->tables[number].data, offset);
        work.step.motion = (tf_motion){count, self->points.data, .external = self->forces.data};
        work.first_broken = self->first_broken.data;
        TF_TRY(device->kernels->apply_potential(device, &work, error));
    }
    TF_TRY(tf_download(device, &row, self->first_broken.data, sizeof row, error));
    return row == UINT32_MAX
               ? TF_OK
               : TF_REFUSE(error, "the field of %s is not finite at row %u of the points", field->name, row);
}

static tf_status evaluate(treefall_fields *self, const char *name, double time, const treefall_array *points,
                          const treefall_array *acceleration, const treefall_array *potential)
{
    treefall_context *context = self->planned.context;
    tf_error *error = &context->error;
    const tf_field_list *fields = &((const tf_nbody *)self->planned.run.state)->fields;
    if (!points || points->rows < 0 || (double)points->rows > TF_MAX_BODIES || isinf(time))
        return TF_REFUSE(error, "expected up to %g points, and a finite time", TF_MAX_BODIES);
    const uint32_t count = (uint32_t)points->rows;
    TF_TRY(tf_grow(context->device, &self->points, count * sizeof(tf_body), error));
    TF_TRY(tf_grow(context->device, &self->forces, count * sizeof(tf_force), error));
    TF_TRY(tf_import(context, points, "points", false,
                     (tf_conversion){count, 3, .to = tf_doubles_at(self->points.data, sizeof(tf_body)),
                                     .least = -INFINITY}));
    const tf_force *force = self->forces.data;
    TF_TRY(tf_fill(context->device, self->forces.data, 0, count * sizeof *force, error));
    tf_nearest nearest = {.word = name};
    bool is_found = false;
    for (size_t k = 0; k < fields->count; k++) {
        if (name && strcmp(name, fields->at[k]->name) != 0) {
            tf_nearest_offer(&nearest, fields->at[k]->name);
            continue;
        }
        is_found = true;
        TF_TRY(add_field(self, k, isnan(time) ? self->planned.run.clock.start : time, count, error));
    }
    if (!is_found)
        return TF_REFUSE(error, "no field is named '%s'%s", name, tf_nearest_hint(&nearest).text);
    return tf_export_forces(context, force, sizeof *force, count, acceleration, potential);
}

int treefall_fields_evaluate(treefall_fields *fields, const char *name, double time,
                             const treefall_array *points, const treefall_array *acceleration,
                             const treefall_array *potential)
{
    tf_enter(fields->planned.context);
    return tf_leave(fields->planned.context, evaluate(fields, name, time, points, acceleration, potential));
}

int treefall_fields_quantity(treefall_fields *fields, const char *text, int kind, double *value)
{
    return treefall_run_quantity(&fields->planned, text, kind, value);
}

void treefall_fields_close(treefall_fields *fields)
{
    if (!fields)
        return;
    treefall_context *context = fields->planned.context;
    tf_enter(context);
    free_fields(fields);
    tf_leave(context, TF_OK);
    treefall_close(context);
}
