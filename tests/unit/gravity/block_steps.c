/* Forces on some of the bodies, from a tree that was built before they moved. */
#include "tests/unit/scene.h"

enum { LEVELS = 8 };
static const double angle = 0.25;

/* Each level has half the bodies of the one before. */
static uint8_t *draw_levels(const scene *s, tf_random *random)
{
    uint8_t *levels = calloc(s->count + 1, 1);
    require(levels, "out of memory");
    for (uint32_t row = 0; row < s->count; row++)
        levels[row] = (uint8_t)__builtin_ctzll(tf_random_bits(random) | 1 << (LEVELS - 1));
    levels[s->count / 2] = LEVELS - 1;
    return levels;
}

/* Up to half the way to another body, so that cells come to overlap at every scale. */
static void move_and_refresh(scene *s, tf_random *random)
{
    for (uint32_t row = 0; row < s->count; row++) {
        const tf_body *other = &s->bodies[tf_random_bits(random) % s->count];
        const double share = 0.5 * pow(tf_random_uniform(random), 30);
        for (int a = 0; a < 3; a++)
            s->bodies[row].position[a] += share * (other->position[a] - s->bodies[row].position[a]);
    }
    assert_ok(
        tf_upload(device_under_test, s->device_bodies, s->bodies, s->count * sizeof *s->bodies, &error));
    assert_ok(tf_solver_refresh(&s->solver, &error));
}

static void activate(scene *s, const uint8_t *levels, int lowest)
{
    s->request.activity.lowest = lowest;
    s->request.idle = 0;
    for (uint32_t row = 0; row < s->count; row++)
        s->request.idle += levels[row] < lowest;
}

static void check_pass(scene *s, const uint8_t *levels, int lowest, bool is_direct)
{
    tf_force *before = fetch(s->device_force, s->count * sizeof *before);
    activate(s, levels, lowest);
    if (is_direct)
        scene_solve_directly(s);
    else
        scene_solve_by(s, tf_opening_by_angle(angle));
    uint32_t checked = 0, wrong = 0;
    for (uint32_t row = 0; row < s->count; row++)
        if (levels[row] < lowest) {
            assert_memory_equal(&s->force[row], &before[row], sizeof *before);
        } else {
            const tf_force expected = reference_force(
                s, s->bodies[row].position, s->classes.softening[tf_class_of(&s->classes, row)], row);
            assert_near(s->force[row].potential / expected.potential, 1, is_direct ? 1e-12 : 1e-3);
            wrong += relative_error(&s->force[row], &expected) > (is_direct ? 1e-10 : pow(angle, 3) / 3);
            checked++;
        }
    assert_true(checked > 0);
    assert_at_most(50 * wrong, checked);
    free(before);
}

static void check_scene(scene *s, uint64_t seed, int lowest)
{
    tf_random random = tf_random_stream(seed, 1);
    uint8_t *levels = draw_levels(s, &random);
    scene_load(s);
    scene_solve_by(s, tf_opening_by_angle(0.7));
    s->request.activity.levels = on_device(levels, s->count);
    for (int pass = 0; pass < 3; pass++) {
        move_and_refresh(s, &random);
        check_pass(s, levels, TF_MIN(lowest + 2 * pass, LEVELS - 1), pass == 1);
    }
    discard(s->request.activity.levels);
    free(levels);
    scene_free(s);
}

static void only_active_bodies_get_new_forces_and_those_are_right(void **state)
{
    scene *s = scene_new(12000, 0.01);
    scene_draw_plummer(s, 0, s->count, 1);
    check_scene(s, 1, 4);
}

static void that_holds_for_any_bodies(void **state)
{
    for (uint64_t seed = 0; seed < 15; seed++)
        check_scene(scene_random(seed), seed, 1 + (int)(seed % 4));
}

/* Positions and velocities lie on a grid, so that drifts are exact. The scene's bodies are at the present. */
typedef struct sparse {
    scene *s;
    double grid, *velocities;
    uint8_t *levels;
    tf_lag lag;
    tf_random random;
} sparse;

/* Towards a body that is near in tree order, or now and then far: clumps shear, collapse and pass each other.
 */
static void kick(sparse *self, uint32_t row)
{
    const scene *s = self->s;
    const uint64_t reach = tf_random_uniform(&self->random) < 0.01 ? s->count : 40;
    const tf_body *other = &s->bodies[(row + tf_random_bits(&self->random) % reach) % s->count];
    for (int a = 0; a < 3; a++)
        self->velocities[3 * row + a] =
            1024 * self->grid *
            round((other->position[a] - s->bodies[row].position[a]) / (1024 * self->grid));
}

