/* The direct sum and the walk, against closed forms and the plain reference. */
#include "tests/unit/scene.h"

static const tf_opening open_everything = {.round_off = 1};

/* Returns the field that a unit mass makes at distance r, by the direct sum or by the walk. */
static tf_force force_of_pair(tf_softening_kernel shape, double softening, double r, bool directly)
{
    scene *s = scene_new(2, softening);
    s->law.shape = shape;
    s->bodies[0] = (tf_body){{r, 0, 0}, 1};
    s->bodies[1].mass = 1;
    scene_load(s);
    if (directly)
        scene_solve_directly(s);
    else
        scene_solve_by(s, open_everything);
    const tf_force force = s->force[1];
    scene_free(s);
    return force;
}

static void the_kernels_have_their_tabulated_values(void **state)
{
    static const double u[] = {0, 0.25, 0.5, 0.75, 1, 2},
                        pull[] = {0, 2.1916667, 2.5333333, 1.7064815, 1, 0.25};
    static const double potential[] = {-2.8, -2.4979167, -1.8666667, -1.3298611, -1, -0.5};
    for (int directly = 0; directly < 2; directly++) {
        const double tolerance = directly ? 5e-8 : 1e-5;
        assert_near(force_of_pair(TF_PLUMMER_KERNEL, 1, 1, directly).acceleration[0], 0.3535534, tolerance);
        for (size_t k = 0; k < TF_COUNT(u); k++) {
            const tf_force force = force_of_pair(TF_SPLINE_KERNEL, 1 / 2.8, u[k], directly);
            assert_near(force.acceleration[0], pull[k], tolerance);
            assert_near(force.potential, potential[k], tolerance);
        }
    }
}

static void the_direct_sum_matches_the_reference(void **state)
{
    for (uint64_t seed = 0; seed < 24; seed++) {
        scene *s = scene_random(seed);
        scene_load(s);
        scene_solve_directly(s);
        const errors found = scene_errors(s, 64);
        assert_at_most(found.largest, 1e-11);
        assert_at_most(found.largest_in_potential, 1e-12);
        scene_free(s);
    }
}

static void the_benchmarks_pair_loop_does_all_its_work(void **state)
{
    scene *s = scene_new(2 * TF_PAIR_LOOP_TILE, 1);
    scene_draw_cube(s, 1);
    scene_load(s);
    assert_ok(device_under_test->kernels->sum_all_pairs(
        device_under_test, &(tf_all_pairs){s->device_bodies, s->count, s->device_force}, &error));
    free(s->force);
    s->force = fetch(s->device_force, s->count * sizeof *s->force);
    assert_at_most(scene_errors(s, 200).largest, 1e-4);
    scene_free(s);
}

static scene *three_classes(uint32_t count, tf_softening_kernel shape)
{
    scene *s = scene_new(count, 0);
    s->law = (tf_gravity_law){43009.17, shape};
    s->classes = (tf_softening_classes){3, {0, count / 2, count - 3, count}, {0.2, 0.01, 0.05}};
    scene_draw_plummer(s, 0, count, 7);
    return s;
}

static void a_walk_that_opens_everything_meets_each_pair_once(void **state)
{
    for (int shape = 0; shape < 2; shape++) {
        scene *s = three_classes(1500, (tf_softening_kernel)shape);
        scene_load(s);
        scene_solve_by(s, open_everything);
        assert_int_equal(s->solver.gravity.work.p2p, (uint64_t)s->count * s->count);
        assert_int_equal(s->solver.gravity.work.direct, 0);
        const errors found = scene_errors(s, 500);
        assert_at_most(found.largest, 2e-5);
        assert_at_most(found.largest_in_potential, 1e-5);
        scene_free(s);
    }
}

/* A lopsided cell of the given size acts on a group of that size, from a distance of about 1. */
static double error_of_one_cell(tf_softening_kernel shape, double softening, double cell_size,
                                double group_size, bool as_far_cell)
{
    scene *s = scene_new(TF_MAX_LEAF_BODIES + 30, softening);
    s->law.shape = shape;
    s->classes = (tf_softening_classes){2, {0, TF_MAX_LEAF_BODIES, s->count}, {softening, 0}};
    scene_draw_cube(s, 3);
    for (uint32_t row = 0; row < s->count; row++) {
        const bool is_source = row < TF_MAX_LEAF_BODIES;
        double *x = s->bodies[row].position;
        for (int a = 0; a < 3; a++)
            x[a] = is_source ? cell_size * x[a] / (a + 1) + 0.4 + 0.15 * a : group_size * x[a];
        s->bodies[row].mass *= is_source;
    }
    scene_load(s);
    scene_solve_by(s,
                   (tf_opening){.angle = 0.9F, .monopole_share = as_far_cell ? 1e3F : 1e-4F, .round_off = 1});
    assert_int_equal(s->solver.gravity.work.m2l, as_far_cell);
    assert_int_equal(s->solver.gravity.work.m2p, as_far_cell ? 0 : 30);
    double largest = 0;
    for (uint32_t row = TF_MAX_LEAF_BODIES; row < s->count; row++) {
        const tf_force expected = reference_force(s, s->bodies[row].position, 0, row);
        largest = fmax(largest, relative_error(&s->force[row], &expected));
        largest = fmax(largest, fabs(s->force[row].potential / expected.potential - 1));
    }
    scene_free(s);
    return largest;
}

