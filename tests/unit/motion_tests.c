/* The kernels that move values: through tables, and through time. */
#include "tests/unit/scene.h"

enum { ELEMENTS = 16, COMPONENTS = 4, VALUES = ELEMENTS * COMPONENTS };

static void check_table_copy(const uint32_t table[ELEMENTS], size_t element_stride, size_t component_stride,
                             bool scatter)
{
    double from[VALUES], to[VALUES];
    for (int k = 0; k < VALUES; k++) {
        from[k] = k;
        to[k] = NAN;
    }
    uint32_t *placed_table = place(table, ELEMENTS * sizeof *table);
    double *placed_from = place(from, sizeof from), *placed_to = place(to, sizeof to);
    const tf_table_copy copy = {placed_table,     ELEMENTS,    COMPONENTS, element_stride,
                                component_stride, placed_from, placed_to};
    const tf_nbody_kernels *kernels = tf_kernels_of(device_under_test);
    assert_ok((scatter ? kernels->scatter : kernels->gather)(device_under_test, &copy, &error));
    double *result = fetch(placed_to, sizeof to);
    for (size_t e = 0; e < ELEMENTS; e++)
        for (size_t c = 0; c < COMPONENTS; c++) {
            const size_t packed = e * element_stride + c * component_stride,
                         indexed = table[e] * element_stride + c * component_stride;
            assert_near(result[scatter ? indexed : packed], from[scatter ? packed : indexed], 0);
        }
    free(result);
    discard(placed_table);
    discard(placed_from);
    discard(placed_to);
}

static void every_value_goes_to_its_place(void **state)
{
    for (uint32_t multiplier = 1; multiplier <= 5; multiplier += 4) { /* the identity, then a permutation */
        uint32_t table[ELEMENTS];
        for (uint32_t e = 0; e < ELEMENTS; e++)
            table[e] = (e * multiplier + multiplier / 2) % ELEMENTS;
        for (int scatter = 0; scatter < 2; scatter++) {
            check_table_copy(table, 1, ELEMENTS, scatter);
            check_table_copy(table, COMPONENTS, 1, scatter);
        }
    }
}

enum { COUNT = 5001 };

typedef struct host_motion {
    tf_body bodies[COUNT];
    double velocities[COUNT][3];
    tf_field field[COUNT];
} host_motion;

static int draw_motion(void **state)
{
    static host_motion host;
    tf_random random = tf_random_stream(1, 0);
    for (int row = 0; row < COUNT; row++) {
        host.bodies[row].mass = tf_random_uniform(&random);
        host.field[row].potential = -tf_random_uniform(&random);
        for (int a = 0; a < 3; a++) {
            host.bodies[row].position[a] = (a + 1) * tf_random_uniform(&random);
            host.velocities[row][a] = tf_random_uniform(&random) - a;
            host.field[row].acceleration[a] = tf_random_uniform(&random);
        }
    }
    *state = &host;
    return 0;
}

static tf_motion view_of(host_motion *placed)
{
    return (tf_motion){COUNT, placed->bodies, placed->velocities[0], placed->field};
}

static void a_kick_comes_before_the_drift(void **state)
{
    const host_motion *before = *state;
    host_motion *placed = place(before, sizeof *before);
    const tf_motion motion = view_of(placed);
    assert_ok(tf_kernels_of(device_under_test)->advance(device_under_test, &motion, 0.3, 0.7, &error));
    host_motion *after = fetch(placed, sizeof *after);
    for (int row = 0; row < COUNT; row++)
        for (int a = 0; a < 3; a++) {
            const double velocity = before->velocities[row][a] + 0.3 * before->field[row].acceleration[a];
            assert_near(after->velocities[row][a], velocity, 1e-15);
            assert_near(after->bodies[row].position[a], before->bodies[row].position[a] + 0.7 * velocity,
                        1e-15);
            assert_near(after->bodies[row].mass, before->bodies[row].mass, 0);
        }
    free(after);
    discard(placed);
}

static void the_totals_match_plain_sums(void **state)
{
    const host_motion *host = *state;
    static const tf_totals cleared[TF_TOTAL_PARTS];
    host_motion *placed = place(host, sizeof *host);
    tf_totals *placed_parts = place(cleared, sizeof cleared);
    const tf_motion motion = view_of(placed);
    assert_ok(tf_kernels_of(device_under_test)->sum_totals(device_under_test, &motion, placed_parts, &error));
    tf_totals *parts = fetch(placed_parts, sizeof cleared);

    double expected[TF_TOTALS] = {0};
    for (int row = 0; row < COUNT; row++) {
        const double *x = host->bodies[row].position, *v = host->velocities[row];
        const double per_mass[TF_TOTALS] = {1,
                                            (v[0] * v[0] + v[1] * v[1] + v[2] * v[2]) / 2,
                                            host->field[row].potential / 2,
                                            v[0],
                                            v[1],
                                            v[2],
                                            x[1] * v[2] - x[2] * v[1],
                                            x[2] * v[0] - x[0] * v[2],
                                            x[0] * v[1] - x[1] * v[0],
                                            x[0],
                                            x[1],
                                            x[2]};
        for (int k = 0; k < TF_TOTALS; k++)
            expected[k] += host->bodies[row].mass * per_mass[k];
    }
    for (int k = 0; k < TF_TOTALS; k++) {
        double found = 0;
        for (int part = 0; part < TF_TOTAL_PARTS; part++)
            found += parts[part].sum[k];
        assert_near(found, expected[k], 1e-9);
    }
    free(parts);
    discard(placed_parts);
    discard(placed);
}

int run_motion_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_value_goes_to_its_place),
        cmocka_unit_test_setup(a_kick_comes_before_the_drift, draw_motion),
        cmocka_unit_test_setup(the_totals_match_plain_sums, draw_motion),
    };
    return cmocka_run_group_tests_name("motion", tests, NULL, NULL);
}
