/* The kernel that adds external fields. */
#include "kernels/physics/fields/potential.h"
#include "tests/unit/scene.h"

enum { COUNT = 3001 };

typedef struct memory {
    tf_body bodies[COUNT];
    tf_force force[COUNT];
    uint8_t levels[COUNT];
    uint32_t first_broken;
} memory;

static int draw_memory(void **state)
{
    static memory host = {.first_broken = UINT32_MAX};
    tf_random random = tf_random_stream(2, 0);
    for (int row = 0; row < COUNT; row++) {
        host.force[row].potential = -3 * tf_random_uniform(&random);
        host.levels[row] = row % 3;
        for (int a = 0; a < 3; a++)
            host.bodies[row].position[a] = tf_random_normal(&random);
    }
    *state = &host;
    return 0;
}

static void an_external_field_is_added_to_active_bodies_and_a_singular_one_is_reported(void **state)
{
    const memory *host = *state;
    const double *centre = host->bodies[1501].position;
    memory *device_copy = on_device(host, sizeof *host);
    const tf_potential_work pass = {
        {{COUNT, device_copy->bodies, .external = device_copy->force, .activity = {device_copy->levels, 1}}},
        {1, {{TF_POINT_POTENTIAL, 2}}},
        {.centre = {centre[0], centre[1], centre[2]}},
        .is_only_moved = true,
        .first_broken = &device_copy->first_broken};
    assert_ok(device_under_test->kernels->apply_potential(device_under_test, &pass, &error));
    memory *after = fetch(device_copy, sizeof *after);
    discard(device_copy);
    assert_int_equal(after->first_broken, 1501);
    for (int row = 0; row < COUNT; row++) {
        const double *x = host->bodies[row].position,
                     r = hypot(hypot(x[0] - centre[0], x[1] - centre[1]), x[2] - centre[2]);
        const double GM = host->levels[row] >= 1 ? 2 : 0;
        if (row == 1501)
            continue;
        assert_near(after->force[row].potential, host->force[row].potential - GM / r, 1e-12);
        assert_near(after->force[row].acceleration[1], GM * (centre[1] - x[1]) / (r * r * r), 1e-11);
    }
    free(after);
}

int run_potential_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(an_external_field_is_added_to_active_bodies_and_a_singular_one_is_reported,
                               draw_memory),
    };
    return cmocka_run_group_tests_name("potential", tests, NULL, NULL);
}
