/* treefall bench */
#include <stdio.h>

#include "src/cli/bench_steps.h"
#include "src/cli/cli.h"
#include "src/device/open.h"

static tf_status print_case(tf_device *device, tf_profile_kind profile, int bodies, double accuracy,
                            double pair_rate, tf_error *error)
{
    tf_bench_result result;
    TF_TRY(tf_bench_steps(device, profile, (uint32_t)bodies, accuracy, &result, error));
    double step = 0;
    for (int phase = 0; phase < TF_STEP_PHASES; phase++)
        step += result.seconds[phase];
    printf("%-8s %6.0e %8.1e %8.1e %9.3f", profile == TF_PLUMMER ? "plummer" : "cube", accuracy,
           result.error.median, result.error.p99, 1e3 * step);
    for (int phase = 0; phase < TF_STEP_PHASES; phase++)
        printf(" %8.3f", 1e3 * result.seconds[phase]);
    printf(" %7.0f %5.0f%%\n", step * pair_rate / bodies, 100 * result.work / (step * pair_rate));
    fflush(stdout);
    return TF_OK;
}

static tf_status print_table(tf_device *device, int bodies, tf_error *error)
{
    static const tf_profile_kind profiles[] = {TF_PLUMMER, TF_UNIFORM_CUBE};
    static const double accuracies[] = {1e-2, 1e-3, 1e-4};
    double pair_rate = 0;
    TF_TRY(tf_bench_all_pairs(device, &pair_rate, error));
    printf("%d bodies on the %s, where a bare loop sums %.3g pairs a second.\n\n", bodies, device->name,
           pair_rate);
    printf("%-8s %6s %8s %8s %9s %8s %8s %8s %8s %8s %7s %6s\n", "bodies", "asked", "median", "p99",
           "ms/step", "sort", "split", "moments", "walk", "move", "cost", "share");
    for (size_t p = 0; p < TF_COUNT(profiles); p++)
        for (size_t a = 0; a < TF_COUNT(accuracies); a++)
            TF_TRY(print_case(device, profiles[p], bodies, accuracies[a], pair_rate, error));
    printf("\ncost:  the pairs for each body that the bare loop would sum in the time of a step\n"
           "share: of that loop's rate, reached by the step's own interactions\n");
    return TF_OK;
}

static tf_status execute(const tf_arguments *arguments, tf_error *error)
{
    tf_device *device = NULL;
    TF_TRY(tf_open_device(arguments->backend, arguments->threads, NULL, &(tf_log){0}, &device, error));
    const int usual = device->backend == TF_BACKEND_CUDA ? 1 << 22 : 1 << 17;
    const tf_status status = print_table(device, arguments->bodies > 0 ? arguments->bodies : usual, error);
    device->ops->close(device);
    return status;
}

const tf_command tf_bench_command = {
    .name = "bench",
    .operand = "",
    .help = "Measure this machine's speed at stated accuracies.",
    .flags = "backend threads bodies",
    .execute = execute,
};
