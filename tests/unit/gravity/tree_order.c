/* A solver that sorts its store, and the lists that a walk fills a part at a time. */
#include "tests/unit/scene.h"

#include "kernels/physics/core.h"
#include "kernels/physics/random.h"

typedef struct sorted {
    tf_arena arena;
    tf_store store;
    tf_solver solver;
    tf_body *bodies;
    tf_force *force;
} sorted;

static void open_sorted(sorted *self, const scene *s)
{
    self->arena.is_scattered = true;
    tf_store_plan(&self->store, s->count, 1, NULL, &self->arena);
    tf_store_make_sortable(&self->store);
    tf_store_add(&self->store, (tf_column){{"bodies"}, TF_FLOAT64, 4, &self->bodies});
    tf_store_add(&self->store, (tf_column){{"force"}, TF_FLOAT64, 4, &self->force, .is_spare = true});
    self->solver.options =
        (tf_solver_options){s->law, .accuracy = 1e-3, .max_sources = s->count, .store = &self->store};
    tf_solver_declare_tree(&self->solver, &self->arena);
    assert_ok(tf_solver_declare_forces(&self->solver, &self->arena, &error));
    assert_ok(tf_arena_allocate(&self->arena, device_under_test, &error));
    assert_ok(tf_store_open(&self->store, &error));
    assert_ok(tf_store_fill(&self->store, &self->store.columns.at[0], s->bodies, &error));
}

/* Puts the forces in the scene, in its own order. */
static void solve_sorted(sorted *self, scene *s)
{
    tf_device *device = device_under_test;
    const size_t bytes = s->count * sizeof *s->force;
    tf_staging staging = {0};
    tf_solver_set_sources(&self->solver, (tf_body_set){self->bodies, s->count, s->classes});
    assert_ok(tf_solver_build(&self->solver, 1, &error));
    assert_ok(tf_solver_evaluate(&self->solver, &(tf_force_request){self->force, true}, &error));
    assert_ok(device->ops->open_staging(device, &staging, bytes, &error));
    assert_ok(tf_store_stage(&self->store, tf_spare_column(&self->store), (tf_window){0, s->count}, &staging,
                             0, &error));
    assert_ok(device->ops->await_staging(device, &staging, &error));
    memcpy(s->force, staging.data, bytes);
    device->ops->close_staging(device, &staging);
}

static void shuffle(sorted *self, uint64_t seed)
{
    const uint32_t count = (uint32_t)self->store.count;
    uint32_t *order = calloc(count, sizeof *order);
    tf_random random = tf_random_stream(seed, 0);
    for (uint32_t k = 0; k < count; k++) {
        const uint32_t other = (uint32_t)(tf_random_bits(&random) % (k + 1));
        order[k] = order[other];
        order[other] = k;
    }
    uint32_t *on_it = on_device(order, count * sizeof *order);
    assert_ok(tf_store_permute(&self->store, on_it, &error));
    assert_ok(device_under_test->ops->synchronize(device_under_test, &error));
    discard(on_it);
    free(order);
}

/* A far outlier makes many keys equal, and some bodies coincide. */
static void the_bits_do_not_depend_on_the_order_of_the_rows(void **state)
{
    for (uint64_t seed = 0; seed < 6; seed++) {
        scene *s = scene_new(25 + 900 * (uint32_t)seed, 0.01);
        scene_draw_plummer(s, 0, s->count, seed);
        s->bodies[7].position[0] = pow(30, (double)seed);
        for (uint32_t row = 20; row < s->count / 10; row++) {
            memcpy(s->bodies[row].position, s->bodies[row < 25 ? 10 : 11].position,
                   sizeof s->bodies->position);
            s->bodies[row].mass *= row % 5 * 0.3;
        }
        tf_force *first = malloc(s->count * sizeof *first);
        for (int trial = 0; trial < 2; trial++) {
            sorted *self = calloc(1, sizeof *self);
            open_sorted(self, s);
            self->solver.octree.needs_all_bits = trial == 0;
            if (trial > 0)
                shuffle(self, seed);
            memcpy(first, s->force, s->count * sizeof *first);
            solve_sorted(self, s);
            tf_solver_free(&self->solver);
            tf_store_close(&self->store);
            tf_arena_release(&self->arena);
            free(self);
        }
        assert_memory_equal(first, s->force, s->count * sizeof *first);
        assert_at_most(scene_errors(s, 300).p99, 1e-3);
        free(first);
        scene_free(s);
    }
}

