#include "src/nbody/accuracy.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/random.h"

enum { CHECK_BODIES = 256, MAX_LOOSENINGS = 3 };

/* The sample's 99th percentile, over the target. It scatters by about 7%, and so does anyone's own
 * measurement. */
static const double aim = 0.65, calibrated_low = 0.57, calibrated_high = 0.72, drifted_low = 0.4,
                    drifted_high = 0.85;

/* The tolerance, over the target. Below the least, round-off has the last word. */
static const double first_tolerance = 0.15, least_tolerance = 1e-5, most_tolerance = 1;

/* Costs in float32 pair interactions, and the share of the work that goes to checks. */
static const double exact_pair_cost = 6;
static const double check_share = 0.012;

static const float widest_angle = 0.9F, first_pass_angle = 0.7F;

/* The exact sum takes over only where it is still affordable. */
static const int64_t most_exact_bodies = 1 << 16;

static tf_opening opening_of(const tf_accuracy *accuracy)
{
    if (accuracy->target == 0)
        return tf_opening_by_angle(accuracy->angle);
    return (tf_opening){
        .angle = widest_angle, .of_total = (float)accuracy->tolerance, .round_off = (float)accuracy->target};
}

static uint32_t sample_size(const tf_gravity *gravity)
{
    return (uint32_t)TF_MIN(gravity->total, TF_SAMPLE_BODIES);
}

/* A small system's percentile rests on a few bodies and jumps from step to step, so it gets a wider margin.
 */
static double margin_of(const tf_gravity *gravity)
{
    return sqrt(fmin((double)gravity->total / 8192, 1));
}

