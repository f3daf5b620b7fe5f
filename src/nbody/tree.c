/* The tree stage: builds the octree anew, or refreshes it for a pass that has few active bodies. */
#include "src/nbody/nbody.h"

/* A refresh takes a third of the time of a build, or less. Cells spread with every pass, most of all those of
 * the bodies on the shortest steps, and a signal waits for the next build. */
enum { MAX_REFRESHES = 32, BODIES_PER_ACTIVE = 8 };

typedef struct tree {
    bool is_built;
    int refreshes;   /* since the last build */
    int64_t targets; /* of those passes */
} tree;

static tf_status configure(tf_stage *stage, tf_run *run, tf_error *error)
{
    ((tf_nbody *)run->state)->builds_trees = true;
    return TF_OK;
}

static tf_status plan(tf_stage *stage, tf_run *run, tf_error *error)
{
    tf_nbody *nbody = run->state;
    nbody->octree.use = tf_has_levels(&nbody->levels) ? TF_FOR_MANY_PASSES : TF_FOR_ONE_PASS;
    nbody->octree.key_range = tf_key_range_of(run);
    tf_octree_declare(&nbody->octree, (uint32_t)run->rows.capacity, &run->arena);
    return TF_OK;
}

static bool carries_over(const tf_stage *stage, const tf_run *run)
{
    const tree *self = stage->section.values;
    const tf_nbody *nbody = run->state;
    const int64_t tick = run->clock.tick, next = tick + tf_levels_stride(&nbody->levels);
    return self->is_built && tick > 0 && self->refreshes < MAX_REFRESHES &&
           self->targets + nbody->total - tf_idle_at(&nbody->levels, next) < nbody->total / BODIES_PER_ACTIVE;
}

static tf_status begin_step(tf_stage *stage, tf_run *run, tf_error *error)
{
    ((tf_nbody *)run->state)->keeps_tree = carries_over(stage, run);
    return TF_OK;
}

static tf_status step(tf_stage *stage, tf_run *run, tf_error *error)
{
    tree *self = stage->section.values;
    tf_nbody *nbody = run->state;
    tf_octree *octree = &nbody->octree;
    if (nbody->keeps_tree) {
        self->refreshes++;
        self->targets += nbody->total - tf_idle_at(&nbody->levels, run->clock.tick);
        return tf_octree_refresh(octree, run->device, error);
    }
    *self = (tree){.is_built = true};
    octree->tree.count = nbody->count;
    octree->tree.rows = nbody->bodies;
    octree->tree.classes = nbody->classes;
    octree->tree.mass_unit = nbody->mass > 0 ? nbody->mass : 1;
    return tf_octree_build(octree, &run->arena, error);
}

const tf_stage_kind tf_tree_stage = {
    .name = "tree",
    .help = "Sorts the bodies into an octree and sums its cells' moments. Under block steps, a pass with few "
            "active bodies only sums them anew.",
    .size = sizeof(tree),
    .reads = {TF_USE_BODIES},
    .writes = {TF_USE_TREE},
    .configure = configure,
    .plan = plan,
    .begin_step = begin_step,
    .step = step,
    .carries_over = carries_over,
};
