/* Rows of any width, moved through a list of indices. */
#include "kernels/physics/gather.h"
#include "tests/unit/scene.h"

enum { ROWS = 700, WIDEST = 100 };
static const size_t widths[] = {1, 2, 3, 4, 6, 8, 12, 24, 32, 48, WIDEST};

/* With `rows` below ROWS, the rest come from a second array. */
static void check_move(size_t row_bytes, bool is_scatter, uint32_t rows)
{
    static uint8_t from[ROWS * WIDEST], expected[ROWS * WIDEST + 1];
    uint32_t index[ROWS];
    tf_random random = tf_random_stream(row_bytes, rows);
    for (size_t k = 0; k < sizeof from; k++)
        from[k] = (uint8_t)tf_random_bits(&random);
    memset(expected, 0, sizeof expected);
    void *to = on_device(expected, ROWS * row_bytes + 1);
    for (uint32_t k = 0; k < ROWS; k++) {
        index[k] = (k * 333 + 5) % ROWS;
        memcpy(expected + (is_scatter ? index[k] : k) * row_bytes,
               from + (is_scatter ? k : index[k]) * row_bytes, row_bytes);
    }
    void *indices = on_device(index, sizeof index), *first = on_device(from, rows * row_bytes),
         *more = rows < ROWS ? on_device(from + rows * row_bytes, (ROWS - rows) * row_bytes) : NULL;
    const tf_gather move = {indices, ROWS, row_bytes, first, to, more, rows};
    const tf_kernels *kernels = device_under_test->kernels;
    assert_ok((is_scatter ? kernels->scatter : kernels->gather)(device_under_test, &move, &error));
    void *found = fetch(to, ROWS * row_bytes + 1);
    assert_memory_equal(found, expected, ROWS * row_bytes + 1);
    free(found);
    void *const used[] = {indices, first, more, to};
    for (size_t k = 0; k < TF_COUNT(used); k++)
        discard(used[k]);
}

static void every_byte_of_a_row_moves_and_no_other(void **state)
{
    for (size_t k = 0; k < TF_COUNT(widths); k++) {
        check_move(widths[k], false, ROWS);
        check_move(widths[k], false, ROWS / 3);
        check_move(widths[k], true, ROWS);
    }
}

int run_gather_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_byte_of_a_row_moves_and_no_other),
    };
    return cmocka_run_group_tests_name("gather", tests, NULL, NULL);
}
