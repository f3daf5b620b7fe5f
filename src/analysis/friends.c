#include "src/analysis/friends.h"

#include <stdlib.h>

#include "kernels/physics/mesh/friends.h"

void tf_friends_declare(tf_friend_finder *finder, uint32_t bodies, double box, tf_arena *arena)
{
    finder->arena = arena;
    finder->octree = (tf_octree){.use = TF_FOR_ONE_CALL, .side = box};
    tf_octree_declare(&finder->octree, bodies, arena);
    TF_DECLARE(arena, "bodies to link", TF_SCRATCH, finder->bodies, bodies);
    TF_DECLARE(arena, "their groups", TF_SCRATCH, finder->roots, bodies);
}

tf_status tf_link_all_friends(tf_friend_finder *finder, tf_particles bodies, double length, tf_error *error)
{
    tf_device *device = finder->arena->device;
    tf_tree *tree = &finder->octree.tree;
    tree->rows = finder->bodies;
    tree->classes = (tf_softening_classes){1, {0, tree->count}};
    tree->mass_unit = 1;
    TF_TRY(tf_upload(device, finder->bodies, bodies.bodies, bodies.count * sizeof(tf_body), error));
    TF_TRY(tf_octree_divide(&finder->octree, finder->arena, error));
    TF_TRY(tf_octree_refresh(&finder->octree, device, error));
    if (tree->counts.depth > TF_MAX_LINKING_DEPTH)
        return TF_FAIL(error, "the bodies' tree has %u levels, and friends are found in up to %d",
                       tree->counts.depth, TF_MAX_LINKING_DEPTH);
    const tf_linking work = {*tree, finder->octree.side, length, (uint32_t *)tree->keys, finder->roots};
    return device->kernels->link_friends(device, &work, error);
}

/* Until the groups are summed, `offset` is the row of the first body. */
static int largest_first(const void *a, const void *b)
{
    const tf_group *x = a, *y = b;
    return x->bodies != y->bodies ? (x->bodies < y->bodies) - (x->bodies > y->bodies)
                                  : (x->offset > y->offset) - (x->offset < y->offset);
}

/* Leaves in `numbers`, for each root, that of its group from 1 on, or 0. */
static tf_status order_groups(tf_group_list *list, size_t bodies, const uint32_t *roots, size_t fewest,
                              uint32_t *numbers, tf_error *error)
{
    for (size_t row = 0; row < bodies; row++)
        list->count += ++numbers[roots[row]] == fewest;
    list->groups = calloc(list->count + 1, sizeof *list->groups);
    if (!list->groups)
        return TF_OUT_OF_MEMORY(error);
    for (size_t row = 0, found = 0; row < bodies; numbers[roots[row++]] = 0)
        if (numbers[roots[row]] >= fewest)
            list->groups[found++] = (tf_group){numbers[roots[row]], (double)row};
    qsort(list->groups, list->count, sizeof *list->groups, largest_first);
    for (size_t k = 0; k < list->count; k++) {
        tf_group *group = &list->groups[k];
        numbers[roots[(size_t)group->offset]] = (uint32_t)k + 1;
        group->offset = (double)list->members;
        list->members += (size_t)group->bodies;
        group->bodies = 0;
    }
    list->ids = malloc((list->members + 1) * sizeof *list->ids);
    return list->ids ? TF_OK : TF_OUT_OF_MEMORY(error);
}

/* The means are running ones, so that each body is taken at its image that is nearest to the centre so far.
 */
static void add_member(tf_group_list *list, tf_group *group, tf_particles bodies, size_t row, double box)
{
    const tf_body *body = &bodies.bodies[row];
    list->ids[(size_t)(group->offset + group->bodies++)] = bodies.ids[row];
    group->mass += body->mass;
    const double share = body->mass / group->mass;
    for (int a = 0; a < 3; a++) {
        const double apart = TF_NEAREST_IMAGE(body->position[a] - group->centre[a], box, 1 / box);
        group->centre[a] = tf_wrap(group->centre[a] + share * apart, box);
        group->velocity[a] += share * (bodies.velocities[3 * row + a] - group->velocity[a]);
    }
}

tf_status tf_list_friend_groups(tf_group_list *list, tf_particles bodies, const uint32_t *roots,
                                size_t fewest, double box, tf_error *error)
{
    uint32_t *numbers = calloc(bodies.count, sizeof *numbers);
    const tf_status status =
        numbers ? order_groups(list, bodies.count, roots, fewest, numbers, error) : TF_OUT_OF_MEMORY(error);
    for (size_t row = 0; status == TF_OK && row < bodies.count; row++)
        if (numbers[roots[row]] > 0)
            add_member(list, &list->groups[numbers[roots[row]] - 1], bodies, row, box);
    free(numbers);
    return status;
}

void tf_group_list_free(tf_group_list *list)
{
    free(list->groups);
    free(list->ids);
}
