/* The paths of free fields. init/rewind.c has those of inits. */
#include "src/nbody/paths.h"

#include "src/nbody/external.h"
#include "src/nbody/init.h"

/* The steps depend on nothing that a resume may change. */
tf_status tf_follow_for_run(const tf_run *run, const tf_stage *blamed, tf_orbit_request request,
                            tf_error *error)
{
    const tf_clock *clock = &run->clock;
    const tf_nbody *nbody = run->state;
    if (nbody->users_potential)
        return TF_REFUSE_AT(
            tf_location_of(&blamed->section, "placed_at"), error,
            "an orbit cannot be followed through %s, which is a program's own potential: give "
            "the position and the velocity at the start, and set no field free",
            nbody->users_potential);
    double span = fabs(run->first_end - clock->start);
    request.first = fmin(clock->start, clock->end);
    request.last = fmax(clock->start, clock->end);
    for (const tf_stage *stage = run->pipeline->stages; stage->kind; stage++) {
        const double placed = stage->kind == &tf_init_stage
                                  ? ((const tf_init *)stage->section.values)->placed_at.time
                                  : request.given;
        request.first = fmin(request.first, placed);
        request.last = fmax(request.last, placed);
        span = fmax(span, fabs(placed - clock->start));
    }
    span = fmax(span, clock->longest);
    request.shortest = fmin(0x1p-18 * span, clock->longest / 4);
    request.longest = 0x1p-8 * span;
    double rough = NAN;
    TF_TRY(tf_at(tf_in_context(tf_follow_movers(&request, &rough, error), error, "%s", blamed->section.name),
                 blamed->section.location, error));
    if (rough >= request.first && rough <= request.last)
        tf_say(
            &run->log, TF_WARNING,
            "near time %s an orbit comes so close to the centre of a field that it is only roughly followed",
            tf_time_words(clock, rough).text);
    return TF_OK;
}

tf_status tf_make_friction(const tf_stage *stage, const tf_run *run, const double radius[TF_NODES],
                           const double GM[TF_NODES], tf_friction **made, tf_error *error)
{
    const tf_friction_options *given = tf_members_of(&stage->section, "friction").values;
    const double whole = GM[TF_NODES - 1];
    const bool has_end = whole > 0 && GM[TF_NODES - TF_NODES / 16] > 0.999 * whole;
    if (given->mass == 0 && !has_end)
        return TF_REFUSE(error, "the mass of %s is not known, or has no end: give friction.mass",
                         stage->section.name);
    tf_friction *friction = *made = tf_document_memory(&run->pipeline->document, sizeof *friction);
    if (!friction)
        return TF_OUT_OF_MEMORY(error);
    friction->GM = given->mass > 0 ? run->pipeline->units.G * given->mass : whole;
    friction->coulomb_logarithm = given->coulomb_logarithm;
    friction->half_mass_radius = given->half_mass_radius;
    if (given->half_mass_radius > 0)
        return TF_OK;
    const double half = (has_end ? whole : friction->GM) / 2;
    for (int i = 1; i < TF_NODES; i++)
        if (GM[i] >= half) {
            friction->half_mass_radius =
                GM[i - 1] < half
                    ? radius[i - 1] + (half - GM[i - 1]) / (GM[i] - GM[i - 1]) * (radius[i] - radius[i - 1])
                    : 0;
            return TF_OK;
        }
    return TF_REFUSE(error, "the size of %s is not known: give friction.half_mass_radius",
                     stage->section.name);
}

static tf_status find_given(const tf_stage *stage, const tf_run *run, double state[6], tf_error *error)
{
    const tf_external *self = stage->section.values;
    if (tf_given(&stage->section, "observed"))
        return tf_galactocentric(&stage->section, &run->pipeline->units, state, error);
    tf_time_table_at(&self->centre, 0, state);
    memcpy(state + 3, self->velocity, sizeof self->velocity);
    return TF_OK;
}

/* NULL if the field is not free. */
static tf_mover *carrier_of(tf_paths *paths, const tf_field *field)
{
    for (tf_mover *mover = paths->free_fields; mover < paths->free_fields + paths->free_count; mover++)
        for (size_t k = 0; k < mover->carried.count; k++)
            if (mover->carried.at[k] == field)
                return mover;
    return NULL;
}

