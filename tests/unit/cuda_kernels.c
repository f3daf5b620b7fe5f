/* The kernel tests on the GPU. An argument picks tests by a pattern, as in '*heap*'. */
#include <stdio.h>

#include "kernels/physics/gather.h"
#include "kernels/physics/kernels.h"
#include "kernels/physics/motion.h"
#include "tests/unit/probe.h"
#include "tests/unit/scene.h"

/* State at file scope would give each translation unit a copy of its own, and one of them would read zeros.
 */
static void all_translation_units_see_the_same_fields_and_parameters(void **state)
{
    enum { COUNT = 100 };
    tf_device *device = device_under_test;
    tf_arena arena = {0};
    tf_walk walk = {
        .law = {43009.17, TF_SPLINE_KERNEL}, .opening = {.round_off = 0.125F}, .targets = {.count = COUNT}};
    tf_motion motion = {.count = COUNT};
    probe_view *view = NULL;
    TF_DECLARE(&arena, "bodies", TF_LASTING, motion.bodies, COUNT);
    TF_DECLARE(&arena, "velocities", TF_LASTING, motion.velocities, 3 * (size_t)COUNT);
    TF_DECLARE(&arena, "field", TF_LASTING, walk.force, COUNT);
    TF_DECLARE(&arena, "view", TF_SCRATCH, view, 1);
    assert_ok(tf_arena_allocate(&arena, device, &error));
    assert_ok(tf_fill(device, arena.memory, 0, tf_arena_bytes(&arena), &error));
    motion.force = walk.force;

    /* The probe writes the field, the product's kick reads it, and the product's gather moves the result. */
    const uint32_t last = COUNT - 1;
    uint32_t *table = on_device(&last, sizeof last);
    const tf_gather to_first_row = {table, 1, sizeof(tf_body), motion.bodies, motion.bodies};
    assert_ok(probe_walk(device, &walk, view, &error));
    assert_ok(device->kernels->kick_drift(device, &(tf_kick_drift){motion, 2, 0.5}, &error));
    assert_ok(device->kernels->gather(device, &to_first_row, &error));

    probe_view *seen = fetch(view, sizeof *seen);
    tf_body *bodies = fetch(motion.bodies, COUNT * sizeof *bodies);
    assert_ptr_equal(seen->force, walk.force);
    assert_int_equal(seen->walk_bytes, sizeof(tf_walk));
    assert_int_equal(seen->tree_bytes, sizeof(tf_tree));
    assert_int_equal(seen->cell_bytes, sizeof(tf_cell));
    assert_int_equal(seen->law.shape, TF_SPLINE_KERNEL);
    assert_true(seen->round_off == 0.125F);
    for (uint32_t row = 0; row < COUNT; row++)
        assert_near(bodies[row].position[1], 43009.17 * (row > 0 ? row : last), 0);
    free(seen);
    free(bodies);
    discard(table);
    tf_arena_release(&arena);
}

static int run_walk_tests(void)
{
    return run_gravity_tests() + run_point_tests() + run_near_field_tests() + run_length_tests() +
           run_tree_order_tests() + run_block_step_tests() + run_hard_input_tests();
}

int main(int argc, char **argv)
{
    tf_error error;
    if (tf_cuda_open(0, &device_under_test, &error) != TF_OK) {
        printf("not run: %s\n", error.message);
        return SKIPPED;
    }
    printf("on the %s\n", device_under_test->name);
    device_under_test->few_bodies = 0; /* most scenes are small, and are meant for the tree */
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_translation_units_see_the_same_fields_and_parameters)};
    int failures = cmocka_run_group_tests_name("device", tests, NULL, NULL) + run_tree_tests() +
                   run_motion_tests() + run_analysis_tests() + run_let_tests() + run_migration_tests() +
                   run_gather_tests() + run_potential_tests() + run_lpt_tests() + run_vegetation_tests() +
                   run_walk_tests();
    if (device_under_test->has_tensor_cores) {
        printf("without tensor cores\n");
        device_under_test->has_tensor_cores = false;
        failures += run_walk_tests();
    }
    device_under_test->ops->close(device_under_test);
    return failures > 0;
}
