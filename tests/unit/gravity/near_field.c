/* The quick ways through the near field: wide softening, heavy groups, tensor cores, and few bodies. */
#include "tests/unit/scene.h"

static double pairs_per_body(const scene *s)
{
    return (double)s->solver.gravity.work.p2p / s->count;
}

/* A body's own mass is then a fifth of a percent of its potential, and must not be counted. */
static void cells_within_the_softening_length_are_not_opened(void **state)
{
    for (int shape = 0; shape < 2; shape++) {
        scene *s = scene_new(4000, 20);
        s->law.shape = (tf_softening_kernel)shape;
        scene_draw_cube(s, 1);
        for (uint32_t row = 0; row < s->count; row += 40)
            s->bodies[row].mass *= 10;
        scene_assert_accurate(s, 200);
        assert_at_most(scene_errors(s, 200).largest_in_potential, 1e-4);
        assert_at_most(pairs_per_body(s), 30);
        scene_free(s);
    }
}

static void a_body_that_outweighs_the_rest_has_the_potential_of_the_rest(void **state)
{
    for (int shape = 0; shape < 2; shape++) {
        scene *s = scene_new(200, 0.5);
        s->law.shape = (tf_softening_kernel)shape;
        scene_draw_plummer(s, 0, s->count, 2);
        s->classes = (tf_softening_classes){2, {0, 1, s->count}, {0.6, 0.5}};
        s->bodies[0].mass = 1e9;
        scene_assert_accurate(s, s->count);
        scene_free(s);
    }
}

/* Undivided, the sparse bodies would sum every dense one in their groups' boxes. */
static void sparse_targets_among_dense_sources_walk_in_parts(void **state)
{
    enum { SPARSE = 30, DENSE = 30000 };
    scene *s = scene_new(SPARSE + DENSE, 0);
    s->classes = (tf_softening_classes){2, {0, SPARSE, s->count}, {1e-4, 1e-5}};
    scene_draw_cube(s, 3);
    uint8_t *levels = calloc(s->count, 1);
    require(levels, "out of memory");
    memset(levels, 1, SPARSE);
    scene_load(s);
    scene_solve_by(s, tf_opening_by_angle(0.7));
    s->request.activity = (tf_activity){on_device(levels, s->count), 1};
    s->request.idle = DENSE;
    scene_solve_by(s, (tf_opening){.angle = 0.9F, .tolerance = 1e-4F, .round_off = 1e-3F, .group_share = 1});
    assert_at_most((double)s->solver.gravity.work.p2p / SPARSE, 0.4 * DENSE);
    for (uint32_t row = 0; row < SPARSE; row++) {
        const tf_force expected = reference_force(s, s->bodies[row].position, 1e-4, row);
        assert_at_most(relative_error(&s->force[row], &expected), 2e-3);
    }
    discard(s->request.activity.levels);
    free(levels);
    scene_free(s);
}

/* In units of its softening length, the quadrupoles would underflow. */
static void a_lone_target_is_as_accurate_with_any_softening(void **state)
{
    for (int power = 4; power <= 16; power += 4) {
        scene *s = scene_new(4001, 0);
        s->classes = (tf_softening_classes){2, {0, 1, s->count}, {pow(10, -power), 0.01}};
        scene_draw_plummer(s, 0, s->count, 5);
        s->bodies[0] = (tf_body){{3, 1, 2}, 1e-9};
        scene_load(s);
        scene_solve_by(s, tf_opening_by_angle(0.7));
        scene_solve_by(s,
                       (tf_opening){.angle = 0.9F, .tolerance = 1e-5F, .round_off = 1e-3F, .group_share = 1});
        const tf_force expected = reference_force(s, s->bodies[0].position, pow(10, -power), 0);
        assert_at_most(relative_error(&s->force[0], &expected), 2e-4);
        assert_int_equal(s->solver.gravity.work.direct, 0);
        scene_free(s);
    }
}

/* Pairs of every separation, and bodies too far away for float16. Tensor cores must take most groups, and
 * leave those that they would spoil. */
static void round_off_spoils_neither_tight_pairs_nor_distant_bodies(void **state)
{
    for (int shape = 0; shape < 2; shape++) {
        scene *s = scene_new(6000, shape == TF_SPLINE_KERNEL ? 1e-5 : 0);
        s->law.shape = (tf_softening_kernel)shape;
        scene_draw_plummer(s, 0, s->count, 4);
        for (uint32_t k = 0; k < 12; k++) {
            s->bodies[20 * k + 1] = s->bodies[20 * k];
            s->bodies[20 * k + 1].position[k % 3] += pow(10, -2 - 0.25 * k);
            s->bodies[20 * k + 2].position[k % 3] = k % 2 ? 3e3 * k : -1e2 * k;
        }
        scene_load(s);
        scene_solve_to(s, 1e-2);
        scene_solve_by(s,
                       (tf_opening){.angle = 0.9F, .tolerance = 1e-4F, .round_off = 1e-3F, .group_share = 1});
        const errors found = scene_errors(s, 300);
        assert_at_most(found.largest, 2e-3);
        assert_at_most(found.largest_in_potential, 3e-4);
        const uint32_t deferred = s->solver.gravity.work.deferred;
        if (device_under_test->has_tensor_cores)
            assert_in_range(deferred, 1, s->solver.octree.tree.counts.groups / 2);
        scene_free(s);
    }
}

static void few_bodies_need_no_tree_and_all_meet_the_accuracy(void **state)
{
    for (uint64_t seed = 0; seed < 24; seed++) {
        scene *s = scene_random(seed);
        s->bodies[s->count / 2].mass = 0;
        s->solver.options.accuracy = seed % 4 < 2 ? 1e-3 : 1e-6;
        device_under_test->few_bodies = s->count;
        scene_load(s);
        s->request = (tf_force_request){s->device_force, .is_first = true};
        assert_ok(tf_solver_evaluate(&s->solver, &s->request, &error));
        scene_solve_again(s);
        device_under_test->few_bodies = 0;
        assert_int_equal(s->solver.octree.tree.counts.cells, 0);
        const errors found = scene_errors(s, 150);
        assert_at_most(found.largest, fmin(s->solver.options.accuracy, 1e-4));
        assert_at_most(found.largest_in_potential, 2e-6);
        scene_free(s);
    }
}

int run_near_field_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cells_within_the_softening_length_are_not_opened),
        cmocka_unit_test(a_body_that_outweighs_the_rest_has_the_potential_of_the_rest),
        cmocka_unit_test(sparse_targets_among_dense_sources_walk_in_parts),
        cmocka_unit_test(a_lone_target_is_as_accurate_with_any_softening),
        cmocka_unit_test(round_off_spoils_neither_tight_pairs_nor_distant_bodies),
        cmocka_unit_test(few_bodies_need_no_tree_and_all_meet_the_accuracy),
    };
    return cmocka_run_group_tests_name("near field", tests, NULL, NULL);
}
