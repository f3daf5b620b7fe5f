/* Forces on some of the bodies, from a tree that was built before they moved. */
#include "tests/unit/scene.h"

enum { LEVELS = 8 };
static const double angle = 0.25;

/* Each level has half the bodies of the one before. */
static uint8_t *draw_levels(const scene *s, tf_random *random)
{
    uint8_t *levels = calloc(s->count + 1, 1);
    require(levels, "out of memory");
    for (uint32_t row = 0; row < s->count; row++)
        levels[row] = (uint8_t)__builtin_ctzll(tf_random_bits(random) | 1 << (LEVELS - 1));
    levels[s->count / 2] = LEVELS - 1;
    return levels;
}

/* Up to half the way to another body, so that cells come to overlap at every scale. */
static void move_and_refresh(scene *s, tf_random *random)
{
    for (uint32_t row = 0; row < s->count; row++) {
        const tf_body *other = &s->bodies[tf_random_bits(random) % s->count];
        const double share = 0.5 * pow(tf_random_uniform(random), 30);
        for (int a = 0; a < 3; a++)
            s->bodies[row].position[a] += share * (other->position[a] - s->bodies[row].position[a]);
    }
    assert_ok(
        tf_upload(device_under_test, s->device_bodies, s->bodies, s->count * sizeof *s->bodies, &error));
    assert_ok(tf_solver_refresh(&s->solver, &error));
}

static void check_pass(scene *s, const uint8_t *levels, int lowest, bool is_direct)
{
    tf_force *before = fetch(s->device_force, s->count * sizeof *before);
    s->request.activity.lowest = lowest;
    s->request.idle = 0;
    for (uint32_t row = 0; row < s->count; row++)
        s->request.idle += levels[row] < lowest;
    if (is_direct)
        scene_solve_directly(s);
    else
        scene_solve_by(s, tf_opening_by_angle(angle));
    uint32_t checked = 0, wrong = 0;
    for (uint32_t row = 0; row < s->count; row++)
        if (levels[row] < lowest) {
            assert_memory_equal(&s->force[row], &before[row], sizeof *before);
        } else {
            const tf_force expected = reference_force(
                s, s->bodies[row].position, s->classes.softening[tf_class_of(&s->classes, row)], row);
            assert_near(s->force[row].potential / expected.potential, 1, is_direct ? 1e-12 : 1e-3);
            wrong += relative_error(&s->force[row], &expected) > (is_direct ? 1e-10 : pow(angle, 3) / 3);
            checked++;
        }
    assert_true(checked > 0);
    assert_at_most(50 * wrong, checked);
    free(before);
}

static void check_scene(scene *s, uint64_t seed, int lowest)
{
    tf_random random = tf_random_stream(seed, 1);
    uint8_t *levels = draw_levels(s, &random);
    scene_load(s);
    scene_solve_by(s, tf_opening_by_angle(0.7));
    s->request.activity.levels = on_device(levels, s->count);
    for (int pass = 0; pass < 3; pass++) {
        move_and_refresh(s, &random);
        check_pass(s, levels, TF_MIN(lowest + 2 * pass, LEVELS - 1), pass == 1);
    }
    discard(s->request.activity.levels);
    free(levels);
    scene_free(s);
}

static void only_active_bodies_get_new_forces_and_those_are_right(void **state)
{
    scene *s = scene_new(12000, 0.01);
    scene_draw_plummer(s, 0, s->count, 1);
    check_scene(s, 1, 4);
}

static void that_holds_for_any_bodies(void **state)
{
    for (uint64_t seed = 0; seed < 15; seed++)
        check_scene(scene_random(seed), seed, 1 + (int)(seed % 4));
}

int run_block_step_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_active_bodies_get_new_forces_and_those_are_right),
        cmocka_unit_test(that_holds_for_any_bodies),
    };
    return cmocka_run_group_tests_name("block steps", tests, NULL, NULL);
}