static tf_status add_friction(const tf_stage *stage, const tf_run *run, tf_error *error)
{
    tf_paths *paths = &((tf_nbody *)run->state)->paths;
    const tf_external *self = stage->section.values;
    tf_mover *mover = carrier_of(paths, &self->field);
    tf_stage *named = NULL;
    TF_TRY(tf_find_stage(run->pipeline, self->friction.host, &named, error));
    const tf_field *host =
        named->kind == &tf_external_stage ? &((const tf_external *)named->section.values)->field : NULL;
    if (!host || carrier_of(paths, host) == mover)
        return TF_REFUSE(error, "the host must be an external field that lies elsewhere, and %s is not",
                         named->section.name);
    if (mover->friction)
        return TF_REFUSE(
            error, "another field with the same centre and velocity has friction already, which moves both");
    double centre[3], radius[TF_NODES], GM[TF_NODES] = {0};
    const double time = self->placed_at.time;
    const tf_mover *carrier = carrier_of(paths, host);
    if (carrier)
        memcpy(centre, carrier->state, sizeof centre);
    else
        tf_time_table_at(&host->centre, time, centre);
    const double apart = tf_distance(centre, mover->state), distance = apart > 0 ? apart : 1;
    tf_space_radii(radius, 1e-6 * distance, 1e6 * distance);
    for (size_t k = 0; k < mover->carried.count; k++)
        tf_add_round_mass(mover->carried.at[k], time, TF_OVER_SPHERES, 1, radius, GM);
    for (int i = 0; self->concentration > 0 && mover->carried.count == 1 && i < TF_NODES; i++)
        GM[i] = fmin(GM[i], run->pipeline->units.G * self->mass);
    tf_friction *friction = NULL;
    TF_TRY(tf_make_friction(stage, run, radius, GM, &friction, error));
    mover->friction = friction;
    mover->amplitude = &self->field.amplitude;
    return tf_tabulate_host(friction, host, time, distance, error);
}

static void add_free_field(tf_paths *paths, tf_field *field, const double state[6])
{
    tf_mover *mover = paths->free_fields;
    while (mover < paths->free_fields + paths->free_count && !tf_are_alike(mover->state, state))
        mover++;
    paths->free_count += mover == paths->free_fields + paths->free_count;
    memcpy(mover->state, state, sizeof mover->state);
    mover->carried.at[mover->carried.count++] = field;
}

tf_status tf_free_the_fields(tf_run *run, tf_error *error)
{
    tf_paths *paths = &((tf_nbody *)run->state)->paths;
    tf_orbit_request request = {paths->free_fields};
    const tf_stage *first = NULL;
    for (const tf_stage *stage = run->pipeline->stages; stage->kind; stage++) {
        tf_external *self = stage->section.values;
        if (stage->kind == &tf_external_stage && !tf_is_free(stage))
            request.others.at[request.others.count++] = &self->field;
        if (!tf_is_free(stage))
            continue;
        if (first && self->placed_at.time != request.given)
            return TF_REFUSE_AT(tf_location_of(&stage->section, "placed_at"), error,
                                "%s and %s move each other, so they need the same placed_at",
                                first->section.name, stage->section.name);
        first = first ? first : stage;
        request.given = self->placed_at.time;
        double state[6];
        TF_TRY(find_given(stage, run, state, error));
        add_free_field(paths, &self->field, state);
    }
    for (const tf_stage *stage = first; stage && stage->kind; stage++)
        if (tf_is_free(stage) && tf_given(&stage->section, "friction"))
            TF_TRY(tf_blame(add_friction(stage, run, error), &stage->section, "friction", error));
    request.count = paths->free_count;
    return first && !run->is_complete ? tf_follow_for_run(run, first, request, error) : TF_OK;
}

void tf_paths_free(tf_paths *paths)
{
    for (size_t k = 0; k < paths->free_count; k++)
        tf_mover_free(&paths->free_fields[k]);
}
