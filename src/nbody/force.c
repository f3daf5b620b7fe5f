/* The force stage: the acceleration and the potential of every body, from all the others. */
#include <stdio.h>

#include "src/gravity/accuracy.h"
#include "src/nbody/nbody.h"

enum { BY_TREE, DIRECT };

/* The accuracy is promised for each type and each component that has so many bodies. */
enum { PROMISED_BODIES = 100 };

typedef struct force {
    int method, kernel;
    double accuracy, theta;
    tf_by_type softening;

    tf_gravity gravity;
    tf_accuracy control;
    tf_level_report *level_report; /* scratch */
    int calibration_timer, check_timer;
    bool warned_of_direct, warned_of_miss, warned_of_excess, was_direct;

    tf_force_errors measured; /* for the last snapshot */
    bool is_measured;         /* that is of the present forces */
} force;

static const char *const methods[] = {[BY_TREE] = "tree", [DIRECT] = "direct", NULL};
static const char *const kernels[] = {[TF_PLUMMER_KERNEL] = "plummer", [TF_SPLINE_KERNEL] = "spline", NULL};

static const tf_option options[] = {
    {TF_CHOICE(force, method, methods), .default_text = "tree",
     .help = "direct is the exact sum over all pairs, in float64. It needs no tree."},
    {TF_REAL(force, accuracy, TF_PURE), .default_text = "1e-3", .min = 1e-6, .max = 0.1,
     .excluded_by = "theta", .displaces_rival = true,
     .help =
         "The relative error in acceleration that 99% of the bodies stay below: of all, and of each type and "
         "each named init with 100 bodies or more. The stage holds it in every step."},
    {TF_REAL(force, theta, TF_PURE), .min = 0.01, .max = 0.9, .if_unset = "accuracy decides",
     .help = "A fixed opening angle instead: a cell's radius over its distance from a group of bodies. The "
             "error is then only measured."},
    {TF_CHOICE(force, kernel, kernels), .default_text = "plummer",
     .help = "The softened potential. spline is GADGET's, and Newtonian beyond 2.8 softening lengths."},
    {TF_BY_TYPE(force, softening, TF_LENGTH), .default_text = "0", .min = 0, .max = INFINITY,
     .help = "The softening length, for all bodies or by particle type. A pair uses the larger of its two."},
    {0},
};

static const char *also_reads(const tf_stage *stage)
{
    return ((const force *)stage->section.values)->method == BY_TREE ? TF_USE_TREE : NULL;
}

static tf_status configure(tf_stage *stage, tf_run *run, tf_error *error)
{
    const force *self = stage->section.values;
    tf_nbody *nbody = run->state;
    nbody->has_self_gravity = true;
    nbody->force_stage = stage;
    nbody->needs_populations = nbody->needs_populations || self->method == BY_TREE;
    nbody->law.softening_kernel = (tf_softening_kernel)self->kernel;
    nbody->softening = self->softening;
    return TF_OK;
}

static tf_status check_softening(const force *self, const tf_nbody *nbody, tf_error *error)
{
    for (int type = 0; type < TF_TYPES; type++)
        if (nbody->count_of_type[type] > 0 && !(self->softening.given >> type & 1))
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
    TF_KEEP(run, "force", "savings", control->savings);
    TF_KEEP(run, "force", "checks", control->checks);
}

/* Whether a population is part of a promise for the bodies of a component or a type. With under 0.1% of them
 * it hardly moves their percentile. */
static bool counts_in(const tf_populations *populations, int population, int component, int type)
{
    bool chosen[TF_MAX_POPULATIONS];
    const int64_t bodies = tf_choose_populations(populations, component, type, chosen);
    const bool is_promised = bodies >= PROMISED_BODIES || (component == TF_ANY && type == TF_ANY);
    return is_promised && component != TF_NO_COMPONENT && populations->bodies[population] > bodies / 1000;
}

static tf_status plan_control(force *self, const tf_stage *stage, tf_run *run, tf_error *error)
{
    const tf_populations *all = &((const tf_nbody *)run->state)->populations;
    TF_TRY(tf_accuracy_open(&self->control, all->bodies, all->count, error));
    for (int p = 0; p < all->count; p++)
        self->control.follows[p] =
            all->bodies[p] < PROMISED_BODIES && !counts_in(all, p, all->component[p], TF_ANY) &&
            !counts_in(all, p, TF_ANY, all->type[p]) && !counts_in(all, p, TF_ANY, TF_ANY);
    keep_control(run, &self->control);
    tf_gravity_declare_estimates(&self->gravity, all->count, &run->arena);
    self->calibration_timer = tf_run_add_timer(run, stage->section.name, "first calibration");
    self->check_timer = tf_run_add_timer(run, stage->section.name, "accuracy checks");
    return TF_OK;
}