/* Rebuilds the scene's tree on bodies in tree order, and makes it a tree in place. */
static sparse start_sparse(scene *s, uint64_t seed)
{
    sparse self = {s, .velocities = calloc(s->count, 3 * sizeof(double)),
                   .random = tf_random_stream(seed, 2)};
    tf_octree *octree = &s->solver.octree;
    double extent = 0;
    for (uint32_t row = 0; row < s->count; row++)
        extent = fmax(extent, sqrt(tf_inner(s->bodies[row].position, s->bodies[row].position)));
    self.grid = ldexp(1, ilogb(extent) - 48);
    for (uint32_t row = 0; row < s->count; row++)
        for (int a = 0; a < 3; a++)
            s->bodies[row].position[a] = self.grid * round(s->bodies[row].position[a] / self.grid);
    scene_load(s);
    const size_t bytes = s->count * sizeof *s->bodies;
    assert_ok(tf_download(device_under_test, s->bodies, octree->tree.bodies, bytes, &error));
    octree->tree.bodies = s->device_bodies;
    octree->is_in_place = true;
    assert_ok(tf_upload(device_under_test, s->device_bodies, s->bodies, bytes, &error));
    scene_solve_by(s, tf_opening_by_angle(0.7));

    void *zeros = calloc(octree->tree.counts.cells, sizeof *octree->motions);
    require(zeros && self.velocities, "out of memory");
    octree->motions = on_device(zeros, octree->tree.counts.cells * sizeof *octree->motions);
    octree->deepest = on_device(zeros, octree->tree.counts.cells);
    free(zeros);
    self.levels = draw_levels(s, &self.random);
    self.lag = (tf_lag){s->device_bodies, .count = s->count, .step = 1};
    self.lag.activity.levels = s->request.activity.levels = on_device(self.levels, s->count);
    return self;
}

/* Kicks the bodies that were active, and goes on to a moment at which others are. */
static void take_sparse_pass(sparse *self, int lowest)
{
    scene *s = self->s;
    tf_lag *lag = &self->lag;
    const int kicked = lag->activity.lowest;
    const float elapsed = 3.0F / 64;
    for (uint32_t row = 0; row < s->count; row++)
        if (self->levels[row] >= kicked)
            kick(self, row);
    lag->phase += elapsed;
    lag->activity.lowest = lowest;
    tf_body *stored = fetch(s->device_bodies, s->count * sizeof *stored);
    for (uint32_t row = 0; row < s->count; row++)
        for (int a = 0; a < 3; a++) {
            const double velocity = self->velocities[3 * row + a],
                         behind = self->levels[row] >= lowest ? 0 : lag->phase - lag->idle_phase;
            s->bodies[row].position[a] += elapsed * velocity;
            stored[row].position[a] = s->bodies[row].position[a] - behind * velocity;
        }
    assert_ok(tf_upload(device_under_test, s->device_bodies, stored, s->count * sizeof *stored, &error));
    free(stored);
    lag->velocities = on_device(self->velocities, 3 * sizeof(double) * s->count);
    s->solver.gravity.sources.lag = lag;
    lag->outdated_from = TF_MIN(lag->outdated_from, TF_MIN(kicked, lowest));
}

static void check_cell(const scene *s, const tf_cell *cell, tf_span span)
{
    double mass = 0, first[3] = {0}, square[3] = {0}, cross[3] = {0};
    const double round_off = 4 * DBL_EPSILON * sqrt(tf_inner(cell->centre, cell->centre));
    for (const tf_body *body = s->bodies + span.begin; body < s->bodies + span.end; body++) {
        const double *x = body->position, *c = cell->centre, d[3] = {x[0] - c[0], x[1] - c[1], x[2] - c[2]};
        assert_at_most(sqrt(tf_inner(d, d)), cell->radius + round_off);
        mass += body->mass;
        for (int a = 0; a < 3; a++) {
            first[a] += body->mass * d[a];
            square[a] += body->mass * d[a] * d[a];
            cross[a] += body->mass * d[(a + 1) % 3] * d[(a + 2) % 3];
        }
    }
    const double radius = cell->radius, slack = 2e-6 * radius + round_off;
    for (int a = 0; a < 3; a++) {
        assert_near(first[a] / mass, 0, slack);
        assert_near(square[a] / mass, cell->square[a] * radius * radius, slack * (radius + slack));
        assert_near(cross[a] / mass, cell->cross[a] * radius * radius, slack * (radius + slack));
    }
}

