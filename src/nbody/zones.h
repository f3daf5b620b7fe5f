/* Describes a walk's targets to other ranks, as a small binary tree of boxes. */
#ifndef TF_NBODY_ZONES_H
#define TF_NBODY_ZONES_H

#include "src/nbody/octree.h"

enum { TF_MAX_ZONES = 1024 };

/* Starts as {0}. */
typedef struct tf_zoning {
    tf_zone *surveyed; /* scratch */
    tf_zone *regions, *zones;
    uint64_t *keys; /* of the regions */
    uint32_t count; /* of the zones: 0 without targets */
} tf_zoning;

TF_STATUS tf_zoning_declare(tf_zoning *zoning, uint32_t most_regions, tf_arena *arena, tf_error *error);
void tf_zoning_free(tf_zoning *zoning);

TF_STATUS tf_draw_zones(tf_zoning *zoning, tf_device *device, const tf_walk *walk,
                        const tf_territory *territory, tf_error *error);

#endif
