/* The kernel tests on the CPU, with each instruction set that this processor has. An argument picks tests. */
#include <stdio.h>

#include "kernels/physics/kernels.h"
#include "tests/unit/scene.h"

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    static const char *const instruction_sets[] = {"portable", "avx2", "avx512"};
    int failures = 0;
    for (size_t k = 0; k < TF_COUNT(instruction_sets); k++) {
        tf_error error;
        setenv("TREEFALL_SIMD", instruction_sets[k], 1);
        if (tf_cpu_open(0, &device_under_test, &error) != TF_OK) {
            printf("not run: %s\n", error.message);
            failures += k == 0;
            continue;
        }
        printf("on the %s\n", device_under_test->name);
        if (k == 0) /* these kernels exist only once */
            failures += run_tree_tests() + run_motion_tests() + run_analysis_tests() + run_let_tests() +
                        run_migration_tests() + run_gather_tests() + run_potential_tests() + run_lpt_tests();
        failures += run_gravity_tests() + run_point_tests() + run_near_field_tests() + run_length_tests() +
                    run_tree_order_tests() + run_hard_input_tests() + run_block_step_tests() +
                    run_vegetation_tests();
        device_under_test->ops->close(device_under_test);
    }
    return failures > 0;
}
