/* King's models. */
#include "src/ics/king.h"
#include "tests/unit/testing.h"

/* The values here were checked against galpy 1.11.2 and gala 1.9.1. */
static void king_models_have_their_concentrations_and_half_mass_radii(void **state)
{
    static const double known[][3] = {{3, 0.6720, 0.8388}, {5, 1.0293, 0.8137}, {6, 1.2551, 0.8038},
                                      {7, 1.5277, 0.8113}, {9, 2.1185, 0.9799}, {12, 2.7389, 0.9786}};
    static tf_sphere sphere;
    for (size_t k = 0; k < TF_COUNT(known); k++) {
        assert_near(log10(tf_make_king(&sphere, known[k][0])), known[k][1], 1e-4);
        int i = 0;
        while (sphere.enclosed[i + 1] < 0.5)
            i++;
        const double into = (0.5 - sphere.enclosed[i]) / (sphere.enclosed[i + 1] - sphere.enclosed[i]);
        assert_near(sphere.radius[i] + into * (sphere.radius[i + 1] - sphere.radius[i]), known[k][2], 1e-4);
        assert_ok(tf_sphere_tabulate(&sphere, &(double){0}, &error));
    }
    for (int i = 0; i < TF_NODES; i++)
        sphere.distribution[i] *= 1.02;
    assert_fails(tf_sphere_tabulate(&sphere, &(double){0}, &error), TF_BAD_INPUT, "no isotropic equilibrium");
}

int run_king_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(king_models_have_their_concentrations_and_half_mass_radii),
    };
    return cmocka_run_group_tests_name("king", tests, NULL, NULL);
}
