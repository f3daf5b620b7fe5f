/* The expansion, the growth of structure and the linear spectrum. */
#include "src/base/array.h"
#include "src/cosmology/linear_power.h"
#include "tests/unit/testing.h"

#define assert_agrees(value, expected, share) assert_near(value, expected, (share)*fabs(expected))

/* The ages and the integrals agree with astropy, and D with Colossus. */
static void the_background_has_its_known_values(void **state)
{
    static const struct {
        double w0, wa, a, age, D, f, second, f2, kick, drift;
    } known[] = {
        {-1, 0, 1.0 / 64, 0.03362753, 0.01990663, 0.9999954, -0.4285715, 1.9999909, 2.8123249, 24.640395},
        {-1, 0, 0.5, 5.8353799, 0.6084071, 0.8742932, -0.4293143, 1.7532293, 0.7669028, 1.1131686},
        {-1, 0, 1, 13.736216, 1, 0.5223702, -0.4321699, 1.0594132, 0, 0},
        {-0.8, -0.6, 0.5, 5.8436732, 0.6143844, 0.8677954, -0.4291519, 1.7399764, 0.7529684, 1.0932231},
        {-0.8, -0.6, 1, 13.600667, 1, 0.5207757, -0.4320810, 1.0571592, 0, 0},
    };
    for (size_t k = 0; k < TF_COUNT(known); k++) {
        const tf_cosmology model = {.omega_matter = 0.31, .h = 0.68, .w0 = known[k].w0, .wa = known[k].wa};
        const double a = known[k].a;
        const tf_growth_factors growth = tf_growth_at(&model, a);
        assert_agrees(tf_age_in_gyr(&model, a), known[k].age, 1e-6);
        assert_agrees(growth.D, known[k].D, 1e-6);
        assert_agrees(growth.f, known[k].f, 1e-6);
        assert_agrees(growth.D2 / (growth.D * growth.D), known[k].second, 1e-6);
        assert_agrees(growth.f2, known[k].f2, 1e-6);
        assert_agrees(100 * tf_kick_factor(&model, a, -log(a)), known[k].kick, 1e-6);
        assert_agrees(-100 * tf_drift_factor(&model, 1, log(a)), known[k].drift, 1e-6);
        assert_agrees(tf_mean_density(&model, 43.00917), 27.75366 * 0.31, 1e-6);
    }
}

static void the_fit_of_eisenstein_and_hu_has_its_known_values(void **state)
{
    static const double known[][3] = {
        {0.01, 0.787119, 21461}, {0.1, 0.134062, 5743.5}, {1, 0.00469187, 64.902}};
    const tf_cosmology model = {.omega_matter = 0.31, .omega_baryon = 0.049, .h = 0.68, .n_s = 0.965};
    tf_linear_power power = {&model, .factor = 1};
    power.factor = pow(0.81 / tf_sigma8_of(&power), 2);
    for (size_t k = 0; k < TF_COUNT(known); k++) {
        assert_agrees(tf_eisenstein_hu_transfer(&model, known[k][0]), known[k][1], 1e-5);
        assert_agrees(tf_linear_power_at(&power, known[k][0]), known[k][2], 1e-4);
    }
}

int run_background_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_background_has_its_known_values),
        cmocka_unit_test(the_fit_of_eisenstein_and_hu_has_its_known_values),
    };
    return cmocka_run_group_tests_name("background", tests, NULL, NULL);
}
