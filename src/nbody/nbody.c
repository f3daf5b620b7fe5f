#include "src/nbody/nbody.h"

extern const tf_stage_kind tf_init_stage, tf_tree_stage, tf_force_stage, tf_integrate_stage,
    tf_diagnose_stage, tf_write_stage;

static const tf_stage_kind *const stages[] = {
    &tf_init_stage,  &tf_tree_stage, &tf_force_stage, &tf_integrate_stage, &tf_diagnose_stage,
    &tf_write_stage, NULL,
};

/* Rows and cells are numbered in 32 bits. The margin keeps strided loops from wrapping. */
#define MAX_BODIES 2e9

static bool has_stage(tf_pipeline *pipeline, const tf_stage_kind *kind)
{
    TF_EACH_STAGE (stage, pipeline)
        if (stage->kind == kind)
            return true;
    return false;
}

static tf_status plan(tf_run *run, tf_error *error)
{
    tf_nbody *nbody = run->state;
    TF_KEEP_ARRAY(run, "model", "count_of_type", nbody->count_of_type);
    TF_KEEP(run, "model", "mass", nbody->mass);
    double count = 0;
    for (int type = 0; type < TF_TYPES; type++)
        count += (double)nbody->count_of_type[type];
    if (count > MAX_BODIES)
        return TF_REFUSE(error,
                         "%s: the run is too large: it has %.0f bodies, and one device takes at most %.0f",
                         run->pipeline->path, count, MAX_BODIES);
    const size_t n = (size_t)count;
    nbody->count = (uint32_t)n;
    nbody->species = (tf_species){.count = 1, .begin = {0, nbody->count}};
    TF_DECLARE_STATE(&run->arena, "bodies", nbody->bodies, TF_FLOAT64, n, 4);
    TF_DECLARE_STATE(&run->arena, "velocities", nbody->velocities, TF_FLOAT64, n, 3);
    TF_DECLARE_STATE(&run->arena, "ids", nbody->ids, TF_INT64, n, 1);
    run->loading_bytes = run->checkpoints.is_resuming ? 0 : tf_assembly_bytes(n);

    if (run->clock.steps > 0 && !has_stage(run->pipeline, &tf_integrate_stage))
        tf_say(&run->log, TF_WARNING, "there is no integrate stage, so nothing will move");
    if (!has_stage(run->pipeline, &tf_write_stage))
        tf_say(&run->log, TF_WARNING, "there is no write stage, so there will be no snapshots");
    return TF_OK;
}

static tf_status loaded(tf_run *run, tf_error *error)
{
    tf_nbody *nbody = run->state;
    tf_device *device = run->device;
    TF_TRY(tf_assembly_sort(&nbody->assembly, error));
    const tf_particles all = nbody->assembly.all;
    for (size_t row = 0; row < all.count; row++)
        nbody->mass += all.bodies[row].mass;
    if (!isfinite(nbody->mass))
        return TF_REFUSE(error, "the total mass is beyond the range of float64");
    if (nbody->mass == 0 && has_stage(run->pipeline, &tf_force_stage))
        return TF_REFUSE(error, "every body is massless, so there is no gravity to compute");
    TF_TRY(device->ops->upload(device, nbody->bodies, all.bodies, all.count * sizeof *all.bodies, error));
    TF_TRY(device->ops->upload(device, nbody->velocities, all.velocities,
                               all.count * 3 * sizeof *all.velocities, error));
    TF_TRY(device->ops->upload(device, nbody->ids, all.ids, all.count * sizeof *all.ids, error));
    tf_assembly_free(&nbody->assembly);
    return TF_OK;
}

static void release(tf_run *run)
{
    tf_assembly_free(&((tf_nbody *)run->state)->assembly);
}

const tf_model tf_nbody_model = {
    .name = "nbody",
    .help = "Collisionless gravitational N-body dynamics in open space.",
    .stages = stages,
    .size = sizeof(tf_nbody),
    .plan = plan,
    .loaded = loaded,
    .release = release,
};
