#include "src/nbody/satellites.h"

#include <stdio.h>

#include "kernels/physics/fields/drag.h"
#include "src/nbody/init.h"
#include "src/nbody/leapfrog.h"

static const tf_init *init_of(const tf_satellite *satellite)
{
    return satellite->stage->section.values;
}

static tf_membership members_of(const tf_run *run, const tf_satellite *satellite)
{
    const tf_nbody *nbody = run->state;
    tf_membership members = {nbody->populations.of_row};
    for (size_t k = 0; k < run->pipeline->stage_count; k++) {
        const tf_init *init = run->pipeline->stages[k].section.values;
        if (satellite->inits >> k & 1 && init->component != TF_NO_COMPONENT)
            tf_add_members(&members, nbody, init->component);
    }
    return members;
}

tf_status tf_plan_satellites(tf_satellite_watch *watch, const tf_stage *stage, tf_run *run, tf_error *error)
{
    tf_nbody *nbody = run->state;
    int64_t most = 0;
    for (size_t k = 0; k < nbody->paths.satellite_count; k++) {
        tf_satellite *satellite = &nbody->paths.satellites[k];
        const tf_membership members = members_of(run, satellite);
        tf_word owner;
        snprintf(owner.text, sizeof owner.text, "satellite_%zu", k);
        if (satellite->friction)
            tf_keep(run, owner.text, "seen",
                    (tf_array){TF_FLOAT64, sizeof satellite->seen / sizeof(double), .data = &satellite->seen},
                    NULL);
        most = tf_init_is_rewound(init_of(satellite), run) ? TF_MAX(most, tf_count_members(nbody, &members))
                                                           : most;
    }
    if (nbody->paths.satellite_count > 0)
        TF_DECLARE(&run->arena, "partial totals", TF_SCRATCH, watch->parts, TF_TOTAL_PARTS);
    return most > 0 ? tf_plan_finder(&watch->finder, stage, run, most, error) : TF_OK;
}

/* The drag at the present time, for the orbit that goes on from the last whole step. `state` gets that
 * orbit's. */
static tf_drag predict(const tf_run *run, const tf_satellite *satellite, double state[6])
{
    const tf_friction *friction = satellite->friction;
    const double time = tf_clock_time(&run->clock), elapsed = time - satellite->seen.time,
                 *seen = satellite->seen.state, GM = satellite->seen.GM;
    tf_drag drag = {tf_motion_of(run), members_of(run, satellite), .account = tf_account_of(run)};
    double relative[6] = {0};
    tf_field_state_at(friction->host, time, relative);
    for (int a = 0; a < 3; a++) {
        state[3 + a] = seen[3 + a] + elapsed * satellite->seen.acceleration[a];
        state[a] = drag.centre[a] = seen[a] + elapsed * (seen[3 + a] + state[3 + a]) / 2;
    }
    for (int a = 0; a < 6; a++)
        relative[a] = state[a] - relative[a];
    const double r = sqrt(tf_inner(relative, relative)), within = tf_host_within(friction, time, r);
    drag.radius = fmax(2 * r * cbrt(fmin(GM / (2 * within), 1)), friction->half_mass_radius);
    tf_add_friction(drag.acceleration, friction, GM, time, relative);
    return drag;
}

tf_status tf_drag_satellites(tf_run *run, const tf_field *host, tf_error *error)
{
    tf_paths *paths = &((tf_nbody *)run->state)->paths;
    for (tf_satellite *satellite = paths->satellites; satellite < paths->satellites + paths->satellite_count;
         satellite++) {
        if (!satellite->friction || satellite->friction->host != host)
            continue;
        if (!tf_clock_has_moved(&run->clock) && !run->is_resuming) {
            satellite->seen.time = run->clock.start;
            satellite->seen.GM = satellite->friction->GM;
            memcpy(satellite->seen.state, init_of(satellite)->start, sizeof satellite->seen.state);
        }
        double state[6];
        TF_TRY(tf_catch_up(run, error));
        const tf_drag drag = predict(run, satellite, state);
        TF_TRY(run->device->kernels->apply_drag(run->device, &drag, error));
    }
    return TF_OK;
}

