#include "src/analysis/halo.h"

#include <string.h>

#include "kernels/physics/gather.h"
#include "src/particles/view.h"

static const double opening_angle = 0.6; /* potentials are then right to about 1e-4 */
static const double shrinkage = 0.8, final_loss = 1e-4;
enum { MAX_SHRINKINGS = 100, MAX_UNBINDINGS = 100 };

tf_status tf_halo_finder_declare(tf_halo_finder *finder, uint32_t most_bodies,
                                 const tf_solver_options *of_run, tf_arena *arena, tf_error *error)
{
    tf_motion *copy = &finder->request.motion;
    const size_t n = most_bodies;
    finder->arena = arena;
    finder->solver.options = (tf_solver_options){.method = TF_PLAIN_WALK,
                                                 .opening = tf_opening_by_angle(opening_angle),
                                                 .max_sources = most_bodies,
                                                 .use = TF_FOR_ONE_CALL,
                                                 .has_softenings = of_run->has_softenings,
                                                 .ranks = of_run->ranks,
                                                 .key_range = of_run->key_range};
    if (of_run->has_softenings)
        TF_DECLARE(arena, "component's softenings", TF_SCRATCH, finder->softenings, n);
    TF_DECLARE(arena, "component's bodies", TF_SCRATCH, copy->bodies, n);
    TF_DECLARE(arena, "component's velocities", TF_SCRATCH, copy->velocities, 3 * n);

    TF_DECLARE(arena, "component's forces", TF_SCRATCH, finder->force, n);
    TF_DECLARE(arena, "partial totals", TF_SCRATCH, finder->request.parts, TF_TOTAL_PARTS);
    TF_DECLARE(arena, "deepest body", TF_SCRATCH, finder->deepest, 1);
    tf_solver_declare_tree(&finder->solver, arena);
    TF_TRY(tf_solver_declare_forces(&finder->solver, arena, error));
    return tf_shells_declare(&finder->shells, arena, error);
}

void tf_halo_finder_free(tf_halo_finder *finder)
{
    tf_shells_free(&finder->shells);
    tf_solver_free(&finder->solver);
}

static tf_status copy_bodies(tf_halo_finder *s, const tf_subset *subset, tf_error *error)
{
    tf_device *device = s->arena->device;
    tf_motion *copy = &s->request.motion;
    const uint32_t n = copy->count = subset->classes.begin[subset->classes.count];
    const tf_gather copies[] = {
        {subset->rows, n, sizeof *copy->bodies, subset->all.bodies, copy->bodies},
        {subset->rows, n, 3 * sizeof *copy->velocities, subset->all.velocities, copy->velocities},
        {subset->rows, subset->softenings ? n : 0, sizeof *s->softenings, subset->softenings, s->softenings},
    };
    for (size_t k = 0; k < TF_COUNT(copies); k++)
        TF_TRY(device->kernels->gather(device, &copies[k], error));
    s->total = (double)subset->total;
    copy->force = NULL;
    s->solver.options.law = subset->law;
    tf_solver_set_sources(&s->solver, (tf_body_set){copy->bodies, n, subset->classes, s->softenings,
                                                    subset->store, subset->rows});
    return TF_OK;
}

static tf_status sum_within(tf_halo_finder *s, const double centre[3], double radius, tf_totals *totals,
                            tf_error *error)
{
    memcpy(s->request.centre, centre, sizeof s->request.centre);
    s->request.radius = radius;
    return tf_sum_totals(s->arena->device, &s->request, totals, error);
}

static tf_status count_shells(tf_halo_finder *s, const double centre[3], double total, tf_error *error)
{
    const tf_weighted_bodies set = {s->request.motion.bodies,
                                    s->request.motion.count,
                                    tf_in_tallies(s->request.weight, total),
                                    {centre[0], centre[1], centre[2]}};
    return tf_shells_count(&s->shells, s->arena->device, &set, 1, error);
}

static void take_velocity(double velocity[3], const tf_totals *totals)
{
    for (int a = 0; a < 3; a++)
        velocity[a] = totals->sum[TF_TOTAL_MOMENTUM + a] / totals->sum[TF_TOTAL_MASS];
}

/* The totals must have been taken about the present centre. */
static void take_centre(tf_halo *found, const tf_totals *totals)
{
    take_velocity(found->velocity, totals);
    for (int a = 0; a < 3; a++)
        found->centre[a] += totals->sum[TF_TOTAL_MASS_MOMENT + a] / totals->sum[TF_TOTAL_MASS];
}

static tf_status compute_potentials(tf_halo_finder *s, tf_error *error)
{
    s->request.motion.force = s->force;
    return tf_solver_evaluate(&s->solver, &(tf_force_request){.force = s->force}, error);
}

