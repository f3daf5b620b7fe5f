/* The force stage: the acceleration and the potential of every body, from all the others. */
#include "src/nbody/accuracy.h"
#include "src/nbody/nbody.h"

enum { BY_TREE, DIRECT };

typedef struct force {
    int method, kernel;
    double accuracy, theta;
    tf_by_type softening;

    tf_gravity gravity;
    tf_accuracy control;
    tf_level_report *level_report; /* scratch */
    int calibration_timer, check_timer;
    bool warned_of_doubt, warned_of_miss;
} force;

static const char *const methods[] = {[BY_TREE] = "tree", [DIRECT] = "direct", NULL};
static const char *const kernels[] = {[TF_KERNEL_PLUMMER] = "plummer", [TF_KERNEL_SPLINE] = "spline", NULL};

static const tf_option options[] = {
    {TF_CHOICE(force, method, methods), .fallback = "tree",
     .help = "direct is the exact sum over all pairs, in float64. It needs no tree."},
    {TF_REAL(force, accuracy, TF_PURE), .fallback = "1e-3", .least = 1e-6, .most = 0.1,
     .excluded_by = "theta", .displaces_rival = true,
     .help = "The relative error in acceleration that 99% of the bodies stay below. The stage measures it as "
             "the run goes, and holds it."},
    {TF_REAL(force, theta, TF_PURE), .least = 0.01, .most = 0.9, .if_unset = "accuracy decides",
     .help = "A fixed opening angle instead: a cell's radius over its distance from a group of bodies. The "
             "error is then only measured."},
    {TF_CHOICE(force, kernel, kernels), .fallback = "plummer",
     .help = "The softened potential. spline is GADGET's, and Newtonian beyond 2.8 softening lengths."},
    {TF_BY_TYPE(force, softening, TF_LENGTH), .fallback = "0", .least = 0, .most = INFINITY,
     .help = "The softening length, for all bodies or by particle type. A pair uses the larger of its two."},
    {0},
};

static const char *also_reads(const tf_stage *stage)
{
    return ((const force *)stage->section.values)->method == BY_TREE ? TF_USE_TREE : NULL;
}

