/* Lagrangian perturbation theory, on a field whose answer is known. */
#include "src/ics/lpt.h"
#include "tests/unit/scene.h"

enum { SIDE = 12, SITES = SIDE * SIDE * SIDE };

/* For a contrast A cos kx + B cos ky, the two orders along x are -(D A / k) sin kx and
 * (D2 A B / 2 k) sin kx cos ky. */
static void two_crossed_waves_have_both_orders(void **state)
{
    static const tf_cosmology model = {.omega_matter = 0.31, .h = 0.68, .w0 = -1};
    const double box = 30, k = 2 * M_PI / box, a = 0.5, amplitudes[2] = {0.7, 0.4}, D = 0.6084071,
                 D2 = -0.4293143 * D * D, speed = sqrt(a) * 100 * sqrt(0.31 * 8 + 0.69);
    static tf_wave waves[SIDE][SIDE][SIDE / 2 + 1];
    static tf_body bodies[SITES];
    static double velocities[SITES][3];
    waves[1][0][0].real = waves[SIDE - 1][0][0].real = (float)(amplitudes[0] / 2);
    waves[0][1][0].real = waves[0][SIDE - 1][0].real = (float)(amplitudes[1] / 2);
    tf_arena arena = {0};
    tf_lattice lattice = {0};
    tf_lattice_declare(&lattice, SIDE, box, &arena);
    assert_ok(tf_arena_allocate(&arena, device_under_test, &error));
    assert_ok(tf_upload(device_under_test, lattice.contrast.values, waves, sizeof waves, &error));
    assert_ok(tf_displace_lattice(&lattice, device_under_test, &model, a,
                                  tf_all_of((tf_particles){SITES, bodies, *velocities}), &error));
    tf_arena_release(&arena);
    for (int site = 0; site < SITES; site++) {
        const int node[3] = {site / (SIDE * SIDE), site / SIDE % SIDE, site % SIDE};
        for (int axis = 0; axis < 3; axis++) {
            const double along = axis < 2 ? amplitudes[axis] * sin(2 * M_PI * node[axis] / SIDE) / k : 0,
                         across = axis < 2 ? amplitudes[1 - axis] * cos(2 * M_PI * node[1 - axis] / SIDE) : 0,
                         first = -D * along, second = D2 * along * across / 2;
            assert_near(bodies[site].position[axis], (node[axis] + 0.5) * box / SIDE + first + second, 2e-6);
            assert_near(velocities[site][axis] / speed, 0.8742932 * first + 1.7532293 * second, 2e-6);
        }
    }
}

int run_lpt_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_crossed_waves_have_both_orders),
    };
    return cmocka_run_group_tests_name("2LPT", tests, NULL, NULL);
}
