#include "src/gravity/solver.h"

#include <stdlib.h>

#include "src/gravity/direct.h"
#include "src/gravity/periodic.h"

/* With a fixed angle the mesh is that of the default accuracy. */
static double first_reach(const tf_solver_options *options)
{
    return tf_usual_reach(options->accuracy > 0 ? options->accuracy : 1e-3);
}

/* A calibration has room to widen the cutoff by half. */
static uint32_t mesh_cells(const tf_solver_options *options)
{
    return tf_cells_for(options->total_sources, (uint32_t)fmax(6 * first_reach(options), 64));
}

/* A tree's cells are then whole tiles of the mesh, and hold equal blocks of a lattice. */
static double side_of_keys(const tf_solver_options *options)
{
    return options->law.box > 0
               ? options->law.box * exp2(ceil(log2(mesh_cells(options)))) / mesh_cells(options)
               : 0;
}

void tf_solver_declare_tree(tf_solver *solver, tf_arena *arena)
{
    solver->arena = arena;
    solver->octree.use = solver->options.use;
    solver->octree.is_in_place = solver->options.store && solver->options.store->is_sortable;
    solver->octree.has_softenings = solver->options.has_softenings;
    solver->octree.side = solver->point_tree.side = side_of_keys(&solver->options);
    solver->octree.key_range = solver->options.key_range;
    tf_octree_declare(&solver->octree, solver->options.max_sources, arena);
}

static void declare_selection(tf_gravity *gravity, size_t targets, size_t regions, tf_arena *arena)
{
    tf_active_selection *selection = &gravity->selection;
    tf_group_narrowing *narrowing = &gravity->narrowing;
    selection->workspace_bytes = tf_selection_bytes(targets);
    narrowing->workspace_bytes = tf_selection_bytes(tf_room_for_groups(targets));
    TF_DECLARE(arena, "active bodies", TF_SCRATCH, selection->chosen, targets);
    TF_DECLARE(arena, "active groups", TF_SCRATCH, narrowing->group_begin, tf_room_for_groups(targets));
    TF_DECLARE(arena, "ranks of groups", TF_SCRATCH, narrowing->ranks, tf_room_for_groups(targets));
    TF_DECLARE(arena, "active regions", TF_SCRATCH, narrowing->region_begin, regions + 1);
    TF_DECLARE(arena, "active entries", TF_SCRATCH, narrowing->entries, 2);
    TF_DECLARE_BYTES(arena, "selection workspace", TF_SCRATCH, selection->workspace,
                     selection->workspace_bytes);
    TF_DECLARE_BYTES(arena, "narrowing workspace", TF_SCRATCH, narrowing->workspace,
                     narrowing->workspace_bytes);
}

static tf_status declare_for_ranks(tf_solver *solver, size_t regions, tf_arena *arena, tf_error *error)
{
    const tf_solver_options *options = &solver->options;
    tf_gravity *gravity = &solver->gravity;
    const size_t n = options->max_sources;
    if (options->max_points > 0)
        return TF_REFUSE(error, "forces at other points than the sources take one rank");
    TF_DECLARE(arena, "local forces", TF_SCRATCH, gravity->sum.local, n);
    TF_DECLARE(arena, "remote forces", TF_SCRATCH, gravity->sum.remote, n);

    if (options->method == TF_CHECKED_WALK)
        TF_DECLARE(arena, "remote error estimates", TF_SCRATCH, gravity->sum.remote_estimates, n);
    TF_TRY(tf_direct_remote_declare(gravity, arena, error));
    return tf_let_declare(&gravity->let, options->max_sources, (uint32_t)regions, options->ranks, arena,
                          error);
}

/* A smooth system has a region for every 700 bodies, which lists some 400 cells. The walk gives more room to
 * one that needs it. */
static void declare_walk(tf_gravity *gravity, size_t targets, size_t most_regions, tf_arena *arena)
{
    const size_t regions = targets / 576 + TF_MIN(most_regions, 256);
    gravity->region_room = 448 * regions;
    TF_DECLARE(arena, "regions", TF_SCRATCH, gravity->regions, regions);
    TF_DECLARE(arena, "regions' cells", TF_SCRATCH, gravity->region_cells, gravity->region_room);
    TF_DECLARE(arena, "deferred parts", TF_SCRATCH, gravity->deferred,
               tf_room_for_deferred(targets, tf_room_for_groups(targets)));
    TF_DECLARE(arena, "walk report", TF_SCRATCH, gravity->report, 1);
}

static tf_status declare_for_box(tf_solver *solver, size_t targets, tf_arena *arena, tf_error *error)
{
    const tf_solver_options *options = &solver->options;
    tf_periodic *periodic = &solver->gravity.periodic;
    const bool has_mesh = options->method != TF_DIRECT_SUM;
    if (has_mesh && options->store)
        tf_store_add(options->store, (tf_column){{TF_MESH_COLUMN}, TF_FLOAT32, 4, &periodic->of_row});
    else if (has_mesh)
        TF_DECLARE(arena, "mesh forces", TF_LASTING, periodic->of_row, targets);
    return tf_periodic_declare(periodic, has_mesh ? mesh_cells(options) : 0, options->law.box,
                               options->max_sources, TF_MAX(options->ranks, 1), arena, error);
}

