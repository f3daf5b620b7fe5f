/* The init stage: adds bodies, from a file or from a profile. */
#include "src/nbody/init.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>

#include "src/base/host.h"
#include "src/base/rotation.h"
#include "src/engine/resume_check.h"
#include "src/nbody/nbody.h"
#include "src/nbody/paths.h"
#include "src/nbody/universe.h"

static tf_status configure(tf_stage *stage, tf_run *run, tf_error *error)
{
    tf_init *self = stage->section.values;
    tf_nbody *nbody = run->state;
    self->component = tf_given(&stage->section, "name") ? (uint8_t)nbody->component_count++ : TF_NO_COMPONENT;
    if (self->component != TF_NO_COMPONENT)
        nbody->components[self->component].name = stage->section.name;
    TF_TRY(tf_blame(tf_init_name_carried(&stage->section, error), &stage->section, "carry", error));
    nbody->reads_lengths = nbody->reads_lengths || self->softening_from;
    TF_TRY(tf_blame(tf_init_name_softening(self, error), &stage->section, "softening_from", error));
    TF_TRY(tf_init_check_space(stage, run, error));
    TF_TRY(tf_init_check_hosts(stage, run->pipeline, error));
    if (tf_given(&stage->section, "types") && self->types == 0)
        return tf_blame(TF_REFUSE(error, "must not be empty"), &stage->section, "types", error);
    return self->file ? tf_locate_particles(&self->path, self->file, error)
                      : tf_init_describe(&stage->section, error);
}

/* Readers of snapshots take type 0 for SPH gas, so it gets a type that the file leaves free. */
static int type_for_gas(const tf_init *self)
{
    for (int type = 1; type < TF_TYPES; type++)
        if (tf_init_count(self, type) == 0)
            return type;
    return 1;
}

int tf_init_type(const tf_init *self, int own_type)
{
    if (self->type > 0 && (self->file || own_type != TF_BLACK_HOLE))
        return (int)self->type;
    return own_type > 0 ? own_type : type_for_gas(self);
}

size_t tf_init_count(const tf_init *self, int own_type)
{
    return tf_init_left_out(self) >> own_type & 1 ? 0 : self->header.count[own_type];
}

static void warn_of_twins(const tf_stage *stage, tf_run *run)
{
    const tf_init *self = stage->section.values;
    for (const tf_stage *earlier = run->pipeline->stages; earlier < stage; earlier++) {
        const tf_init *other = earlier->kind == stage->kind ? earlier->section.values : NULL;
        if (other && !other->file && other->profile == self->profile && other->seed == self->seed &&
            TF_MIN(other->bodies, self->bodies) > 1) {
            tf_say(&run->log, TF_WARNING, "%s draws the same bodies as an earlier init: give it another seed",
                   stage->section.name);
            return;
        }
    }
}

static tf_status count_input(tf_stage *stage, tf_run *run, tf_error *error)
{
    tf_init *self = stage->section.values;
    tf_nbody *nbody = run->state;
    if (self->file) {
        TF_TRY(tf_at(tf_init_read_header(&stage->section, run, error),
                     tf_location_of(&stage->section, "file"), error));
        TF_TRY(tf_init_inherit(stage, run, error));
    } else {
        warn_of_twins(stage, run);
    }
    for (int type = 0; type < TF_TYPES; type++) {
        int64_t *count = &nbody->count_of_type[tf_init_type(self, type)];
        if (__builtin_add_overflow(*count, tf_init_count(self, type), count))
            return TF_REFUSE_AT(stage->section.location, error, "an impossible number of bodies");
        if (tf_init_count(self, type) > 0)
            *(tf_init_has_lengths(self, type) ? &nbody->own_length_types : &nbody->given_length_types) |=
                1 << tf_init_type(self, type);
        if (self->component != TF_NO_COMPONENT)
            nbody->components[self->component].count_of_type[tf_init_type(self, type)] +=
                (int64_t)tf_init_count(self, type);
    }
    return TF_OK;
}

static tf_status plan(tf_stage *stage, tf_run *run, tf_error *error)
{
    tf_init *self = stage->section.values;
    if (tf_init_is_lattice(self))
        return run->is_resuming ? TF_OK : tf_init_plan_lattice(stage, run, error);
    if ((self->profile >= TF_KING || tf_init_is_general(self)) && !run->is_resuming)
        run->loading_bytes += TF_EQUILIBRIUM_BYTES;
    return self->file ? tf_run_watch_input(run, stage, self->path.text, &self->fingerprint, error) : TF_OK;
}

/* Into the box, if there is one. */
static void rotate_and_shift(const tf_init *self, double box, const tf_portion parts[TF_TYPES])
{
    const tf_rotation rotation = tf_rotation_by(self->rotation);
    const bool turns = tf_inner(self->rotation, self->rotation) > 0;
    for (int type = 0; type < TF_TYPES; type++) {
        const tf_particles *part = &parts[type].rows;
#pragma omp parallel for if (part->count > TF_FEW_ROWS)
        for (size_t row = 0; row < part->count; row++) {
            double *x = part->bodies[row].position, *v = &part->velocities[3 * row];
            if (turns) {
                tf_rotate(&rotation, x);
                tf_rotate(&rotation, v);
            }
            for (int a = 0; a < 3; a++) {
                x[a] = box > 0 ? tf_wrap(x[a] + self->start[a], box) : x[a] + self->start[a];
                v[a] += self->start[3 + a];
            }
            if (self->tracers)
                part->bodies[row].mass = 0;
        }
    }
}

