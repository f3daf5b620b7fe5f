/* The thread that writes files. */
#include "src/engine/writer.h"
#include "tests/unit/testing.h"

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

int run_writer_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_writer_runs_nothing_after_a_failure),
    };
    return cmocka_run_group_tests_name("writer", tests, NULL, NULL);
}