static tf_status plan(tf_stage *stage, tf_run *run, tf_error *error)
{
    force *self = stage->section.values;
    tf_nbody *nbody = run->state;
    TF_TRY(tf_at(check_softening(self, nbody, error), tf_location_of(&stage->section, "softening"), error));
    TF_DECLARE_STATE(&run->arena, "field", nbody->force, TF_FLOAT64, run->rows.capacity, 4);
    TF_DECLARE(&run->arena, "level report", TF_SCRATCH, self->level_report, 1);
    self->gravity.key_range = tf_key_range_of(run);
    tf_gravity_declare(&self->gravity, (uint32_t)run->rows.capacity, &run->arena);
    if (tf_has_levels(&nbody->levels))
        tf_gravity_declare_selection(&self->gravity, &run->arena);
    TF_TRY(tf_gravity_declare_sharing(&self->gravity, run->ranks, &run->arena, error));
    if (self->method == BY_TREE)
        TF_TRY(plan_control(self, stage, run, error));
    const char *of_tree = tf_given(&stage->section, "theta") ? "theta" : "accuracy";
    if (self->method == DIRECT && tf_given(&stage->section, of_tree))
        tf_say(&run->log, TF_WARNING, "force.%s has no effect with method: direct", of_tree);
    if (!tf_given(&stage->section, "softening") && run->clock.steps > 0 && nbody->total > 100)
        tf_say(&run->log, TF_WARNING,
               "force.softening is not set, so close encounters will spoil the energy");
    return TF_OK;
}

static tf_status start(tf_stage *stage, tf_run *run, tf_error *error)
{
    force *self = stage->section.values;
    const tf_nbody *nbody = run->state;
    tf_gravity *gravity = &self->gravity;
    gravity->device = run->device;
    gravity->law = nbody->law;
    gravity->populations.of_row = nbody->populations.of_row;
    gravity->bodies = nbody->bodies;
    gravity->ids = nbody->ids;
    gravity->force = nbody->force;
    self->control.target = self->accuracy;
    self->control.angle = self->theta;
    return TF_OK;
}

typedef struct set_name {
    char text[80];
} set_name;

static set_name name_of(const tf_nbody *nbody, int component, int type)
{
    const char *whose =
        component == TF_ANY || component == TF_NO_COMPONENT ? NULL : nbody->components[component].name;
    set_name name;
    tf_word which = {""};
    if (type != TF_ANY)
        snprintf(which.text, sizeof which.text, " of type %d", type);
    snprintf(name.text, sizeof name.text, "the bodies%.16s%s%s", which.text, whose ? " in " : "",
             whose ? whose : "");
    return name;
}

static void report_miss(force *self, const tf_run *run)
{
    const tf_nbody *nbody = run->state;
    const tf_accuracy *control = &self->control;
    if (self->was_direct && !control->is_direct && run->clock.tick == 0) {
        tf_say(&run->log, TF_NOTE, "at time %s the tree takes over again", tf_clock_words(&run->clock).text);
        self->was_direct = false;
    }
    if (control->missed < 0 || self->warned_of_miss)
        return;
    const set_name name = name_of(nbody, nbody->populations.component[control->missed],
                                  nbody->populations.type[control->missed]);
    tf_say(&run->log, TF_WARNING,
           "at time %s float32 cannot reach force.accuracy for %s, as where pulls cancel: their error may be "
           "%.2g. %s",
           tf_clock_words(&run->clock).text, name.text, tf_accuracy_expected(control, control->missed),
           control->is_direct ? "The exact sum takes over whenever that is so"
                              : "Only force.method: direct can do better");
    self->warned_of_miss = true;
    self->was_direct = control->is_direct;
}

static tf_force_error measure_set(force *self, const tf_run *run, int component, int type)
{
    const tf_nbody *nbody = run->state;
    bool chosen[TF_MAX_POPULATIONS];
    const int64_t bodies = tf_choose_populations(&nbody->populations, component, type, chosen);
    const tf_force_error measured = tf_error_of_set(&self->control.sample, chosen);
    if (self->control.target > 0 && measured.p99 > self->control.target && !self->warned_of_excess &&
        (bodies >= PROMISED_BODIES || bodies == nbody->total)) {
        tf_say(&run->log, TF_WARNING,
               "at time %s the force error of %s is %.2g, which is above force.accuracy. Each snapshot "
               "records its own",
               tf_clock_words(&run->clock).text, name_of(nbody, component, type).text, measured.p99);
        self->warned_of_excess = true;
    }
    return measured;
}

