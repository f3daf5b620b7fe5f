/* The parts of the engine that need no model: numbers and units, the clock, the arena and the writer. */
#include "kernels/cpu/cpu.h"
#include "src/base/random.h"
#include "src/engine/run.h"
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
    const int64_t announced = tf_clock_outputs(&clock, (double)every / 1000);
    int64_t outputs = 0;
    for (; clock.step <= clock.steps; clock.step++)
        if (tf_clock_is_due(&clock, (double)every / 1000)) {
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

static void stages_share_scratch_and_nothing_else(void **state)
{
    tf_device *device = NULL;
    tf_arena arena = {0};
    char *kept = NULL, *first = NULL, *second = NULL, *other = NULL, *derived = NULL;
    assert_ok(tf_cpu_open(1, &device, &error));
    TF_DECLARE(&arena, "kept", TF_PERSISTENT, kept, 1);
    TF_DECLARE(&arena, "first", TF_SCRATCH, first, 300);
    TF_DECLARE(&arena, "second", TF_SCRATCH, second, 10);
    tf_arena_next_stage(&arena);
    TF_DECLARE(&arena, "other", TF_SCRATCH, other, 600);
    TF_DECLARE(&arena, "derived", TF_DERIVED, derived, 256);
    assert_int_equal(tf_arena_bytes(&arena), 5 * 256);
    assert_ok(tf_arena_allocate(&arena, device, &error));
    assert_int_equal((uintptr_t)kept % TF_DEVICE_ALIGNMENT, 0);
    assert_true(derived == kept + 256 && first == kept + 512 && second == first + 512 && other == first);

    *kept = 7;
    assert_ok(tf_arena_regrow(&arena, &derived, 1 << 20, &error));
    memset(derived, 0, 1 << 20);
    assert_ok(tf_arena_spoil_scratch(&arena, &error));
    assert_int_equal(*kept, 7);
    assert_true(isnan(*(double *)other));
    tf_arena_release(&arena);
    device->ops->close(device);
}

static tf_status count_and_fail_third(void *count, tf_error *error)
{
    return ++*(int *)count == 3 ? TF_FAIL(error, "the disk is full") : TF_OK;
}

static void the_writer_runs_nothing_after_a_failure(void **state)
{
    tf_writer writer;
    tf_job jobs[5];
    int count = 0;
    assert_ok(tf_writer_start(&writer, NULL, &error));
    for (size_t k = 0; k < TF_COUNT(jobs); k++) {
        jobs[k] = (tf_job){.write = count_and_fail_third, .context = &count};
        tf_writer_submit(&writer, &jobs[k]);
        if (k == 1) {
            assert_ok(tf_writer_await(&writer, &jobs[k], &error));
            assert_int_equal(count, 2);
        }
    }
    assert_fails(tf_writer_drain(&writer, &error), TF_FAILED, "disk is full");
    tf_writer_stop(&writer);
    assert_int_equal(count, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_read_back_exactly),
        cmocka_unit_test(units_give_the_known_constants),
        cmocka_unit_test(wall_times_are_read_or_refused),
        cmocka_unit_test(the_clock_takes_the_longest_step_that_lands_on_every_output),
        cmocka_unit_test(stages_share_scratch_and_nothing_else),
        cmocka_unit_test(the_writer_runs_nothing_after_a_failure),
    };
    return cmocka_run_group_tests_name("engine", tests, NULL, NULL) > 0;
}
