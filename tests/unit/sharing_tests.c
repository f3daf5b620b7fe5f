/* The kernels of a run on several ranks, with one device in the part of both. */
#include "tests/unit/scene.h"

enum { MAX_ROWS = 3000 };

/* Each row holds its own place, so the result must be the places of those who stay or come, in order. */
static void migrants_are_merged_in_order_of_place(void **state)
{
    const tf_sharing_kernels *kernels = tf_sharing_of(device_under_test);
    static uint64_t held[MAX_ROWS], gone[MAX_ROWS], come[MAX_ROWS], arrivals[MAX_ROWS], expected[MAX_ROWS];
    for (uint64_t seed = 0; seed < 40; seed++) {
        tf_random random = tf_random_stream(seed, 0);
        const double present = (double)(seed % 5) / 4, restless = pow(tf_random_uniform(&random), 3);
        uint32_t before = 0, after = 0, leaving = 0, arriving = 0;
        for (uint64_t place = (uint64_t)1 << 40; place < ((uint64_t)1 << 40) + MAX_ROWS; place++) {
            const bool was_here = tf_random_uniform(&random) < present,
                       moves = tf_random_uniform(&random) < restless;
            if (was_here)
                held[before++] = place;
            if (moves)
                *(was_here ? &gone[leaving++] : &come[arriving++]) = place;
            if (was_here != moves)
                expected[after++] = place;
        }
        for (uint32_t k = 0; k < arriving; k++)
            arrivals[k] = come[arriving - 1 - k];
        void *rows = place(held, sizeof held), *left = place(gone, sizeof gone),
             *sorted = place(come, sizeof come), *inbox = place(arrivals, sizeof arrivals),
             *table = place(held, sizeof held), *spare = place(held, sizeof held);
        const tf_seating seating = {{before, .places = rows}, leaving, arriving, left, sorted, inbox, table};
        const tf_row_move move = {table, after, before, sizeof *held, rows, inbox, spare};
        assert_ok(kernels->seat(device_under_test, &seating, &error));
        assert_ok(kernels->reseat_rows(device_under_test, &move, &error));
        uint64_t *found = fetch(rows, sizeof held);
        assert_memory_equal(found, expected, after * sizeof *found);
        free(found);
        void *const used[] = {rows, left, sorted, inbox, table, spare};
        for (size_t k = 0; k < TF_COUNT(used); k++)
            discard(used[k]);
    }
}

static void the_boxes_of_a_territory_are_aligned_and_tile_it(void **state)
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        tf_random random = tf_random_stream(seed, 0);
        const uint64_t a = tf_random_bits(&random) % TF_KEY_END >> seed % 61,
                       b = seed % 7 ? tf_random_bits(&random) % TF_KEY_END : TF_KEY_END;
        const tf_territory territory = {.low = TF_MIN(a, b), .end = TF_MAX(a, b)};
        uint64_t keys[TF_MAX_EDGES + 1];
        const uint32_t count = tf_list_edges(&territory, 1, keys);
        keys[count] = territory.end;
        assert_at_most(count, TF_MAX_BOXES);
        assert_int_equal(keys[0], territory.low);
        for (uint32_t k = 0; k < count; k++) {
            const uint64_t size = keys[k + 1] - keys[k];
            assert_true(__builtin_popcountll(size) == 1 && keys[k] % size == 0);
            assert_true(tf_share_a_box(&territory, keys[k], keys[k + 1] - 1));
        }
        assert_false(tf_share_a_box(&territory, territory.low, territory.end));
    }
}

/* What rank 0 sends to rank 1. */
typedef struct delivery {
    tf_arena arena;
    tf_zoning zoning;
    tf_picking picking;
    tf_packing packing;
} delivery;

static tf_parcel pick_for(delivery *d, const tf_walk *walk, const tf_outline *sender)
{
    tf_device *device = device_under_test;
    const tf_territory all_space = {{{-64, -64, -64}, {128, 128, 128}}, 0, TF_KEY_END};
    assert_ok(tf_draw_zones(&d->zoning, device, walk, &all_space, &error));
    uint32_t at_depth[64] = {1};
    tf_zone *zones = place(d->zoning.zones, d->zoning.count * sizeof *zones);
    d->picking = (tf_picking){walk->sources,
                              walk->opening,
                              zones,
                              .room = d->picking.room,
                              .picks = d->picking.picks,
                              .at_depth = place(at_depth, sizeof at_depth),
                              .parcels = place(&(tf_parcel){sender->roots}, sizeof(tf_parcel))};
    assert_ok(tf_upload(device, d->picking.picks, &(tf_pick){.first = TF_NO_CELL}, sizeof(tf_pick), &error));
    assert_ok(tf_sharing_of(device)->pick(device, &d->picking, &error));
    tf_parcel parcel = {0};
    assert_ok(tf_download(device, &parcel, d->picking.parcels, sizeof parcel, &error));
    discard(zones);
    discard(d->picking.at_depth);
    discard(d->picking.parcels);
    return parcel;
}

