/* Where the inits are placed, and where they must start for that. */
#include <stdlib.h>

#include "src/nbody/external.h"
#include "src/nbody/init.h"
#include "src/nbody/paths.h"

/* NULL unless the stage of that number is in the set, which has a bit for each. */
static tf_init *member_of(const tf_run *run, uint64_t set, size_t number)
{
    return set >> number & 1 ? run->pipeline->stages[number].section.values : NULL;
}

#define FOR_EACH_INIT(init, run, set)                                                                        \
    for (size_t number_ = 0; number_ < (run)->pipeline->stage_count; number_++)                              \
        for (tf_init *init = member_of(run, set, number_); init; init = NULL)

static uint64_t bit_of(const tf_run *run, const tf_stage *stage)
{
    return UINT64_C(1) << (stage - run->pipeline->stages);
}

static const tf_stage *first_of(const tf_run *run, uint64_t set)
{
    return &run->pipeline->stages[__builtin_ctzll(set)];
}

static bool is_placed_alike(const tf_init *one, const tf_init *other)
{
    const tf_kepler_orbit *a = &one->orbit, *b = &other->orbit;
    if (one->placed_at.time != other->placed_at.time || !a->about != !b->about)
        return false;
    if (!a->about)
        return tf_are_alike(one->placed, other->placed);
    return strcmp(a->about, b->about) == 0 && a->pericentre == b->pericentre &&
           a->eccentricity == b->eccentricity && a->separation == b->separation &&
           tf_distance(a->rotation, b->rotation) == 0;
}

/* The inits that move as one with this. */
static uint64_t group_of(const tf_run *run, const tf_stage *stage)
{
    uint64_t group = 0;
    for (const tf_stage *other = run->pipeline->stages; other->kind; other++)
        if (other->kind == &tf_init_stage && is_placed_alike(stage->section.values, other->section.values))
            group |= bit_of(run, other);
    return group;
}

/* Of each group, at its first stage; otherwise 0. */
static uint64_t group_led_by(const tf_run *run, const tf_stage *stage)
{
    const uint64_t group = stage->kind == &tf_init_stage ? group_of(run, stage) : 0;
    return group && first_of(run, group) == stage ? group : 0;
}

static double mass_of(const tf_run *run, uint64_t group)
{
    double mass = 0;
    FOR_EACH_INIT (init, run, group)
        mass += tf_init_mass(init);
    return mass;
}

/* From far within the smallest of its inits to far beyond the largest. */
static tf_status weigh(const tf_run *run, uint64_t group, double radius[TF_NODES], double GM[TF_NODES],
                       tf_error *error)
{
    double least = INFINITY, most = 0;
    FOR_EACH_INIT (init, run, group) {
        least = fmin(least, init->file ? INFINITY : init->radius);
        most = fmax(most, init->radius);
    }
    tf_space_radii(radius, most > 0 ? 1e-3 * least : 1, most > 0 ? 1e8 * most : 2);
    memset(GM, 0, TF_NODES * sizeof *GM);
    FOR_EACH_INIT (init, run, group)
        TF_TRY(tf_init_add_round_mass(init, run->pipeline->units.G, radius, GM, error));
    return TF_OK;
}

/* Sets the group's state about its host's, and the host. */
static tf_status follow_kepler(const tf_run *run, uint64_t group, uint64_t *hosts, tf_error *error)
{
    const tf_init *self = first_of(run, group)->section.values;
    tf_stage *named = NULL;
    TF_TRY(tf_find_stage(run->pipeline, self->orbit.about, &named, error));
    const tf_init *host = named->kind == &tf_init_stage ? named->section.values : NULL;
    if (!host || !tf_init_has_model(host) || host->orbit.about ||
        host->placed_at.time != self->placed_at.time)
        return TF_REFUSE(error,
                         "%s must be an init that draws bodies with mass, has no orbit of its own, and has "
                         "the same placed_at",
                         named->section.name);
    *hosts = group_of(run, named);
    FOR_EACH_INIT (init, run, group | *hosts)
        if (init->file && !init->tracers)
            return TF_REFUSE(
                error, "the mass in %s is not known before it is read, so give positions and velocities",
                init->file);
    double state[6];
    TF_TRY(
        tf_kepler_state(&self->orbit, run->pipeline->units.G * mass_of(run, group | *hosts), state, error));
    FOR_EACH_INIT (init, run, group)
        memcpy(init->placed, state, sizeof state);
    return TF_OK;
}