tf_status tf_measure_forces(tf_run *run, tf_force_errors *errors, tf_error *error)
{
    const tf_nbody *nbody = run->state;
    force *self = nbody->force_stage->section.values;
    if (self->method == DIRECT || self->control.is_direct) {
        self->measured = (tf_force_errors){0};
    } else if (!self->is_measured) {
        TF_TRY(tf_accuracy_audit(&self->control, &self->gravity, (uint64_t)run->clock.step, error));
        for (int k = 0; k < (int)nbody->component_count; k++)
            self->measured.of_component[k] = measure_set(self, run, k, TF_ANY);
        for (int type = 0; type < TF_TYPES; type++)
            self->measured.of_type[type] = measure_set(self, run, TF_ANY, type);
        self->measured.all = measure_set(self, run, TF_ANY, TF_ANY);
    }
    self->is_measured = true;
    *errors = self->measured;
    return TF_OK;
}

/* Bodies change ranks, so a rank has to count its own idle ones. */
static tf_status find_active(force *self, const tf_run *run, tf_error *error)
{
    const tf_nbody *nbody = run->state;
    tf_gravity *gravity = &self->gravity;
    gravity->count = nbody->count;
    gravity->classes = nbody->classes;
    gravity->activity = tf_activity_at(&nbody->levels, run->clock.tick);
    gravity->idle = run->comm ? 0 : (uint32_t)tf_idle_at(&nbody->levels, run->clock.tick);
    if (!run->comm || gravity->activity.lowest == 0)
        return TF_OK;
    const tf_level_choice of_none = {{nbody->count, .activity = {nbody->levels.of_row, TF_MAX_LEVELS}},
                                     nbody->levels.count,
                                     .report = self->level_report};
    tf_level_report report;
    TF_TRY(tf_report_levels(run->device, &of_none, &report, error));
    for (int level = 0; level < gravity->activity.lowest; level++)
        gravity->idle += report.bodies[level];
    return TF_OK;
}

static tf_status step(tf_stage *stage, tf_run *run, tf_error *error)
{
    force *self = stage->section.values;
    tf_nbody *nbody = run->state;
    self->is_measured = false;
    TF_TRY(find_active(self, run, error));
    if (self->method == DIRECT)
        return tf_gravity_direct(&self->gravity, error);
    TF_TRY(tf_accuracy_walk(&self->control, &self->gravity, &nbody->octree, !tf_clock_has_moved(&run->clock),
                            error));
    if (self->gravity.work.direct > TF_DIRECT_BATCH / 2 && !self->warned_of_direct) {
        tf_say(&run->log, TF_WARNING,
               "%u bodies need the exact sum, which is slow: they are in pairs too tight for float32. A "
               "softening length avoids that",
               self->gravity.work.direct);
        self->warned_of_direct = true;
    }
    if (tf_accuracy_is_due(&self->control, &self->gravity))
        TF_TRY(tf_switch_timer(run->device,
                               self->control.calibrations > 0 ? self->check_timer : self->calibration_timer,
                               error));
    TF_TRY(tf_accuracy_hold(&self->control, &self->gravity, &nbody->octree, error));
    report_miss(self, run);
    if (self->control.is_calibrated) /* for the closing note of a run without snapshots */
        self->measured.all = tf_error_of_all(&self->control.sample);
    const double work =
        (self->control.is_direct ? 0 : self->gravity.own_work) + (double)TF_OTHER_WORK * nbody->count;
    return run->comm ? tf_domain_charge(&nbody->rebalance.domain, run->comm, work, error) : TF_OK;
}

static tf_status finish(tf_stage *stage, tf_run *run, tf_error *error)
{
    const force *self = stage->section.values;
    const tf_force_error *measured = &self->measured.all;
    const tf_walk_report *work = &self->gravity.work;
    const double bodies = (double)self->gravity.active;
    if (measured->sample > 0)
        tf_say(&run->log, TF_NOTE,
               "force error: median %.1e, 99th percentile %.1e (checks: %lld, "
               "calibrations: %lld, repeated walks: %lld)",
               measured->median, measured->p99, (long long)self->control.checks,
               (long long)self->control.calibrations, (long long)self->control.repeats);
    if (work->p2p > 0)
        tf_say(&run->log, TF_NOTE, "last step, for each body: %.0f pairs, %.0f near cells, %.1f far cells",
               (double)work->p2p / bodies, (double)work->m2p / bodies, (double)work->m2l / bodies);
    return TF_OK;
}

static void release(tf_stage *stage, tf_run *run)
{
    force *self = stage->section.values;
    tf_gravity_free(&self->gravity);
    tf_accuracy_free(&self->control);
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
    .start = start,
    .step = step,
    .finish = finish,
    .release = release,
};
