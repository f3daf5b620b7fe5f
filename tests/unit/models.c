/* What is computed on the background alone: King's models, orbits in the presets, and the smoothing of
 * pictures. */
#include "src/analysis/smoothing.h"
#include "src/ics/king.h"
#include "src/potentials/potential.h"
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
        assert_ok(tf_sphere_tabulate(&sphere, &error));
    }
    for (int i = 0; i < TF_NODES; i++)
        sphere.distribution[i] *= 1.02;
    assert_fails(tf_sphere_tabulate(&sphere, &error), TF_BAD_INPUT, "no isotropic equilibrium");
}

static void the_presets_have_their_circular_speeds(void **state)
{
    static const double radii[] = {1, 4, 8, 20, 50, 100};
    static const double speeds[][6] = {{140.4610, 222.6960, 220.0000, 197.6111, 176.0575, 155.3839},
                                       {153.0818, 230.2823, 231.7614, 214.2869, 194.0349, 172.0685}};
    const tf_units units = tf_galactic_units();
    for (int preset = 0; preset < 2; preset++)
        for (size_t k = 0; k < TF_COUNT(radii); k++) {
            const tf_potential potential = tf_preset_potential(preset, &units);
            tf_force force = {{0}};
            tf_add_potential(&force, &potential, (double[]){0, radii[k], 0});
            assert_near(sqrt(-radii[k] * force.acceleration[1]), speeds[preset][k], 1e-4);
        }
}

static void a_time_table_is_linear_between_its_rows_and_constant_beyond(void **state)
{
    const tf_time_table time_table = {4, 1, (double[]){0, 1, 1, 3, 3, -1, 4, 0}};
    static const double known[][2] = {{-9, 1},  {0, 1},      {0.25, 1.5}, {1, 3},
                                      {2.5, 0}, {3.5, -0.5}, {4, 0},      {1e9, 0}};
    for (size_t k = 0; k < TF_COUNT(known); k++) {
        double value = NAN;
        tf_time_table_at(&time_table, known[k][0], &value);
        assert_near(value, known[k][1], 1e-15);
    }
}

static void smoothing_loses_no_mass_in_a_picture_of_any_shape(void **state)
{
    enum { MOST = 70 };
    static tf_pixel pixels[MOST * MOST];
    static float planes[TF_SMOOTHING_PLANES * MOST * MOST];
    for (uint64_t seed = 0; seed < 30; seed++) {
        tf_random random = tf_random_stream(seed, 0);
        const size_t width = 1 + tf_random_bits(&random) % MOST, height = 1 + tf_random_bits(&random) % MOST;
        double before = 0, after = 0;
        for (size_t k = 0; k < width * height; k++) {
            const tf_tally bodies = (tf_tally)(100 * pow(tf_random_uniform(&random), 20.0 * (double)seed));
            pixels[k] = (tf_pixel){bodies << 40, bodies};
            before += (double)pixels[k].weight / TF_WHOLE_TALLY;
        }
        tf_smooth_pixels(pixels, width, height, 24, planes);
        for (size_t k = 0; k < width * height; k++)
            after += planes[k];
        assert_near(after, before, 1e-5 * before);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(king_models_have_their_concentrations_and_half_mass_radii),
        cmocka_unit_test(the_presets_have_their_circular_speeds),
        cmocka_unit_test(a_time_table_is_linear_between_its_rows_and_constant_beyond),
        cmocka_unit_test(smoothing_loses_no_mass_in_a_picture_of_any_shape),
    };
    return cmocka_run_group_tests_name("models", tests, NULL, NULL) > 0;
}