static double relative_error(const tf_field *found, const tf_field *exact)
{
    const double *a = found->acceleration, *b = exact->acceleration;
    const double difference = hypot(hypot(a[0] - b[0], a[1] - b[1]), a[2] - b[2]);
    return difference == 0 ? 0 : difference / hypot(hypot(b[0], b[1]), b[2]);
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* This rank has `own` of them, from the `first` on. */
typedef struct sample {
    uint32_t count, first, own, rows[TF_SAMPLE_BODIES];
    tf_field exact[TF_SAMPLE_BODIES];
} sample;

/* One row from each of `count` equal ranges of all ranks' rows, so that every type has its share. */
static void choose_rows(const tf_accuracy *accuracy, uint64_t bodies, tf_window own, sample *taken)
{
    tf_random random = tf_random_stream((uint64_t)accuracy->calibrations, (uint64_t)accuracy->checks);
    taken->first = taken->own = 0;
    for (uint64_t k = 0; k < taken->count; k++) {
        const uint64_t begin = bodies * k / taken->count, end = bodies * (k + 1) / taken->count;
        const uint64_t row = begin + tf_random_bits(&random) % (end - begin);
        if (row < own.first)
            taken->first++;
        else if (row < own.first + own.count)
            taken->rows[taken->own++] = (uint32_t)(row - own.first);
    }
}

static tf_status take_sample(const tf_accuracy *accuracy, tf_gravity *gravity, sample *taken, uint32_t count,
                             tf_error *error)
{
    tf_team *team = gravity->device->team;
    uint32_t counts[tf_ranks(team)];
    tf_window own = {0, gravity->count};
    TF_TRY(tf_team_gather(team, &gravity->count, sizeof *counts, counts, error));
    for (int rank = 0; rank < tf_rank(team); rank++)
        own.first += counts[rank];
    taken->count = count;
    choose_rows(accuracy, (uint64_t)gravity->total, own, taken);
    return tf_gravity_sample_exact(gravity, taken->rows, taken->own, taken->exact, error);
}

/* A part of the sample replaces every so-manyth of the stored errors, and each check starts one further on.
 */
static tf_status measure(tf_accuracy *accuracy, tf_gravity *gravity, const sample *taken, tf_error *error)
{
    const uint32_t size = sample_size(gravity), stride = size / taken->count;
    tf_field found[TF_SAMPLE_BODIES];
    double errors[TF_SAMPLE_BODIES] = {0};
    TF_TRY(tf_gravity_sample_present(gravity, taken->rows, taken->own, found, error));
    for (uint32_t k = 0; k < taken->own; k++)
        errors[taken->first + k] = relative_error(&found[k], &taken->exact[k]);
    TF_TRY(tf_team_sum_reals(gravity->device->team, errors, taken->count, error));
    for (uint32_t k = 0; k < taken->count; k++)
        accuracy->errors[(int64_t)k * stride + accuracy->checks % stride] = errors[k];

    double sorted[TF_SAMPLE_BODIES];
    memcpy(sorted, accuracy->errors, size * sizeof *sorted);
    qsort(sorted, size, sizeof *sorted, ascending);
    accuracy->measured.median = sorted[size / 2];
    accuracy->measured.p99 = sorted[(size_t)ceil(0.99 * (size - 1))];
    accuracy->measured.sample = size;
    return TF_OK;
}

/* Positive if the error is above the band, negative if it is below, and 0 if it is inside or beyond help. */
static int deviation(const tf_accuracy *accuracy, const tf_gravity *gravity, double low, double high)
{
    const double target = accuracy->target * margin_of(gravity);
    if (target == 0)
        return 0;
    if (accuracy->measured.p99 > high * target)
        return accuracy->tolerance > least_tolerance * accuracy->target;
    return -(accuracy->measured.p99 < low * target && accuracy->tolerance < most_tolerance * target);
}

static void adjust_tolerance(tf_accuracy *accuracy, const tf_gravity *gravity)
{
    const double target = accuracy->target * margin_of(gravity);
    const double factor =
        pow(aim * target / accuracy->measured.p99, 1.2); /* the error goes as tolerance^0.8 */
    accuracy->tolerance *= fmin(fmax(factor, 1.0 / 16), 4);
    accuracy->tolerance =
        fmin(fmax(accuracy->tolerance, least_tolerance * accuracy->target), most_tolerance * target);
}

static tf_status calibrate(tf_accuracy *accuracy, tf_gravity *gravity, const tf_octree *octree, sample *taken,
                           tf_error *error)
{
    accuracy->calibrations++;
    TF_TRY(take_sample(accuracy, gravity, taken, sample_size(gravity), error));
    for (int round = 0;; round++) {
        TF_TRY(measure(accuracy, gravity, taken, error));
        const int off = deviation(accuracy, gravity, calibrated_low, calibrated_high);
        if (off == 0 || (off < 0 && round >= MAX_LOOSENINGS))
            break;
        adjust_tolerance(accuracy, gravity);
        TF_TRY(tf_gravity_by_tree(gravity, octree, opening_of(accuracy), error));
    }
    if (accuracy->target == 0 || accuracy->measured.p99 <= drifted_high * accuracy->target ||
        gravity->total > most_exact_bodies)
        return TF_OK;
    accuracy->is_exact = true;
    accuracy->measured = (tf_force_error){.time = accuracy->measured.time};
    return tf_gravity_exactly(gravity, error);
}

tf_status tf_accuracy_walk(tf_accuracy *accuracy, tf_gravity *gravity, const tf_octree *octree,
                           tf_error *error)
{
    if (accuracy->is_exact)
        return tf_gravity_exactly(gravity, error);
    if (accuracy->calibrations == 0 && accuracy->target > 0) {
        /* Errors are judged against the previous accelerations, and there are none yet. */
        TF_TRY(tf_gravity_by_tree(gravity, octree, tf_opening_by_angle(first_pass_angle), error));
        accuracy->tolerance = first_tolerance * accuracy->target * margin_of(gravity);
    }
    TF_TRY(tf_gravity_by_tree(gravity, octree, opening_of(accuracy), error));
    accuracy->savings +=
        check_share * (tf_work_in_pairs(&gravity->work) + TF_OTHER_WORK * (double)gravity->active);
    return TF_OK;
}

static bool can_afford(const tf_accuracy *accuracy, const tf_gravity *gravity, uint32_t bodies)
{
    return accuracy->savings >= exact_pair_cost * bodies * (double)gravity->total;
}

/* Under block steps the savings of many passes wait for one in which all bodies are active. */
static uint32_t check_size(const tf_accuracy *accuracy, const tf_gravity *gravity)
{
    const uint32_t whole = sample_size(gravity);
    return whole < TF_SAMPLE_BODIES || can_afford(accuracy, gravity, whole) ? whole : CHECK_BODIES;
}

bool tf_accuracy_is_due(const tf_accuracy *accuracy, const tf_gravity *gravity)
{
    return !accuracy->is_exact && gravity->active == gravity->total &&
           (accuracy->calibrations == 0 || can_afford(accuracy, gravity, check_size(accuracy, gravity)));
}

tf_status tf_accuracy_check(tf_accuracy *accuracy, tf_gravity *gravity, const tf_octree *octree, double time,
                            tf_error *error)
{
    sample taken = {0};
    const uint32_t size = check_size(accuracy, gravity);
    accuracy->measured.time = time;
    accuracy->savings = 0;
    if (accuracy->calibrations > 0) {
        accuracy->checks++;
        TF_TRY(take_sample(accuracy, gravity, &taken, size, error));
        TF_TRY(measure(accuracy, gravity, &taken, error));
        if (deviation(accuracy, gravity, drifted_low, drifted_high) == 0)
            return TF_OK;
    }
    return calibrate(accuracy, gravity, octree, &taken, error);
}

tf_status tf_accuracy_audit(tf_gravity *gravity, tf_force_error *measured, tf_error *error)
{
    tf_accuracy apart = {0}; /* every other sample is drawn after a calibration has been counted */
    sample taken = {0};
    TF_TRY(take_sample(&apart, gravity, &taken, sample_size(gravity), error));
    TF_TRY(measure(&apart, gravity, &taken, error));
    *measured = apart.measured;
    return TF_OK;
}
