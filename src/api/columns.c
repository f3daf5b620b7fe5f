/* The bodies of an open run, by the names of a snapshot's datasets. */
#include <stdio.h>
#include <stdlib.h>

#include "src/api/run.h"
#include "src/nbody/leapfrog.h"
#include "src/nbody/nbody.h"
#include "src/nbody/universe.h"

typedef enum column_kind {
    COORDINATES,
    VELOCITIES,
    MASSES,
    ACCELERATION,
    POTENTIAL,
    TYPES,
    CONSTANT
} column_kind;

typedef struct column {
    column_kind kind;
    int width;
    const tf_column *stored; /* if it is constant */
} column;

static const char *const names[] = {
    [COORDINATES] = "Coordinates",   [VELOCITIES] = "Velocities", [MASSES] = "Masses",
    [ACCELERATION] = "Acceleration", [POTENTIAL] = "Potential",   [TYPES] = "ParticleTypes",
    [CONSTANT] = "ParticleIDs"};

static bool is_in_potential(const treefall_run *self)
{
    return self->access && self->access->role == TREEFALL_POTENTIAL;
}

static tf_status check_visible(const treefall_run *self, tf_error *error)
{
    if (self->pipeline.model != &self->nbody)
        return TF_REFUSE(error, "the %s model has no bodies", self->pipeline.model->name);
    if (self->run.is_complete)
        return TF_REFUSE(error,
                         "the run was complete before it was opened, so its bodies are only in its files");
    if (self->outcome != TF_OK)
        return TF_REFUSE(error, "the run has stopped or failed: close it, and open it again to resume");
    if (self->is_busy && !self->access)
        return TF_REFUSE(error, "the bodies can be seen only between whole steps, or from a stage");
    return TF_OK;
}

static tf_status find_column(const treefall_run *self, const char *name, column *found, tf_error *error)
{
    TF_TRY(check_visible(self, error));
    const tf_columns *columns = &self->run.store.columns;
    tf_nearest nearest = {.word = name ? name : ""};
    for (column_kind kind = COORDINATES; kind <= CONSTANT; kind++) {
        const bool is_vector = kind == COORDINATES || kind == VELOCITIES || kind == ACCELERATION;
        *found = (column){kind, is_vector ? 3 : 1, tf_find_column(columns, "ids")};
        if (strcmp(nearest.word, names[kind]) == 0)
            return TF_OK;
        tf_nearest_offer(&nearest, names[kind]);
    }
    for (const tf_column *stored = columns->at; stored < columns->at + columns->count; stored++) {
        if (!stored->carried_types)
            continue;
        const char *own_name = stored->name.text + strlen(TF_CARRIED);
        *found = (column){CONSTANT, (int)TF_MAX(stored->width, 1), stored};
        if (strcmp(nearest.word, own_name) == 0)
            return TF_OK;
        tf_nearest_offer(&nearest, own_name);
    }
    return TF_REFUSE(error, "the bodies have no column '%s'%s", nearest.word, tf_nearest_hint(&nearest).text);
}

static uint32_t count_of(const treefall_run *self)
{
    return self->access ? self->access->count : (uint32_t)self->run.store.count;
}

int treefall_run_shape(treefall_run *run, const char *column_name, treefall_array *shape)
{
    column found;
    TF_TRY(find_column(run, column_name, &found, &run->context->error));
    const bool is_whole = found.kind == TYPES || (found.kind == CONSTANT && found.stored->type > TF_FLOAT32);
    *shape = (treefall_array){NULL, count_of(run), found.width, is_whole ? TREEFALL_INT64 : TREEFALL_FLOAT64};
    return TREEFALL_OK;
}

static tf_strided part_of(const tf_force *force, column_kind kind)
{
    return force ? tf_doubles_at(kind == POTENTIAL ? &force->potential : force->acceleration, sizeof *force)
                 : (tf_strided){0};
}

static tf_strided table_of(const tf_nbody *nbody, column_kind kind)
{
    return kind == VELOCITIES ? tf_doubles_at(nbody->velocities, 3 * sizeof(double))
           : kind == MASSES   ? tf_doubles_at(&nbody->bodies->mass, sizeof(tf_body))
                              : tf_doubles_at(nbody->bodies, sizeof(tf_body));
}

static int64_t integer_at(tf_type type, const void *values, size_t k)
{
    switch (type) {
    case TF_INT32:
        return ((const int32_t *)values)[k];
    case TF_UINT32:
        return ((const uint32_t *)values)[k];
    case TF_INT16:
        return ((const int16_t *)values)[k];
    case TF_UINT16:
        return ((const uint16_t *)values)[k];
    case TF_INT8:
        return ((const int8_t *)values)[k];
    case TF_UINT8:
    case TF_BOOL:
        return ((const uint8_t *)values)[k];
    default:
        return ((const int64_t *)values)[k];
    }
}

static void copy_values(tf_array from, const treefall_array *into)
{
    const tf_strided to = tf_strided_of(into);
    const size_t width = tf_row_values(&from);
    for (size_t k = 0; k < from.rows * width; k++) {
        void *at = tf_value_at(&to, k / width, (int)(k % width));
        if (from.type > TF_FLOAT32)
            *(int64_t *)at = integer_at(from.type, from.data, k);
        else
            *(double *)at =
                from.type == TF_FLOAT64 ? ((const double *)from.data)[k] : ((const float *)from.data)[k];
    }
}

