/* The force stage: the acceleration and the potential of every body, from all the others. */
#include "src/gravity/periodic.h"
#include "src/nbody/force_errors.h"
#include "src/nbody/universe.h"

/* With few bodies, waiting for the device in every step would take most of the time. */
enum { STEPS_BETWEEN_CHECKS = 64 };

typedef struct force {
    int method, kernel;
    double accuracy, theta;
    tf_by_type softening;

    double calibrated_at;          /* the scale factor */
    tf_level_report *level_report; /* scratch */
} force;

static const char *const methods[] = {[TF_CHECKED_WALK] = "tree", [TF_DIRECT_SUM] = "direct", NULL};
static const char *const kernels[] = {[TF_PLUMMER_KERNEL] = "plummer", [TF_SPLINE_KERNEL] = "spline", NULL};

static const tf_option options[] = {
    {TF_CHOICE(force, method, methods), .default_text = "tree",
     .help = "direct is the exact sum over all pairs, in float64. It needs no tree."},
    {TF_REAL(force, accuracy, TF_PURE), .default_text = "1e-3", .min = TF_FINEST_ACCURACY,
     .max = TF_COARSEST_ACCURACY, .excluded_by = "theta", .displaces_rival = true,
     .help =
         "The relative error in acceleration that 99% of the bodies stay below: of all, and of each type and "
         "each named init with 100 bodies or more. The stage holds it in every step."},
    {TF_REAL(force, theta, TF_PURE), .min = 0.01, .max = 0.9, .if_unset = "accuracy decides",
     .help = "A fixed opening angle instead: a cell's radius over its distance from a group of bodies. The "
             "error is then only measured."},
    {TF_CHOICE(force, kernel, kernels), .default_text = "plummer", .cosmological_default = "spline",
     .help = "The softened potential. spline is GADGET's, and Newtonian beyond 2.8 softening lengths."},
    {TF_BY_TYPE(force, softening, TF_LENGTH), .default_text = "0", .min = 0, .max = INFINITY,
     .help = "The softening length, for all bodies or by particle type. A pair uses the larger of its two."},
    {0},
};

static const char *also_reads(const tf_stage *stage)
{
    return ((const force *)stage->section.values)->method == TF_CHECKED_WALK ? TF_USE_TREE : NULL;
}

static tf_status configure(tf_stage *stage, tf_run *run, tf_error *error)
{
    const force *self = stage->section.values;
    tf_nbody *nbody = run->state;
    nbody->has_self_gravity = true;
    nbody->needs_populations = nbody->needs_populations || self->method == TF_CHECKED_WALK;
    nbody->solver.options = (tf_solver_options){.law.shape = (tf_softening_kernel)self->kernel,
                                                .method = (tf_method)self->method,
                                                .accuracy = self->accuracy,
                                                .theta = self->theta};
    nbody->softening = self->softening;
    return TF_OK;
}

static tf_status check_softening(const force *self, const tf_nbody *nbody, tf_error *error)
{
    for (int type = 0; type < TF_TYPES; type++)
        if (tf_takes_given_length(nbody, type) && !(self->softening.given >> type & 1))
            return TF_REFUSE(error, "force.softening gives no length for type %d, of which the run has %lld",
                             type, (long long)nbody->count_of_type[type]);
    return TF_OK;
}

/* A run from an earlier format, which had one tolerance for all, calibrates anew. */
static void keep_control(tf_run *run, tf_accuracy *control)
{
    const size_t n = (size_t)control->sample.populations;
    tf_keep_since(run, 4, "force", "tolerance",
                  (tf_array){TF_FLOAT64, n, TF_MAX_LEVELS, .data = control->tolerance});
    tf_keep_since(run, 4, "force", "correction", (tf_array){TF_FLOAT64, n, .data = control->correction});
    tf_keep_since(run, 4, "force", "checked_at", (tf_array){TF_FLOAT64, n, .data = control->checked_at});
    tf_keep_since(run, 4, "force", "calibrations", (tf_array){TF_INT64, 1, .data = &control->calibrations});
    tf_keep_since(run, 4, "force", "repeats", (tf_array){TF_INT64, 1, .data = &control->repeats});
    tf_keep_if_held(run, "force", "interactions",
                    (tf_array){TF_FLOAT64, TF_INTERACTION_KINDS, .data = control->interactions});
    TF_KEEP(run, "force", "savings", control->check_budget);
    TF_KEEP(run, "force", "checks", control->checks);
}

static void plan_control(const tf_stage *stage, tf_run *run)
{
    tf_nbody *nbody = run->state;
    tf_accuracy *control = &nbody->solver.accuracy;
    for (int p = 0; p < nbody->populations.count; p++)
        control->follows[p] = !tf_has_promise(&nbody->populations, p);
    keep_control(run, control);
    control->calibration_timer = tf_run_add_timer(run, stage->section.name, "first calibration");
    control->check_timer = tf_run_add_timer(run, stage->section.name, "accuracy checks");
}