/* Puts the centre of mass of a host and its satellites where the host was. */
static void share_centre(const tf_run *run, uint64_t hosts, uint64_t satellites)
{
    double centre[6];
    const double mass = mass_of(run, hosts | satellites);
    memcpy(centre, ((const tf_init *)first_of(run, hosts)->section.values)->placed, sizeof centre);
    FOR_EACH_INIT (init, run, satellites)
        for (int a = 0; a < 6; a++)
            centre[a] -= tf_init_mass(init) / mass * init->placed[a];
    FOR_EACH_INIT (init, run, hosts | satellites)
        for (int a = 0; a < 6; a++)
            init->placed[a] = centre[a] + (init->orbit.about ? init->placed[a] : 0);
}

static tf_status place_on_orbits(const tf_run *run, tf_error *error)
{
    uint64_t hosts[TF_MAX_STAGES] = {0}, satellites[TF_MAX_STAGES] = {0};
    for (const tf_stage *stage = run->pipeline->stages; stage->kind; stage++) {
        const uint64_t group = group_led_by(run, stage);
        uint64_t own_hosts = 0;
        if (!group || !tf_given(&stage->section, "orbit"))
            continue;
        TF_TRY(tf_blame(follow_kepler(run, group, &own_hosts, error), &stage->section, "orbit", error));
        hosts[__builtin_ctzll(own_hosts)] = own_hosts;
        satellites[__builtin_ctzll(own_hosts)] |= group;
    }
    for (size_t k = 0; k < TF_MAX_STAGES; k++)
        if (hosts[k])
            share_centre(run, hosts[k], satellites[k]);
    return TF_OK;
}

static bool is_live(const tf_run *run, uint64_t group)
{
    return ((const tf_nbody *)run->state)->has_self_gravity && mass_of(run, group) > 0;
}

static tf_status make_friction(const tf_run *run, const tf_satellite *satellite, tf_friction **made,
                               tf_stage **host, tf_error *error)
{
    const tf_init *self = satellite->stage->section.values;
    double radius[TF_NODES], GM[TF_NODES];
    if (self->component == TF_NO_COMPONENT)
        return TF_REFUSE(error, "needs an init with a name");
    TF_TRY(tf_find_stage(run->pipeline, self->friction.host, host, error));
    const bool is_init = (*host)->kind == &tf_init_stage;
    if (is_init ? !is_live(run, bit_of(run, *host)) || satellite->inits & bit_of(run, *host)
                : (*host)->kind != &tf_external_stage)
        return TF_REFUSE(error,
                         "the host must be an external field, or an init elsewhere that draws bodies with "
                         "gravity, and %s is not",
                         (*host)->section.name);
    TF_TRY(weigh(run, satellite->inits, radius, GM, error));
    FOR_EACH_INIT (init, run, satellite->inits)
        if (init->file && !init->tracers)
            memset(GM, 0, sizeof GM);
    return tf_make_friction(satellite->stage, run, radius, GM, made, error);
}

static tf_status tabulate(const tf_init *self, tf_friction *friction, const tf_field *host,
                          const double centre[3], tf_error *error)
{
    return tf_tabulate_host(friction, host, self->placed_at.time,
                            fmax(tf_distance(centre, self->placed), friction->half_mass_radius), error);
}

static tf_status plan_friction(const tf_run *run, tf_satellite *satellite, tf_error *error)
{
    const tf_init *self = satellite->stage->section.values;
    tf_friction *friction = NULL;
    tf_stage *host = NULL;
    TF_TRY(make_friction(run, satellite, &friction, &host, error));
    if (host->kind != &tf_external_stage)
        return TF_OK;
    const tf_field *field = &((const tf_external *)host->section.values)->field;
    double centre[3] = {0};
    tf_time_table_at(&field->centre, self->placed_at.time, centre);
    satellite->friction = friction;
    return tabulate(self, friction, field, centre, error);
}

static bool has_live_neighbours(const tf_run *run, uint64_t group)
{
    for (const tf_stage *stage = run->pipeline->stages; stage->kind; stage++)
        if (stage->kind == &tf_init_stage && !(group & bit_of(run, stage)) &&
            is_live(run, bit_of(run, stage)))
            return true;
    return false;
}

static tf_status add_satellite(tf_run *run, uint64_t group, tf_error *error)
{
    tf_nbody *nbody = run->state;
    tf_satellite satellite = {first_of(run, group), group};
    bool has_friction = false, has_name = false;
    for (const tf_stage *stage = run->pipeline->stages; stage->kind; stage++) {
        if (!(group & bit_of(run, stage)))
            continue;
        has_name = has_name || tf_given(&stage->section, "name");
        if (!tf_given(&stage->section, "friction"))
            continue;
        if (has_friction)
            return tf_blame(TF_REFUSE(error, "%s is placed alike and has friction already, which moves both",
                                      satellite.stage->section.name),
                            &stage->section, "friction", error);
        has_friction = true;
        satellite.stage = stage;
    }
    const bool is_rewound =
        ((const tf_init *)satellite.stage->section.values)->placed_at.time != run->clock.start;
    if (!has_friction && !(is_rewound && has_name && has_live_neighbours(run, group)))
        return TF_OK;
    if (has_friction)
        TF_TRY(tf_blame(plan_friction(run, &satellite, error), &satellite.stage->section, "friction", error));
    nbody->paths.satellites[nbody->paths.satellite_count++] = satellite;
    nbody->needs_populations = nbody->builds_trees = true;
    return TF_OK;
}