/* The centre of mass of a torn satellite can lie far from any body. */
static tf_status go_to_deepest(tf_halo_finder *s, tf_halo *found, tf_error *error)
{
    tf_device *device = s->arena->device;
    const tf_depth_search search = {s->request.motion, s->deepest};
    tf_tally deepest = 0;
    TF_TRY(tf_fill(device, s->deepest, 0, sizeof deepest, error));
    TF_TRY(device->kernels->find_deepest(device, &search, error));
    TF_TRY(tf_download(device, &deepest, s->deepest, sizeof deepest, error));
    int64_t finder =
        search.motion.count > 0 ? (int64_t)(deepest >> 32) * TF_MAX_RANKS + tf_rank(device->comm) : -1;
    if (search.motion.count > 0)
        TF_TRY(tf_download(device, found->centre, search.motion.bodies[(uint32_t)deepest].position,
                           sizeof found->centre, error));
    TF_TRY(tf_comm_allreduce(device->comm, TF_MAXIMUM, &finder, 1, error));
    return tf_comm_broadcast(device->comm, (int)(finder % TF_MAX_RANKS), found->centre, sizeof found->centre,
                             error);
}

static double fewest_for_a_centre(const tf_halo_finder *s)
{
    return fmax(3 * sqrt(s->total), 32);
}

/* The shrinking spheres of Power et al. (2003). With too few bodies one would wander among clumps. */
static tf_status shrink(tf_halo_finder *s, double radius, tf_halo *found, tf_error *error)
{
    const double fewest = fewest_for_a_centre(s);
    for (int round = 0; round < MAX_SHRINKINGS; round++) {
        tf_totals inside;
        TF_TRY(sum_within(s, found->centre, radius * pow(shrinkage, round), &inside, error));
        if (inside.sum[TF_TOTAL_BODIES] < (round > 0 ? fewest : 1))
            break;
        take_centre(found, &inside);
    }
    return TF_OK;
}

/* From a good start a small sphere will do; a large one would slide off a remnant into its stream. */
static tf_status refine_centre(tf_halo_finder *s, tf_halo *found, tf_error *error)
{
    const double share = found->mass > 0 ? fmin(fmax(0.1, 64 / s->total), 1) : 1;
    TF_TRY(tf_count_halo(s, found, error));
    return shrink(s, 1.01 * tf_shells_radius(&s->shells, share), found, error);
}

/* The radius that holds a share of the bodies. They must be weighted by number. */
static tf_status radius_by_number(tf_halo_finder *s, const double centre[3], double total, double share,
                                  double *radius, tf_error *error)
{
    TF_TRY(count_shells(s, centre, total, error));
    *radius = tf_shells_radius(&s->shells, share);
    return TF_OK;
}

/* A tight or heavy pair has the deepest potential wherever it is. So the centre that was found from there is
 * compared with the point where the bodies crowd most, and gives way if that is both much more crowded and
 * has more mass about it. */
static tf_status prefer_the_crowd(tf_halo_finder *s, tf_halo *found, tf_error *error)
{
    const double share = fewest_for_a_centre(s) / s->total, clearly = 1.5;
    if (share > 0.5)
        return TF_OK;
    tf_halo crowd = *found;
    tf_totals all, about_found, about_crowd;
    double reach = 0, crowd_reach = 0;
    s->request.weight = tf_weight_by_number(s->total);
    TF_TRY(sum_within(s, crowd.centre, INFINITY, &all, error));
    const double total = all.sum[TF_TOTAL_MASS];
    take_centre(&crowd, &all);
    TF_TRY(radius_by_number(s, crowd.centre, total, 0.9, &reach, error));
    TF_TRY(shrink(s, 1.01 * reach, &crowd, error));
    TF_TRY(radius_by_number(s, crowd.centre, total, share, &crowd_reach, error));
    TF_TRY(radius_by_number(s, found->centre, total, share, &reach, error));
    s->request.weight = tf_weight_by_mass();
    if (reach <= clearly * crowd_reach)
        return TF_OK;
    TF_TRY(sum_within(s, found->centre, reach, &about_found, error));
    TF_TRY(sum_within(s, crowd.centre, reach, &about_crowd, error));
    if (about_crowd.sum[TF_TOTAL_MASS] > about_found.sum[TF_TOTAL_MASS])
        *found = crowd;
    return TF_OK;
}

