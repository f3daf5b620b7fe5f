/* The init stage: adds bodies, from a file or from a profile. */
#include <inttypes.h>
#include <stdio.h>

#include "src/nbody/nbody.h"
#include "src/nbody/profiles.h"

typedef struct init {
    const char *file;
    int profile;
    int64_t bodies, seed, type;
    double mass, radius, virial_ratio;
    double position[3], velocity[3];

    tf_particle_header header;
    int64_t fingerprint; /* of the file */
    int gas_type;        /* that a file's gas becomes */
} init;

static const char *const profiles[] = {
    [TF_PLUMMER] = "plummer", [TF_UNIFORM_SPHERE] = "sphere", [TF_UNIFORM_CUBE] = "cube", NULL};

static const tf_option options[] = {
    {TF_INPUT(init, file), .if_unset = "bodies are drawn from the profile",
     .help = "A GADGET HDF5 or binary file, relative to the pipeline file. Its values are taken to be in the "
             "run's units."},
    {TF_CHOICE(init, profile, profiles), .fallback = "plummer", .excluded_by = "file",
     .help = "An untruncated Plummer sphere, a uniform sphere or a uniform cube."},
    {TF_INTEGER(init, bodies), .fallback = "10000", .least = 1, .most = INFINITY, .excluded_by = "file",
     .help = "How many bodies to draw."},
    {TF_INTEGER(init, seed), .fallback = "1", .least = 0, .most = INFINITY, .excluded_by = "file",
     .help = "The same seed draws the same bodies."},
    {TF_INTEGER(init, type), .fallback = "1", .least = 1, .most = TF_TYPES - 1, .excluded_by = "file",
     .help = "Their particle type in snapshots and in force.softening."},
    {TF_REAL(init, mass, TF_MASS), .fallback = "1", .is_positive = true, .excluded_by = "file",
     .help = "Their total mass."},
    {TF_REAL(init, radius, TF_LENGTH), .is_positive = true, .excluded_by = "file",
     .if_unset = "3 pi / 16 for plummer, which gives Henon units; otherwise 1",
     .help = "Plummer's scale length, the sphere's radius, or half the cube's side."},
    {TF_REAL(init, virial_ratio, TF_PURE), .least = 0, .most = INFINITY, .excluded_by = "file",
     .if_unset = "1 for plummer; otherwise 0", .help = "2 K / |W|: 1 is equilibrium, and 0 a cold start."},
    {TF_VECTOR(init, position, TF_LENGTH), .fallback = "[0, 0, 0]", .help = "Is added to every position."},
    {TF_VECTOR(init, velocity, TF_VELOCITY), .fallback = "[0, 0, 0]", .help = "Is added to every velocity."},
    {0},
};

/* Readers of snapshots take type 0 for SPH gas, so it gets a type that the file leaves free. */
static int type_for_gas(const tf_particle_header *header)
{
    for (int type = 1; type < TF_TYPES; type++)
        if (header->count[type] == 0)
            return type;
    return 1;
}

static tf_status survey_file(tf_stage *stage, tf_run *run, tf_error *error)
{
    init *self = stage->section.values;
    tf_nbody *nbody = run->state;
    if (run->directory.holds_run && tf_lies_within(self->file, run->directory.path.text))
        return TF_REFUSE(error,
                         "%s lies in the run directory, which a new start empties: choose another --output",
                         self->file);
    TF_TRY(tf_survey_particles(self->file, &self->header, error));
    size_t total = 0;
    for (int type = 0; type < TF_TYPES; type++)
        total += self->header.count[type];
    if (total == 0)
        return TF_REFUSE(error, "%s: holds no bodies", self->file);
    self->gas_type = type_for_gas(&self->header);
    if (self->header.count[0] > 0)
        tf_say(&run->log, TF_WARNING, "%s: its %zu gas particles become collisionless bodies of type %d",
               self->file, self->header.count[0], self->gas_type);
    if (!nbody->has_input_time)
        run->input_time = self->header.time;
    nbody->has_input_time = true;
    return TF_OK;
}

