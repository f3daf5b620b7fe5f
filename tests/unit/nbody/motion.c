/* Kicks and drifts, the choice of steps, and the totals of the motion. */
#include "kernels/physics/levels.h"
#include "src/analysis/totals.h"
#include "tests/unit/scene.h"

enum { COUNT = 5001 };

typedef struct host_motion {
    tf_body bodies[COUNT];
    double velocities[COUNT][3];
    tf_force force[COUNT], external[COUNT];
    tf_history histories[COUNT];
    uint8_t levels[COUNT];
    tf_level_report report;
    tf_totals parts[TF_TOTAL_PARTS];
} host_motion;

static int draw_motion(void **state)
{
    static host_motion host;
    tf_random random = tf_random_stream(1, 0);
    for (int row = 0; row < COUNT; row++) {
        host.bodies[row].mass = tf_random_uniform(&random);
        host.force[row].potential = -tf_random_uniform(&random);
        host.external[row].potential = tf_random_uniform(&random);
        host.levels[row] = (uint8_t)(tf_random_bits(&random) % 5);
        for (int a = 0; a < 3; a++) {
            host.bodies[row].position[a] = (a + 1) * tf_random_uniform(&random);
            host.velocities[row][a] = tf_random_uniform(&random) - a;
            host.force[row].acceleration[a] = tf_random_uniform(&random);
            host.external[row].acceleration[a] =
                pow(10, 0.001 * row - 1) * (tf_random_uniform(&random) - 0.5);
        }
    }
    *state = &host;
    return 0;
}

static tf_motion view_of(host_motion *device_copy)
{
    return (tf_motion){COUNT, device_copy->bodies, device_copy->velocities[0], device_copy->force};
}

static void a_kick_comes_before_the_drift(void **state)
{
    const host_motion *before = *state;
    host_motion *device_copy = on_device(before, sizeof *before);
    const tf_motion motion = view_of(device_copy);
    assert_ok(device_under_test->kernels->kick_drift(device_under_test, &(tf_kick_drift){motion, 0.3, 0.7},
                                                     &error));
    host_motion *after = fetch(device_copy, sizeof *after);
    for (int row = 0; row < COUNT; row++)
        for (int a = 0; a < 3; a++) {
            const double velocity = before->velocities[row][a] + 0.3 * before->force[row].acceleration[a];
            assert_near(after->velocities[row][a], velocity, 1e-15);
            assert_near(after->bodies[row].position[a], before->bodies[row].position[a] + 0.7 * velocity,
                        1e-15);
            assert_near(after->bodies[row].mass, before->bodies[row].mass, 0);
        }
    free(after);
    discard(device_copy);
}

static tf_motion view_with_levels(host_motion *device_copy, int lowest)
{
    tf_motion motion = view_of(device_copy);
    motion.external = device_copy->external;
    motion.activity = (tf_activity){device_copy->levels, lowest};
    return motion;
}

static double total_acceleration(const host_motion *host, int row, int axis)
{
    return host->force[row].acceleration[axis] + host->external[row].acceleration[axis];
}

static void active_bodies_get_the_kick_of_their_level_and_all_drift(void **state)
{
    const host_motion *before = *state;
    host_motion *device_copy = on_device(before, sizeof *before);
    const tf_motion motion = view_with_levels(device_copy, 2);
    assert_ok(device_under_test->kernels->kick_drift(device_under_test, &(tf_kick_drift){motion, 0.3, 0.7},
                                                     &error));
    host_motion *after = fetch(device_copy, sizeof *after);
    for (int row = 0; row < COUNT; row++)
        for (int a = 0; a < 3; a++) {
            const double kick = before->levels[row] >= 2 ? 0.3 * pow(0.5, before->levels[row]) : 0;
            const double velocity = before->velocities[row][a] + kick * total_acceleration(before, row, a);
            assert_near(after->velocities[row][a], velocity, 1e-12);
            assert_near(after->bodies[row].position[a], before->bodies[row].position[a] + 0.7 * velocity,
                        1e-12);
        }
    free(after);
    discard(device_copy);
}

static void each_active_body_gets_the_longest_step_that_suits_it(void **state)
{
    enum { LEVELS = 6, FIRST_SPECIES = 3000 };
    const host_motion *before = *state;
    for (int lowest = 0; lowest < 4; lowest += 3) {
        host_motion *device_copy = on_device(before, sizeof *before);
        const tf_level_choice choice = {.motion = view_with_levels(device_copy, lowest),
                                        .levels = LEVELS,
                                        .report = &device_copy->report,
                                        .per_length = 1,
                                        .classes = {2, {0, FIRST_SPECIES, COUNT}, {1.5, 0.4}}};
        assert_ok(device_under_test->kernels->choose_levels(device_under_test, &choice, &error));
        host_motion *after = fetch(device_copy, sizeof *after);
        tf_level_report expected = {{0}};
        for (int row = 0; row < COUNT; row++) {
            const double pull =
                hypot(hypot(total_acceleration(before, row, 0), total_acceleration(before, row, 1)),
                      total_acceleration(before, row, 2));
            const double wanted =
                fmax(ceil(log2(sqrt(pull / choice.classes.softening[row >= FIRST_SPECIES]))), 0);
            int level = before->levels[row];
            if (level >= lowest) {
                level = (int)fmin(fmax(wanted, lowest), LEVELS - 1);
                expected.too_fast += wanted >= LEVELS;
                expected.deepest_wanted = TF_MAX(expected.deepest_wanted, (uint32_t)wanted);
            }
            assert_int_equal(after->levels[row], level);
            expected.bodies[level]++;
        }
        assert_true(expected.too_fast > 0 && expected.bodies[0] > 0);
        assert_memory_equal(&after->report, &expected, sizeof expected);
        free(after);
        discard(device_copy);
    }
}

