/* Locally essential trees, with one device in the part of both ranks. */
#include "tests/unit/scene.h"

/* What rank 0 sends to rank 1. */
typedef struct delivery {
    tf_arena arena;
    tf_let_boxes set;
    tf_let_selection selection;
    tf_let_packing packing;
} delivery;

static tf_let_count select_for(delivery *d, const tf_walk *walk, const tf_let_header *sender)
{
    tf_device *device = device_under_test;
    const tf_key_range all_space = {{{-64, -64, -64}, {128, 128, 128}}, 0, TF_KEY_END};
    assert_ok(tf_make_let_boxes(&d->set, device, walk, &all_space, &error));
    uint32_t at_depth[64] = {1};
    tf_let_box *boxes = on_device(d->set.boxes, d->set.count * sizeof *boxes);
    d->selection =
        (tf_let_selection){walk->sources,
                           walk->opening,
                           walk->law,
                           boxes,
                           .room = d->selection.room,
                           .nodes = d->selection.nodes,
                           .at_depth = on_device(at_depth, sizeof at_depth),
                           .counts = on_device(&(tf_let_count){sender->roots}, sizeof(tf_let_count))};
    assert_ok(tf_upload(device, d->selection.nodes, &(tf_let_node){.first = TF_NO_CELL}, sizeof(tf_let_node),
                        &error));
    assert_ok(device->kernels->select_let(device, &d->selection, &error));
    tf_let_count size = {0};
    assert_ok(tf_download(device, &size, d->selection.counts, sizeof size, &error));
    discard(boxes);
    discard(d->selection.at_depth);
    discard(d->selection.counts);
    return size;
}

/* Replaces the walk's sources, which are those of the scene, by their essential part. */
static tf_let_count deliver(delivery *d, const scene *s, tf_walk *walk)
{
    enum { TOP_CELLS = 5 * TF_MAX_CLASSES };
    tf_device *device = device_under_test;
    const tf_let_header headers[2] = {
        {.depth = walk->sources.depth, .roots = 1, .softening = {s->classes.softening[0]}}};
    d->arena.is_scattered = true;
    d->selection.room = s->solver.octree.tree.counts.cells;
    TF_DECLARE(&d->arena, "picks", TF_SCRATCH, d->selection.nodes, d->selection.room);
    TF_DECLARE(&d->arena, "cells", TF_SCRATCH, d->packing.cells, TOP_CELLS + d->selection.room);
    TF_DECLARE(&d->arena, "bodies", TF_SCRATCH, d->packing.bodies, TF_POISON_BODIES + s->count);
    assert_ok(tf_let_boxes_declare(&d->set, walk->targets.regions, &d->arena, &error));
    assert_ok(tf_arena_allocate(&d->arena, device, &error));
    const tf_let_count size = select_for(d, walk, headers);

    tf_let_offsets *address = on_device(
        &(tf_let_offsets){TOP_CELLS, TF_POISON_BODIES, {TOP_CELLS, TF_POISON_BODIES}}, sizeof *address);
    d->packing = (tf_let_packing){walk->sources, d->selection.nodes, size.cells,
                                  address,       d->packing.cells,   d->packing.bodies};
    assert_ok(device->kernels->pack_let(device, &d->packing, &error));
    discard(address);
    tf_cell top_cells[TOP_CELLS] = {0};
    tf_body poison[TF_POISON_BODIES];
    for (int k = 0; k < TF_POISON_BODIES; k++)
        poison[k] = (tf_body){{NAN, NAN, NAN}, 1};
    assert_int_equal(TOP_CELLS, tf_room_for_top_cells(2));
    tf_merge_lets(headers, (size_t[]){0, size.cells, size.cells}, 2, top_cells, &walk->sources);
    assert_ok(tf_upload(device, d->packing.cells, top_cells, sizeof top_cells, &error));
    assert_ok(tf_upload(device, d->packing.bodies, poison, sizeof poison, &error));
    walk->sources.cells = d->packing.cells;
    walk->sources.bodies = d->packing.bodies;
    return size;
}

/* Two halves of a sphere, or two spheres some way apart. Opening a cell that was not sent would leave a
 * target in doubt. */
static void an_essential_tree_is_small_and_lacks_nothing(void **state)
{
    tf_device *device = device_under_test;
    for (uint64_t seed = 0; seed < 6; seed++) {
        scene *sender = scene_new(20000, seed % 2 ? 0.01 : 0),
              *receiver = scene_new(8000, sender->classes.softening[0]);
        scene_draw_plummer(sender, 0, sender->count, seed);
        scene_draw_plummer(receiver, 0, receiver->count, seed + 100);
        for (uint32_t row = 0; row < sender->count; row++)
            sender->bodies[row].position[0] = -fabs(sender->bodies[row].position[0]);
        for (uint32_t row = 0; row < receiver->count; row++)
            receiver->bodies[row].position[0] = fabs(receiver->bodies[row].position[0]) + (seed < 4 ? 0 : 3);
        scene_load(sender);
        scene_load(receiver);
        scene_solve_by(receiver, tf_opening_by_angle(0.7));
        const tf_gravity *g = &receiver->solver.gravity;
        tf_walk walk = {tf_octree_sources(&sender->solver.octree),
                        tf_octree_targets(&receiver->solver.octree),
                        g->law,
                        seed % 3 ? (tf_opening){0.9F, 1e-4F, 0, 1e-3F} : tf_opening_by_angle(0.4),
                        .scales = g->scales,
                        .force = g->force,
                        .regions = g->regions,
                        .region_cells = g->region_cells,
                        .region_room = g->region_room,
                        .deferred = g->deferred,
                        .workspace = g->workspace,
                        .workspace_bytes = g->workspace_bytes,
                        .direct_room = g->row_room,
                        .direct_rows = g->rows,
                        .report = g->report};
        walk.sources.point_length = 1e-3;
        delivery d = {0};
        assert_at_most(deliver(&d, sender, &walk).bodies, sender->count * (seed < 4 ? 0.8 : 0.2));
        assert_ok(tf_fill(device, g->report, 0, sizeof *g->report, &error));
        assert_ok(device->kernels->walk_regions(device, &walk, &error));
        assert_ok(device->kernels->walk_groups(device, &walk, &error));
        tf_force *found = fetch(g->force, receiver->count * sizeof *found);
        double sum = 0;
        for (uint32_t row = 0; row < receiver->count; row++) {
            assert_true(tf_force_is_finite(&found[row]));
            if (row % 200 > 0)
                continue;
            const tf_force expected = reference_force(sender, receiver->bodies[row].position, 0, UINT32_MAX);
            sum += relative_error(&found[row], &expected);
        }
        assert_at_most(sum * 200 / receiver->count, 2e-3);
        free(found);
        tf_let_boxes_free(&d.set);
        tf_arena_release(&d.arena);
        scene_free(sender);
        scene_free(receiver);
    }
}

int run_let_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_essential_tree_is_small_and_lacks_nothing),
    };
    return cmocka_run_group_tests_name("let", tests, NULL, NULL);
}
