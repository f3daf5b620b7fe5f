/* The tree's invariants, checked from its bodies alone. */
#include "tests/unit/scene.h"

typedef struct host_tree {
    const scene *s;
    tf_body *bodies;
    tf_cell *cells;
    uint32_t visited;
} host_tree;

static void check_moments(const host_tree *tree, const tf_cell *cell, uint32_t begin, uint32_t end)
{
    double mass = 0, dipole[3] = {0}, square[3] = {0}, cross[3] = {0}, farthest = 0;
    for (const tf_body *body = tree->bodies + begin; body < tree->bodies + end; body++) {
        double d[3];
        for (int a = 0; a < 3; a++)
            d[a] = body->position[a] - cell->centre[a];
        mass += body->mass;
        farthest = body->mass > 0 ? fmax(farthest, hypot(hypot(d[0], d[1]), d[2])) : farthest;
        for (int a = 0; a < 3; a++) {
            dipole[a] += body->mass * d[a];
            square[a] += body->mass * d[a] * d[a];
            cross[a] += body->mass * d[(a + 1) % 3] * d[(a + 2) % 3];
        }
    }
    const double radius = cell->radius, inertia = mass * radius * radius;
    assert_near(cell->mass * tree->s->solver.octree.tree.mass_unit, mass, 1e-6 * mass);
    assert_at_most(farthest, radius);
    assert_at_most(radius, 3 * farthest + 1e-37);
    for (int a = 0; a < 3; a++) {
        const double blur = 1e-6 * radius + 1e-15 * fabs(cell->centre[a]);
        assert_near(dipole[a], 0, mass * blur);
        assert_near(cell->square[a] * inertia, square[a], 10 * mass * radius * blur);
        assert_near(cell->cross[a] * inertia, cross[a], 10 * mass * radius * blur);
    }
}

/* Returns the end of the cell's bodies, which must start at `begin`. */
static uint32_t check_cell(host_tree *tree, uint32_t index, uint32_t begin, uint32_t depth)
{
    const tf_cell *cell = &tree->cells[index];
    uint32_t end = begin + cell->bodies;
    tree->visited++;
    assert_at_most(depth, tree->s->solver.octree.tree.counts.depth);
    if (cell->children == 0) {
        assert_int_equal(cell->first, begin);
        assert_in_range(cell->bodies, 1, TF_MAX_LEAF_BODIES);
    } else {
        assert_in_range(cell->children, 2, 8);
    }
    for (uint32_t child = 0; child < cell->children; child++)
        end = check_cell(tree, cell->first + child, end, depth + 1);
    check_moments(tree, cell, begin, end);
    return end;
}

static void check_order(const scene *s, const tf_body *bodies)
{
    uint32_t *order = fetch(s->solver.octree.tree.order, s->count * sizeof *order);
    uint8_t *seen = test_calloc(s->count, 1);
    for (uint32_t i = 0; i < s->count; i++) {
        assert_in_range(order[i], 0, s->count - 1);
        assert_int_equal(seen[order[i]]++, 0);
        assert_int_equal(tf_class_of(&s->classes, order[i]), tf_class_of(&s->classes, i));
        assert_memory_equal(&bodies[i], &s->bodies[order[i]], sizeof *bodies);
    }
    test_free(seen);
    free(order);
}

static void check_groups(const scene *s)
{
    const uint32_t groups = s->solver.octree.tree.counts.groups;
    uint32_t *begin = fetch(s->solver.octree.tree.group_begin, (groups + 1) * sizeof *begin);
    assert_int_equal(begin[0], 0);
    assert_int_equal(begin[groups], s->count);
    for (uint32_t group = 0; group < groups; group++) {
        assert_in_range(begin[group + 1] - begin[group], 1, TF_GROUP_BODIES);
        assert_int_equal(tf_class_of(&s->classes, begin[group]),
                         tf_class_of(&s->classes, begin[group + 1] - 1));
    }
    const uint32_t regions = tf_octree_targets(&s->solver.octree).regions;
    uint32_t *region_begin = fetch(s->solver.octree.tree.region_begin, (regions + 1) * sizeof *begin);
    for (uint32_t region = 0, group = 0; region < regions; region++) {
        assert_int_equal(region_begin[region], begin[group]);
        assert_in_range(region_begin[region + 1] - region_begin[region], 1, TF_REGION_BODIES);
        while (begin[group] < region_begin[region + 1])
            group++;
    }
    assert_true(region_begin[regions] == s->count || regions < s->solver.octree.tree.counts.regions);
    free(region_begin);
    free(begin);
}

static void check_tree(const scene *s)
{
    host_tree tree = {
        s, fetch(s->solver.octree.tree.bodies, s->count * sizeof(tf_body)),
        fetch(s->solver.octree.tree.cells, s->solver.octree.tree.counts.cells * sizeof(tf_cell))};
    check_order(s, tree.bodies);
    check_groups(s);
    for (int k = 0; k < s->classes.count; k++)
        assert_int_equal(check_cell(&tree, (uint32_t)k, s->classes.begin[k], 1), s->classes.begin[k + 1]);
    assert_int_equal(tree.visited, s->solver.octree.tree.counts.cells);
    free(tree.bodies);
    free(tree.cells);
}

static void random_scenes_give_sound_trees(void **state)
{
    for (uint64_t seed = 0; seed < 40; seed++) {
        scene *s = scene_random(seed);
        scene_load(s);
        check_tree(s);
        scene_free(s);
    }
}

