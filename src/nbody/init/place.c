/* Where the inits are placed, and which of them are satellites. */
#include "src/nbody/external.h"
#include "src/nbody/init/sets.h"

/* Sets the group's state about its host's, and the host. */
static tf_status follow_kepler(const tf_run *run, uint64_t group, uint64_t *hosts, tf_error *error)
{
    const tf_init *self = tf_first_of(run, group)->section.values;
    tf_stage *named = NULL;
    TF_TRY(tf_find_stage(run->pipeline, self->orbit.about, &named, error));
    const tf_init *host = named->kind == &tf_init_stage ? named->section.values : NULL;
    if (!host || !tf_init_has_model(host) || host->orbit.about ||
        host->placed_at.time != self->placed_at.time)
        return TF_REFUSE(error,
                         "%s must be an init that draws bodies with mass, has no orbit of its own, and has "
                         "the same placed_at",
                         named->section.name);
    *hosts = tf_inits_placed_as(run, named);
    TF_FOR_EACH_INIT (init, run, group | *hosts)
        if (init->file && !init->tracers)
            return TF_REFUSE(
                error, "the mass in %s is not known before it is read, so give positions and velocities",
                init->file);
    double state[6];
    TF_TRY(tf_kepler_state(&self->orbit, run->pipeline->units.G * tf_mass_of_inits(run, group | *hosts),
                           state, error));
    TF_FOR_EACH_INIT (init, run, group)
        memcpy(init->placed, state, sizeof state);
    return TF_OK;
}

/* Puts the centre of mass of a host and its satellites where the host was. */
static void share_centre(const tf_run *run, uint64_t hosts, uint64_t satellites)
{
    double centre[6];
    const double mass = tf_mass_of_inits(run, hosts | satellites);
    memcpy(centre, ((const tf_init *)tf_first_of(run, hosts)->section.values)->placed, sizeof centre);
    TF_FOR_EACH_INIT (init, run, satellites)
        for (int a = 0; a < 6; a++)
            centre[a] -= tf_init_mass(init) / mass * init->placed[a];
    TF_FOR_EACH_INIT (init, run, hosts | satellites)
        for (int a = 0; a < 6; a++)
            init->placed[a] = centre[a] + (init->orbit.about ? init->placed[a] : 0);
}

static tf_status place_on_orbits(const tf_run *run, tf_error *error)
{
    uint64_t hosts[TF_MAX_STAGES] = {0}, satellites[TF_MAX_STAGES] = {0};
    for (const tf_stage *stage = run->pipeline->stages; stage->kind; stage++) {
        const uint64_t group = tf_inits_led_by(run, stage);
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

static tf_status plan_friction(const tf_run *run, tf_satellite *satellite, tf_error *error)
{
    const tf_init *self = satellite->stage->section.values;
    tf_friction *friction = NULL;
    tf_stage *host = NULL;
    TF_TRY(tf_make_init_friction(run, satellite, &friction, &host, error));
    if (host->kind != &tf_external_stage)
        return TF_OK;
    const tf_field *field = &((const tf_external *)host->section.values)->field;
    double centre[3] = {0};
    tf_time_table_at(&field->centre, self->placed_at.time, centre);
    satellite->friction = friction;
    return tf_tabulate_for_init(self, friction, field, centre, error);
}

static tf_status add_satellite(tf_run *run, uint64_t group, tf_error *error)
{
    tf_nbody *nbody = run->state;
    tf_satellite satellite = {tf_first_of(run, group), group};
    bool has_friction = false, has_name = false;
    for (const tf_stage *stage = run->pipeline->stages; stage->kind; stage++) {
        if (!(group & tf_bit_of(run, stage)))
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
    const bool is_rewound = tf_init_is_rewound(satellite.stage->section.values, run);
    if (!has_friction && !(is_rewound && has_name && tf_has_live_neighbours(run, group)))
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
        if (tf_inits_led_by(run, stage))
            TF_TRY(add_satellite(run, tf_inits_led_by(run, stage), error));
    return TF_OK;
}