/* In a field that grows steadily the exact velocity is known, and the corrected kicks must give it at the end
 * of every step, whatever the levels do. */
static void corrected_kicks_are_exact_for_a_steady_jerk(void **state)
{
    const host_motion *start = *state;
    host_motion *host = malloc(sizeof *host);
    *host = *start;
    const double longest = 0.7;
    double time[COUNT] = {0};
    tf_random random = tf_random_stream(2, 0);
    for (int pass = 0; pass < 6; pass++) {
        for (int is_closing = 0; is_closing < 2; is_closing++) {
            host_motion *device_copy = on_device(host, sizeof *host);
            tf_motion motion = view_of(device_copy);
            motion.activity.levels = device_copy->levels;
            motion.histories = (tf_histories){device_copy->histories, 3};
            const tf_kernels *kernels = device_under_test->kernels;
            const tf_level_choice choice = {.motion = motion,
                                            .levels = 5,
                                            .report = &device_copy->report,
                                            .kick = longest / 2,
                                            .classes = {1, {0, COUNT}}};
            assert_ok(is_closing ? kernels->choose_levels(device_under_test, &choice, &error)
                                 : kernels->kick_drift(device_under_test,
                                                       &(tf_kick_drift){motion, longest / 2, 1}, &error));
            free(host);
            host = fetch(device_copy, sizeof *host);
            discard(device_copy);
            for (int row = 0; row < COUNT && !is_closing; row++) {
                time[row] += ldexp(longest, -host->levels[row]);
                for (int a = 0; a < 3; a++)
                    host->force[row].acceleration[a] =
                        start->force[row].acceleration[a] + (a - 0.5) * time[row];
            }
        }
        for (int row = 0; row < COUNT; row++) {
            for (int a = 0; a < 3; a++) {
                const double gain =
                    (start->force[row].acceleration[a] + (a - 0.5) * time[row] / 2) * time[row];
                assert_near(host->velocities[row][a], start->velocities[row][a] + gain, 3e-6);
            }
            host->levels[row] = (uint8_t)(tf_random_bits(&random) % 5);
        }
    }
    free(host);
}

static void check_totals(const host_motion *host, double radius, const double centre[3])
{
    host_motion *device_copy = on_device(host, sizeof *host);
    const tf_totals_sum request = {view_with_levels(device_copy, 0),
                                   tf_weight_by_mass(),
                                   {centre[0], centre[1], centre[2]},
                                   radius,
                                   device_copy->parts,
                                   {1, 0, 0}};
    tf_totals found;
    assert_ok(tf_sum_totals(device_under_test, &request, &found, &error));
    double expected[TF_TOTALS] = {0};
    for (int row = 0; row < COUNT; row++) {
        const double *at = host->bodies[row].position, *v = host->velocities[row],
                     *a = host->external[row].acceleration;
        const double x[3] = {at[0] - centre[0], at[1] - centre[1], at[2] - centre[2]},
                     mass = host->bodies[row].mass;
        const double per_mass[TF_TOTALS] = {1 / mass,
                                            1,
                                            (v[0] * v[0] + v[1] * v[1] + v[2] * v[2]) / 2,
                                            host->force[row].potential / 2,
                                            host->external[row].potential,
                                            (at[0] - 1) * a[0] + at[1] * a[1] + at[2] * a[2],
                                            0, /* no work is given */
                                            v[0],
                                            v[1],
                                            v[2],
                                            x[1] * v[2] - x[2] * v[1],
                                            x[2] * v[0] - x[0] * v[2],
                                            x[0] * v[1] - x[1] * v[0],
                                            x[0],
                                            x[1],
                                            x[2]};
        for (int k = 0; k < TF_TOTALS && hypot(hypot(x[0], x[1]), x[2]) <= radius; k++)
            expected[k] += mass * per_mass[k];
    }
    assert_true(expected[TF_TOTAL_BODIES] > 100);
    for (int k = 0; k < TF_TOTALS; k++)
        assert_near(found.sum[k], expected[k], 1e-9);
    discard(device_copy);
}

static void the_totals_match_plain_sums(void **state)
{
    check_totals(*state, INFINITY, (double[]){0, 0, 0});
    check_totals(*state, 0.7, (double[]){0.5, 1, 2});
}

int run_motion_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_kick_comes_before_the_drift, draw_motion),
        cmocka_unit_test_setup(active_bodies_get_the_kick_of_their_level_and_all_drift, draw_motion),
        cmocka_unit_test_setup(each_active_body_gets_the_longest_step_that_suits_it, draw_motion),
        cmocka_unit_test_setup(corrected_kicks_are_exact_for_a_steady_jerk, draw_motion),
        cmocka_unit_test_setup(the_totals_match_plain_sums, draw_motion),
    };
    return cmocka_run_group_tests_name("motion", tests, NULL, NULL);
}
