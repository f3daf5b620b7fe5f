/* Bodies that have their own softening lengths. */
#include "tests/unit/scene.h"

#include "kernels/physics/random.h"

/* The first third keep their class's length. The others' are scattered, grow with the radius, or are 0 but
 * for a few. */
static scene *with_lengths(uint32_t count, uint64_t seed)
{
    const double typical = seed % 4 < 2 ? 0.003 : 0.1;
    scene *s = scene_new(count, 0);
    s->law.shape = (tf_softening_kernel)(seed % 2);
    s->classes = (tf_softening_classes){2, {0, count / 3, count}, {typical, 0}};
    s->softenings = malloc(count * sizeof *s->softenings);
    scene_draw_plummer(s, 0, count, seed);
    tf_random random = tf_random_stream(seed, 1);
    for (uint32_t row = 0; row < count; row++) {
        const double *x = s->bodies[row].position;
        const double factors[] = {pow(10, 2 * tf_random_uniform(&random) - 1), sqrt(tf_inner(x, x)),
                                  row % 97 ? 0 : 30};
        s->softenings[row] = typical * (row < count / 3 ? 1 : factors[seed % 3]);
    }
    return s;
}

static void the_direct_sum_uses_the_larger_length_of_each_pair(void **state)
{
    for (uint64_t seed = 0; seed < 6; seed++) {
        scene *s = with_lengths(500, seed);
        scene_load(s);
        scene_solve_directly(s);
        const errors found = scene_errors(s, s->count);
        assert_at_most(found.largest, 1e-12);
        assert_at_most(found.largest_in_potential, 1e-12);
        scene_free(s);
    }
}

static void the_tree_holds_its_accuracy_with_any_lengths(void **state)
{
    for (uint64_t seed = 0; seed < 12; seed++) {
        scene *s = with_lengths(6000, seed);
        scene_assert_accurate(s, 300);
        assert_true(s->solver.gravity.work.m2p > 0);
        scene_free(s);
    }
}

/* Without the accuracy's control, which would hide a careless MAC behind a small tolerance. */
static void the_mac_alone_allows_for_the_lengths(void **state)
{
    for (uint64_t seed = 0; seed < 12; seed++) {
        scene *s = with_lengths(6000, seed);
        scene_load(s);
        scene_solve_by(s, tf_opening_by_angle(0.3));
        assert_at_most(scene_errors(s, 300).p99, 2e-3);
        scene_free(s);
    }
}

int run_length_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_direct_sum_uses_the_larger_length_of_each_pair),
        cmocka_unit_test(the_tree_holds_its_accuracy_with_any_lengths),
        cmocka_unit_test(the_mac_alone_allows_for_the_lengths),
    };
    return cmocka_run_group_tests_name("own softening lengths", tests, NULL, NULL);
}
