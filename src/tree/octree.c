#include "src/tree/octree.h"

#include "kernels/physics/cell_motions.h"
#include "kernels/physics/gather.h"
#include "kernels/physics/split.h"

static void declare_copy(tf_tree *tree, tf_lifetime lasting, tf_arena *arena)
{
    const size_t n = tree->count;
    TF_DECLARE(arena, "tree bodies", lasting, tree->bodies, n);
    TF_DECLARE(arena, "keys", TF_SCRATCH, tree->keys, n);
    TF_DECLARE(arena, "spare keys", TF_SCRATCH, tree->spare_keys, n);
    TF_DECLARE(arena, "crowd boxes", TF_SCRATCH, tree->crowd_boxes, n / TF_MIN_LEAF_BODIES + 1);
    TF_DECLARE(arena, "spare order", TF_SCRATCH, tree->spare_order, n);
    TF_DECLARE(arena, "group marks", TF_SCRATCH, tree->marks, n + 1);
}

void tf_octree_borrow(tf_octree *octree, void *memory)
{
    tf_tree *tree = &octree->tree;
    const size_t n = tree->count;
    tree->keys = memory;
    tree->spare_keys = tree->keys + n;
    tree->crowd_boxes = (tf_box *)(tree->spare_keys + n);
    tree->spare_order = (uint32_t *)(tree->crowd_boxes + n / TF_MIN_LEAF_BODIES + 1);
    tree->marks = (uint8_t *)(tree->spare_order + n);
}

static bool has_sparse_passes(const tf_octree *octree)
{
    return octree->is_in_place && octree->use == TF_FOR_MANY_PASSES;
}

void tf_octree_declare(tf_octree *octree, uint32_t bodies, tf_arena *arena)
{
    tf_tree *tree = &octree->tree;
    const size_t n = bodies;
    const tf_lifetime lasting = octree->use == TF_FOR_ONE_CALL ? TF_SCRATCH : TF_LASTING;
    tree->count = bodies;
    /* A smooth system has 0.15 cells for each body with the larger leaves, and 0.23 with the smaller. */
    tree->cell_capacity = (uint32_t)(n * 4 / 25 + TF_MIN(n / 4, 1 << 18) + 64);
    tree->workspace_bytes = tf_tree_workspace_bytes(n);
    if (!octree->is_in_place)
        declare_copy(tree, lasting, arena);
    if (!octree->is_in_place && octree->has_softenings)
        TF_DECLARE(arena, "tree softenings", lasting, tree->softenings, n);
    TF_DECLARE(arena, "tree order", octree->is_in_place ? TF_SCRATCH : lasting, tree->order, n);
    TF_DECLARE(arena, "tree cells", lasting, tree->cells, tree->cell_capacity);
    TF_DECLARE(arena, "tree groups", lasting, tree->group_begin, tf_room_for_groups(n));
    TF_DECLARE(arena, "tree regions", lasting, tree->region_begin,
               tf_room_for_regions(bodies, octree->key_range) + 1);
    TF_DECLARE(arena, "tree spans", octree->use == TF_FOR_MANY_PASSES ? TF_LASTING : TF_SCRATCH, tree->spans,
               tree->cell_capacity);
    if (has_sparse_passes(octree)) {
        TF_DECLARE(arena, "cell motions", TF_LASTING, octree->motions, tree->cell_capacity);
        TF_DECLARE(arena, "cell levels", TF_LASTING, octree->deepest, tree->cell_capacity);
    }
    TF_DECLARE(arena, "tree report", TF_SCRATCH, tree->report, 1);
    TF_DECLARE_BYTES(arena, "tree workspace", TF_SCRATCH, tree->workspace, tree->workspace_bytes);
    if (octree->key_range) {
        TF_DECLARE(arena, "edge keys", TF_SCRATCH, octree->edge_keys, TF_MAX_EDGES);
        TF_DECLARE(arena, "edges", TF_SCRATCH, octree->edges, TF_MAX_EDGES);
    }
}

static tf_status begin_phase(const tf_octree *octree, tf_device *device, int phase, tf_error *error)
{
    return octree->first_timer > 0 ? tf_switch_timer(device, octree->first_timer + phase, error) : TF_OK;
}

