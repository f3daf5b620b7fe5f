/* Draws an init stage's profile, in equilibrium with whatever it names. */
#include "src/nbody/external.h"
#include "src/nbody/init.h"
#include "src/nbody/nbody.h"

/* Shares of a sphere's mass that have a negative distribution function. Below the first is round-off. */
static const double negligible = 1e-7, most_negative = 1e-3;

static tf_status check_hosts(const tf_stage *stage, tf_pipeline *pipeline, tf_error *error)
{
    const char *words = ((const tf_init *)stage->section.values)->equilibrium_in;
    bool is_listed[TF_MAX_STAGES] = {false};
    for (tf_word name; tf_next_word(&words, &name);) {
        tf_stage *host = NULL;
        TF_TRY(tf_find_stage(pipeline, name.text, &host, error));
        if (host != stage && host->kind != &tf_external_stage &&
            !(host->kind == &tf_init_stage && tf_init_has_model(host->section.values)))
            return TF_REFUSE(error, "%s is neither an external field nor an init that draws bodies with mass",
                             name.text);
        if (is_listed[host - pipeline->stages])
            return TF_REFUSE(error, "%s is listed twice", name.text);
        is_listed[host - pipeline->stages] = true;
    }
    return TF_OK;
}

tf_status tf_init_check_hosts(const tf_stage *stage, tf_pipeline *pipeline, tf_error *error)
{
    return tf_blame(check_hosts(stage, pipeline, error), &stage->section, "equilibrium_in", error);
}

static tf_status add_host(const tf_stage *stage, const tf_stage *host, const tf_run *run,
                          const double radius[TF_NODES], double GM[TF_NODES], tf_error *error)
{
    const tf_init *self = stage->section.values;
    double centre[3], amplitude = 1;
    if (host->kind == &tf_init_stage) {
        memcpy(centre, ((const tf_init *)host->section.values)->start, sizeof centre);
        TF_TRY(tf_init_add_round_mass(host->section.values, run->pipeline->units.G, radius, GM, error));
    } else {
        const tf_field *field = &((const tf_external *)host->section.values)->field;
        tf_time_table_at(&field->centre, run->clock.start, centre);
        tf_time_table_at(&field->amplitude, run->clock.start, &amplitude);
        tf_add_round_mass(field, run->clock.start, TF_OVER_SPHERES, amplitude, radius, GM);
    }
    const double apart = tf_distance(centre, self->start);
    if (apart > 0.1 * self->radius)
        tf_say(&run->log, TF_WARNING, "%s is drawn as if it lay in the centre of %s, but they start %s apart",
               stage->section.name, host->section.name,
               tf_quantity(apart, 3, TF_LENGTH, &run->pipeline->units).text);
    return TF_OK;
}

/* In the profile's units. */
static tf_status weigh_hosts(const tf_stage *stage, const tf_run *run, double mass[TF_NODES], tf_error *error)
{
    const tf_init *self = stage->section.values;
    const char *words = self->equilibrium_in;
    double radius[TF_NODES];
    tf_equilibrium_radii(&self->model, radius);
    for (int i = 0; i < TF_NODES; i++)
        radius[i] *= self->radius;
    for (tf_word name; tf_next_word(&words, &name);) {
        tf_stage *host = NULL;
        TF_TRY(tf_find_stage(run->pipeline, name.text, &host, error));
        if (host != stage)
            TF_TRY(add_host(stage, host, run, radius, mass, error));
    }
    for (int i = 0; i < TF_NODES; i++)
        mass[i] /= run->pipeline->units.G * self->mass;
    return TF_OK;
}

static tf_status draw(const tf_stage *stage, const tf_run *run, const tf_portion parts[TF_TYPES],
                      tf_error *error)
{
    const tf_init *self = stage->section.values;
    const tf_profile profile = {(tf_profile_kind)self->profile,
                                run->pipeline->units.G,
                                self->mass,
                                self->radius,
                                self->profile == TF_GALAXY ? 1 : self->virial_ratio,
                                (uint64_t)self->seed,
                                run->comm};
    if (profile.kind < TF_KING && !tf_init_is_general(self))
        return tf_realise_profile(&profile, parts[TF_HALO], error);
    tf_equilibrium model = self->model;
    double other_mass[TF_NODES] = {0}, negative = 0;
    if (self->equilibrium_in) {
        TF_TRY(weigh_hosts(stage, run, other_mass, error));
        model.other_mass = other_mass;
        const tf_nbody *nbody = run->state; /* a pipeline that only draws is taken to mean live bodies */
        model.is_weightless = self->tracers || (!nbody->has_self_gravity && nbody->levels.count > 0);
    }
    TF_TRY(tf_realise_equilibrium(&profile, &model, parts, &negative, error));
    if (negative > most_negative && tf_init_is_general(self))
        return TF_REFUSE(error,
                         "its distribution function is negative for %.2g of its mass, and the limit is %g. A "
                         "steeper cusp or less radial orbits mend that",
                         negative, most_negative);
    if (negative > negligible)
        tf_say(&run->log, TF_WARNING,
               "the distribution function of %s is negative for %.1g of its mass, and is taken to be 0 there",
               stage->section.name, negative);
    return TF_OK;
}

tf_status tf_init_draw(const tf_stage *stage, const tf_run *run, const tf_portion parts[TF_TYPES],
                       tf_error *error)
{
    return tf_at(tf_in_context(draw(stage, run, parts, error), error, "%s", stage->section.name),
                 stage->section.location, error);
}