tf_status tf_place_inits(tf_run *run, tf_error *error)
{
    for (tf_stage *stage = run->pipeline->stages; stage->kind; stage++) {
        tf_init *self = stage->section.values;
        if (stage->kind != &tf_init_stage)
            continue;
        memcpy(self->placed, self->position, sizeof self->position);
        memcpy(self->placed + 3, self->velocity, sizeof self->velocity);
        if (tf_given(&stage->section, "observed"))
            TF_TRY(tf_galactocentric(&stage->section, &run->pipeline->units, self->placed, error));
    }
    TF_TRY(place_on_orbits(run, error));
    for (const tf_stage *stage = run->pipeline->stages; stage->kind; stage++)
        if (group_led_by(run, stage))
            TF_TRY(add_satellite(run, group_led_by(run, stage), error));
    return TF_OK;
}

/* Uses the run's own leapfrog, which is reversible, so a test body on a shared step arrives exactly. */
static tf_status follow_alone(const tf_stage *stage, const tf_run *run, double state[6], tf_error *error)
{
    const tf_nbody *nbody = run->state;
    const int64_t enough_steps = 1 << 20;
    const double arrival = ((const tf_init *)stage->section.values)->placed_at.time;
    const double whole_steps = ceil(fabs((arrival - run->clock.start) / run->clock.dt) * (1 - 1e-12));
    if (whole_steps > (double)TF_MAX(run->clock.steps, 100 * enough_steps))
        return TF_REFUSE_AT(tf_location_of(&stage->section, "placed_at"), error,
                            "this lies %.3g steps from the start, which is too far to follow an orbit",
                            whole_steps);
    int64_t steps = (int64_t)whole_steps;
    for (int level = 1; level < nbody->levels.count && steps < enough_steps; level++)
        steps *= 2;
    tf_follow_orbit(&nbody->fields, arrival, run->clock.start, steps, state);
    if (!isfinite(tf_inner(state, state) + tf_inner(state + 3, state + 3)))
        return TF_REFUSE_AT(tf_location_of(&stage->section, "position"), error,
                            "this orbit meets the centre of an external field, where that is not finite");
    return TF_OK;
}

/* Each group as a rigid sphere, in order of their times' distance from the start. */
typedef struct rigid_groups {
    size_t count;
    uint64_t inits[TF_MAX_STAGES];
    tf_mover movers[TF_MAX_STAGES];
    tf_round_field spheres[TF_MAX_STAGES];
} rigid_groups;

static const tf_init *leader(const tf_run *run, const rigid_groups *groups, size_t k)
{
    return first_of(run, groups->inits[k])->section.values;
}

static double distance_in_time(const tf_run *run, uint64_t group)
{
    return fabs(((const tf_init *)first_of(run, group)->section.values)->placed_at.time - run->clock.start);
}

static tf_status make_rigid(const tf_run *run, rigid_groups *groups, tf_error *error)
{
    for (const tf_stage *stage = run->pipeline->stages; stage->kind; stage++) {
        const uint64_t group = group_led_by(run, stage);
        if (!group)
            continue;
        size_t k = groups->count++;
        for (; k > 0 && distance_in_time(run, groups->inits[k - 1]) > distance_in_time(run, group); k--)
            groups->inits[k] = groups->inits[k - 1];
        groups->inits[k] = group;
    }
    for (size_t k = 0; k < groups->count; k++) {
        double radius[TF_NODES], GM[TF_NODES];
        memcpy(groups->movers[k].state, leader(run, groups, k)->placed, sizeof groups->movers[k].state);
        if (!is_live(run, groups->inits[k]))
            continue;
        TF_TRY(weigh(run, groups->inits[k], radius, GM, error));
        tf_make_round_field(&groups->spheres[k], radius, GM);
        groups->spheres[k].field.name = first_of(run, groups->inits[k])->section.name;
        groups->movers[k].carried = (tf_field_list){1, {&groups->spheres[k].field}};
    }
    return TF_OK;
}

static size_t number_of(const rigid_groups *groups, uint64_t inits)
{
    size_t k = 0;
    while (!(groups->inits[k] & inits))
        k++;
    return k;
}

