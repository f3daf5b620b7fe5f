/* Describes a walk's targets to other ranks, as a small binary tree of boxes. */
/* Finer boxes bring fewer needless cells, but take longer to send and to test. */
#include "src/gravity/let.h"

#include <stdlib.h>

enum { USUAL_LEAVES = 128, STRICT_ATTEMPTS = 4 };

/* What a leaf of the tree of boxes may hold. */
typedef struct limits {
    uint32_t regions;
    double contrast;               /* between their least accelerations */
    const tf_key_range *key_range; /* one of its boxes; NULL if only the number counts */
} limits;

tf_status tf_let_boxes_declare(tf_let_boxes *set, uint32_t max_regions, tf_arena *arena, tf_error *error)
{
    const size_t n = (size_t)max_regions + 1;
    TF_DECLARE(arena, "surveyed regions", TF_SCRATCH, set->on_device, n);
    set->regions = malloc(n * sizeof *set->regions);
    set->boxes = calloc(2 * n + TF_MAX_LET_BOXES, sizeof *set->boxes);
    set->keys = malloc(n * sizeof *set->keys);
    return set->regions && set->boxes && set->keys ? TF_OK : TF_OUT_OF_MEMORY(error);
}

void tf_let_boxes_free(tf_let_boxes *set)
{
    free(set->regions);
    free(set->boxes);
    free(set->keys);
}

static uint64_t key_of(const tf_let_box *region, const tf_box *grid)
{
    tf_body middle = {{0}};
    for (int a = 0; a < 3; a++)
        middle.position[a] = 0.5 * region->box.low[a] + 0.5 * region->box.high[a];
    return region->branch * TF_KEY_END + tf_morton_key(&middle, grid, TF_KEY_LEVELS);
}

/* Where the keys pass from one half of a box to the other. Bodies that have drifted can make that happen at
 * several points, so the search goes outwards from the middle. */
static uint32_t find_split(const uint64_t *keys, uint32_t first, uint32_t end)
{
    const uint32_t middle = first + (end - first) / 2;
    uint32_t best = middle;
    uint64_t widest = 0;
    for (uint32_t tried = 0; tried < end - first - 1; tried++) {
        const uint32_t k = tried % 2 ? middle + (tried + 1) / 2 : middle - tried / 2;
        if ((keys[k - 1] ^ keys[k]) > widest) {
            widest = tf_differing_tail(keys[k - 1], keys[k]);
            best = k;
        }
    }
    return best;
}

/* Adds the box of some regions, and those within it. Returns their largest min_acceleration. */
static double add_box(tf_let_boxes *set, const limits *most, uint32_t first, uint32_t end)
{
    const uint32_t own = set->count++;
    tf_let_box *node = &set->boxes[own];
    *node = set->regions[first];
    double largest = node->min_acceleration;
    if (end - first > 1) {
        const uint32_t cut = find_split(set->keys, first, end);
        const double below_largest = add_box(set, most, first, cut),
                     above_largest = add_box(set, most, cut, end);
        const tf_let_box *below = node + 1, *above = &set->boxes[below->next];
        *node = (tf_let_box){tf_join_boxes(below->box, above->box),
                             TF_MIN(below->min_acceleration, above->min_acceleration),
                             .softening = {TF_MIN(below->softening.least, above->softening.least),
                                           TF_MAX(below->softening.most, above->softening.most)}};
        largest = TF_MAX(below_largest, above_largest);
    }
    if (end - first <= most->regions &&
        (!most->key_range || (largest <= most->contrast * node->min_acceleration &&
                              tf_share_a_box(most->key_range, set->keys[first], set->keys[end - 1]))))
        set->count = own + 1;
    node->next = set->count;
    return largest;
}

tf_status tf_make_let_boxes(tf_let_boxes *set, tf_device *device, const tf_walk *walk,
                            const tf_key_range *key_range, tf_error *error)
{
    set->count = 0;
    if (walk->targets.count == 0)
        return TF_OK;
    uint32_t regions = walk->targets.regions + 1;
    TF_TRY(device->kernels->bound_regions(device, &(tf_region_bounds){*walk, set->on_device}, error));
    TF_TRY(tf_download(device, set->regions, set->on_device, regions * sizeof *set->regions, error));
    regions -= set->regions[regions - 1].box.low[0] > set->regions[regions - 1].box.high[0];
    for (uint32_t k = 0; k < regions; k++)
        set->keys[k] = key_of(&set->regions[k], &key_range->grid);
    limits most = {regions / USUAL_LEAVES + 1, 4, key_range};
    for (int attempt = 1; set->count == 0 || set->count > TF_MAX_LET_BOXES; attempt++) {
        set->count = 0;
        add_box(set, &most, 0, regions);
        most = (limits){2 * most.regions, 4 * most.contrast, attempt < STRICT_ATTEMPTS ? key_range : NULL};
    }
    return TF_OK;
}
