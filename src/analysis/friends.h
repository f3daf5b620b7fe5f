/* Groups of friends of friends in a periodic box, on one rank. The device links them, and the host lists
 * them. */
#ifndef TF_ANALYSIS_FRIENDS_H
#define TF_ANALYSIS_FRIENDS_H

#include "src/particles/view.h"
#include "src/tree/octree.h"

/* Starts as {0}, and must not move. All of its memory is scratch. */
typedef struct tf_friend_finder {
    tf_arena *arena;
    tf_octree octree;
    tf_body *bodies;
    uint32_t *roots;
} tf_friend_finder;

void tf_friends_declare(tf_friend_finder *finder, uint32_t bodies, double box, tf_arena *arena);

/* Leaves in `roots` a number below their count for each of the bodies, which is the same for those of a
 * group. */
TF_STATUS tf_link_all_friends(tf_friend_finder *finder, tf_particles bodies, double length, tf_error *error);

/* The centre and the velocity are those of the mass. */
typedef struct tf_group {
    double bodies, offset; /* the second is the sum of the first over the groups before */
    double mass, centre[3], velocity[3];
} tf_group;

/* The largest first; of two that are as large, the one whose first body comes first. Starts as {0}. */
typedef struct tf_group_list {
    size_t count, members;
    tf_group *groups;
    int64_t *ids; /* of the members, group by group */
} tf_group_list;

/* For each body, at most. */
enum { TF_GROUP_LIST_BYTES = 16 };

TF_STATUS tf_list_friend_groups(tf_group_list *list, tf_particles bodies, const uint32_t *roots,
                                size_t fewest, double box, tf_error *error);
void tf_group_list_free(tf_group_list *list);

#endif