tf_status tf_solver_declare_forces(tf_solver *solver, tf_arena *arena, tf_error *error)
{
    const tf_solver_options *options = &solver->options;
    tf_gravity *gravity = &solver->gravity;
    const size_t targets = TF_MAX(options->max_sources, options->max_points),
                 regions = tf_room_for_regions((uint32_t)targets, options->key_range),
                 batch = options->key_range ? TF_DIRECT_BATCH : TF_MIN(targets, TF_DIRECT_BATCH);
    solver->arena = arena;
    if (options->store && options->method != TF_DIRECT_SUM)
        tf_store_add(options->store, (tf_column){{TF_SCALES_COLUMN}, TF_UINT16, 2, &gravity->scales});
    else if (options->method != TF_DIRECT_SUM)
        TF_DECLARE(arena, "force scales", options->use == TF_FOR_ONE_CALL ? TF_SCRATCH : TF_LASTING,
                   gravity->scales, targets);
    gravity->row_room = (uint32_t)TF_MAX(batch, targets / 64);
    TF_DECLARE(arena, "chosen rows", TF_SCRATCH, gravity->rows, gravity->row_room);
    TF_DECLARE(arena, "direct batch", TF_SCRATCH, gravity->batch, batch);
    gravity->workspace_bytes =
        TF_MAX(tf_walk_workspace_bytes(targets), batch * TF_DIRECT_SLICES * sizeof(tf_force));
    TF_DECLARE_BYTES(arena, "gravity workspace", TF_SCRATCH, gravity->workspace, gravity->workspace_bytes);
    declare_walk(gravity, targets, regions, arena);
    TF_DECLARE(arena, "first broken row", TF_SCRATCH, gravity->first_broken, 1);
    if (options->use == TF_FOR_MANY_PASSES)
        declare_selection(gravity, targets, regions, arena);
    solver->point_tree.has_softenings = options->has_softenings;
    solver->point_tree.use = TF_FOR_ONE_CALL;
    if (options->max_points > 0)
        tf_octree_declare(&solver->point_tree, options->max_points, arena);
    if (options->key_range)
        TF_TRY(declare_for_ranks(solver, regions, arena, error));
    if (options->law.box > 0)
        TF_TRY(declare_for_box(solver, targets, arena, error));
    if (options->method != TF_CHECKED_WALK)
        return TF_OK;
    TF_DECLARE(arena, "error estimates", TF_SCRATCH, gravity->estimates, targets);
    TF_DECLARE(arena, "histograms of estimates", TF_SCRATCH, gravity->histograms,
               (size_t)TF_MAX(options->populations, 1) * TF_ESTIMATE_BINS);
    return options->populations > 0
               ? tf_accuracy_open(&solver->accuracy, options->population_sizes, options->populations, error)
               : TF_OK;
}

void tf_solver_free(tf_solver *solver)
{
    free(solver->gravity.round);
    tf_periodic_free(&solver->gravity.periodic);
    tf_let_free(&solver->gravity.let);
    tf_accuracy_free(&solver->accuracy);
}

void tf_solver_set_sources(tf_solver *solver, tf_body_set sources)
{
    solver->gravity.sources = sources;
}

static void set_bodies(tf_tree *tree, const tf_body_set *set, double mass)
{
    tree->rows = set->bodies;
    tree->row_softenings = set->softenings;
    tree->count = set->count;
    tree->classes = set->classes;
    tree->mass_unit = mass > 0 ? mass : 1;
}

static tf_status build_on_copy(tf_octree *octree, tf_arena *arena, tf_error *error)
{
    TF_TRY(tf_octree_divide(octree, arena, error));
    return tf_octree_refresh(octree, arena->device, error);
}

/* Columns may change their addresses as they are sorted. */
static tf_status build_in_place(tf_solver *solver, tf_error *error)
{
    tf_store *store = solver->options.store;
    tf_octree *octree = &solver->octree;
    octree->tree.indices = store->indices;
    tf_octree_borrow(octree, tf_column_data(tf_spare_column(store)));
    TF_TRY(tf_octree_divide(octree, solver->arena, error));
    TF_TRY(tf_store_permute(store, octree->tree.order, error));
    octree->tree.bodies = tf_column_data(tf_find_column(&store->columns, "bodies"));
    solver->gravity.sources.bodies = octree->tree.bodies;
    if (octree->has_softenings)
        solver->gravity.sources.softenings = octree->tree.softenings =
            tf_column_data(tf_find_column(&store->columns, TF_SOFTENING_COLUMN));
    return tf_octree_refresh(octree, solver->arena->device, error);
}