static tf_status announce(tf_stage *stage, tf_run *run, tf_error *error)
{
    const force *self = stage->section.values;
    tf_nbody *nbody = run->state;
    nbody->has_self_gravity = true;
    nbody->law.kernel = (tf_kernel)self->kernel;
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

static void keep_control(tf_run *run, tf_accuracy *control)
{
    TF_KEEP(run, "force", "tolerance", control->tolerance);
    TF_KEEP(run, "force", "savings", control->savings);
    TF_KEEP(run, "force", "checks", control->checks);
    TF_KEEP(run, "force", "calibrations", control->calibrations);
    TF_KEEP(run, "force", "is_exact", control->is_exact);
    TF_KEEP_ARRAY(run, "force", "errors", control->errors);
    TF_KEEP(run, "force", "error_median", control->measured.median);
    TF_KEEP(run, "force", "error_p99", control->measured.p99);
    TF_KEEP(run, "force", "error_time", control->measured.time);
    TF_KEEP(run, "force", "error_sample", control->measured.sample);
}

static tf_status plan(tf_stage *stage, tf_run *run, tf_error *error)
{
    force *self = stage->section.values;
    tf_nbody *nbody = run->state;
    TF_TRY(tf_at(check_softening(self, nbody, error), tf_place_of(&stage->section, "softening"), error));
    TF_DECLARE_STATE(&run->arena, "field", nbody->field, TF_FLOAT64, run->rows.capacity, 4);
    TF_DECLARE(&run->arena, "level report", TF_SCRATCH, self->level_report, 1);
    self->gravity.territory = tf_territory_of(run);
    tf_gravity_declare(&self->gravity, (uint32_t)run->rows.capacity, &run->arena);
    if (tf_has_levels(&nbody->levels))
        tf_gravity_declare_selection(&self->gravity, &run->arena);
    TF_TRY(tf_gravity_declare_sharing(&self->gravity, run->ranks, &run->arena, error));
    if (self->method == BY_TREE) {
        keep_control(run, &self->control);
        nbody->force_error = self->control.measured;
        self->calibration_timer = tf_run_add_timer(run, stage->section.name, "first calibration");
        self->check_timer = tf_run_add_timer(run, stage->section.name, "accuracy checks");
    }
    if (self->method == DIRECT && tf_given(&stage->section, "theta"))
        tf_say(&run->log, TF_WARNING, "force.theta has no effect with method: direct");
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

    gravity->bodies = nbody->bodies;
    gravity->ids = nbody->ids;
    gravity->field = nbody->field;
    self->control.target = self->accuracy;
    self->control.angle = self->theta;
    return TF_OK;
}

static tf_status check_accuracy(force *self, tf_run *run, tf_error *error)
{
    tf_nbody *nbody = run->state;
    tf_accuracy *control = &self->control;
    TF_TRY(tf_switch_timer(run->device,
                           control->calibrations > 0 ? self->check_timer : self->calibration_timer, error));
    TF_TRY(tf_accuracy_check(control, &self->gravity, &nbody->octree, tf_clock_time(&run->clock), error));
    nbody->force_error = control->measured;
    if (control->is_exact)
        tf_say(&run->log, TF_WARNING,
               "float32 cannot reach force.accuracy for these bodies, so the exact sum takes over");
    if (control->target > 0 && control->measured.p99 > control->target && !self->warned_of_miss) {
        tf_say(&run->log, TF_WARNING,
               "float32 cannot reach force.accuracy for these bodies: the measured error is %.2g. Only "
               "force.method: direct can do better",
               control->measured.p99);
        self->warned_of_miss = true;
    }
    return TF_OK;
}

/* Bodies change ranks, so a rank has to count its own idle ones. */
static tf_status find_active(force *self, const tf_run *run, tf_error *error)
{
    const tf_nbody *nbody = run->state;
    tf_gravity *gravity = &self->gravity;
    gravity->count = nbody->count;
    gravity->species = nbody->species;
    gravity->activity = tf_activity_at(&nbody->levels, run->clock.tick);
    gravity->idle = run->team ? 0 : (uint32_t)tf_idle_at(&nbody->levels, run->clock.tick);
    if (!run->team || gravity->activity.lowest == 0)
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
    TF_TRY(find_active(self, run, error));
    if (self->method == DIRECT)
        return tf_gravity_exactly(&self->gravity, error);
    TF_TRY(tf_accuracy_walk(&self->control, &self->gravity, &nbody->octree, error));
    if (self->gravity.work.doubtful > TF_SAMPLE_BODIES && !self->warned_of_doubt) {
        tf_say(&run->log, TF_WARNING,
               "%u bodies need the exact sum, which is slow: they are in pairs too tight for float32. A "
               "softening length avoids that",
               self->gravity.work.doubtful);
        self->warned_of_doubt = true;
    }
    if (tf_accuracy_is_due(&self->control, &self->gravity))
        TF_TRY(check_accuracy(self, run, error));
    const double work =
        (self->control.is_exact ? 0 : self->gravity.own_work) + (double)TF_OTHER_WORK * nbody->count;
    return run->team ? tf_domain_charge(&nbody->sharing.domain, run->team, work, error) : TF_OK;
}

static tf_status finish(tf_stage *stage, tf_run *run, tf_error *error)
{
    const force *self = stage->section.values;
    const tf_force_error *measured = &self->control.measured;
    const tf_walk_report *work = &self->gravity.work;
    const double bodies = (double)self->gravity.active;
    if (measured->sample == 0)
        return TF_OK;
    tf_say(&run->log, TF_NOTE,
           "force error: median %.1e, 99th percentile %.1e (checks: %lld, calibrations: %lld)",
           measured->median, measured->p99, (long long)self->control.checks,
           (long long)self->control.calibrations);
    if (work->pairs > 0)
        tf_say(&run->log, TF_NOTE, "last step, for each body: %.0f pairs, %.0f near cells, %.1f far cells",
               (double)work->pairs / bodies, (double)work->near_cells / bodies,
               (double)work->far_cells / bodies);
    return TF_OK;
}

static void release(tf_stage *stage, tf_run *run)
{
    tf_gravity_free(&((force *)stage->section.values)->gravity);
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
    .announce = announce,
    .plan = plan,
    .start = start,
    .step = step,
    .finish = finish,
    .release = release,
};
