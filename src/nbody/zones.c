/* Finer zones bring fewer needless cells, but take longer to send and to test. */
#include "src/nbody/zones.h"

#include <stdlib.h>

enum { USUAL_LEAVES = 128, STRICT_ATTEMPTS = 4 };

/* What one zone without smaller ones may hold. */
typedef struct limits {
    uint32_t regions;
    double contrast;               /* between their pulls */
    const tf_territory *territory; /* one of its boxes; NULL if only the number counts */
} limits;

tf_status tf_zoning_declare(tf_zoning *zoning, uint32_t most_regions, tf_arena *arena, tf_error *error)
{
    const size_t n = (size_t)most_regions + 1;
    TF_DECLARE(arena, "surveyed regions", TF_SCRATCH, zoning->surveyed, n);
    zoning->regions = malloc(n * sizeof *zoning->regions);
    zoning->zones = calloc(2 * n + TF_MAX_ZONES, sizeof *zoning->zones);
    zoning->keys = malloc(n * sizeof *zoning->keys);
    return zoning->regions && zoning->zones && zoning->keys ? TF_OK : TF_OUT_OF_MEMORY(error);
}

void tf_zoning_free(tf_zoning *zoning)
{
    free(zoning->regions);
    free(zoning->zones);
    free(zoning->keys);
}

static uint64_t key_of(const tf_zone *region, const tf_box *grid)
{
    tf_body middle = {{0}};
    for (int a = 0; a < 3; a++)
        middle.position[a] = 0.5 * region->box.low[a] + 0.5 * region->box.high[a];
    return region->species * TF_KEY_END + tf_morton_key(&middle, grid, TF_KEY_LEVELS);
}

/* Where the keys pass from one half of a box to the other. Bodies that have drifted can make that happen at
 * several places, so the search goes outwards from the middle. */
static uint32_t widest_step(const uint64_t *keys, uint32_t first, uint32_t end)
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

/* Adds the zone of some regions, and those within it. Returns their hardest pull. */
static double add_zone(tf_zoning *zoning, const limits *most, uint32_t first, uint32_t end)
{
    const uint32_t own = zoning->count++;
    tf_zone *zone = &zoning->zones[own];
    *zone = zoning->regions[first];
    double hardest = zone->pull;
    if (end - first > 1) {
        const uint32_t cut = widest_step(zoning->keys, first, end);
        const double hardest_below = add_zone(zoning, most, first, cut),
                     hardest_above = add_zone(zoning, most, cut, end);
        const tf_zone *below = zone + 1, *above = &zoning->zones[below->next];
        *zone = (tf_zone){tf_join_boxes(below->box, above->box), TF_MIN(below->pull, above->pull)};
        hardest = TF_MAX(hardest_below, hardest_above);
    }
    if (end - first <= most->regions &&
        (!most->territory || (hardest <= most->contrast * zone->pull &&
                              tf_share_a_box(most->territory, zoning->keys[first], zoning->keys[end - 1]))))
        zoning->count = own + 1;
    zone->next = zoning->count;
    return hardest;
}

tf_status tf_draw_zones(tf_zoning *zoning, tf_device *device, const tf_walk *walk,
                        const tf_territory *territory, tf_error *error)
{
    zoning->count = 0;
    if (walk->targets.count == 0)
        return TF_OK;
    uint32_t regions = walk->targets.regions + 1;
    TF_TRY(
        tf_sharing_of(device)->survey_regions(device, &(tf_region_survey){*walk, zoning->surveyed}, error));
    TF_TRY(tf_download(device, zoning->regions, zoning->surveyed, regions * sizeof *zoning->regions, error));
    regions -= zoning->regions[regions - 1].box.low[0] > zoning->regions[regions - 1].box.high[0];
    for (uint32_t k = 0; k < regions; k++)
        zoning->keys[k] = key_of(&zoning->regions[k], &territory->grid);
    limits most = {regions / USUAL_LEAVES + 1, 4, territory};
    for (int attempt = 1; zoning->count == 0 || zoning->count > TF_MAX_ZONES; attempt++) {
        zoning->count = 0;
        add_zone(zoning, &most, 0, regions);
        most = (limits){2 * most.regions, 4 * most.contrast, attempt < STRICT_ATTEMPTS ? territory : NULL};
    }
    return TF_OK;
}
