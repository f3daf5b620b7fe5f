#include "src/nbody/init/sets.h"

#include "src/nbody/external.h"

tf_init *tf_init_in(const tf_run *run, uint64_t set, size_t number)
{
    return set >> number & 1 ? run->pipeline->stages[number].section.values : NULL;
}

uint64_t tf_bit_of(const tf_run *run, const tf_stage *stage)
{
    return UINT64_C(1) << (stage - run->pipeline->stages);
}

const tf_stage *tf_first_of(const tf_run *run, uint64_t set)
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

uint64_t tf_inits_placed_as(const tf_run *run, const tf_stage *stage)
{
    uint64_t group = 0;
    for (const tf_stage *other = run->pipeline->stages; other->kind; other++)
        if (other->kind == &tf_init_stage && is_placed_alike(stage->section.values, other->section.values))
            group |= tf_bit_of(run, other);
    return group;
}

uint64_t tf_inits_led_by(const tf_run *run, const tf_stage *stage)
{
    const uint64_t group = stage->kind == &tf_init_stage ? tf_inits_placed_as(run, stage) : 0;
    return group && tf_first_of(run, group) == stage ? group : 0;
}

double tf_mass_of_inits(const tf_run *run, uint64_t group)
{
    double mass = 0;
    TF_FOR_EACH_INIT (init, run, group)
        mass += tf_init_mass(init);
    return mass;
}

tf_status tf_weigh_inits(const tf_run *run, uint64_t group, double radius[TF_NODES], double GM[TF_NODES],
                         tf_error *error)
{
    double least = INFINITY, most = 0;
    TF_FOR_EACH_INIT (init, run, group) {
        least = fmin(least, init->file ? INFINITY : init->radius);
        most = fmax(most, init->radius);
    }
    tf_space_radii(radius, most > 0 ? 1e-3 * least : 1, most > 0 ? 1e8 * most : 2);
    memset(GM, 0, TF_NODES * sizeof *GM);
    TF_FOR_EACH_INIT (init, run, group)
        TF_TRY(tf_init_add_round_mass(init, run->pipeline->units.G, radius, GM, error));
    return TF_OK;
}

bool tf_are_live(const tf_run *run, uint64_t group)
{
    return ((const tf_nbody *)run->state)->has_self_gravity && tf_mass_of_inits(run, group) > 0;
}

tf_status tf_make_init_friction(const tf_run *run, const tf_satellite *satellite, tf_friction **made,
                                tf_stage **host, tf_error *error)
{
    const tf_init *self = satellite->stage->section.values;
    double radius[TF_NODES], GM[TF_NODES];
    if (self->component == TF_NO_COMPONENT)
        return TF_REFUSE(error, "needs an init with a name");
    TF_TRY(tf_find_stage(run->pipeline, self->friction.host, host, error));
    const bool is_init = (*host)->kind == &tf_init_stage;
    if (is_init ? !tf_are_live(run, tf_bit_of(run, *host)) || satellite->inits & tf_bit_of(run, *host)
                : (*host)->kind != &tf_external_stage)
        return TF_REFUSE(error,
                         "the host must be an external field, or an init elsewhere that draws bodies with "
                         "gravity, and %s is not",
                         (*host)->section.name);
    TF_TRY(tf_weigh_inits(run, satellite->inits, radius, GM, error));
    TF_FOR_EACH_INIT (init, run, satellite->inits)
        if (init->file && !init->tracers)
            memset(GM, 0, sizeof GM);
    return tf_make_friction(satellite->stage, run, radius, GM, made, error);
}

tf_status tf_tabulate_for_init(const tf_init *self, tf_friction *friction, const tf_field *host,
                               const double centre[3], tf_error *error)
{
    return tf_tabulate_host(friction, host, self->placed_at.time,
                            fmax(tf_distance(centre, self->placed), friction->half_mass_radius), error);
}

bool tf_has_live_neighbours(const tf_run *run, uint64_t group)
{
    for (const tf_stage *stage = run->pipeline->stages; stage->kind; stage++)
        if (stage->kind == &tf_init_stage && !(group & tf_bit_of(run, stage)) &&
            tf_are_live(run, tf_bit_of(run, stage)))
            return true;
    return false;
}