/* A mass that is too small would be written as a tracer's. `share` is 1, unless these are a sample. */
static tf_status check_float32(tf_particles bodies, double share, tf_error *error)
{
    for (size_t row = 0; row < bodies.count; row++) {
        const double mass = bodies.bodies[row].mass * share;
        double value = mass > FLT_MAX || (mass > 0 && mass < FLT_MIN) ? mass : 0;
        const char *what = "mass";
        for (int a = 0; a < 6 && value == 0; a++) {
            const double component =
                a < 3 ? bodies.bodies[row].position[a] : bodies.velocities[3 * row + a - 3];
            value = fabs(component) > FLT_MAX ? component : 0;
            what = a < 3 ? "coordinate" : "velocity";
        }
        if (value != 0)
            return TF_REFUSE(error,
                             "a %s of %.3g is beyond the range of float32: set write.precision to float64, "
                             "or choose other units",
                             what, value);
    }
    return TF_OK;
}

tf_status tf_init_add(const tf_stage *stage, const tf_run *run, tf_loader *loader,
                      const size_t count[TF_TYPES], tf_portion parts[TF_TYPES], tf_error *error)
{
    tf_init *self = stage->section.values;
    const tf_nbody *nbody = run->state;
    const tf_location source =
        self->file ? (tf_location){.origin = self->path.text} : stage->section.location;
    for (int type = 0; type < TF_TYPES; type++) {
        const tf_window share = tf_own_share(run->comm, count[type]);
        const int run_type = tf_init_type(self, type);
        parts[type] = (tf_portion){tf_loader_take(loader, run_type, share.count), share.first, count[type]};
        void *populations = tf_particles_column(parts[type].rows, TF_POPULATIONS_COLUMN).data;
        if (populations)
            memset(populations, tf_population_of(&nbody->populations, self->component, run_type),
                   share.count);
    }
    TF_TRY(tf_rewind_inits(run, error));
    TF_TRY(self->file                 ? tf_init_read_file(self, run->comm, parts, error)
           : tf_init_is_lattice(self) ? tf_init_draw_lattice(self, run, parts[TF_HALO], error)
                                      : tf_init_draw(stage, run, parts, error));
    if (self->file && tf_is_cosmological(run))
        TF_TRY(tf_at(tf_init_check_extent(self, run, parts, error), source, error));
    rotate_and_shift(self, nbody->universe.box, parts);
    tf_init_sort_heirs(self, run, parts);

    TF_TRY(tf_at(tf_loader_accept(loader, parts, &self->source_ids, error), source, error));
    TF_TRY(tf_at(tf_init_take_lengths(self, run, parts, error), source, error));
    for (int type = 0; type < TF_TYPES; type++)
        if (count[type] > 0 && nbody->float32_types >> tf_init_type(self, type) & 1)
            TF_TRY(tf_at(check_float32(parts[type].rows,
                                       (double)count[type] / (double)tf_init_count(self, type), error),
                         source, error));
    if (self->source_ids.shift != 0 && self->source_ids.kind != TF_NO_IDS)
        tf_say(&run->log, TF_WARNING, "%s: its IDs are already in use, so each is raised by %" PRId64,
               self->path.text, self->source_ids.shift);
    return TF_OK;
}

/* Each rank starts with an equal share of each type of each source. */
static tf_status open_loader(const tf_run *run, tf_loader *loader, tf_error *error)
{
    int64_t count[TF_TYPES] = {0};
    for (tf_stage *stage = run->pipeline->stages; stage->kind; stage++)
        for (int type = 0; stage->kind == &tf_init_stage && type < TF_TYPES; type++) {
            const tf_init *source = stage->section.values;
            count[tf_init_type(source, type)] +=
                (int64_t)tf_own_share(run->comm, tf_init_count(source, type)).count;
        }
    loader->comm = run->comm;
    return tf_loader_open(loader, &run->store.columns, count, error);
}

static tf_status load(tf_stage *stage, tf_run *run, tf_error *error)
{
    const tf_init *self = stage->section.values;
    tf_nbody *nbody = run->state;
    size_t count[TF_TYPES];
    tf_portion parts[TF_TYPES];
    for (int type = 0; type < TF_TYPES; type++)
        count[type] = tf_init_count(self, type);
    if (!nbody->loader.all.bodies)
        TF_TRY(open_loader(run, &nbody->loader, error));
    TF_TRY(tf_init_add(stage, run, &nbody->loader, count, parts, error));
    if (self->component != TF_NO_COMPONENT)
        memcpy(nbody->components[self->component].id_range, self->source_ids.range,
               sizeof self->source_ids.range);
    for (size_t k = 0; k < 2 * self->inherited_count; k++)
        nbody->components[self->first_inherited + k / 2].id_range[k % 2] += self->source_ids.shift;
    return TF_OK;
}

const tf_stage_kind tf_init_stage = {
    .name = "init",
    .help = "Adds bodies, from a file or from a profile. It may appear several times. With a name, its "
            "bodies are a component, which analyse follows.",
    .options = tf_init_options,
    .size = sizeof(tf_init),
    .repeats = TF_OFTEN,
    .writes = {TF_USE_BODIES},
    .configure = configure,
    .count = count_input,
    .plan = plan,
    .load = load,
};
