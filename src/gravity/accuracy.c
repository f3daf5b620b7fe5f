#include "src/gravity/accuracy.h"

#include "src/gravity/direct.h"
#include "src/gravity/periodic.h"
#include "src/gravity/walk.h"

/* Bands for the expected 99th percentile, over max_error. The aim leaves room for the 7 to 10% by which any
 * sample's percentile scatters. A calibration ends within its band, and any other pass below the limit. */
static const double aim = 0.66, calibrated_low = 0.57, calibrated_high = 0.72, limit = 0.85;

/* Forces that are only a little too good, down to this, are kept. The correction still holds for the looser
 * tolerance of the next pass. */
static const double worth_a_walk = 0.48;

/* Tolerances, as shares of max_error. Below the least, round-off dominates. */
static const double first_tolerance = 0.15, least_tolerance = 1e-5, most_tolerance = 1;

/* Where bodies share one error, a check sees a single draw of it. Over many such clumps the truth was 0.8 of
 * the estimate on average and 2.2 at most. This is the least correction if all bodies share one. */
static const double shared_correction = 1.4;

/* Checks see whole groups, most of whose targets have less than the estimated error. A target that is alone
 * in its group has more of it: up to 0.8 in spheres, cusps, cubes and discs. */
static const double lone_correction = 0.9;

/* The upper bound only keeps a correction finite. A tighter one would hide measured errors. */
static const double least_correction = 0.1, most_correction = 1e9;

/* A tolerance falls at once, but rises by only this factor in a pass, so it suits the worst moments. */
static const double recovery = 1.01;

static const double check_share = 0.01; /* of the work */
enum { CHECKS_PER_CALIBRATION = 16, MAX_LOOSENINGS = 3 };

/* The mesh's error, over max_error: what a new cutoff aims at, and the band in which one is kept. */
static const double mesh_aim = 0.35, mesh_low = 0.2, mesh_high = 0.45;
enum { MAX_MESH_ROUNDS = 4 };

/* In a young universe the walk opens nearly every cell, so a calibration cannot see its factor. This crowding
 * keeps the correction as large as it is found to be later. */
static const double periodic_crowding = 0.1;

/* The waves of Ewald's sum cost as much as so many more targets. */
enum { EWALD_TARGETS = 512 };

static const float widest_angle = 0.9F;

/* The direct sum takes over only where it is still affordable. */
static const double most_direct_pairs = 0x1p32;

/* A small set's percentile rests on a few bodies and jumps from step to step, so it gets a margin. */
static double margin_for(int64_t bodies)
{
    return pow(fmax(8192 / (double)bodies, 1), 0.25);
}

tf_status tf_accuracy_open(tf_accuracy *accuracy, const int64_t *bodies, int populations, tf_error *error)
{
    int64_t total = 0;
    for (int p = 0; p < populations; p++)
        total += bodies[p];
    accuracy->system_margin = margin_for(total);
    return tf_error_sample_open(&accuracy->sample, bodies, populations, error);
}

void tf_accuracy_free(tf_accuracy *accuracy)
{
    tf_error_sample_free(&accuracy->sample);
}

double tf_accuracy_expected(const tf_accuracy *accuracy, int population)
{
    return hypot(fmax(accuracy->correction[population], accuracy->least_correction) *
                     accuracy->estimate[population],
                 accuracy->of_mesh[population]);
}

static double tolerance_of(const tf_accuracy *accuracy, int population)
{
    return accuracy->tolerance[population][accuracy->level];
}

static bool is_steered(const tf_accuracy *accuracy, int population)
{
    return accuracy->max_error > 0 && !accuracy->follows[population];
}

static double margin_of(const tf_accuracy *accuracy, int population)
{
    return margin_for(accuracy->sample.bodies[population]);
}

/* In a small system errors do not average out of the momentum and the energy, so it gets a second margin. */
static double goal_of(const tf_accuracy *accuracy)
{
    return accuracy->max_error / accuracy->system_margin;
}

static bool is_above(const tf_accuracy *accuracy, int population, double share)
{
    return is_steered(accuracy, population) &&
           tf_accuracy_expected(accuracy, population) > share * goal_of(accuracy);
}

static bool can_tighten(const tf_accuracy *accuracy, int population)
{
    return tolerance_of(accuracy, population) > least_tolerance * accuracy->max_error;
}

static bool are_all_active(const tf_gravity *gravity)
{
    return gravity->active == gravity->total;
}

/* On tensor cores a near cell costs little more than a far one. The errors of far cells are alike and add up,
 * so it then pays to grant each less as they become more. */
static float group_share(const tf_device *device, double tolerance)
{
    return device->has_tensor_cores ? (float)fmin(pow(tolerance / 3e-5, 0.24), 1) : 1;
}