/* The centre is that of the bodies within the first half-mass radius. */
static tf_status track(const tf_satellite_watch *watch, const tf_run *run, tf_satellite *satellite,
                       tf_error *error)
{
    const tf_nbody *nbody = run->state;
    double *state = satellite->seen.state, predicted[6];
    const tf_drag drag = predict(run, satellite, predicted);
    const bool has_own_mass = init_of(satellite)->friction.mass == 0;
    tf_totals_sum request = {{nbody->count, nbody->bodies, nbody->velocities},
                             has_own_mass ? tf_weight_by_mass() : tf_weight_by_number(1),
                             .radius = satellite->friction->half_mass_radius,
                             .parts = watch->parts,
                             .members = drag.members};
    tf_totals inside;
    memcpy(state, predicted, sizeof predicted);
    for (int round = 0; round < 2; round++) {
        memcpy(request.centre, state, sizeof request.centre);
        TF_TRY(tf_sum_totals(run->device, &request, &inside, error));
        for (int a = 0; a < 3 && inside.sum[TF_TOTAL_MASS] > 0; a++) {
            state[a] += inside.sum[TF_TOTAL_MASS_MOMENT + a] / inside.sum[TF_TOTAL_MASS];
            state[3 + a] = inside.sum[TF_TOTAL_MOMENTUM + a] / inside.sum[TF_TOTAL_MASS];
        }
    }
    satellite->seen.time = tf_clock_time(&run->clock);
    tf_force force = {{drag.acceleration[0], drag.acceleration[1], drag.acceleration[2]}};
    for (size_t k = 0; k < nbody->fields.count; k++)
        tf_add_field(&force, nbody->fields.at[k], NULL, satellite->seen.time, state);
    memcpy(satellite->seen.acceleration, force.acceleration, sizeof force.acceleration);
    if (!has_own_mass)
        return TF_OK;
    request.radius = drag.radius;
    TF_TRY(tf_sum_totals(run->device, &request, &inside, error));
    satellite->seen.GM = run->pipeline->units.G * inside.sum[TF_TOTAL_MASS];
    return TF_OK;
}

static tf_status tell_miss(tf_satellite_watch *watch, const tf_run *run, const tf_satellite *satellite,
                           tf_error *error)
{
    const tf_init *init = init_of(satellite);
    const tf_units *units = &run->pipeline->units;
    const tf_membership members = members_of(run, satellite);
    tf_halo found;
    TF_TRY(tf_list_rows(&watch->finder, run, error));
    TF_TRY(tf_find_members(&watch->finder, run, &members, &found, error));
    const double miss = tf_distance(found.centre, init->placed),
                 size = satellite->friction ? satellite->friction->half_mass_radius : init->radius;
    tf_say(&run->log, miss > size ? TF_WARNING : TF_NOTE,
           "at time %s, %s has missed where it was placed by %s and %s%s", tf_clock_words(&run->clock).text,
           satellite->stage->section.name, tf_quantity(miss, 3, TF_LENGTH, units).text,
           tf_quantity(tf_distance(found.velocity, init->placed + 3), 3, TF_VELOCITY, units).text,
           miss > size ? ". Its orbit was found for a rigid body that loses no mass" : "");
    return TF_OK;
}

tf_status tf_watch_satellites(tf_satellite_watch *watch, tf_run *run, tf_error *error)
{
    tf_paths *paths = &((tf_nbody *)run->state)->paths;
    for (tf_satellite *satellite = paths->satellites; satellite < paths->satellites + paths->satellite_count;
         satellite++) {
        const bool is_due =
            tf_init_is_rewound(init_of(satellite), run) &&
            tf_clock_is_due(&run->clock, (tf_schedule){.at = {1, &init_of(satellite)->placed_at.time}});
        if (satellite->friction || is_due)
            TF_TRY(tf_catch_up(run, error));
        if (satellite->friction)
            TF_TRY(track(watch, run, satellite, error));
        if (is_due)
            TF_TRY(tell_miss(watch, run, satellite, error));
    }
    return TF_OK;
}