bool tf_solver_has_few_bodies(const tf_solver *solver)
{
    const tf_solver_options *options = &solver->options;
    return options->method == TF_CHECKED_WALK && options->accuracy > 0 && !options->key_range &&
           options->law.box == 0 &&
           TF_MAX(options->max_sources, options->max_points) <= solver->arena->device->few_bodies;
}

tf_status tf_solver_build(tf_solver *solver, double mass, tf_error *error)
{
    set_bodies(&solver->octree.tree, &solver->gravity.sources, mass);
    if (tf_solver_has_few_bodies(solver))
        return TF_OK;
    return solver->octree.is_in_place ? build_in_place(solver, error)
                                      : build_on_copy(&solver->octree, solver->arena, error);
}

tf_status tf_solver_refresh(tf_solver *solver, tf_error *error)
{
    return tf_solver_has_few_bodies(solver)
               ? TF_OK
               : tf_octree_refresh(&solver->octree, solver->arena->device, error);
}

/* Tolerances that were found for other targets mean nothing for these. */
static tf_status restart_accuracy(tf_solver *solver, tf_error *error)
{
    int64_t targets = solver->gravity.targets.count;
    tf_accuracy_free(&solver->accuracy);
    solver->accuracy = (tf_accuracy){0};
    TF_TRY(tf_comm_allreduce(solver->gravity.device->comm, TF_SUM, &targets, 1, error));
    return tf_accuracy_open(&solver->accuracy, &targets, 1, error);
}

static bool is_softened(const tf_softening_classes *classes)
{
    bool all = true;
    for (int s = 0; s < classes->count; s++)
        all = all && classes->softening[s] > 0;
    return all;
}

/* The least acceleration is a twentieth of a mean neighbour's pull. */
static tf_gravity_law law_in_use(const tf_solver *solver)
{
    tf_gravity_law law = solver->options.law;
    if (law.box == 0)
        return law;
    law.shape = TF_SHORT_SPLINE_KERNEL;
    law.per_box = 1 / law.box;
    law.least_acceleration = 0.05 * law.G * solver->octree.tree.mass_unit * law.per_box * law.per_box /
                             cbrt((double)solver->options.total_sources);
    return law;
}

tf_status tf_solver_evaluate(tf_solver *solver, const tf_force_request *request, tf_error *error)
{
    const tf_solver_options *options = &solver->options;
    tf_gravity *gravity = &solver->gravity;
    gravity->arena = solver->arena;
    gravity->device = solver->arena->device;
    gravity->law = law_in_use(solver);
    gravity->key_range = options->key_range;
    gravity->targets = request->points ? *request->points : gravity->sources;
    gravity->source_tree = &solver->octree;
    gravity->target_tree = request->points ? &solver->point_tree : &solver->octree;
    gravity->force = request->force;
    gravity->activity = request->activity;
    gravity->idle = request->idle;
    gravity->active_rows = request->active_rows;
    gravity->populations.of_row = request->populations;
    const bool is_empty = !options->key_range && (gravity->sources.count == 0 || gravity->targets.count == 0);
    if (options->method == TF_DIRECT_SUM || is_empty)
        return tf_gravity_direct(gravity, error);
    if (request->is_first && options->method == TF_CHECKED_WALK && options->populations == 0)
        TF_TRY(restart_accuracy(solver, error));
    solver->accuracy.max_error = options->accuracy;
    solver->accuracy.angle = options->theta;
    if (tf_solver_has_few_bodies(solver))
        return tf_gravity_sum_few(gravity, options->accuracy,
                                  !request->may_skip_check || !is_softened(&gravity->sources.classes), error);
    /* A GPU's float64 is quick enough, and one rank's part of a force does not show how much will cancel. */
    const bool checks_in_float32 =
        gravity->device->backend == TF_BACKEND_CPU && !options->key_range && options->law.box == 0;
    gravity->sample_round_off = checks_in_float32 ? (float)(0.05 * options->accuracy) : 0;
    if (request->points) { /* their tree only divides them into compact groups */
        set_bodies(&solver->point_tree.tree, request->points, 1);
        TF_TRY(build_on_copy(&solver->point_tree, solver->arena, error));
    }
    if (options->law.box > 0 && gravity->periodic.reach == 0)
        gravity->periodic.reach = first_reach(options);
    if (options->law.box > 0 && request->activity.lowest == 0)
        TF_TRY(tf_solve_mesh(gravity, error));
    if (options->method == TF_PLAIN_WALK)
        return tf_walk_tree(gravity, options->opening, error);
    return tf_accuracy_walk(&solver->accuracy, gravity, request->is_first, error);
}

tf_status tf_solver_measure(tf_solver *solver, uint64_t seed, tf_error *error)
{
    /* A calibration's sample would flatter the forces that were fitted to it. The seeds of checks count up
     * from 0, and these down. */
    TF_TRY(tf_error_sample_draw(&solver->accuracy.sample, &solver->gravity, TF_FULL_SAMPLE, ~seed, error));
    return tf_error_sample_compare(&solver->accuracy.sample, &solver->gravity, error);
}