static tf_opening set_opening(const tf_accuracy *accuracy, tf_gravity *gravity)
{
    const tf_error_sample *sample = &accuracy->sample;
    int largest = 0;
    for (int p = 0; p < sample->populations; p++)
        largest = sample->bodies[p] > sample->bodies[largest] ? p : largest;
    for (int p = 0; p < sample->populations; p++)
        gravity->populations.tolerance[p] =
            accuracy->follows[p] ? 1 : (float)(tolerance_of(accuracy, p) / tolerance_of(accuracy, largest));
    return (tf_opening){.angle = widest_angle,
                        .tolerance = (float)tolerance_of(accuracy, largest),
                        .round_off = (float)accuracy->max_error,
                        .group_share = group_share(gravity->device, tolerance_of(accuracy, largest))};
}

static tf_status walk(tf_accuracy *accuracy, tf_gravity *gravity, tf_error *error)
{
    const bool steers = accuracy->max_error > 0;
    TF_TRY(tf_walk_tree(
        gravity, steers ? set_opening(accuracy, gravity) : tf_opening_by_angle(accuracy->angle), error));
    accuracy->least_correction =
        are_all_active(gravity)
            ? 0
            : lone_correction * pow((double)gravity->groups / (double)gravity->active, 0.25);
    accuracy->check_budget +=
        check_share * (tf_work_in_pairs(&gravity->work) + TF_OTHER_WORK * (double)gravity->active);
    return steers ? tf_find_estimates(gravity, accuracy->sample.bodies, accuracy->sample.populations,
                                      accuracy->max_error, accuracy->estimate, error)
                  : TF_OK;
}

static tf_status first_walk(tf_accuracy *accuracy, tf_gravity *gravity, bool is_first, tf_error *error)
{
    if (accuracy->direct_pair_cost == 0) { /* ranks with unlike devices must still check together */
        accuracy->direct_pair_cost = 3 * (int64_t)gravity->device->float64_slowness;
        TF_TRY(tf_comm_allreduce(gravity->device->comm, TF_MAXIMUM, &accuracy->direct_pair_cost, 1, error));
    }
    const int level = accuracy->level = gravity->activity.lowest;
    for (int p = 0; p < accuracy->sample.populations; p++) {
        double *by_level = accuracy->tolerance[p];
        if (by_level[0] == 0) {
            by_level[0] = first_tolerance * goal_of(accuracy) / accuracy->system_margin;
            accuracy->correction[p] = shared_correction;
        }
        by_level[level] = by_level[level] > 0 ? fmin(by_level[level], by_level[0]) : by_level[0];
    }
    accuracy->is_direct = accuracy->is_calibrated = false;
    /* The MAC measures errors against the previous accelerations, and there are none yet. */
    if (is_first && accuracy->max_error > 0)
        TF_TRY(tf_walk_tree(gravity, tf_opening_by_angle(widest_angle), error));
    return walk(accuracy, gravity, error);
}

/* The correction depends on how the mass is arranged, which has changed if a tolerance has moved far. */
static bool has_changed(const tf_accuracy *accuracy)
{
    for (int p = 0; p < accuracy->sample.populations; p++)
        if (is_steered(accuracy, p) && fabs(log2(accuracy->tolerance[p][0] / accuracy->checked_at[p])) > 1)
            return true;
    return false;
}

/* A body's pairs, near cells and far cells. The floors keep small counts from jittering. */
static double interactions_of(const tf_gravity *gravity, int kind)
{
    static const double floors[TF_INTERACTION_KINDS] = {50, 20, 1};
    const unsigned long long counts[TF_INTERACTION_KINDS] = {gravity->work.p2p, gravity->work.m2p,
                                                             gravity->work.m2l};
    return floors[kind] + (double)counts[kind] / (double)gravity->total;
}

/* In a collapse the correction can double while the tolerance holds still, which a quick check is too coarse
 * to see in time. The counts of interactions change with it. A box has its own schedule of calibrations. */
static bool is_rearranged(const tf_accuracy *accuracy, const tf_gravity *gravity)
{
    const double most_change = 1.15;
    for (int kind = 0; accuracy->max_error > 0 && gravity->law.box == 0 && kind < TF_INTERACTION_KINDS;
         kind++)
        if (fabs(log(accuracy->interactions[kind] / interactions_of(gravity, kind))) > log(most_change))
            return true;
    return false;
}

