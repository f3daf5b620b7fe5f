#include "src/nbody/model.h"

#include <stdio.h>

#include "src/engine/resume.h"
#include "src/nbody/init.h"
#include "src/nbody/leapfrog.h"
#include "src/nbody/paths.h"
#include "src/nbody/universe.h"

#define STAGE(kind) extern const tf_stage_kind kind;
#include "src/nbody/stages.def"
#undef STAGE

static const tf_stage_kind *const stages[] = {
#define STAGE(kind) &(kind),
#include "src/nbody/stages.def"
#undef STAGE
    NULL};

_Static_assert((TF_TYPES - 1) * TF_MAX_STAGES <= TF_MAX_POPULATIONS &&
                   (int)TF_MAX_STAGES <= TF_MAX_COMPONENTS && (int)TF_MAX_STAGES <= TF_MAX_FIELDS &&
                   TF_MAX_STAGES <= 64,
               "every stage may be a named init or a field, and has a bit");

/* The first of its kind, or NULL. */
static const tf_stage *stage_of(const tf_pipeline *pipeline, const tf_stage_kind *kind)
{
    for (const tf_stage *stage = pipeline->stages; stage->kind; stage++)
        if (stage->kind == kind)
            return stage;
    return NULL;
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

static void plan_columns(tf_run *run)
{
    tf_nbody *nbody = run->state;
    void *const pointers[] = {
        [TF_BODIES] = &nbody->bodies, [TF_VELOCITIES] = &nbody->velocities, [TF_IDS] = NULL};
    for (size_t c = 0; c < TF_COUNT(pointers); c++) {
        tf_column column = tf_body_columns.at[c];
        column.pointer = pointers[c];
        tf_store_add(&run->store, column);
    }
    if (nbody->own_length_types)
        tf_store_add(&run->store,
                     (tf_column){{TF_SOFTENING_COLUMN}, TF_FLOAT64, 0, &nbody->softenings, true});
    const tf_column populations = {{TF_POPULATIONS_COLUMN}, TF_UINT8, 0, &nbody->populations.of_row, true};
    tf_list_populations(&nbody->populations, nbody->count_of_type, nbody->components, nbody->component_count);
    if (nbody->needs_populations && nbody->populations.count > 1)
        tf_store_add(&run->store, populations);
}

/* A run that has written diagnostics without the work goes on so. */
static void plan_work(tf_run *run)
{
    tf_nbody *nbody = run->state;
    const tf_stage *diagnose = stage_of(run->pipeline, &tf_diagnose_stage);
    if (!diagnose || !tf_fields_do_work(nbody) || nbody->has_users_physics)
        return;
    for (size_t k = 0; k < nbody->fields.count; k++)
        if (nbody->fields.at[k]->has_jumps) {
            tf_say(&run->log, TF_WARNING,
                   "%s jumps from one potential to the next, so the energy error includes the fields' work. "
                   "interpLinear=true mends that",
                   nbody->fields.at[k]->name);
            return;
        }
    if (!run->is_resuming || diagnose->is_added || tf_resumes_column(run, TF_WORK_COLUMN))
        tf_store_add(&run->store, (tf_column){{TF_WORK_COLUMN}, TF_FLOAT64, 2, &nbody->work});
}

static tf_status plan(tf_run *run, tf_error *error)
{
    tf_nbody *nbody = run->state;
    TF_KEEP_ARRAY(run, "model", "count_of_type", nbody->count_of_type);
    TF_KEEP(run, "model", "mass", nbody->mass);
    if (nbody->reads_lengths) {
        TF_KEEP(run, "model", "own_length_types", nbody->own_length_types);
        TF_KEEP(run, "model", "given_length_types", nbody->given_length_types);
    }
    TF_TRY(tf_plan_universe(run, error));
    TF_TRY(tf_keep_inherited(run));
    keep_components(run);
    TF_TRY(tf_free_the_fields(run, error));
    TF_TRY(tf_place_inits(run, error));
    nbody->solver.options.law.G = run->pipeline->units.G;
    double count = 0;
    for (int type = 0; type < TF_TYPES; type++)
        count += (double)nbody->count_of_type[type];
    const double most = run->ranks > 1 ? floor(TF_MAX_BODIES / TF_ROW_HEADROOM) : TF_MAX_BODIES;
    if (count > most * run->ranks)
        return TF_REFUSE(error, "%s: the run is too large: it has %.0f bodies, and one %s takes at most %.0f",
                         run->pipeline->path, count, run->ranks > 1 ? "of several ranks" : "device", most);
    tf_run_list(run, "bodies", NULL, count);
    nbody->total = (int64_t)count;
    tf_store_plan(&run->store, (size_t)count, run->ranks, run->comm, &run->arena);
    tf_count_at_home(nbody->count_of_type, run->comm, nbody->own_of_type);
    nbody->count = (uint32_t)run->store.count;
    nbody->classes = tf_classes_of(nbody, nbody->own_of_type);
    tf_solver_options *solver = &nbody->solver.options;
    solver->store = &run->store;
    if (run->ranks == 1 && nbody->has_self_gravity && solver->method == TF_CHECKED_WALK &&
        count > TF_MAX_LEAF_BODIES)
        tf_store_make_sortable(&run->store);
    plan_columns(run);
    plan_work(run);
    TF_TRY(tf_plan_carried(run, error));
    solver->max_sources = (uint32_t)run->store.capacity;
    solver->use = tf_has_levels(&nbody->levels) ? TF_FOR_MANY_PASSES : TF_FOR_ONE_PASS;
    solver->has_softenings = nbody->own_length_types;
    solver->ranks = run->ranks;
    solver->total_sources = nbody->total;
    solver->key_range = run->ranks > 1 ? &nbody->rebalance.domain.key_range : NULL;
    run->loading_bytes =
        run->is_resuming ? 0 : tf_loader_bytes(&run->store.columns, (size_t)count, run->ranks);

    if (run->clock.steps > 0 && !stage_of(run->pipeline, &tf_integrate_stage))
        tf_say(&run->log, TF_WARNING, "there is no integrate stage, so nothing will move");
    if (!stage_of(run->pipeline, &tf_write_stage))
        tf_say(&run->log, TF_WARNING, "there is no write stage, so there will be no snapshots");
    return tf_rebalance_plan(run, error);
}

static tf_status loaded(tf_run *run, tf_error *error)
{
    tf_nbody *nbody = run->state;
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
    if (tf_is_cosmological(run))
        TF_TRY(tf_weigh_universe(run, error));
    TF_TRY(tf_loader_upload(&nbody->loader, &run->store, error));
    tf_loader_free(&nbody->loader);
    return TF_OK;
}

static void release(tf_run *run)
{
    tf_nbody *nbody = run->state;
    tf_loader_free(&nbody->loader);
    tf_paths_free(&nbody->paths);
    tf_solver_free(&nbody->solver);
    tf_rebalance_free(&nbody->rebalance);
}

static const tf_option options[] = {
    TF_OUTPUT_OPTION,
    {.name = "G",
     .type = TF_OPTION_REAL,
     .offset = offsetof(tf_pipeline, units.G),
     .is_positive = true,
     .if_unset = "what the units imply",
     .help = "The gravitational constant, in the run's units."},
    {TF_MAP_OF(tf_pipeline, cosmology, tf_cosmology, tf_cosmology_options), .if_unset = "the input file's",
     .help = "With units: cosmological, a flat universe without radiation."},
    {TF_REAL(tf_pipeline, box, TF_LENGTH), .min = 1e-6, .max = 1e6, .if_unset = "the input file's",
     .help = "With units: cosmological, the side of the periodic cube."},
    {0},
};

static const tf_unit_system unit_systems[] = {
    {"nbody", tf_nbody_units}, {"galactic", tf_galactic_units}, {"cosmological", tf_cosmological_units}, {0}};

const tf_model tf_nbody_model = {
    .name = "nbody",
    .stages = stages,
    .size = sizeof(tf_nbody),
    .is_reversible = true,
    .options = options,
    .unit_systems = unit_systems,
    .plan = plan,
    .loaded = loaded,
    .rebalance = tf_rebalance_rows,
    .catch_up = tf_catch_up,
    .finish = tf_rebalance_report,
    .upgrade = tf_upgrade_nbody,
    .preflight = tf_nbody_preflight,
    .release = release,
};
