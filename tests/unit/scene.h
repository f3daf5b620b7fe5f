/* A set of bodies on the device under test, with a tree and a solver, and plain references to compare with.
 */
#ifndef TF_TESTS_SCENE_H
#define TF_TESTS_SCENE_H

#include "kernels/physics/random.h"
#include "src/gravity/solver.h"
#include "tests/unit/testing.h"

/* Set by main before the suites run. */
extern tf_device *device_under_test;
int run_tree_tests(void), run_gravity_tests(void), run_hard_input_tests(void), run_motion_tests(void),
    run_block_step_tests(void), run_analysis_tests(void), run_let_tests(void), run_migration_tests(void),
    run_gather_tests(void), run_potential_tests(void), run_lpt_tests(void), run_point_tests(void),
    run_near_field_tests(void), run_length_tests(void), run_tree_order_tests(void),
    run_vegetation_tests(void);

typedef struct scene {
    /* Filled by the test, between scene_new and scene_load. */
    uint32_t count;
    tf_body *bodies;
    tf_softening_classes classes;
    tf_gravity_law law;
    double *softenings; /* NULL, or for scene_free to free */

    tf_force *force; /* the host's copy, after each scene_solve_* */
    tf_arena arena;
    tf_solver solver;
    tf_force_request request; /* a test may set its activity */
    tf_force *device_force;
    tf_body *device_bodies;
    double *device_softenings;
} scene;

/* All at the origin, of total mass 1, with G = 1 and the Plummer kernel. */
scene *scene_new(uint32_t count, double softening);
void scene_free(scene *s);

void scene_draw_plummer(scene *s, uint32_t first, uint32_t count, uint64_t seed);
void scene_draw_cube(scene *s, uint64_t seed);

/* Clumps of any size, place and mass, in up to three softening classes, with either kernel. */
scene *scene_random(uint64_t seed);

/* Uploads the bodies and builds their tree. */
void scene_load(scene *s);

void scene_solve_directly(scene *s);
void scene_solve_to(scene *s, double accuracy);
void scene_solve_again(scene *s); /* a later pass, at that accuracy */
void scene_solve_by(scene *s, tf_opening opening);

/* A copy on the host, for the caller to free. */
void *fetch(const void *from, size_t bytes);

/* Device memory holding a copy, for the caller to discard. */
void *on_device(const void *from, size_t bytes);
void discard(void *memory);

/* The field of all bodies but `self` at a point, summed in long double from textbook formulas. */
tf_force reference_force(const scene *s, const double position[3], double softening, uint32_t self);
double relative_error(const tf_force *found, const tf_force *expected);

/* Quantiles of the error against the reference, over at most `most` evenly spaced rows. */
typedef struct errors {
    double p99, largest, largest_in_potential;
} errors;
errors scene_errors(const scene *s, uint32_t most);

/* Loads the scene, and asserts that the tree meets the default accuracy on at most `most` rows. */
void scene_assert_accurate(scene *s, uint32_t most);

#endif
