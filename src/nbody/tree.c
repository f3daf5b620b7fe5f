/* The tree stage: builds the octree anew, or refreshes it for a pass that has few active bodies. */
#include "src/nbody/nbody.h"

/* A refresh takes a third of the time of a build, or less. But cells spread with every pass, and stop
 * requests and checkpoints wait for the next build. */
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
    tf_solver_declare_tree(&((tf_nbody *)run->state)->solver, &run->arena);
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
    if (nbody->keeps_tree) {
        self->refreshes++;
        self->targets += nbody->total - tf_idle_at(&nbody->levels, run->clock.tick);
        return tf_solver_refresh(&nbody->solver, error);
    }
    *self = (tree){.is_built = true};
    tf_solver_set_sources(&nbody->solver, tf_sources_of(run));
    TF_TRY(tf_solver_build(&nbody->solver, nbody->mass, error));
    /* The build has spoilt the forces. Idle bodies need none, but checkpoints hold theirs. */
    return run->store.is_sortable && tf_idle_at(&nbody->levels, run->clock.tick) > 0
               ? tf_fill(run->device, nbody->force, 0, nbody->count * sizeof *nbody->force, error)
               : TF_OK;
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
