/* The tests that need no kernels. */
#include "tests/unit/testing.h"

int run_value_tests(void), run_arena_tests(void), run_writer_tests(void), run_clock_tests(void),
    run_preset_tests(void), run_smoothing_tests(void), run_king_tests(void), run_background_tests(void);

int main(void)
{
    return run_value_tests() + run_arena_tests() + run_writer_tests() + run_clock_tests() +
               run_preset_tests() + run_smoothing_tests() + run_king_tests() + run_background_tests() >
           0;
}
