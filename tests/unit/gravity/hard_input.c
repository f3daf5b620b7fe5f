/* Bodies of the kinds that break tree codes. */
#include "tests/unit/scene.h"

/* By the tree, with no more than a few bodies left to the direct sum. Frees the scene. */
static void assert_accurate(scene *s, uint32_t most_direct)
{
    scene_assert_accurate(s, 1100);
    assert_at_most(s->solver.gravity.work.direct, most_direct);
    scene_free(s);
}

static scene *plummer(uint32_t count, double softening)
{
    scene *s = scene_new(count, softening);
    scene_draw_plummer(s, 0, count, count);
    return s;
}

static scene *heap_and_one(double softening)
{
    scene *s = scene_new(1001, softening);
    for (uint32_t row = 0; row < s->count; row++)
        s->bodies[row].mass = 1e-3;
    s->bodies[1000].position[0] = 1;
    scene_load(s);
    return s;
}

static void a_heap_at_one_point_pulls_as_one_mass(void **state)
{
    scene *s = heap_and_one(0.01);
    scene_solve_to(s, 1e-3);
    assert_near(s->force[1000].acceleration[0], -0.99985002, 1e-6);
    assert_at_most(scene_errors(s, s->count).largest, 1e-5);
    scene_solve_directly(s);
    assert_near(s->force[1000].acceleration[0], -0.99985002, 1e-8);
    scene_free(s);
}

static void an_unsoftened_heap_is_refused_by_id(void **state)
{
    scene *s = heap_and_one(0);
    s->solver.options.accuracy = 1e-3;
    const tf_force_request request = {s->device_force, true};
    assert_fails(tf_solver_evaluate(&s->solver, &request, &error), TF_BAD_INPUT, "row 0 from source 1");
    s->solver.options.method = TF_DIRECT_SUM;
    assert_fails(tf_solver_evaluate(&s->solver, &request, &error), TF_BAD_INPUT, "row 0 from source 1");
    scene_free(s);
}

static double work_of(const scene *s)
{
    return tf_work_in_pairs(&s->solver.gravity.work) + (double)s->solver.gravity.work.direct * s->count;
}

static void an_outlier_changes_neither_accuracy_nor_work(void **state)
{
    scene *alone = plummer(10000, 1e-3), *joined = plummer(10000, 1e-3);
    joined->bodies[0].position[0] = 1e12;
    scene_load(alone);
    scene_load(joined);
    scene_solve_to(alone, 1e-3);
    scene_solve_to(joined, 1e-3);
    assert_at_most(scene_errors(joined, 1000).p99, 1e-3);
    assert_near(joined->force[0].acceleration[0], -0.9999e-24, 1e-27);
    assert_at_most(work_of(joined), 1.3 * work_of(alone));
    scene_free(alone);
    scene_free(joined);
}

static void a_small_cluster_far_out_keeps_its_internal_forces(void **state)
{
    scene *centred = plummer(4000, 1e-3), *displaced = plummer(4000, 1e-3);
    for (uint32_t row = 0; row < displaced->count; row++)
        for (int a = 0; a < 3; a++)
            displaced->bodies[row].position[a] += 1e5;
    scene_load(centred);
    scene_load(displaced);
    scene_solve_to(centred, 1e-3);
    scene_solve_to(displaced, 1e-3);
    /* On tensor cores the least change may round a neighbour's weight the other way, by 1e-3 of its pull. */
    const double most = device_under_test->has_tensor_cores ? 1e-4 : 1e-5;
    for (uint32_t row = 0; row < centred->count; row++)
        assert_at_most(relative_error(&displaced->force[row], &centred->force[row]), most);
    scene_free(centred);
    scene_free(displaced);
}

static void pairs_at_every_distance_down_to_one_ulp(void **state)
{
    static const double softenings[] = {0, 1e-9, 1e-3};
    for (size_t k = 0; k < TF_COUNT(softenings); k++) {
        scene *s = plummer(1000, softenings[k]);
        for (uint32_t row = 0; row < s->count; row += 2) {
            s->bodies[row + 1] = s->bodies[row];
            double *x = &s->bodies[row + 1].position[row % 3];
            *x += ldexp(nextafter(*x, INFINITY) - *x, row < 500 ? 0 : (int)row % 50);
        }
        assert_accurate(s, s->count);
    }
}

