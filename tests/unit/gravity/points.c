/* Forces at other points than the sources. */
#include "tests/unit/scene.h"

/* Points on the lines through pairs of sources, between them and beyond. */
static scene *points_among(const scene *sources, uint64_t seed)
{
    scene *points = scene_new(100 + 97 * (uint32_t)(seed % 20), sources->classes.softening[0]);
    tf_random random = tf_random_stream(seed, 1);
    for (uint32_t row = 0; row < points->count; row++) {
        const double *x = sources->bodies[tf_random_bits(&random) % sources->count].position,
                     *y = sources->bodies[tf_random_bits(&random) % sources->count].position;
        const double *z = sources->bodies[x == sources->bodies[0].position].position,
                     share = 3 * tf_random_uniform(&random);
        for (int a = 0; a < 3; a++)
            points->bodies[row].position[a] = x[a] + share * ((x == y ? z : y)[a] - x[a]);
    }
    return points;
}

/* Leaves the forces in `points`. */
static tf_status solve_at(scene *sources, scene *points, tf_method method, tf_error *failure)
{
    tf_body *bodies = on_device(points->bodies, points->count * sizeof *bodies);
    tf_force *force = on_device(points->force, points->count * sizeof *force);
    const tf_force_request request = {force, true, &(tf_body_set){bodies, points->count, points->classes}};
    sources->solver.options.method = method;
    sources->solver.options.accuracy = 1e-3;
    const tf_status status = tf_solver_evaluate(&sources->solver, &request, failure);
    assert_ok(tf_download(device_under_test, points->force, force, points->count * sizeof *force, &error));
    discard(bodies);
    discard(force);
    return status;
}

static uint32_t count_above(const scene *sources, const scene *points, double limit)
{
    uint32_t above = 0;
    for (uint32_t row = 0; row < points->count; row++) {
        const tf_force expected =
            reference_force(sources, points->bodies[row].position, points->classes.softening[0], UINT32_MAX);
        above += relative_error(&points->force[row], &expected) > limit;
        assert_near(points->force[row].potential, expected.potential, -10 * limit * expected.potential);
    }
    return above;
}

static void points_get_the_accuracy_whatever_the_sources(void **state)
{
    for (uint64_t seed = 200; seed < 212; seed++) {
        scene *sources = scene_random(seed), *points = points_among(sources, seed);
        sources->solver.options.max_points = points->count;
        scene_load(sources);
        assert_ok(solve_at(sources, points, TF_CHECKED_WALK, &error));
        assert_at_most(count_above(sources, points, 1e-3), 0.01 * points->count);
        assert_false(sources->solver.accuracy.is_direct);
        assert_ok(solve_at(sources, points, TF_DIRECT_SUM, &error));
        assert_int_equal(count_above(sources, points, 1e-10), 0);
        scene *fresh = scene_random(seed); /* the points leave no trace in the solver */
        scene_load(fresh);
        scene_solve_to(fresh, 1e-3);
        scene_solve_to(sources, 1e-3);
        assert_memory_equal(sources->force, fresh->force, fresh->count * sizeof *fresh->force);
        scene_free(fresh);
        scene_free(sources);
        scene_free(points);
    }
}

static void a_point_on_a_source_feels_it(void **state)
{
    for (int is_softened = 0; is_softened < 2; is_softened++) {
        scene *sources = scene_new(500, 0), *points = scene_new(40, is_softened ? 0.1 : 0);
        scene_draw_plummer(sources, 0, sources->count, 5);
        scene_draw_cube(points, 6);
        points->bodies[7] = sources->bodies[99];
        sources->solver.options.max_points = points->count;
        scene_load(sources);
        if (is_softened) {
            assert_ok(solve_at(sources, points, TF_CHECKED_WALK, &error));
            assert_int_equal(count_above(sources, points, 1e-3), 0);
        } else {
            assert_fails(solve_at(sources, points, TF_CHECKED_WALK, &error), TF_BAD_INPUT,
                         "row 7 from source 99");
        }
        scene_free(sources);
        scene_free(points);
    }
}

static void without_mass_there_is_no_force(void **state)
{
    for (uint32_t count = 0; count < 100; count += 50) {
        scene *sources = scene_new(count, 0), *points = scene_new(40, 0);
        scene_draw_cube(points, 6);
        for (uint32_t row = 0; row < count; row++)
            sources->bodies[row] = (tf_body){{row}};
        memset(points->force, 1, points->count * sizeof *points->force);
        sources->solver.options.max_points = points->count;
        scene_load(sources);
        assert_ok(solve_at(sources, points, TF_CHECKED_WALK, &error));
        assert_int_equal(count_above(sources, points, 0), 0);
        scene_free(sources);
        scene_free(points);
    }
}

int run_point_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(points_get_the_accuracy_whatever_the_sources),
        cmocka_unit_test(a_point_on_a_source_feels_it),
        cmocka_unit_test(without_mass_there_is_no_force),
    };
    return cmocka_run_group_tests_name("point", tests, NULL, NULL);
}