static tf_status survey(tf_stage *stage, tf_run *run, tf_error *error)
{
    init *self = stage->section.values;
    tf_nbody *nbody = run->state;
    if (self->file)
        TF_TRY(tf_at(survey_file(stage, run, error), tf_place_of(&stage->section, "file"), error));
    else
        self->header.count[self->type] = (size_t)self->bodies;
    for (int type = 0; type < TF_TYPES; type++) {
        int64_t *count = &nbody->count_of_type[type > 0 ? type : self->gas_type];
        if (__builtin_add_overflow(*count, self->header.count[type], count))
            return TF_REFUSE_AT(stage->section.place, error, "an impossible number of bodies");
    }
    return TF_OK;
}

/* A resumed run does not need the file, but one that has changed means that its user expects another run. */
static tf_status plan(tf_stage *stage, tf_run *run, tf_error *error)
{
    init *self = stage->section.values;
    if (!self->file)
        return TF_OK;
    const int64_t present = self->fingerprint =
        run->device ? tf_fingerprint(self->file) : 0; /* a check stays quick */
    char name[32];
    snprintf(name, sizeof name, "fingerprint_%td", stage - run->pipeline->stages);
    TF_KEEP(run, "init", name, self->fingerprint);
    if (present == 0 || present == self->fingerprint)
        return TF_OK;
    return TF_REFUSE_AT(tf_place_of(&stage->section, "file"), error,
                        "%s has changed since the run in %s started from it. Pass --fresh to start "
                        "anew, or move the file away to go on without it",
                        self->file, run->directory.path.text);
}

static tf_profile profile_of(const tf_stage *stage, const tf_run *run)
{
    const init *self = stage->section.values;
    const bool is_plummer = self->profile == TF_PLUMMER;
    return (tf_profile){
        .kind = (tf_profile_kind)self->profile,
        .G = run->pipeline->units.G,
        .mass = self->mass,
        .radius = tf_given(&stage->section, "radius") ? self->radius
                  : is_plummer                        ? 3 * M_PI / 16
                                                      : 1,
        .virial_ratio = tf_given(&stage->section, "virial_ratio") ? self->virial_ratio
                        : is_plummer                              ? 1
                                                                  : 0,
        .seed = (uint64_t)self->seed,
    };
}

static void move(const init *self, tf_particles part)
{
    for (size_t row = 0; row < part.count; row++)
        for (int a = 0; a < 3; a++) {
            part.bodies[row].position[a] += self->position[a];
            part.velocities[3 * row + a] += self->velocity[a];
        }
}

static tf_status load(tf_stage *stage, tf_run *run, tf_error *error)
{
    const init *self = stage->section.values;
    tf_nbody *nbody = run->state;
    if (!nbody->assembly.all.bodies)
        TF_TRY(tf_assembly_open(&nbody->assembly, nbody->count_of_type, error));
    tf_particles parts[TF_TYPES];
    for (int type = 0; type < TF_TYPES; type++)
        parts[type] =
            tf_assembly_take(&nbody->assembly, type > 0 ? type : self->gas_type, self->header.count[type]);
    if (self->file) {
        TF_TRY(tf_read_particles(self->file, parts, error));
    } else {
        const tf_profile profile = profile_of(stage, run);
        tf_realise_profile(&profile, parts[self->type]);
    }
    for (int type = 0; type < TF_TYPES; type++)
        move(self, parts[type]);

    int64_t shift = 0;
    const tf_status status = tf_assembly_accept(&nbody->assembly, parts, self->header.has_ids, &shift, error);
    TF_TRY(tf_at(status, self->file ? (tf_place){.origin = self->file} : stage->section.place, error));
    if (shift != 0 && self->header.has_ids)
        tf_say(&run->log, TF_WARNING, "%s: its IDs are already in use, so each is raised by %" PRId64,
               self->file, shift);
    return TF_OK;
}

const tf_stage_kind tf_init_stage = {
    .name = "init",
    .help = "Adds bodies, from a file or from a profile. It may appear several times.",
    .options = options,
    .size = sizeof(init),
    .may_repeat = true,
    .writes = {TF_USE_BODIES},
    .survey = survey,
    .plan = plan,
    .load = load,
};