/* One wrong coefficient would leave an error of a lower order. The softenings reach both parts of the spline.
 */
static void each_series_has_its_order(void **state)
{
    static const double softenings[] = {0, 0.47, 1.1};
    for (int shape = 0; shape < 2; shape++)
        for (size_t k = 0; k < TF_COUNT(softenings); k++) {
            const double e = softenings[k];
            const double wide = error_of_one_cell((tf_softening_kernel)shape, e, 1e-3, 0.1, true);
            assert_at_most(error_of_one_cell((tf_softening_kernel)shape, e, 1e-3, 0.05, true),
                           wide / 12 + 1e-6);
            assert_at_most(wide, 4e-3);
            assert_at_most(error_of_one_cell((tf_softening_kernel)shape, e, 0.02, 0.02, true), 2e-5);
            assert_at_most(error_of_one_cell((tf_softening_kernel)shape, e, 0.02, 0.2, false), 2e-5);
        }
}

static void the_asked_accuracy_is_met_and_not_by_far(void **state)
{
    static const double accuracies[] = {1e-2, 1e-3, 1e-4};
    for (int shape = 0; shape < 2; shape++) {
        scene *s = three_classes(12000, (tf_softening_kernel)shape);
        scene_load(s);
        for (size_t k = 0; k < TF_COUNT(accuracies); k++) {
            scene_solve_to(s, accuracies[k]);
            const errors found = scene_errors(s, 600);
            assert_at_most(found.p99, accuracies[k]);
            assert_at_most(0.25 * accuracies[k], found.p99);
            assert_at_most(found.largest_in_potential, accuracies[k]);
            assert_near(tf_error_of_all(&s->solver.accuracy.sample).p99, found.p99, 0.4 * accuracies[k]);
            assert_int_equal(s->solver.gravity.work.direct, 0);
        }
        scene_free(s);
    }
}

static void random_scenes_meet_the_accuracy(void **state)
{
    for (uint64_t seed = 100; seed < 140; seed++) {
        scene *s = scene_random(seed);
        scene_assert_accurate(s, 200);
        scene_free(s);
    }
}

/* In some of these the measured error is thousands of times the estimated one. */
static void a_calibration_acts_on_what_it_measures(void **state)
{
    for (uint64_t seed = 2680; seed < 2800; seed++) {
        scene *s = scene_random(seed);
        if (s->count <= 400) {
            scene_load(s);
            scene_solve_to(s, 1e-3);
            assert_at_most(scene_errors(s, s->count).p99, 1e-3);
        }
        scene_free(s);
    }
}

static void a_tolerance_gone_stale_is_caught_in_the_same_pass(void **state)
{
    scene *s = three_classes(12000, TF_PLUMMER_KERNEL);
    scene_load(s);
    scene_solve_to(s, 1e-3);
    s->solver.accuracy.tolerance[0][0] *= 8;
    scene_solve_again(s);
    assert_int_equal(s->solver.accuracy.checks, 0);
    assert_true(s->solver.accuracy.repeats > 0);
    assert_at_most(scene_errors(s, 600).p99, 1e-3);
    scene_free(s);
}

static void a_correction_gone_stale_is_caught_by_the_next_check(void **state)
{
    scene *s = three_classes(12000, TF_PLUMMER_KERNEL);
    scene_load(s);
    scene_solve_to(s, 1e-3);
    s->solver.accuracy.tolerance[0][0] *= 8;
    s->solver.accuracy.correction[0] /= 8;
    s->solver.accuracy.check_budget = 1e12;
    scene_solve_again(s);
    assert_int_equal(s->solver.accuracy.calibrations, 2);
    assert_at_most(scene_errors(s, 600).p99, 1e-3);
    scene_free(s);
}

static void a_new_arrangement_of_the_mass_is_calibrated_at_once(void **state)
{
    scene *s = scene_new(12000, 0.01);
    scene_draw_plummer(s, 0, s->count, 1);
    scene_load(s);
    scene_solve_to(s, 1e-3);
    for (int pass = 0; pass < 40; pass++)
        scene_solve_again(s);
    assert_int_equal(s->solver.accuracy.calibrations, 1);
    s->solver.accuracy.interactions[0] *= 1.5;
    scene_solve_again(s);
    assert_int_equal(s->solver.accuracy.calibrations, 2);
    scene_free(s);
}

/* The number of passes up to the first check, on a device whose float64 is so slow. */
static int passes_to_a_check(int float64_slowness)
{
    const int own = device_under_test->float64_slowness;
    scene *s = scene_new(300, 0.01);
    scene_draw_plummer(s, 0, s->count, 1);
    scene_load(s);
    device_under_test->float64_slowness = float64_slowness;
    scene_solve_to(s, 1e-3);
    device_under_test->float64_slowness = own;
    int passes = 0;
    for (; s->solver.accuracy.checks == 0; passes++) {
        s->solver.accuracy.checked_at[0] = s->solver.accuracy.tolerance[0][0];
        scene_solve_again(s);
    }
    scene_free(s);
    return passes;
}

