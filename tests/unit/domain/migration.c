/* The merging of the rows that stay on a rank with those that arrive. */
#include "kernels/physics/domain.h"
#include "kernels/physics/gather.h"
#include "tests/unit/scene.h"

enum { MAX_ROWS = 3000 };

/* Each row holds its own place, so the result must be the places of those who stay or come, in order. */
static void migrants_are_merged_in_order_of_global_index(void **state)
{
    const tf_kernels *kernels = device_under_test->kernels;
    static uint64_t held[MAX_ROWS], gone[MAX_ROWS], come[MAX_ROWS], arrivals[MAX_ROWS], expected[MAX_ROWS];
    for (uint64_t seed = 0; seed < 40; seed++) {
        tf_random random = tf_random_stream(seed, 0);
        const double present = (double)(seed % 5) / 4, restless = pow(tf_random_uniform(&random), 3);
        uint32_t before = 0, after = 0, leaving = 0, arriving = 0;
        for (uint64_t global_index = (uint64_t)1 << 40; global_index < ((uint64_t)1 << 40) + MAX_ROWS;
             global_index++) {
            const bool was_here = tf_random_uniform(&random) < present,
                       moves = tf_random_uniform(&random) < restless;
            if (was_here)
                held[before++] = global_index;
            if (moves)
                *(was_here ? &gone[leaving++] : &come[arriving++]) = global_index;
            if (was_here != moves)
                expected[after++] = global_index;
        }
        for (uint32_t k = 0; k < arriving; k++)
            arrivals[k] = come[arriving - 1 - k];
        void *rows = on_device(held, sizeof held), *left = on_device(gone, sizeof gone),
             *sorted = on_device(come, sizeof come), *inbox = on_device(arrivals, sizeof arrivals),
             *table = on_device(held, sizeof held), *spare = on_device(held, sizeof held);
        const tf_merge_order merge = {
            {before, .global_indices = rows}, leaving, arriving, left, sorted, inbox, table};
        const tf_gather move = {table, after, sizeof *held, rows, spare, inbox, before};
        assert_ok(kernels->merge_order(device_under_test, &merge, &error));
        assert_ok(kernels->merge_rows(device_under_test, &move, &error));
        uint64_t *found = fetch(rows, sizeof held);
        assert_memory_equal(found, expected, after * sizeof *found);
        free(found);
        void *const used[] = {rows, left, sorted, inbox, table, spare};
        for (size_t k = 0; k < TF_COUNT(used); k++)
            discard(used[k]);
    }
}

int run_migration_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(migrants_are_merged_in_order_of_global_index),
    };
    return cmocka_run_group_tests_name("migration", tests, NULL, NULL);
}