static tf_status make_first_guess(tf_halo_finder *s, tf_halo *found, tf_error *error)
{
    tf_totals all;
    s->request.weight = tf_weight_by_mass();
    TF_TRY(sum_within(s, found->centre, INFINITY, &all, error));
    found->mass = all.sum[TF_TOTAL_MASS];
    if (found->mass == 0) {
        s->request.weight = tf_weight_by_number(s->total);
        TF_TRY(sum_within(s, found->centre, INFINITY, &all, error));
    }
    s->weight = all.sum[TF_TOTAL_MASS];
    take_centre(found, &all);
    if (found->mass == 0)
        return TF_OK;
    TF_TRY(tf_solver_build(&s->solver, found->mass, error));
    TF_TRY(compute_potentials(s, error));
    return go_to_deepest(s, found, error);
}

tf_status tf_find_halo(tf_halo_finder *finder, const tf_subset *subset, tf_halo *found, tf_error *error)
{
    *found = (tf_halo){0};
    TF_TRY(copy_bodies(finder, subset, error));
    TF_TRY(make_first_guess(finder, found, error));
    TF_TRY(refine_centre(finder, found, error));
    return found->mass > 0 ? prefer_the_crowd(finder, found, error) : TF_OK;
}

tf_status tf_count_halo(tf_halo_finder *finder, const tf_halo *found, tf_error *error)
{
    return count_shells(finder, found->centre, finder->weight, error);
}

/* An unbound body stays so. The frame is the centre's at first, and then that of the bound bodies. */
tf_status tf_unbind_halo(tf_halo_finder *finder, const tf_halo *found, tf_error *error)
{
    tf_device *device = finder->arena->device;
    tf_unbinding unbinding = {finder->request.motion};
    memcpy(unbinding.velocity, found->velocity, sizeof unbinding.velocity);
    double before = found->mass;
    for (int round = 0; round < MAX_UNBINDINGS && before > 0; round++) {
        tf_totals left;
        TF_TRY(device->kernels->unbind(device, &unbinding, error));
        TF_TRY(sum_within(finder, found->centre, INFINITY, &left, error));
        const double after = left.sum[TF_TOTAL_MASS];
        if (after == 0)
            finder->request.motion.force = NULL;
        if (after == 0 || before - after <= final_loss * before)
            break;
        before = after;
        take_velocity(unbinding.velocity, &left);
        TF_TRY(tf_solver_refresh(&finder->solver, error));
        TF_TRY(compute_potentials(finder, error));
    }
    memcpy(finder->frame, unbinding.velocity, sizeof finder->frame);
    return TF_OK;
}

static tf_motion part_of(const tf_motion *all, tf_window rows)
{
    return (tf_motion){(uint32_t)rows.count, all->bodies + rows.first, all->velocities + 3 * rows.first,
                       all->force + rows.first};
}

tf_status tf_measure_bound(tf_halo_finder *finder, const tf_halo *part, int64_t bodies,
                           const tf_window *windows, size_t count, tf_bound_part *bound, tf_error *error)
{
    tf_device *device = finder->arena->device;
    tf_totals left = {{0}};
    tf_weighted_bodies sets[TF_TYPES];
    *bound = (tf_bound_part){0};
    memcpy(bound->velocity, part->velocity, sizeof bound->velocity);
    if (!finder->request.motion.force) /* no mass is left to hold anything */
        return TF_OK;
    for (size_t k = 0; k < count; k++) {
        const tf_totals_sum request = {part_of(&finder->request.motion, windows[k]), tf_weight_by_mass(),
                                       .radius = INFINITY, .parts = finder->request.parts};
        const tf_unbinding counting = {
            request.motion, {finder->frame[0], finder->frame[1], finder->frame[2]}, true};
        tf_totals own;
        if (part->mass == 0)
            TF_TRY(device->kernels->unbind(device, &counting, error));
        TF_TRY(tf_sum_totals(device, &request, &own, error));
        for (int t = 0; t < TF_TOTALS; t++)
            left.sum[t] += own.sum[t];
        sets[k] = (tf_weighted_bodies){request.motion.bodies, request.motion.count,
                                       .centre = {part->centre[0], part->centre[1], part->centre[2]}};
    }
    const double weight = left.sum[TF_TOTAL_MASS];
    if (weight == 0)
        return TF_OK;
    for (size_t k = 0; k < count; k++)
        sets[k].weight = tf_in_tallies(tf_weight_by_mass(), weight);
    TF_TRY(tf_shells_count(&finder->shells, device, sets, count, error));
    *bound =
        (tf_bound_part){part->mass > 0 ? weight : 0, weight / (part->mass > 0 ? part->mass : (double)bodies),
                        .radius = tf_shells_radius(&finder->shells, 0.5)};
    take_velocity(bound->velocity, &left);
    return TF_OK;
}
