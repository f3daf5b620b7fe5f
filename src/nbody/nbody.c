#include "src/nbody/nbody.h"

#include <stdio.h>

#define STAGE(kind) extern const tf_stage_kind kind;
#include "src/nbody/stages.def"
#undef STAGE

static const tf_stage_kind *const stages[] = {
#define STAGE(kind) &(kind),
#include "src/nbody/stages.def"
#undef STAGE
    NULL};

/* Rows and cells are numbered in 32 bits. The margin keeps strided loops from wrapping. */
#define MAX_BODIES 2e9

_Static_assert((TF_TYPES - 1) * TF_MAX_STAGES <= TF_MAX_POPULATIONS &&
                   (int)TF_MAX_STAGES <= TF_MAX_COMPONENTS,
               "every stage may be a named init");

const char *const tf_type_names[] = {"1", "2", "3", "4", "5", NULL};

tf_status tf_choose_types(const tf_stage *stage, const tf_nbody *nbody, unsigned chosen,
                          int64_t count[TF_TYPES], tf_error *error)
{
    int64_t total = 0;
    for (int type = 1; type < TF_TYPES; type++)
        total += count[type] = chosen >> (type - 1) & 1 ? nbody->count_of_type[type] : 0;
    return total > 0 ? TF_OK
                     : TF_REFUSE_AT(tf_location_of(&stage->section, "types"), error,
                                    "%s.types: the run has no bodies of these types", stage->section.name);
}

tf_softening_classes tf_classes_of(const tf_nbody *nbody, const int64_t count_of_type[TF_TYPES])
{
    tf_softening_classes classes = {0};
    for (int type = 0; type < TF_TYPES; type++) {
        if (count_of_type[type] == 0)
            continue;
        const uint32_t end = classes.begin[classes.count] + (uint32_t)count_of_type[type];
        if (classes.count == 0 || classes.softening[classes.count - 1] != nbody->softening.value[type])
            classes.softening[classes.count++] = nbody->softening.value[type];
        classes.begin[classes.count] = end;
    }
    return classes;
}

static bool has_stage(tf_pipeline *pipeline, const tf_stage_kind *kind)
{
    for (tf_stage *stage = pipeline->stages; stage->kind; stage++)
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
    const double most = run->ranks > 1 ? floor(MAX_BODIES / TF_ROW_HEADROOM) : MAX_BODIES;
    if (count > most * run->ranks)
        return TF_REFUSE(error, "%s: the run is too large: it has %.0f bodies, and one %s takes at most %.0f",
                         run->pipeline->path, count, run->ranks > 1 ? "of several ranks" : "device", most);
    tf_run_list(run, "bodies", NULL, count);
    nbody->total = (int64_t)count;
    tf_rows_plan(run, (size_t)count);
    tf_count_at_home(nbody->count_of_type, run->comm, nbody->own_of_type);
    nbody->count = (uint32_t)run->rows.count;
    nbody->classes = tf_classes_of(nbody, nbody->own_of_type);
    const size_t n = run->rows.capacity;
    TF_DECLARE_STATE(&run->arena, "bodies", nbody->bodies, TF_FLOAT64, n, 4);
    TF_DECLARE_STATE(&run->arena, "velocities", nbody->velocities, TF_FLOAT64, n, 3);
    TF_DECLARE_STATE(&run->arena, "ids", nbody->ids, TF_INT64, n, 1);
    tf_list_populations(&nbody->populations, nbody->count_of_type, nbody->components, nbody->component_count);
    if (nbody->needs_populations && nbody->populations.count > 1)
        TF_DECLARE_STATE(&run->arena, "populations", nbody->populations.of_row, TF_UINT8, n, 1);
    run->loading_bytes = run->checkpoints.is_resuming ? 0 : tf_loader_bytes((size_t)count, run->ranks);

    if (run->clock.steps > 0 && !has_stage(run->pipeline, &tf_integrate_stage))
        tf_say(&run->log, TF_WARNING, "there is no integrate stage, so nothing will move");
    if (!has_stage(run->pipeline, &tf_write_stage))
        tf_say(&run->log, TF_WARNING, "there is no write stage, so there will be no snapshots");
    return tf_rebalance_plan(run, error);
}

static tf_status loaded(tf_run *run, tf_error *error)
{
    tf_nbody *nbody = run->state;
    tf_device *device = run->device;
    TF_TRY(tf_loader_sort(&nbody->loader, nbody->count_of_type, error));
    const tf_particles all = nbody->loader.all;
    for (size_t row = 0; row < all.count; row++)
        nbody->mass += all.bodies[row].mass;
    TF_TRY(tf_comm_sum_reals(run->comm, &nbody->mass, 1, error));
    if (!isfinite(nbody->mass))
        return TF_REFUSE(error, "the total mass is beyond the range of float64");
    if (nbody->mass == 0 && nbody->has_self_gravity)
        return TF_REFUSE(
            error, "every body is massless, so there is no gravity to compute: leave out tree and force");
    if (nbody->populations.of_row) {
        uint8_t *values = nbody->loader.components;
        tf_number_populations(&nbody->populations, nbody->count_of_type,
                              tf_own_share(run->comm, run->rows.total), values);
        TF_TRY(tf_upload(device, nbody->populations.of_row, values, all.count, error));
    }
    TF_TRY(tf_upload(device, nbody->bodies, all.bodies, all.count * sizeof *all.bodies, error));
    TF_TRY(
        tf_upload(device, nbody->velocities, all.velocities, all.count * 3 * sizeof *all.velocities, error));
    TF_TRY(tf_upload(device, nbody->ids, all.ids, all.count * sizeof *all.ids, error));
    tf_loader_free(&nbody->loader);
    return TF_OK;
}

static void release(tf_run *run)
{
    tf_nbody *nbody = run->state;
    tf_loader_free(&nbody->loader);
    tf_rebalance_free(&nbody->rebalance);
}

const tf_model tf_nbody_model = {
    .name = "nbody",
    .stages = stages,
    .size = sizeof(tf_nbody),
    .plan = plan,
    .loaded = loaded,
    .rebalance = tf_rebalance_rows,
    .finish = tf_rebalance_report,
    .upgrade = tf_upgrade_nbody,
    .preflight = tf_nbody_preflight,
    .release = release,
};
