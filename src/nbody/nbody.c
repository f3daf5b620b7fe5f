#include "src/nbody/nbody.h"

#include <stdio.h>
#include <stdlib.h>

extern const tf_stage_kind tf_init_stage, tf_tree_stage, tf_force_stage, tf_external_stage,
    tf_integrate_stage, tf_diagnose_stage, tf_analyse_stage, tf_write_stage, tf_render_stage;

static const tf_stage_kind *const stages[] = {
    &tf_init_stage,     &tf_tree_stage,    &tf_force_stage, &tf_external_stage, &tf_integrate_stage,
    &tf_diagnose_stage, &tf_analyse_stage, &tf_write_stage, &tf_render_stage,   NULL,
};

/* Rows and cells are numbered in 32 bits. The margin keeps strided loops from wrapping. */
#define MAX_BODIES 2e9

const char *const tf_type_names[] = {"1", "2", "3", "4", "5", NULL};

tf_status tf_choose_types(const tf_stage *stage, const tf_nbody *nbody, unsigned chosen,
                          int64_t count[TF_TYPES], tf_error *error)
{
    int64_t total = 0;
    for (int type = 1; type < TF_TYPES; type++)
        total += count[type] = chosen >> (type - 1) & 1 ? nbody->count_of_type[type] : 0;
    return total > 0 ? TF_OK
                     : TF_REFUSE_AT(tf_place_of(&stage->section, "types"), error,
                                    "%s.types: the run has no bodies of these types", stage->section.name);
}

tf_species tf_divide_into_species(const tf_nbody *nbody, const int64_t count_of_type[TF_TYPES])
{
    tf_species species = {0};
    for (int type = 0; type < TF_TYPES; type++) {
        if (count_of_type[type] == 0)
            continue;
        const uint32_t end = species.begin[species.count] + (uint32_t)count_of_type[type];
        if (species.count == 0 || species.softening[species.count - 1] != nbody->softening.value[type])
            species.softening[species.count++] = nbody->softening.value[type];
        species.begin[species.count] = end;
    }
    return species;
}

static bool has_stage(tf_pipeline *pipeline, const tf_stage_kind *kind)
{
    TF_EACH_STAGE (stage, pipeline)
        if (stage->kind == kind)
            return true;
    return false;
}

static void keep_components(tf_run *run)
{
    tf_nbody *nbody = run->state;
    for (size_t k = 0; k < nbody->component_count; k++) {
        tf_component *component = &nbody->components[k];
        tf_word owner;
        snprintf(owner.text, sizeof owner.text, "component_%zu", k);
        tf_keep_since(run, 2, owner.text, "count_of_type",
                      (tf_array){TF_INT64, TF_TYPES, .data = component->count_of_type});
        tf_keep_since(run, 2, owner.text, "id_range", (tf_array){TF_INT64, 2, .data = component->id_range});
    }
}

static tf_status plan(tf_run *run, tf_error *error)
{
    tf_nbody *nbody = run->state;
    TF_KEEP_ARRAY(run, "model", "count_of_type", nbody->count_of_type);
    TF_KEEP(run, "model", "mass", nbody->mass);
    keep_components(run);
    nbody->law.G = run->pipeline->units.G;
    double count = 0;
    for (int type = 0; type < TF_TYPES; type++)
        count += (double)nbody->count_of_type[type];
    if (count > MAX_BODIES)
        return TF_REFUSE(error,
                         "%s: the run is too large: it has %.0f bodies, and one device takes at most %.0f",
                         run->pipeline->path, count, MAX_BODIES);
    tf_run_list(run, "bodies", NULL, count);
    const size_t n = (size_t)count;
    nbody->count = (uint32_t)n;
    nbody->species = tf_divide_into_species(nbody, nbody->count_of_type);
    TF_DECLARE_STATE(&run->arena, "bodies", nbody->bodies, TF_FLOAT64, n, 4);
    TF_DECLARE_STATE(&run->arena, "velocities", nbody->velocities, TF_FLOAT64, n, 3);
    TF_DECLARE_STATE(&run->arena, "ids", nbody->ids, TF_INT64, n, 1);
    if (nbody->needs_members)
        TF_DECLARE_STATE(&run->arena, "members", nbody->members, TF_UINT32, n, 1);
    run->loading_bytes = run->checkpoints.is_resuming ? 0 : tf_assembly_bytes(n);

    if (run->clock.steps > 0 && !has_stage(run->pipeline, &tf_integrate_stage))
        tf_say(&run->log, TF_WARNING, "there is no integrate stage, so nothing will move");
    if (!has_stage(run->pipeline, &tf_write_stage))
        tf_say(&run->log, TF_WARNING, "there is no write stage, so there will be no snapshots");
    return TF_OK;
}

static tf_status upload_members(const tf_nbody *nbody, tf_device *device, tf_error *error)
{
    uint32_t *members = malloc(nbody->count * sizeof *members);
    if (!members)
        return TF_OUT_OF_MEMORY(error);
    tf_assembly_list_members(&nbody->assembly, members);
    const tf_status status =
        device->ops->upload(device, nbody->members, members, nbody->count * sizeof *members, error);
    free(members);
    return status;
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
    if (nbody->mass == 0 && nbody->has_self_gravity)
        return TF_REFUSE(
            error, "every body is massless, so there is no gravity to compute: leave out tree and force");
    if (nbody->needs_members)
        TF_TRY(upload_members(nbody, device, error));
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
    .rehearse = tf_rehearse_nbody,
    .release = release,
};