static void short_lists_for_regions_and_for_the_direct_sum_lose_nothing(void **state)
{
    scene *s = scene_new(12000, 0);
    scene_draw_plummer(s, 0, s->count, 1);
    for (uint32_t row = 0; row < 40; row += 2) {
        s->bodies[row + 1] = s->bodies[row];
        s->bodies[row + 1].position[0] += 1e-13;
    }
    scene_load(s);
    scene_solve_by(s, tf_opening_by_angle(0.5));
    tf_force *whole = fetch(s->device_force, s->count * sizeof *whole);
    assert_ok(tf_fill(device_under_test, s->device_force, 0, s->count * sizeof *whole, &error));
    s->solver.gravity.region_room = 3;
    s->solver.gravity.row_room = 5;
    scene_solve_by(s, tf_opening_by_angle(0.5));
    assert_true(s->solver.gravity.work.direct >= 40 && s->solver.gravity.region_room > 1000);
    assert_memory_equal(s->force, whole, s->count * sizeof *whole);
    free(whole);
    scene_free(s);
}

/* The smallest takes one warp, and more rounds than one call launches. */
static void the_bits_do_not_depend_on_the_size_of_the_workspace(void **state)
{
    scene *s = scene_new(30000, 0.01);
    s->law.shape = TF_SPLINE_KERNEL;
    scene_draw_plummer(s, 0, s->count, 2);
    scene_load(s);
    const size_t sizes[] = {s->solver.gravity.workspace_bytes, 1 << 20, 40 << 10};
    tf_force *first = NULL;
    for (size_t k = 0; k < TF_COUNT(sizes); k++) {
        s->solver.gravity.workspace_bytes = sizes[k];
        scene_solve_by(s, tf_opening_by_angle(0.8));
        scene_solve_by(s,
                       (tf_opening){.angle = 0.9F, .tolerance = 1e-4F, .round_off = 1e-3F, .group_share = 1});
        first = first ? first : fetch(s->device_force, s->count * sizeof *first);
        assert_memory_equal(s->force, first, s->count * sizeof *first);
    }
    assert_at_most(scene_errors(s, 200).p99, 1e-3);
    free(first);
    scene_free(s);
}

/* Nine tenths of a Plummer sphere lie within 3.71 scale radii, and the cube about them is somewhat smaller.
 */
static void outliers_at_any_distance_leave_the_core_where_the_bodies_are(void **state)
{
    for (uint64_t seed = 0; seed < 4; seed++) {
        scene *s = scene_new(TF_CORE_BODIES + 1000 * (uint32_t)seed, 0.01);
        scene_draw_plummer(s, 0, s->count, seed);
        for (uint32_t row = 0; row < s->count; row++)
            s->bodies[row].position[1] += 100 * (double)seed;
        for (uint32_t k = 0; k < 60; k++)
            s->bodies[k].position[k % 3] = pow(-1.2 - 0.2 * (double)seed, k);
        scene_assert_accurate(s, 300);
        const tf_core core = s->solver.octree.tree.counts.core;
        assert_at_most(hypot(core.centre[0], core.centre[1] - 100 * (double)seed), 0.5);
        assert_at_most(fabs(core.reach - 3.4), 1.4);
        scene_free(s);
    }
}

static void tracers_cost_the_masses_nothing(void **state)
{
    uint64_t pairs[2];
    for (uint32_t k = 0; k < 2; k++) {
        /* Both scenes have an idle tracer, since a GPU groups the targets otherwise where none is idle. */
        scene *s = scene_new(2001 + 20000 * k, 0.01);
        scene_draw_plummer(s, 0, 2000, 1);
        for (uint32_t row = 0; row < s->count; row++) {
            s->bodies[row] = s->bodies[row % 2000];
            s->bodies[row].mass = row < 2000 ? 1.0 / 2000 : 0;
        }
        scene_load(s);
        uint8_t *levels = calloc(s->count, 1);
        memset(levels, 1, 2000);
        s->request =
            (tf_force_request){.activity = {on_device(levels, s->count), 1}, .idle = s->count - 2000};
        assert_ok(tf_fill(device_under_test, s->device_force, 0, s->count * sizeof(tf_force), &error));
        scene_solve_by(s, tf_opening_by_angle(0.5));
        pairs[k] = s->solver.gravity.work.p2p;
        discard(s->request.activity.levels);
        free(levels);
        scene_free(s);
    }
    assert_int_equal(pairs[1], pairs[0]);
}

int run_tree_order_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_bits_do_not_depend_on_the_order_of_the_rows),
        cmocka_unit_test(short_lists_for_regions_and_for_the_direct_sum_lose_nothing),
        cmocka_unit_test(the_bits_do_not_depend_on_the_size_of_the_workspace),
        cmocka_unit_test(outliers_at_any_distance_leave_the_core_where_the_bodies_are),
        cmocka_unit_test(tracers_cost_the_masses_nothing),
    };
    return cmocka_run_group_tests_name("tree order", tests, NULL, NULL);
}