/* Under block steps the savings of many passes wait for one in which all bodies are active. */
static bool check_is_due(const tf_accuracy *accuracy, const tf_gravity *gravity)
{
    const double cost = (double)accuracy->direct_pair_cost * (double)gravity->total_sources *
                        (tf_error_sample_count(&accuracy->sample, TF_QUICK_SAMPLE) +
                         (gravity->law.box > 0 ? EWALD_TARGETS : 0));
    const bool is_urgent = has_changed(accuracy) || is_rearranged(accuracy, gravity);
    return are_all_active(gravity) && (accuracy->calibrations == 0 || accuracy->must_calibrate ||
                                       accuracy->check_budget >= (is_urgent ? cost / 8 : cost));
}

/* The error goes as tolerance^0.8. */
static double step_to_aim(const tf_accuracy *accuracy, int population)
{
    return pow(aim * goal_of(accuracy) / tf_accuracy_expected(accuracy, population), 1.2);
}

static void scale_tolerance(tf_accuracy *accuracy, int population, double factor)
{
    const double wanted = tolerance_of(accuracy, population) * fmin(fmax(factor, 1.0 / 16), 4);
    accuracy->tolerance[population][accuracy->level] =
        fmin(fmax(wanted, least_tolerance * accuracy->max_error),
             most_tolerance * goal_of(accuracy) / accuracy->system_margin);
}

/* Moves each population that lies outside the band towards the aim. Returns whether it has moved any. */
static bool steer_into(tf_accuracy *accuracy, double low, double high)
{
    bool has_moved = false;
    for (int p = 0; p < accuracy->sample.populations; p++) {
        const double before = tolerance_of(accuracy, p);
        if (is_above(accuracy, p, high) ||
            (low > 0 && is_steered(accuracy, p) && !is_above(accuracy, p, low)))
            scale_tolerance(accuracy, p, step_to_aim(accuracy, p));
        has_moved = has_moved || tolerance_of(accuracy, p) != before;
    }
    return has_moved;
}

static void correct(tf_accuracy *accuracy, const double *crowding)
{
    for (int p = 0; p < accuracy->sample.populations; p++) {
        const double measured = margin_of(accuracy, p) * tf_error_of_population(&accuracy->sample, p).p99,
                     least = fmax(shared_correction * cbrt(crowding[p]), least_correction);
        /* Beside the mesh's error, a much smaller one of the walk is lost in the sample's noise. */
        const double of_mesh = accuracy->of_mesh[p],
                     of_walk = of_mesh == 0               ? measured
                               : measured > 1.1 * of_mesh ? sqrt(measured * measured - of_mesh * of_mesh)
                                                          : 0;
        accuracy->correction[p] = fmin(fmax(of_walk / accuracy->estimate[p], least), most_correction);
    }
}

static tf_status draw(tf_accuracy *accuracy, tf_gravity *gravity, tf_sample_size size, tf_error *error)
{
    const uint64_t seed = (uint64_t)(accuracy->checks + accuracy->calibrations);
    return tf_error_sample_draw(&accuracy->sample, gravity, size, seed, error);
}

/* Returns the cutoff that the worst population wants, in cells. */
static double note_mesh_errors(tf_accuracy *accuracy, const tf_periodic *periodic, bool may_narrow)
{
    double worst = 0;
    for (int p = 0; p < accuracy->sample.populations; p++) {
        accuracy->of_mesh[p] = margin_of(accuracy, p) * tf_error_of_population(&accuracy->sample, p).p99;
        worst = is_steered(accuracy, p) ? fmax(worst, accuracy->of_mesh[p] / goal_of(accuracy)) : worst;
    }
    if (worst == 0 || (worst <= mesh_high && (worst >= mesh_low || !may_narrow)))
        return periodic->reach;
    const double wanted = periodic->reach * pow(worst / mesh_aim, 1.0 / TF_MESH_ERROR_POWER);
    return fmin(fmax(wanted, tf_usual_reach(accuracy->max_error)), tf_widest_reach(periodic));
}

static tf_status calibrate_mesh(tf_accuracy *accuracy, tf_gravity *gravity, tf_error *error)
{
    tf_periodic *periodic = &gravity->periodic;
    for (int round = 0;; round++) {
        TF_TRY(tf_error_sample_compare_mesh(&accuracy->sample, gravity, error));
        const double wanted = note_mesh_errors(accuracy, periodic, round == 0);
        if (wanted == periodic->reach || round == MAX_MESH_ROUNDS)
            return round > 0 ? walk(accuracy, gravity, error) : TF_OK;
        periodic->reach = wanted;
        TF_TRY(tf_solve_mesh(gravity, error));
    }
}

