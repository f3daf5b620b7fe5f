/* The models of the Milky Way. The values were checked against galpy 1.11.2 and gala 1.9.1. */
#include "src/potentials/analytic.h"
#include "tests/unit/testing.h"

static void the_presets_have_their_circular_speeds(void **state)
{
    static const double radii[] = {1, 4, 8, 20, 50, 100};
    static const double speeds[][6] = {{140.4610, 222.6960, 220.0000, 197.6111, 176.0575, 155.3839},
                                       {153.0818, 230.2823, 231.7614, 214.2869, 194.0349, 172.0685}};
    const tf_units units = tf_galactic_units();
    for (int preset = 0; preset < 2; preset++)
        for (size_t k = 0; k < TF_COUNT(radii); k++) {
            tf_preset model;
            tf_make_preset(&model, preset, &units, NULL);
            tf_force force = {{0}};
            tf_add_field(&force, &(tf_field){.parts = model.parts}, NULL, 0, (double[]){0, radii[k], 0});
            assert_near(sqrt(-radii[k] * force.acceleration[1]), speeds[preset][k], 1e-4);
        }
}

int run_preset_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_presets_have_their_circular_speeds),
    };
    return cmocka_run_group_tests_name("preset", tests, NULL, NULL);
}