/* Replaces the walk's sources, which are those of the scene, by their essential part. */
static tf_parcel deliver(delivery *d, const scene *s, tf_walk *walk)
{
    enum { JOINTS = 5 * TF_MAX_SPECIES };
    tf_device *device = device_under_test;
    const tf_outline outlines[2] = {
        {.depth = walk->sources.depth, .roots = 1, .softening = {s->species.softening[0]}}};
    d->arena.is_scattered = true;
    d->picking.room = s->octree.report.cells;
    TF_DECLARE(&d->arena, "picks", TF_SCRATCH, d->picking.picks, d->picking.room);
    TF_DECLARE(&d->arena, "cells", TF_SCRATCH, d->packing.cells, JOINTS + d->picking.room);
    TF_DECLARE(&d->arena, "bodies", TF_SCRATCH, d->packing.bodies, TF_POISON_BODIES + s->count);
    assert_ok(tf_zoning_declare(&d->zoning, walk->targets.regions, &d->arena, &error));
    assert_ok(tf_arena_allocate(&d->arena, device, &error));
    const tf_parcel parcel = pick_for(d, walk, outlines);

    tf_address *address =
        place(&(tf_address){JOINTS, TF_POISON_BODIES, {JOINTS, TF_POISON_BODIES}}, sizeof *address);
    d->packing = (tf_packing){walk->sources, d->picking.picks, parcel.cells,
                              address,       d->packing.cells, d->packing.bodies};
    assert_ok(tf_sharing_of(device)->pack(device, &d->packing, &error));
    discard(address);
    tf_cell joints[JOINTS] = {0};
    const tf_body poison = {{NAN, NAN, NAN}, 1};
    assert_int_equal(JOINTS, tf_room_for_joints(2));
    tf_graft(outlines, (size_t[]){0, parcel.cells, parcel.cells}, 2, joints, &walk->sources);
    assert_ok(tf_upload(device, d->packing.cells, joints, sizeof joints, &error));
    assert_ok(tf_upload(device, d->packing.bodies, (tf_body[]){poison, poison, poison},
                        TF_POISON_BODIES * sizeof poison, &error));
    walk->sources.cells = d->packing.cells;
    walk->sources.bodies = d->packing.bodies;
    return parcel;
}

/* Two halves of a sphere, or two spheres some way apart. Opening a cell that was not sent would leave a
 * target in doubt. */
static void an_essential_tree_is_small_and_lacks_nothing(void **state)
{
    tf_device *device = device_under_test;
    for (uint64_t seed = 0; seed < 6; seed++) {
        scene *sender = scene_new(20000, seed % 2 ? 0.01 : 0),
              *receiver = scene_new(8000, sender->species.softening[0]);
        scene_draw_plummer(sender, 0, sender->count, seed);
        scene_draw_plummer(receiver, 0, receiver->count, seed + 100);
        for (uint32_t row = 0; row < sender->count; row++)
            sender->bodies[row].position[0] = -fabs(sender->bodies[row].position[0]);
        for (uint32_t row = 0; row < receiver->count; row++)
            receiver->bodies[row].position[0] = fabs(receiver->bodies[row].position[0]) + (seed < 4 ? 0 : 3);
        scene_load(sender);
        scene_load(receiver);
        scene_solve_by(receiver, tf_opening_by_angle(0.7));
        const tf_gravity *g = &receiver->gravity;
        tf_walk walk = {tf_octree_sources(&sender->octree),
                        tf_octree_targets(&receiver->octree),
                        g->law,
                        seed % 3 ? (tf_opening){0.9F, 1e-4F, 0, 1e-3F} : tf_opening_by_angle(0.4),
                        .previous = g->field,
                        .field = g->field,
                        .regions = g->regions,
                        .doubtful_rows = g->rows,
                        .report = g->report};
        walk.sources.point_length = 1e-3;
        delivery d = {0};
        assert_at_most(deliver(&d, sender, &walk).bodies, sender->count * (seed < 4 ? 0.8 : 0.2));
        assert_ok(tf_fill(device, g->report, 0, sizeof *g->report, &error));
        assert_ok(tf_kernels_of(device)->walk_regions(device, &walk, &error));
        assert_ok(tf_kernels_of(device)->walk_groups(device, &walk, &error));
        tf_field *found = fetch(g->field, receiver->count * sizeof *found);
        double sum = 0;
        for (uint32_t row = 0; row < receiver->count; row++) {
            assert_true(tf_field_is_finite(&found[row]));
            if (row % 200 > 0)
                continue;
            const tf_field expected = reference_field(sender, receiver->bodies[row].position, 0, UINT32_MAX);
            sum += relative_error(&found[row], &expected);
        }
        assert_at_most(sum * 200 / receiver->count, 2e-3);
        free(found);
        tf_zoning_free(&d.zoning);
        tf_arena_release(&d.arena);
        scene_free(sender);
        scene_free(receiver);
    }
}

int run_sharing_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(migrants_are_merged_in_order_of_place),
        cmocka_unit_test(the_boxes_of_a_territory_are_aligned_and_tile_it),
        cmocka_unit_test(an_essential_tree_is_small_and_lacks_nothing),
    };
    return cmocka_run_group_tests_name("sharing", tests, NULL, NULL);
}
