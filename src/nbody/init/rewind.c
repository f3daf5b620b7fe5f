/* Where the inits must start, to arrive where they are placed. */
#include <stdlib.h>

#include "src/nbody/init/sets.h"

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
    return tf_first_of(run, groups->inits[k])->section.values;
}

static double distance_in_time(const tf_run *run, uint64_t group)
{
    return fabs(((const tf_init *)tf_first_of(run, group)->section.values)->placed_at.time -
                run->clock.start);
}

static tf_status make_rigid(const tf_run *run, rigid_groups *groups, tf_error *error)
{
    for (const tf_stage *stage = run->pipeline->stages; stage->kind; stage++) {
        const uint64_t group = tf_inits_led_by(run, stage);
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
        if (!tf_are_live(run, groups->inits[k]))
            continue;
        TF_TRY(tf_weigh_inits(run, groups->inits[k], radius, GM, error));
        tf_make_round_field(&groups->spheres[k], radius, GM);
        groups->spheres[k].field.name = tf_first_of(run, groups->inits[k])->section.name;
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
    TF_TRY(tf_make_init_friction(run, satellite, &friction, &named, error));
    const size_t host = number_of(groups, tf_bit_of(run, named));
    if (host > own && leader(run, groups, host)->placed_at.time != leader(run, groups, own)->placed_at.time)
        return TF_REFUSE(error, "%s must be placed at the start, or at the same time", named->section.name);
    groups->movers[own].friction = friction;
    return tf_tabulate_for_init(leader(run, groups, own), friction, &groups->spheres[host].field,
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
        TF_TRY(tf_follow_for_run(run, tf_first_of(run, groups->inits[end - 1]),
                                 (tf_orbit_request){groups->movers + first, end - first, others, time},
                                 error));
        for (size_t k = first; k < end; k++) {
            if (groups->movers[k].carried.count > 0)
                others.at[others.count++] = &groups->spheres[k].field;
            TF_FOR_EACH_INIT (init, run, groups->inits[k])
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
    return stage->kind == &tf_init_stage && tf_init_is_rewound(stage->section.values, run);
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
            !(tf_inits_placed_as(run, rewound) & tf_bit_of(run, stage)))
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
                    !tf_has_live_neighbours(run, tf_inits_placed_as(run, stage));
    }
    if (rewound && !are_alone)
        TF_TRY(follow_all(run, error));
    for (const tf_stage *stage = run->pipeline->stages; are_alone && stage->kind; stage++)
        if (is_rewound(run, stage))
            TF_TRY(follow_alone(stage, run, ((tf_init *)stage->section.values)->start, error));
    tell_starts(run, rewound);
    return TF_OK;
}