static void counts_around_the_width_of_a_warp(void **state)
{
    static const uint32_t counts[] = {1, 2, 3, 16, 17, 31, 32, 33, 63, 64, 65, 1025};
    for (size_t k = 0; k < TF_COUNT(counts); k++) {
        assert_accurate(plummer(counts[k], 0), 1);
        assert_accurate(plummer(counts[k], 0.01), 1);
    }
}

static void bodies_in_a_plane_or_on_a_line(void **state)
{
    for (int flat = 1; flat <= 2; flat++) {
        scene *s = plummer(3000, 1e-3);
        for (uint32_t row = 0; row < s->count; row++)
            for (int a = 0; a < flat; a++)
                s->bodies[row].position[a] = 0.25;
        assert_accurate(s, 30);
    }
}

static void massless_tracers_feel_but_do_not_pull(void **state)
{
    scene *s = plummer(3000, 0);
    for (uint32_t row = 0; row < s->count; row++)
        if (row % 3 > 0 || s->bodies[row].position[0] > 0.5)
            s->bodies[row].mass = 0;
    s->bodies[1] = s->bodies[2]; /* even in one place, and unsoftened */
    assert_accurate(s, 0);
}

static void masses_ten_decades_apart(void **state)
{
    for (uint32_t every = 2; every <= 3000; every *= 38) {
        scene *s = plummer(3000, 1e-3);
        for (uint32_t row = 0; row < s->count; row += every)
            s->bodies[row].mass *= 1e10;
        assert_accurate(s, 3);
    }
}

static void lengths_whose_squares_float32_cannot_hold(void **state)
{
    static const double lengths[] = {1e20, 1e-20, 3e24};
    for (size_t k = 0; k < TF_COUNT(lengths); k++) {
        scene *s = plummer(3000, k == 0 ? 0 : 0.01 * lengths[k]);
        s->law.shape = (tf_softening_kernel)(k / 2);
        for (uint32_t row = 0; row < s->count; row++)
            for (int a = 0; a < 3; a++)
                s->bodies[row].position[a] *= lengths[k];
        assert_accurate(s, 1);
    }
}

/* The force on a lattice's centre is zero by symmetry, so no relative accuracy can be met there. */
static void the_direct_sum_takes_over_where_float32_cannot_serve(void **state)
{
    scene *s = scene_new(27, 0.01);
    for (uint32_t row = 0; row < s->count; row++)
        for (uint32_t a = 0, rest = row; a < 3; a++, rest /= 3)
            s->bodies[row].position[a] = 0.1 * (rest % 3) + 0.25;
    scene_load(s);
    scene_solve_to(s, 1e-3);
    assert_at_most(fabs(s->force[13].acceleration[0]), 1e-13);
    /* After tensor cores the parts' pulls may cancel exactly, which sends that body alone to the direct sum.
     */
    assert_true(s->solver.accuracy.is_direct ||
                (device_under_test->has_tensor_cores && s->solver.gravity.work.direct == 1));

    s->bodies[13].position[0] += 0.03;
    assert_ok(
        tf_upload(device_under_test, s->device_bodies, s->bodies, s->count * sizeof *s->bodies, &error));
    assert_ok(tf_solver_build(&s->solver, 1, &error));
    scene_solve_again(s);
    assert_false(s->solver.accuracy.is_direct);
    assert_at_most(scene_errors(s, s->count).largest, 1e-3);
    scene_free(s);
}

int run_hard_input_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_heap_at_one_point_pulls_as_one_mass),
        cmocka_unit_test(an_unsoftened_heap_is_refused_by_id),
        cmocka_unit_test(an_outlier_changes_neither_accuracy_nor_work),
        cmocka_unit_test(a_small_cluster_far_out_keeps_its_internal_forces),
        cmocka_unit_test(pairs_at_every_distance_down_to_one_ulp),
        cmocka_unit_test(counts_around_the_width_of_a_warp),
        cmocka_unit_test(bodies_in_a_plane_or_on_a_line),
        cmocka_unit_test(massless_tracers_feel_but_do_not_pull),
        cmocka_unit_test(masses_ten_decades_apart),
        cmocka_unit_test(lengths_whose_squares_float32_cannot_hold),
        cmocka_unit_test(the_direct_sum_takes_over_where_float32_cannot_serve),
    };
    return cmocka_run_group_tests_name("hard inputs", tests, NULL, NULL);
}