static void a_large_tree_is_sound_and_its_groups_are_well_filled(void **state)
{
    scene *s = scene_new(100000, 0);
    scene_draw_plummer(s, 0, s->count, 1);
    scene_load(s);
    check_tree(s);
    assert_at_most(s->solver.octree.tree.counts.groups,
                   s->count / (0.6 * s->solver.octree.tree.group_bodies));
    scene_free(s);
}

static void bodies_at_one_point_are_divided_all_the_same(void **state)
{
    scene *s = scene_new(5000, 0);
    scene_load(s);
    check_tree(s);
    scene_free(s);
}

/* Each body lies half as far out as the last: a level and two cells for each, far beyond the estimate. */
static void a_chain_outgrows_the_estimate_and_any_one_key(void **state)
{
    scene *s = scene_new(104 + TF_MAX_LEAF_BODIES, 0);
    for (uint32_t row = 0; row < s->count; row++)
        s->bodies[row].position[0] = ldexp(1.01, 60 - (int)row);
    scene_load(s);
    assert_true(s->solver.octree.tree.counts.cells > 200);
    assert_true(s->solver.octree.tree.counts.depth > 100);
    check_tree(s);
    scene_solve_to(s, 1e-3);
    assert_at_most(scene_errors(s, s->count).p99, 1e-3);
    scene_free(s);
}

/* Each link of the chain is split off from more bodies than a region holds, so each is a region. */
static void regions_beyond_the_list_are_walked_from_the_root(void **state)
{
    scene *s = scene_new(2100, 0);
    scene_draw_plummer(s, 0, s->count, 1);
    for (uint32_t row = 0; row < 100; row++)
        s->bodies[row].position[0] = -ldexp(100.01, (int)row);
    scene_load(s);
    assert_true(s->solver.octree.tree.counts.regions > tf_max_regions(s->count));
    check_tree(s);
    scene_solve_to(s, 1e-3);
    assert_at_most(scene_errors(s, 500).p99, 1e-3);
    scene_free(s);
}

/* Each clump's sparse outskirts fall into many small regions. */
static void clumps_have_all_their_regions_listed(void **state)
{
    enum { CLUMPS = 100, EACH = 1500 };
    scene *s = scene_new(CLUMPS * EACH, 0);
    for (uint32_t clump = 0; clump < CLUMPS; clump++) {
        scene_draw_plummer(s, clump * EACH, EACH, clump + 1);
        for (uint32_t row = clump * EACH; row < (clump + 1) * EACH; row++)
            for (int a = 0; a < 3; a++)
                s->bodies[row].position[a] += 100 * sin(clump * (a + 1.0) + a);
    }
    scene_load(s);
    scene_solve_to(s, 1e-3);
    const uint32_t regions = s->solver.octree.tree.counts.regions;
    assert_true(regions > s->count / 256);
    assert_int_equal(s->solver.gravity.walked.regions, regions);
    assert_at_most(scene_errors(s, 300).p99, 1e-3);
    scene_free(s);
}

static void a_position_that_is_not_finite_is_an_error(void **state)
{
    const double bad[] = {NAN, INFINITY, -INFINITY};
    for (size_t k = 0; k < TF_COUNT(bad); k++) {
        scene *s = scene_new(100, 0);
        scene_draw_cube(s, 1);
        scene_load(s);
        assert_ok(
            tf_upload(device_under_test, &s->device_bodies[40].position[k], &bad[k], sizeof bad[k], &error));
        assert_fails(tf_solver_build(&s->solver, 1, &error), TF_FAILED, "positions");
        scene_free(s);
    }
}

static void the_boxes_of_a_key_range_are_aligned_and_tile_it(void **state)
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        tf_random random = tf_random_stream(seed, 0);
        const uint64_t a = tf_random_bits(&random) % TF_KEY_END >> seed % 61,
                       b = seed % 7 ? tf_random_bits(&random) % TF_KEY_END : TF_KEY_END;
        const tf_key_range key_range = {.low = TF_MIN(a, b), .end = TF_MAX(a, b)};
        uint64_t keys[TF_MAX_EDGES + 1];
        const uint32_t count = tf_list_edges(&key_range, 1, keys) / 2; /* the tracers have the same again */
        assert_int_equal(keys[count], TF_KEY_END + key_range.low);
        keys[count] = key_range.end;
        assert_at_most(count, TF_MAX_BOXES);
        assert_int_equal(keys[0], key_range.low);
        for (uint32_t k = 0; k < count; k++) {
            const uint64_t size = keys[k + 1] - keys[k];
            assert_true(__builtin_popcountll(size) == 1 && keys[k] % size == 0);
            assert_true(tf_share_a_box(&key_range, keys[k], keys[k + 1] - 1));
        }
        assert_false(tf_share_a_box(&key_range, key_range.low, key_range.end));
    }
}

int run_tree_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_scenes_give_sound_trees),
        cmocka_unit_test(a_large_tree_is_sound_and_its_groups_are_well_filled),
        cmocka_unit_test(bodies_at_one_point_are_divided_all_the_same),
        cmocka_unit_test(a_chain_outgrows_the_estimate_and_any_one_key),
        cmocka_unit_test(regions_beyond_the_list_are_walked_from_the_root),
        cmocka_unit_test(clumps_have_all_their_regions_listed),
        cmocka_unit_test(a_position_that_is_not_finite_is_an_error),
        cmocka_unit_test(the_boxes_of_a_key_range_are_aligned_and_tile_it),
    };
    return cmocka_run_group_tests_name("tree", tests, NULL, NULL);
}