static tf_status calibrate(tf_accuracy *accuracy, tf_gravity *gravity, tf_error *error)
{
    double crowding[TF_MAX_POPULATIONS];
    accuracy->calibrations++;
    accuracy->is_calibrated = true;
    TF_TRY(draw(accuracy, gravity, TF_FULL_SAMPLE, error));
    for (int p = 0; p < TF_MAX_POPULATIONS; p++)
        crowding[p] = periodic_crowding;
    TF_TRY(gravity->law.box > 0
               ? calibrate_mesh(accuracy, gravity, error)
               : tf_error_sample_crowding(&accuracy->sample, gravity, gravity->source_tree->tree.mass_unit,
                                          crowding, error));
    for (int round = 0;; round++) {
        TF_TRY(tf_error_sample_compare(&accuracy->sample, gravity, error));
        correct(accuracy, crowding);
        if (!steer_into(accuracy, round < MAX_LOOSENINGS ? worth_a_walk : 0, calibrated_high)) {
            steer_into(accuracy, round < MAX_LOOSENINGS ? calibrated_low : 0, INFINITY);
            for (int kind = 0; kind < TF_INTERACTION_KINDS; kind++)
                accuracy->interactions[kind] = interactions_of(gravity, kind);
            return TF_OK;
        }
        TF_TRY(walk(accuracy, gravity, error));
    }
}

/* A quick check leads to a calibration if it finds more error than was expected. It is too coarse to find
 * less, so one check in CHECKS_PER_CALIBRATION always does. */
static tf_status check(tf_accuracy *accuracy, tf_gravity *gravity, tf_error *error)
{
    const int timer = accuracy->calibrations > 0 ? accuracy->check_timer : accuracy->calibration_timer;
    if (timer > 0)
        TF_TRY(tf_switch_timer(gravity->device, timer, error));
    bool is_off = accuracy->calibrations == 0 || accuracy->must_calibrate ||
                  ++accuracy->checks % CHECKS_PER_CALIBRATION == 0 || is_rearranged(accuracy, gravity);
    if (!is_off) {
        TF_TRY(draw(accuracy, gravity, TF_QUICK_SAMPLE, error));
        TF_TRY(tf_error_sample_compare(&accuracy->sample, gravity, error));
    }
    for (int p = 0; !is_off && p < accuracy->sample.populations; p++)
        is_off = is_steered(accuracy, p) && tf_error_of_population(&accuracy->sample, p).p99 >
                                                limit / aim * tf_accuracy_expected(accuracy, p);
    if (is_off)
        TF_TRY(calibrate(accuracy, gravity, error));
    accuracy->check_budget = 0;
    for (int p = 0; p < accuracy->sample.populations; p++)
        accuracy->checked_at[p] = accuracy->tolerance[p][0];
    return TF_OK;
}

/* A population that exceeds max_error itself, without the margins, and whose tolerance can fall no more. */
static int find_missed(const tf_accuracy *accuracy)
{
    for (int p = 0; p < accuracy->sample.populations; p++)
        if (is_above(accuracy, p, limit * margin_of(accuracy, p) * accuracy->system_margin) &&
            !can_tighten(accuracy, p))
            return p;
    return -1;
}

/* A tolerance that is far too tight, as after a moment at which forces cancelled, recovers quickly. Within a
 * step a low estimate may only mean that few bodies are active. */
static void steer_next_pass(tf_accuracy *accuracy)
{
    for (int p = 0; p < accuracy->sample.populations; p++) {
        const double fastest = is_above(accuracy, p, aim / 4) || accuracy->level > 0 ? recovery : 2;
        if (is_steered(accuracy, p))
            scale_tolerance(accuracy, p, fmin(step_to_aim(accuracy, p), fastest));
    }
}

tf_status tf_accuracy_walk(tf_accuracy *accuracy, tf_gravity *gravity, bool is_first, tf_error *error)
{
    TF_TRY(first_walk(accuracy, gravity, is_first, error));
    if (check_is_due(accuracy, gravity))
        TF_TRY(check(accuracy, gravity, error));
    for (; steer_into(accuracy, 0, limit); accuracy->repeats++)
        TF_TRY(walk(accuracy, gravity, error));

    /* The correction may be stale, so it is measured anew before the direct sum takes over. In a box that
     * never does, since its owner may kick with the mesh apart. */
    const bool affords_direct =
        gravity->law.box == 0 && (double)gravity->total * (double)gravity->total_sources <= most_direct_pairs;
    if (find_missed(accuracy) >= 0 && affords_direct && are_all_active(gravity) && !accuracy->is_calibrated)
        TF_TRY(calibrate(accuracy, gravity, error));
    accuracy->missed = find_missed(accuracy);
    accuracy->is_direct = accuracy->missed >= 0 && affords_direct;
    steer_next_pass(accuracy);
    return accuracy->is_direct ? tf_gravity_direct(gravity, error) : TF_OK;
}
