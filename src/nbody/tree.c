/* The tree stage: builds the octree anew, or keeps it for a pass that has few active bodies. */
#include "src/nbody/nbody.h"

static tf_status configure(tf_stage *stage, tf_run *run, tf_error *error)
{
    tf_nbody *nbody = run->state;
    nbody->builds_trees = nbody->passes.has_tree = true;
    return TF_OK;
}

static tf_status plan(tf_stage *stage, tf_run *run, tf_error *error)
{
    tf_solver_declare_tree(&((tf_nbody *)run->state)->solver, &run->arena);
    return TF_OK;
}

/* The cells on the paths to a few bodies are sooner opened by a few targets than measured, level after level.
 */
static tf_status remeasure(const tf_run *run, tf_error *error)
{
    enum { FEW_PATHS = 512, FEW_VISITS = 1 << 15 };
    tf_nbody *nbody = run->state;
    tf_lag *lag = &nbody->passes.lag;
    int64_t paths = 0;
    for (int level = lag->outdated_from; level < TF_MAX_LEVELS; level++)
        paths += nbody->levels.bodies[level];
    return lag->outdated_from > 0 && paths <= FEW_PATHS && paths * nbody->passes.active.count <= FEW_VISITS
               ? TF_OK
               : tf_octree_remeasure(&nbody->solver.octree, run->device, lag, error);
}

static tf_status step(tf_stage *stage, tf_run *run, tf_error *error)
{
    tf_nbody *nbody = run->state;
    if (nbody->passes.kind == TF_SPARSE_PASS)
        return remeasure(run, error);
    if (nbody->passes.kind == TF_REFRESH_PASS)
        return tf_solver_refresh(&nbody->solver, error);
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
    .reads = {TF_USE_BODIES},
    .writes = {TF_USE_TREE},
    .configure = configure,
    .plan = plan,
    .step = step,
};
