/* Numbers, units and tables of times. */
#include "kernels/physics/random.h"
#include "src/base/time_table.h"
#include "src/base/units.h"
#include "tests/unit/testing.h"

static void numbers_read_back_exactly(void **state)
{
    tf_random random = tf_random_stream(1, 0);
    for (int k = 0; k < 10000; k++) {
        const double value = ldexp(tf_random_uniform(&random) - 0.5, k % 2000 - 1000);
        assert_near(strtod(tf_number(value).text, NULL), value, 0);
    }
    assert_string_equal(tf_number(0.1).text, "0.1");
}

static void units_give_the_known_constants(void **state)
{
    const tf_units galactic = tf_galactic_units(), nbody = tf_nbody_units();
    double value = 0;
    assert_near(galactic.G, 43009.17270, 1e-5);
    assert_near(nbody.in_cgs[TF_VELOCITY], 6558.14, 0.01);
    assert_ok(tf_parse_quantity("0.9777922217 Gyr", TF_TIME, &galactic, &value, &error));
    assert_near(value, 1, 1e-10);
    assert_ok(tf_parse_quantity("400pc", TF_LENGTH, &galactic, &value, &error));
    assert_near(value, 0.4, 1e-15);
    assert_ok(tf_parse_quantity("5e9 Msun", TF_MASS, &galactic, &value, &error));
    assert_near(value, 0.5, 1e-15);
    assert_fails(tf_parse_quantity("3 kpc", TF_TIME, &galactic, &value, &error), TF_BAD_INPUT,
                 "unit of length");
    assert_ok(tf_parse_quantity("0.9777922217 gyr", TF_TIME, &galactic, &value, &error));
    assert_near(value, 1, 1e-10);
    assert_fails(tf_parse_quantity("3 Gyrr", TF_TIME, &galactic, &value, &error), TF_BAD_INPUT, "'Gyr'");
    assert_fails(tf_parse_quantity("3 Gyr", TF_TIME, &nbody, &value, &error), TF_BAD_INPUT, "N-body units");
    assert_ok(tf_parse_quantity("1,5", TF_TIME, &galactic, &value, &error));
    assert_near(value, 1.5, 0);
    static const char *const not_numbers[] = {"",      "nan",   "inf", "1e999", "0x10",
                                              "1,500", "1.2.3", "--1", "0.1x",  "1_000"};
    for (size_t k = 0; k < TF_COUNT(not_numbers); k++)
        assert_fails(tf_parse_quantity(not_numbers[k], TF_TIME, &galactic, &value, &error), TF_BAD_INPUT,
                     not_numbers[k]);
}

static void wall_times_are_read_or_refused(void **state)
{
    static const struct {
        const char *text;
        double seconds;
    } good[] = {{"24:00:00", 86400}, {"2-01:02:03", 176523}, {"30 min", 1800},
                {"1.5h", 5400},      {"0.25 s", 0.25},       {"2 days", 172800}};
    static const char *const bad[] = {"",    "30",          "10:00",      "1:60:00", "-5 min",
                                      "0 s", "1 fortnight", "1:00:00:00", "1-2"};
    double seconds = 0;
    for (size_t k = 0; k < TF_COUNT(good); k++) {
        assert_ok(tf_parse_wall_time(good[k].text, &seconds, &error));
        assert_near(seconds, good[k].seconds, 0);
    }
    for (size_t k = 0; k < TF_COUNT(bad); k++)
        assert_fails(tf_parse_wall_time(bad[k], &seconds, &error), TF_BAD_INPUT, "length of time");
}

static void a_time_table_is_linear_between_its_rows_and_constant_beyond(void **state)
{
    const tf_time_table time_table = {4, 1, (double[]){0, 1, 1, 3, 3, -1, 4, 0}};
    static const double known[][2] = {{-9, 1},  {0, 1},      {0.25, 1.5}, {1, 3},
                                      {2.5, 0}, {3.5, -0.5}, {4, 0},      {1e9, 0}};
    for (size_t k = 0; k < TF_COUNT(known); k++) {
        double value = NAN;
        tf_time_table_at(&time_table, known[k][0], &value);
        assert_near(value, known[k][1], 1e-15);
    }
}

int run_value_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_read_back_exactly),
        cmocka_unit_test(units_give_the_known_constants),
        cmocka_unit_test(wall_times_are_read_or_refused),
        cmocka_unit_test(a_time_table_is_linear_between_its_rows_and_constant_beyond),
    };
    return cmocka_run_group_tests_name("value", tests, NULL, NULL);
}
