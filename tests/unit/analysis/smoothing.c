/* The smoothing of pictures. */
#include "src/analysis/smoothing.h"
#include "kernels/physics/random.h"
#include "tests/unit/testing.h"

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

int run_smoothing_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(smoothing_loses_no_mass_in_a_picture_of_any_shape),
    };
    return cmocka_run_group_tests_name("smoothing", tests, NULL, NULL);
}
