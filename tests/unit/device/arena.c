/* Which buffers overlap. */
#include "src/device/arena.h"
#include "kernels/physics/kernels.h"
#include "tests/unit/testing.h"

static void stages_share_scratch_and_nothing_else(void **state)
{
    tf_device *device = NULL;
    tf_arena arena = {0};
    char *kept = NULL, *first = NULL, *second = NULL, *other = NULL, *derived = NULL;
    assert_ok(tf_cpu_open(1, &device, &error));
    TF_DECLARE(&arena, "kept", TF_LASTING, kept, 1);
    TF_DECLARE(&arena, "first", TF_SCRATCH, first, 300);
    TF_DECLARE(&arena, "second", TF_SCRATCH, second, 10);
    tf_arena_reuse_scratch(&arena);
    TF_DECLARE(&arena, "other", TF_SCRATCH, other, 600);
    TF_DECLARE(&arena, "derived", TF_LASTING, derived, 256);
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

int run_arena_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stages_share_scratch_and_nothing_else),
    };
    return cmocka_run_group_tests_name("arena", tests, NULL, NULL);
}