/* Types and constant columns are in order of type and ID already. */
static tf_status get_constant(treefall_run *self, const char *name, column found, const treefall_array *into,
                              tf_error *error)
{
    const tf_nbody *nbody = self->run.state;
    const bool is_whole = found.kind == TYPES || found.stored->type > TF_FLOAT32;
    TF_TRY(tf_check_array(self->context, into, name, nbody->count, found.width));
    if (into->on_gpu || into->type != (is_whole ? TREEFALL_INT64 : TREEFALL_FLOAT64))
        return TF_REFUSE(error, "%s can be read only into %s on the host", name,
                         is_whole ? "int64" : "float64");
    if (found.kind == TYPES) {
        const tf_strided to = tf_strided_of(into);
        size_t row = 0;
        for (int type = 0; type < TF_TYPES; type++)
            for (int64_t k = 0; k < nbody->count_of_type[type]; k++)
                *(int64_t *)tf_value_at(&to, row++, 0) = type;
        return TF_OK;
    }
    tf_array values = tf_column_rows(found.stored, (tf_window){0, nbody->count});
    if (!values.data)
        return TF_REFUSE(error, "%s has no values yet", name);
    if (self->run.store.is_sortable) {
        copy_values(values, into);
        return TF_OK;
    }
    const void *on_device = values.data;
    values.data = malloc(tf_array_bytes(&values));
    const tf_status status =
        values.data ? tf_download(self->run.device, values.data, on_device, tf_array_bytes(&values), error)
                    : TF_OUT_OF_MEMORY(error);
    if (status == TF_OK)
        copy_values(values, into);
    free(values.data);
    return status;
}

static tf_status get(treefall_run *self, const char *name, const treefall_array *into, tf_error *error)
{
    column found;
    TF_TRY(find_column(self, name, &found, error));
    const tf_nbody *nbody = self->run.state;
    tf_conversion work = {count_of(self), found.width, .from = table_of(nbody, found.kind)};
    if (is_in_potential(self)) {
        work.from.rows = self->access->rows;
        return found.kind == COORDINATES ? tf_export(self->context, into, name, work)
                                         : TF_REFUSE(error, "a potential can get only Coordinates");
    }
    if (found.kind >= TYPES)
        return get_constant(self, name, found, into, error);
    TF_TRY(tf_catch_up(&self->run, error));
    if (found.kind == ACCELERATION || found.kind == POTENTIAL) {
        work.from = part_of(nbody->force ? nbody->force : nbody->external, found.kind);
        work.more = part_of(nbody->force ? nbody->external : NULL, found.kind);
    }
    if (found.kind == ACCELERATION && tf_is_cosmological(&self->run))
        work.factor = pow(tf_clock_time(&self->run.clock), -2);
    work.to.rows = self->run.store.indices;
    return work.from.data ? tf_export(self->context, into, name, work)
                          : TF_REFUSE(error, "there is no %s without a force or an external stage", name);
}

int treefall_run_get(treefall_run *run, const char *column_name, const treefall_array *into)
{
    tf_enter(run->context);
    return tf_leave(run->context, get(run, column_name, into, &run->context->error));
}

/* The first field of a pass replaces the last pass's, and the others add to it. */
static tf_status set_field(treefall_run *self, const char *name, column found, const treefall_array *from,
                           tf_error *error)
{
    tf_access *access = self->access;
    bool *is_set = found.kind == ACCELERATION ? &access->has_acceleration : &access->has_potential;
    if ((found.kind != ACCELERATION && found.kind != POTENTIAL) || *is_set)
        return TF_REFUSE(error, "a potential can set only Acceleration and Potential, and each once");
    tf_conversion work = {access->count, found.width,
                          .to = part_of(((const tf_nbody *)self->run.state)->external, found.kind),
                          .least = -INFINITY};
    work.to.rows = access->rows;
    work.more = access->is_first ? (tf_strided){0} : work.to;
    TF_TRY(tf_import(self->context, from, name, false, work));
    *is_set = true;
    return TF_OK;
}

static tf_status set(treefall_run *self, const char *name, const treefall_array *from, tf_error *error)
{
    column found;
    TF_TRY(find_column(self, name, &found, error));
    if (is_in_potential(self))
        return set_field(self, name, found, from, error);
    if (!self->access || self->access->role != TREEFALL_STAGE)
        return TF_REFUSE(
            error, "only a stage that is no observer can change the bodies, so that a resume repeats it");
    if (found.kind > MASSES)
        return TF_REFUSE(error, "a stage can set only Coordinates, Velocities and Masses");
    if (found.kind == MASSES && tf_is_cosmological(&self->run))
        return TF_REFUSE(
            error, "in a cosmological run the Masses must go on fitting the cosmology, and cannot be set");
    tf_conversion work = {count_of(self), found.width, .to = table_of(self->run.state, found.kind),
                          .least = found.kind == MASSES ? 0 : -INFINITY};
    work.from.rows = self->run.store.indices;
    TF_TRY(tf_import(self->context, from, name, found.kind == MASSES, work));
    self->access->outdates_forces |= found.kind != VELOCITIES;
    return TF_OK;
}

int treefall_run_set(treefall_run *run, const char *column_name, const treefall_array *from)
{
    tf_enter(run->context);
    return tf_leave(run->context, set(run, column_name, from, &run->context->error));
}
