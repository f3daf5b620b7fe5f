/* The tree stage: builds the octree anew in every step. */
#include "src/nbody/nbody.h"

static tf_status plan(tf_stage *stage, tf_run *run, tf_error *error)
{
    tf_nbody *nbody = run->state;
    tf_octree_declare(&nbody->octree, nbody->count, &run->arena);
    return TF_OK;
}

static tf_status step(tf_stage *stage, tf_run *run, tf_error *error)
{
    tf_nbody *nbody = run->state;
    tf_tree *tree = &nbody->octree.tree;
    tree->rows = nbody->bodies;
    tree->species = nbody->species;
    tree->mass_unit = nbody->mass > 0 ? nbody->mass : 1;
    return tf_octree_build(&nbody->octree, &run->arena, error);
}

const tf_stage_kind tf_tree_stage = {
    .name = "tree",
    .help = "Sorts the bodies into an octree and sums its cells' moments, in every step.",
    .reads = {TF_USE_BODIES},
    .writes = {TF_USE_TREE},
    .plan = plan,
    .step = step,
};