static void checks_are_as_cheap_where_float64_is_slow(void **state)
{
    assert_in_range(device_under_test->float64_slowness, 2, 128);
    assert_near((double)passes_to_a_check(32) / passes_to_a_check(2), 16, 2);
}

static void two_solutions_have_the_same_bits(void **state)
{
    scene *runs[2];
    for (int k = 0; k < 2; k++) {
        runs[k] = three_classes(20000, TF_SPLINE_KERNEL);
        scene_load(runs[k]);
        scene_solve_to(runs[k], 1e-3);
    }
    assert_memory_equal(runs[0]->force, runs[1]->force, runs[0]->count * sizeof(tf_force));
    scene_free(runs[0]);
    scene_free(runs[1]);
}

static void walk_onto(scene *s, tf_targets targets)
{
    const tf_walk walk = {tf_octree_sources(&s->solver.octree),
                          targets,
                          s->law,
                          {.angle = 0.3F, .monopole_share = 0.003F, .round_off = 1},
                          .scales = s->solver.gravity.scales,
                          .force = s->device_force,
                          .regions = s->solver.gravity.regions,
                          .region_cells = s->solver.gravity.region_cells,
                          .region_room = s->solver.gravity.region_room,
                          .workspace = s->solver.gravity.workspace,
                          .workspace_bytes = s->solver.gravity.workspace_bytes,
                          .direct_rows = s->solver.gravity.rows,
                          .report = s->solver.gravity.report};
    assert_ok(tf_fill(device_under_test, walk.force, 0, s->count * sizeof(tf_force), &error));
    assert_ok(tf_fill(device_under_test, walk.report, 0, sizeof *walk.report, &error));
    assert_ok(device_under_test->kernels->walk_regions(device_under_test, &walk, &error));
    assert_ok(device_under_test->kernels->walk_groups(device_under_test, &walk, &error));
    free(s->force);
    s->force = fetch(walk.force, s->count * sizeof(tf_force));
}

static void the_targets_may_be_a_subset(void **state)
{
    enum { COUNT = 3000, EVERY = 3, CHOSEN = COUNT / EVERY, PER_GROUP = 20 };
    scene *s = scene_new(COUNT, 0);
    scene_draw_plummer(s, 0, COUNT, 5);
    scene_load(s);
    uint32_t chosen[CHOSEN], begin[CHOSEN / PER_GROUP + 1];
    for (uint32_t k = 0; k < CHOSEN; k++)
        chosen[k] = EVERY * k;
    for (uint32_t group = 0; group < TF_COUNT(begin); group++)
        begin[group] = PER_GROUP * group;
    tf_targets targets = tf_octree_targets(&s->solver.octree);
    uint32_t *placed_chosen = on_device(chosen, sizeof chosen),
             *placed_begin = on_device(begin, sizeof begin);
    targets.chosen = placed_chosen;
    targets.count = CHOSEN;
    targets.region_begin = placed_begin; /* some groups are regions of their own, and the rest have none */
    targets.regions = 10;
    targets.group_begin = placed_begin;
    targets.groups = TF_COUNT(begin) - 1;
    walk_onto(s, targets);

    uint32_t *order = fetch(targets.row, COUNT * sizeof *order);
    for (uint32_t i = 0; i < COUNT; i++) {
        const tf_force expected =
            i % EVERY ? (tf_force){{0}} : reference_force(s, s->bodies[order[i]].position, 0, order[i]);
        assert_at_most(relative_error(&s->force[order[i]], &expected), 5e-3);
    }
    free(order);
    discard(placed_chosen);
    discard(placed_begin);
    scene_free(s);
}

int run_gravity_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_kernels_have_their_tabulated_values),
        cmocka_unit_test(the_direct_sum_matches_the_reference),
        cmocka_unit_test(the_benchmarks_pair_loop_does_all_its_work),
        cmocka_unit_test(a_walk_that_opens_everything_meets_each_pair_once),
        cmocka_unit_test(each_series_has_its_order),
        cmocka_unit_test(the_asked_accuracy_is_met_and_not_by_far),
        cmocka_unit_test(random_scenes_meet_the_accuracy),
        cmocka_unit_test(a_calibration_acts_on_what_it_measures),
        cmocka_unit_test(a_tolerance_gone_stale_is_caught_in_the_same_pass),
        cmocka_unit_test(a_correction_gone_stale_is_caught_by_the_next_check),
        cmocka_unit_test(a_new_arrangement_of_the_mass_is_calibrated_at_once),
        cmocka_unit_test(checks_are_as_cheap_where_float64_is_slow),
        cmocka_unit_test(two_solutions_have_the_same_bits),
        cmocka_unit_test(the_targets_may_be_a_subset),
    };
    return cmocka_run_group_tests_name("gravity", tests, NULL, NULL);
}
