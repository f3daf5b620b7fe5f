/* The choice of the step, against a plain search. */
#include "src/engine/clock.h"
#include "kernels/physics/random.h"
#include "tests/unit/testing.h"

/* In whole thousandths the right answer can be found by trying every count of steps. */
static int64_t steps_by_search(int64_t span, int64_t longest, const int64_t every[2])
{
    for (int64_t steps = (span + longest - 1) / longest; steps * longest <= 2 * span; steps++)
        if ((every[0] >= span || every[0] * steps % span == 0) &&
            (every[1] >= span || every[1] * steps % span == 0))
            return steps;
    return 0;
}

static void check_outputs(tf_clock clock, int64_t start, int64_t span, int64_t every)
{
    const int64_t announced = tf_clock_outputs(&clock, (tf_schedule){(double)every / 1000});
    int64_t outputs = 0;
    for (; clock.step <= clock.steps; clock.step++)
        if (tf_clock_is_due(&clock, (tf_schedule){(double)every / 1000})) {
            const int64_t elapsed = outputs++ * every;
            assert_near(tf_clock_time(&clock), (double)(start + (elapsed < span ? elapsed : span)) / 1000, 0);
        }
    assert_int_equal(outputs, 1 + (span + every - 1) / every);
    assert_int_equal(outputs, announced);
}

static void the_clock_takes_the_longest_step_that_lands_on_every_output(void **state)
{
    int fitted = 0, refused = 0;
    for (uint64_t seed = 0; seed < 20000; seed++) {
        tf_random random = tf_random_stream(seed, 0);
        const int64_t grain = 1 + (int64_t)(tf_random_bits(&random) % 50),
                      span = grain * (1 + (int64_t)(tf_random_bits(&random) % 60));
        const int64_t longest = 1 + (int64_t)(tf_random_bits(&random) % 100),
                      start = (int64_t)(tf_random_bits(&random) % 3 * 1750) - 1750;
        const int64_t every[2] = {grain * (1 + (int64_t)(tf_random_bits(&random) % 20)),
                                  grain * (1 + (int64_t)(tf_random_bits(&random) % 90))};
        tf_clock clock = {0};
        tf_error error;
        const tf_status status =
            tf_clock_fit(&clock, (double)start / 1000, (double)(start + span) / 1000, (double)longest / 1000,
                         (double[]){(double)every[0] / 1000, (double)every[1] / 1000}, 2, &error);
        assert_int_equal(status == TF_OK ? clock.steps : 0, steps_by_search(span, longest, every));
        if (status == TF_OK)
            check_outputs(clock, start, span, every[0]);
        ++*(status == TF_OK ? &fitted : &refused);
    }
    assert_true(fitted > 1000 && refused > 1000);
}

int run_clock_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_clock_takes_the_longest_step_that_lands_on_every_output),
    };
    return cmocka_run_group_tests_name("clock", tests, NULL, NULL);
}