static tf_status plan_box(tf_stage *stage, tf_run *run, tf_error *error)
{
    force *self = stage->section.values;
    tf_nbody *nbody = run->state;
    tf_periodic *periodic = &nbody->solver.gravity.periodic;
    for (int type = 0; type < TF_TYPES; type++)
        if (nbody->count_of_type[type] > 0)
            periodic->largest_softening = fmax(periodic->largest_softening, self->softening.value[type]);
    TF_TRY(tf_at(tf_check_periodic_law(nbody->solver.options.law, periodic->largest_softening,
                                       nbody->own_length_types, error),
                 stage->section.location, error));
    if (self->method == TF_DIRECT_SUM)
        return TF_OK;
    TF_KEEP(run, "force", "reach", periodic->reach);
    TF_KEEP(run, "force", "calibrated_at", self->calibrated_at);
    tf_keep(run, "force", "mesh_errors",
            (tf_array){TF_FLOAT64, (size_t)nbody->populations.count, .data = nbody->solver.accuracy.of_mesh},
            NULL);
    const uint32_t cells = periodic->density.mesh.cells;
    tf_text_add(&run->contents, "# mesh:     %u^3 cells in %s%s\n", cells,
                tf_bytes((double)(tf_mesh_values(cells) * sizeof(float) + tf_transform_bytes(cells))).text,
                run->ranks > 1 ? ", all of it on every rank" : "");
    return TF_OK;
}

static tf_status plan(tf_stage *stage, tf_run *run, tf_error *error)
{
    force *self = stage->section.values;
    tf_nbody *nbody = run->state;
    TF_TRY(tf_at(check_softening(self, nbody, error), tf_location_of(&stage->section, "softening"), error));
    /* A force has served its last kick by the time that a tree is built. */
    tf_store_add(&run->store, (tf_column){{TF_SELF_FORCE}, TF_FLOAT64, 4, &nbody->force, .is_spare = true});
    TF_DECLARE(&run->arena, "level report", TF_SCRATCH, self->level_report, 1);
    nbody->solver.options.populations = nbody->populations.count;
    nbody->solver.options.population_sizes = nbody->populations.bodies;
    TF_TRY(tf_solver_declare_forces(&nbody->solver, &run->arena, error));
    if (self->method == TF_CHECKED_WALK)
        plan_control(stage, run);
    if (tf_is_cosmological(run))
        TF_TRY(plan_box(stage, run, error));
    const char *of_tree = tf_given(&stage->section, "theta") ? "theta" : "accuracy";
    if (self->method == TF_DIRECT_SUM && tf_given(&stage->section, of_tree))
        tf_say(&run->log, TF_WARNING, "force.%s has no effect with method: direct", of_tree);
    if (!tf_given(&stage->section, "softening") && (!nbody->own_length_types || nbody->given_length_types) &&
        run->clock.steps > 0 && nbody->total > 100)
        tf_say(&run->log, TF_WARNING,
               "force.softening is not set, so close encounters will spoil the energy");
    return TF_OK;
}

/* Bodies change ranks, so a rank has to count its own idle ones. */
static tf_status count_idle(const force *self, const tf_run *run, tf_force_request *request, tf_error *error)
{
    const tf_nbody *nbody = run->state;
    request->idle = run->comm ? 0 : (uint32_t)tf_idle_at(&nbody->levels, run->clock.tick);
    if (!run->comm || request->activity.lowest == 0)
        return TF_OK;
    /* A choice of levels in which no body is active only counts them. */
    const tf_level_choice of_none = {{nbody->count, .activity = {nbody->levels.of_row, TF_MAX_LEVELS}},
                                     nbody->levels.count,
                                     .report = self->level_report};
    tf_level_report report;
    TF_TRY(tf_report_levels(run->device, &of_none, &report, error));
    for (int level = 0; level < request->activity.lowest; level++)
        request->idle += report.bodies[level];
    return TF_OK;
}

static tf_status step(tf_stage *stage, tf_run *run, tf_error *error)
{
    force *self = stage->section.values;
    tf_nbody *nbody = run->state;
    tf_solver *solver = &nbody->solver;
    tf_force_request request = {.force = nbody->force,
                                .is_first = !tf_clock_has_moved(&run->clock),
                                .activity = tf_activity_at(&nbody->levels, run->clock.tick),
                                .active_rows = nbody->passes.active.rows,
                                .populations = nbody->populations.of_row,
                                .may_skip_check = run->clock.step % STEPS_BETWEEN_CHECKS != 0 &&
                                                  run->clock.step < run->clock.steps};
    TF_TRY(count_idle(self, run, &request, error));
    tf_solver_set_sources(solver, tf_sources_of(run));
    /* Structure grows faster than checks are earned, so a calibration comes with every doubling of a. */
    solver->accuracy.must_calibrate =
        tf_is_cosmological(run) && run->clock.scale[0] >= 2 * self->calibrated_at;
    TF_TRY(tf_solver_evaluate(solver, &request, error));
    if (solver->accuracy.is_calibrated)
        self->calibrated_at = run->clock.scale[0];
    tf_note_forces(run);
    const double work =
        (solver->accuracy.is_direct ? 0 : solver->gravity.own_work) + (double)TF_OTHER_WORK * nbody->count;
    return run->comm && self->method == TF_CHECKED_WALK
               ? tf_domain_charge(&nbody->rebalance.domain, run->comm, work, error)
               : TF_OK;
}

const tf_stage_kind tf_force_stage = {
    .name = "force",
    .help =
        "Computes the bodies' own gravity: the acceleration and the potential of each, from all the others.",
    .options = options,
    .size = sizeof(force),
    .reads = {TF_USE_BODIES},
    .also_reads = also_reads,
    .writes = {TF_USE_FORCES},
    .configure = configure,
    .plan = plan,
    .step = step,
    .finish = tf_report_forces,
};