static tf_status add_friction(const tf_run *run, rigid_groups *groups, const tf_satellite *satellite,
                              tf_error *error)
{
    const size_t own = number_of(groups, satellite->inits);
    groups->movers[own].friction = satellite->friction;
    if (satellite->friction || !tf_given(&satellite->stage->section, "friction"))
        return TF_OK;
    tf_friction *friction = NULL;
    tf_stage *named = NULL;
    TF_TRY(make_friction(run, satellite, &friction, &named, error));
    const size_t host = number_of(groups, bit_of(run, named));
    if (host > own && leader(run, groups, host)->placed_at.time != leader(run, groups, own)->placed_at.time)
        return TF_REFUSE(error, "%s must be placed at the start, or at the same time", named->section.name);
    groups->movers[own].friction = friction;
    return tabulate(leader(run, groups, own), friction, &groups->spheres[host].field,
                    groups->movers[host].state, error);
}

/* Groups of one time move each other. They feel those whose times are nearer to the start, which do not feel
 * them. */
static tf_status follow_together(const tf_run *run, rigid_groups *groups, tf_error *error)
{
    const tf_nbody *nbody = run->state;
    TF_TRY(make_rigid(run, groups, error));
    for (const tf_satellite *one = nbody->paths.satellites;
         one < nbody->paths.satellites + nbody->paths.satellite_count; one++)
        TF_TRY(tf_blame(add_friction(run, groups, one, error), &one->stage->section, "friction", error));
    tf_field_list others = nbody->fields;
    for (size_t first = 0, end = 0; first < groups->count; first = end) {
        const double time = leader(run, groups, first)->placed_at.time;
        while (end < groups->count && leader(run, groups, end)->placed_at.time == time)
            end++;
        TF_TRY(tf_follow_for_run(run, first_of(run, groups->inits[end - 1]),
                                 (tf_orbit_request){groups->movers + first, end - first, others, time},
                                 error));
        for (size_t k = first; k < end; k++) {
            if (groups->movers[k].carried.count > 0)
                others.at[others.count++] = &groups->spheres[k].field;
            FOR_EACH_INIT (init, run, groups->inits[k])
                tf_field_state_at(&groups->movers[k].path, run->clock.start, init->start);
        }
    }
    return TF_OK;
}

static tf_status follow_all(const tf_run *run, tf_error *error)
{
    rigid_groups *groups = calloc(1, sizeof *groups);
    if (!groups)
        return TF_OUT_OF_MEMORY(error);
    const tf_status status = follow_together(run, groups, error);
    for (size_t k = 0; k < groups->count; k++)
        tf_mover_free(&groups->movers[k]);
    free(groups);
    return status;
}

static bool is_rewound(const tf_run *run, const tf_stage *stage)
{
    return stage->kind == &tf_init_stage && distance_in_time(run, bit_of(run, stage)) > 0;
}

static void tell_starts(const tf_run *run, const tf_stage *rewound)
{
    for (const tf_stage *stage = run->pipeline->stages; stage->kind; stage++) {
        const tf_init *self = stage->section.values;
        if (stage->kind != &tf_init_stage)
            continue;
        const double *s = self->start;
        if (tf_given(&stage->section, "placed_at") ||
            tf_distance(s, self->position) + tf_distance(s + 3, self->velocity) > 0)
            tf_say(&run->log, TF_NOTE,
                   "%s starts at [%.9g, %.9g, %.9g], with the velocity [%.9g, %.9g, %.9g]",
                   stage->section.name, s[0], s[1], s[2], s[3], s[4], s[5]);
        if (rewound && self->file && !self->tracers && ((const tf_nbody *)run->state)->has_self_gravity &&
            !(group_of(run, rewound) & bit_of(run, stage)))
            tf_say(&run->log, TF_WARNING, "the orbit of %s is followed without the pull of the bodies in %s",
                   rewound->section.name, self->path.text);
    }
}

tf_status tf_rewind_inits(const tf_run *run, tf_error *error)
{
    tf_nbody *nbody = run->state;
    if (nbody->paths.are_inits_rewound)
        return TF_OK;
    nbody->paths.are_inits_rewound = true;
    const tf_stage *rewound = NULL;
    bool are_alone = !nbody->users_potential;
    for (const tf_stage *stage = run->pipeline->stages; stage->kind; stage++) {
        tf_init *self = stage->section.values;
        if (stage->kind == &tf_init_stage)
            memcpy(self->start, self->placed, sizeof self->start);
        if (!is_rewound(run, stage))
            continue;
        rewound = stage;
        are_alone = are_alone && !tf_given(&stage->section, "friction") &&
                    !has_live_neighbours(run, group_of(run, stage));
    }
    if (rewound && !are_alone)
        TF_TRY(follow_all(run, error));
    for (const tf_stage *stage = run->pipeline->stages; are_alone && stage->kind; stage++)
        if (is_rewound(run, stage))
            TF_TRY(follow_alone(stage, run, ((tf_init *)stage->section.values)->start, error));
    tell_starts(run, rewound);
    return TF_OK;
}