static bool is_finite(const tf_box *box)
{
    return isfinite(box->high[0] - box->low[0]) && isfinite(box->high[1] - box->low[1]) &&
           isfinite(box->high[2] - box->low[2]);
}

/* Finds the bodies at which the boxes of the key range begin. Only the first round of keys is on the shared
 * grid, but later sorts keep those positions. */
static tf_status find_edges(const tf_octree *octree, tf_device *device, uint32_t *count, tf_error *error)
{
    const tf_tree *tree = &octree->tree;
    uint64_t keys[TF_MAX_EDGES];
    *count = tf_list_edges(octree->key_range, tree->classes.count, keys);
    const tf_key_search search = {tree->keys, octree->edge_keys, tree->count, *count, octree->edges};
    TF_TRY(tf_upload(device, octree->edge_keys, keys, *count * sizeof *keys, error));
    return device->kernels->find_keys(device, &search, error);
}

static tf_status mark_edges(tf_octree *octree, tf_device *device, uint32_t count, tf_error *error)
{
    const tf_edge_marking marking = {octree->edges, count, octree->tree.marks, octree->tree.report};
    TF_TRY(device->kernels->mark_edges(device, &marking, error));
    return tf_download(device, &octree->tree.counts, octree->tree.report, sizeof octree->tree.counts, error);
}

/* Stops early if the cells run out, or if the sort has left out too many bits. */
static tf_status make_cells(tf_octree *octree, tf_device *device, tf_error *error)
{
    const tf_kernels *kernels = device->kernels;
    const tf_tree *tree = &octree->tree;
    const tf_bounding bounding = {tree->rows, tree->count, &tree->report->box, tree->workspace,
                                  tree->workspace_bytes};
    const tf_sort sort = {tree->count,       tree->keys,      tree->spare_keys,      tree->order,
                          tree->spare_order, tree->workspace, tree->workspace_bytes, tree->low_bits};
    TF_TRY(begin_phase(octree, device, TF_SORTING, error));
    /* The report is downloaded whole, though only large trees have a core. */
    TF_TRY(tf_fill(device, tree->report, 0, sizeof *tree->report, error));
    TF_TRY(kernels->bound(device, &bounding, error));
    if (tree->has_core)
        TF_TRY(kernels->find_core(device, tree, error));
    TF_TRY(kernels->make_keys(device, tree, error));
    TF_TRY(kernels->plant_roots(device, tree, error));
    uint32_t edges = 0;
    for (int round = 0;; round++) {
        TF_TRY(kernels->sort(device, &sort, error));
        if (tree->indices)
            TF_TRY(kernels->order_ties(device, tree, error));
        if (round == 0 && octree->key_range)
            TF_TRY(find_edges(octree, device, &edges, error));
        TF_TRY(begin_phase(octree, device, TF_SPLITTING, error));
        TF_TRY(kernels->split(device, tree, error));
        TF_TRY(tf_download(device, &octree->tree.counts, tree->report, sizeof octree->tree.counts, error));
        if (!is_finite(&octree->tree.counts.box))
            return TF_FAIL(error, "the bodies' positions have left the range of float64");
        if (octree->tree.counts.crowded == 0 || octree->tree.counts.cells > tree->cell_capacity)
            return edges > 0 ? mark_edges(octree, device, edges, error) : TF_OK;
        TF_TRY(begin_phase(octree, device, TF_SORTING, error));
        TF_TRY(kernels->refine_keys(device, tree, error));
    }
}

/* Every split makes at least two children, so there are never two cells for each body. */
static tf_status make_room(tf_octree *octree, tf_arena *arena, tf_error *error)
{
    tf_tree *tree = &octree->tree;
    tree->cell_capacity =
        (uint32_t)TF_MIN((size_t)octree->tree.counts.cells * 5 / 4, 2 * (size_t)tree->count);
    TF_TRY(tf_arena_regrow(arena, &tree->cells, tree->cell_capacity * sizeof *tree->cells, error));
    if (has_sparse_passes(octree)) {
        TF_TRY(
            tf_arena_regrow(arena, &octree->motions, tree->cell_capacity * sizeof *octree->motions, error));
        TF_TRY(tf_arena_regrow(arena, &octree->deepest, tree->cell_capacity, error));
    }
    return tf_arena_regrow(arena, &tree->spans, tree->cell_capacity * sizeof *tree->spans, error);
}