/* Returns how many cells were measured in this pass. */
static uint32_t check_predicted_cells(const sparse *self)
{
    const tf_octree *octree = &self->s->solver.octree;
    const uint32_t count = octree->tree.counts.cells;
    tf_cell *cells = fetch(octree->tree.cells, count * sizeof *cells);
    tf_span *spans = fetch(octree->tree.spans, count * sizeof *spans);
    tf_cell_motion *motions = fetch(octree->motions, count * sizeof *motions);
    uint32_t measured = 0;
    for (uint32_t k = 0; k < count; k++) {
        measured += motions[k].phase == self->lag.phase;
        tf_predict_cell(&cells[k], &motions[k], self->lag.phase);
        check_cell(self->s, &cells[k], spans[k]);
    }
    free(cells);
    free(spans);
    free(motions);
    return measured;
}

static void free_sparse(sparse *self)
{
    discard(self->s->request.activity.levels);
    discard(self->s->solver.octree.motions);
    discard(self->s->solver.octree.deepest);
    free(self->velocities);
    free(self->levels);
    scene_free(self->s);
}

/* Returns the least share of the cells that a pass has measured. */
static double check_sparse_passes(scene *s, uint64_t seed)
{
    static const int lowest[] = {7, 6, 7, 7, 4, 7, 6, 7, 7, 7};
    sparse self = start_sparse(s, seed);
    uint32_t fewest = UINT32_MAX;
    for (size_t pass = 0; pass < TF_COUNT(lowest); pass++) {
        take_sparse_pass(&self, lowest[pass]);
        if (pass != 2 && pass != 7) { /* those leave their outdated cells for the walk to open */
            assert_ok(tf_octree_remeasure(&s->solver.octree, device_under_test, &self.lag, &error));
            const uint32_t measured = check_predicted_cells(&self);
            fewest = TF_MIN(fewest, measured);
        }
        check_pass(s, self.levels, lowest[pass], pass == 5);
        discard((void *)self.lag.velocities);
    }
    const double share = (double)fewest / s->solver.octree.tree.counts.cells;
    free_sparse(&self);
    return share;
}

static void sparse_passes_measure_few_cells_and_predict_the_rest(void **state)
{
    scene *s = scene_new(12000, 0.01);
    scene_draw_plummer(s, 0, s->count, 1);
    assert_at_most(check_sparse_passes(s, 1), 0.15);
}

/* On a GPU, so few targets would all walk alone. */
static void sparse_passes_suit_any_bodies(void **state)
{
    const size_t usual = device_under_test->lone_targets;
    for (uint64_t seed = 0; seed < 20; seed++) {
        device_under_test->lone_targets = seed < 12 ? usual : 0;
        check_sparse_passes(scene_random(seed), seed);
    }
    device_under_test->lone_targets = usual;
}

/* The calibration was made with whole groups, and these targets are few in theirs, or alone. */
static void the_accuracy_holds_for_the_active_bodies_of_sparse_passes(void **state)
{
    scene *s = scene_new(20000, 1e-3);
    scene_draw_plummer(s, 0, s->count, 2);
    sparse self = start_sparse(s, 2);
    scene_solve_to(s, 1e-3);
    for (int lowest = 3; lowest < LEVELS; lowest += 2) {
        take_sparse_pass(&self, lowest);
        assert_ok(tf_octree_remeasure(&s->solver.octree, device_under_test, &self.lag, &error));
        activate(s, self.levels, lowest);
        scene_solve_again(s);
        uint32_t checked = 0, wrong = 0;
        for (uint32_t row = 0; row < s->count; row++)
            if (self.levels[row] >= lowest && (lowest > 3 || row % 4 == 0)) {
                const tf_force expected = reference_force(s, s->bodies[row].position, 1e-3, row);
                wrong += relative_error(&s->force[row], &expected) > 1e-3;
                checked++;
            }
        assert_true(checked > 100 && !s->solver.accuracy.is_direct);
        assert_at_most(100 * wrong, checked);
        discard((void *)self.lag.velocities);
    }
    free_sparse(&self);
}

int run_block_step_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_active_bodies_get_new_forces_and_those_are_right),
        cmocka_unit_test(that_holds_for_any_bodies),
        cmocka_unit_test(sparse_passes_measure_few_cells_and_predict_the_rest),
        cmocka_unit_test(sparse_passes_suit_any_bodies),
        cmocka_unit_test(the_accuracy_holds_for_the_active_bodies_of_sparse_passes),
    };
    return cmocka_run_group_tests_name("block steps", tests, NULL, NULL);
}
