/* The kernels that look at the bodies. */
#include "src/analysis/totals.h"
#include "tests/unit/scene.h"

enum { COUNT = 3001, WIDTH = 13, HEIGHT = 7 };

typedef struct memory {
    tf_body bodies[COUNT];
    tf_force force[COUNT];
    double velocities[COUNT][3];

    tf_pixel pixels[HEIGHT][WIDTH];
    tf_tally deepest;

} memory;

static int draw_memory(void **state)
{
    static memory host;
    tf_random random = tf_random_stream(2, 0);
    for (int row = 0; row < COUNT; row++) {
        host.bodies[row].mass = row % 4;
        host.force[row].potential = -3 * tf_random_uniform(&random);

        for (int a = 0; a < 3; a++) {
            host.bodies[row].position[a] = tf_random_normal(&random);
            host.velocities[row][a] = tf_random_normal(&random);
        }
    }
    *state = &host;
    return 0;
}

static tf_motion view_of(memory *device_copy)
{
    return (tf_motion){COUNT, device_copy->bodies, device_copy->velocities[0], device_copy->force};
}

static memory *bring_back(memory *device_copy)
{
    memory *copy = fetch(device_copy, sizeof *copy);
    discard(device_copy);
    return copy;
}

static void each_body_falls_into_its_pixel(void **state)
{
    const memory *host = *state;
    memory *device_copy = on_device(host, sizeof *host);
    const tf_projection projection = {{device_copy->bodies, COUNT, {10, 0}, {0, 0.5, -1}},
                                      {0, 3, 0},
                                      {0, 0, 2},
                                      WIDTH,
                                      HEIGHT,
                                      device_copy->pixels[0]};
    assert_ok(device_under_test->kernels->project(device_under_test, &projection, &error));
    tf_pixel expected[HEIGHT][WIDTH] = {{{0}}};
    for (const tf_body *body = host->bodies; body < host->bodies + COUNT; body++) {
        const int x = (int)floor(3 * (body->position[1] - 0.5) + WIDTH / 2.0),
                  y = (int)floor(2 * (body->position[2] + 1) + HEIGHT / 2.0);
        if (x >= 0 && x < WIDTH && y >= 0 && y < HEIGHT) {
            expected[y][x].weight += (tf_tally)(10 * body->mass);
            expected[y][x].bodies += body->mass > 0;
        }
    }
    memory *after = bring_back(device_copy);
    assert_memory_equal(after->pixels, expected, sizeof expected);
    free(after);
}

static double share_within(const memory *host, const double centre[3], double radius)
{
    double inside = 0, all = 0;
    for (const tf_body *body = host->bodies; body < host->bodies + COUNT; body++) {
        const double *x = body->position;
        inside +=
            hypot(hypot(x[0] - centre[0], x[1] - centre[1]), x[2] - centre[2]) <= radius ? body->mass : 0;
        all += body->mass;
    }
    return inside / all;
}

static void a_radius_holds_its_share_of_the_mass(void **state)
{
    const memory *host = *state;
    memory *device_copy = on_device(host, sizeof *host);
    tf_arena arena = {0};
    tf_shells shells = {0};
    assert_ok(tf_shells_declare(&shells, &arena, &error));
    assert_ok(tf_arena_allocate(&arena, device_under_test, &error));
    const tf_weight weight = tf_in_tallies(tf_weight_by_mass(), 1.5 * COUNT);
    const tf_weighted_bodies halves[] = {{device_copy->bodies, 1000, weight, {1, 0, 2}},
                                         {device_copy->bodies + 1000, COUNT - 1000, weight, {1, 0, 2}}};
    assert_ok(tf_shells_count(&shells, device_under_test, halves, 2, &error));
    for (int percent = 1; percent <= 100; percent += 9) {
        const double share = percent / 100.0, radius = tf_shells_radius(&shells, share);
        assert_at_most(share_within(host, halves[0].centre, 0.998 * radius), share + 1e-12);
        assert_at_most(share, share_within(host, halves[0].centre, 1.002 * radius) + 1e-12);
    }
    tf_shells_free(&shells);
    tf_arena_release(&arena);
    discard(device_copy);
}

static void fast_bodies_lose_their_mass_and_the_deepest_is_found(void **state)
{
    const memory *host = *state;
    memory *device_copy = on_device(host, sizeof *host);
    const tf_unbinding unbinding = {view_of(device_copy), {0.5, 0, -1}};
    const tf_depth_search search = {view_of(device_copy), &device_copy->deepest};
    assert_ok(device_under_test->kernels->unbind(device_under_test, &unbinding, &error));
    assert_ok(device_under_test->kernels->find_deepest(device_under_test, &search, &error));
    memory *after = bring_back(device_copy);
    for (int row = 0; row < COUNT; row++) {
        const double *v = host->velocities[row], speed = hypot(hypot(v[0] - 0.5, v[1]), v[2] + 1);
        assert_near(after->bodies[row].mass,
                    speed < sqrt(-2 * host->force[row].potential) ? host->bodies[row].mass : 0, 0);
        assert_at_most(host->force[(uint32_t)after->deepest].potential, host->force[row].potential);
    }
    free(after);
}

int run_analysis_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(each_body_falls_into_its_pixel, draw_memory),
        cmocka_unit_test_setup(a_radius_holds_its_share_of_the_mass, draw_memory),
        cmocka_unit_test_setup(fast_bodies_lose_their_mass_and_the_deepest_is_found, draw_memory),

    };
    return cmocka_run_group_tests_name("analysis", tests, NULL, NULL);
}