tf_status tf_octree_divide(tf_octree *octree, tf_arena *arena, tf_error *error)
{
    tf_device *device = arena->device;
    const tf_kernels *kernels = device->kernels;
    const tf_tree *tree = &octree->tree;
    /* Few bodies in full groups would leave most of a GPU idle. */
    const bool is_small = device->backend == TF_BACKEND_CUDA && tree->count <= 1 << 17;
    octree->tree.group_bodies = is_small ? TF_GROUP_BODIES / 2 : TF_GROUP_BODIES;
    /* Tensor cores make pairs cheap beside the tests of cells. */
    octree->tree.leaf_bodies = device->has_tensor_cores ? TF_MAX_LEAF_BODIES : TF_MIN_LEAF_BODIES;
    octree->tree.max_regions = tf_room_for_regions(tree->count, octree->key_range);
    octree->tree.has_grid = octree->key_range || octree->side > 0;
    octree->tree.has_core = !tree->has_grid && tree->count >= TF_CORE_BODIES;
    octree->tree.grid = octree->key_range ? octree->key_range->grid
                                          : (tf_box){.high = {octree->side, octree->side, octree->side}};
    octree->tree.counts = (tf_tree_report){0};
    if (tree->count == 0)
        return TF_OK;
    /* A GPU's sort takes a pass for every eight bits, and few systems need the lowest. The tree is the same.
     */
    octree->tree.low_bits =
        device->backend == TF_BACKEND_CUDA && tree->indices && !octree->needs_all_bits ? 16 : 0;
    TF_TRY(make_cells(octree, device, error));
    if (tree->counts.unordered > 0) {
        octree->needs_all_bits = true;
        octree->tree.low_bits = 0;
        TF_TRY(make_cells(octree, device, error));
    }
    while (octree->tree.counts.cells > tree->cell_capacity) {
        TF_TRY(make_room(octree, arena, error));
        TF_TRY(make_cells(octree, device, error));
    }
    TF_TRY(tf_arena_reserve(arena, &tree->group_begin, (tree->counts.groups + 1) * sizeof *tree->group_begin,
                            error));
    TF_TRY(kernels->list_groups(device, tree, error));
    return begin_phase(octree, device, TF_SUMMING, error);
}

tf_status tf_octree_refresh(const tf_octree *octree, tf_device *device, tf_error *error)
{
    const tf_tree *tree = &octree->tree;
    if (tree->count == 0)
        return TF_OK;
    const tf_gather copies[] = {
        {tree->order, tree->count, sizeof(tf_body), tree->rows, tree->bodies},
        {tree->order, tree->count, sizeof(double), tree->row_softenings, tree->softenings}};
    for (int k = 0; !octree->is_in_place && k < 1 + octree->has_softenings; k++)
        TF_TRY(device->kernels->gather(device, &copies[k], error));
    return device->kernels->sum_moments(device, tree, error);
}

tf_status tf_octree_remeasure(const tf_octree *octree, tf_device *device, tf_lag *lag, tf_error *error)
{
    lag->motions = octree->motions;
    lag->deepest = octree->deepest;
    TF_TRY(device->kernels->remeasure(device, &(tf_remeasuring){octree->tree, *lag}, error));
    lag->outdated_from = TF_MAX_LEVELS;
    return TF_OK;
}

tf_sources tf_octree_sources(const tf_octree *octree)
{
    const tf_tree *tree = &octree->tree;
    return (tf_sources){.bodies = tree->bodies,
                        .classes = tree->classes,
                        .softenings = tree->softenings,
                        .cells = tree->cells,
                        .depth = octree->tree.counts.depth,
                        .mass_unit = tree->mass_unit,
                        .point_length = tree->has_grid ? 0x1p-22 * tf_longest_side(&tree->grid) : 0};
}

tf_targets tf_octree_targets(const tf_octree *octree)
{
    const tf_tree *tree = &octree->tree;
    return (tf_targets){.bodies = tree->bodies,
                        .classes = tree->classes,
                        .softenings = tree->softenings,
                        .count = tree->count,
                        .group_begin = tree->group_begin,
                        .region_begin = tree->region_begin,
                        .groups = octree->tree.counts.groups,
                        .regions = TF_MIN(octree->tree.counts.regions, tree->max_regions),
                        .row = octree->is_in_place ? NULL : tree->order};
}
