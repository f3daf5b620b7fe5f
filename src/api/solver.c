/* The gravity solver on the caller's arrays. It keeps copies of them, and an arena of its own. */
#include "src/gravity/solver.h"

#include <inttypes.h>
#include <stdlib.h>

#include "kernels/physics/comoving.h"
#include "src/analysis/totals.h"
#include "src/api/context.h"
#include "src/gravity/periodic.h"

/* So few pairs are summed sooner than a tree's error is measured. */
static const double few_pairs = 1 << 21;

enum { PROBES = 256 };

typedef struct body_copy {
    uint32_t count;
    bool has_lengths; /* each its own; otherwise all have ... */
    double softening;
    tf_growing bodies, lengths;
} body_copy;

struct treefall_solver {
    treefall_context *context;
    treefall_gravity gravity;
    body_copy sources, points;
    double mass;
    bool has_sources, is_built;
    tf_growing totals;

    tf_arena arena;
    tf_solver core;
    tf_force *force;

    /* The targets of the last walk, which the next goes by if it has the same. */
    uint32_t last_count;
    bool were_points;
    tf_force probes[PROBES];
};

static tf_status check_gravity(treefall_gravity *gravity, tf_error *error)
{
    gravity->G = gravity->G == 0 ? 1 : gravity->G;
    gravity->accuracy = gravity->accuracy == 0 ? 1e-3 : gravity->accuracy;
    if (gravity->kernel == TREEFALL_DEFAULT_KERNEL)
        gravity->kernel = gravity->box > 0 ? TREEFALL_SPLINE : TREEFALL_PLUMMER;
    if (!(gravity->G > 0 && isfinite(gravity->G)))
        return TF_REFUSE(error, "G must be positive and finite");
    if (!(gravity->accuracy >= TF_FINEST_ACCURACY && gravity->accuracy <= TF_COARSEST_ACCURACY))
        return TF_REFUSE(error, "accuracy must be from %g to %g", TF_FINEST_ACCURACY, TF_COARSEST_ACCURACY);
    if (!(gravity->box == 0 || (gravity->box >= 1e-100 && gravity->box <= 1e100)))
        return TF_REFUSE(error, "box must be from 1e-100 to 1e100");
    if (gravity->kernel != TREEFALL_PLUMMER && gravity->kernel != TREEFALL_SPLINE)
        return TF_REFUSE(error, "there is no kernel %d", gravity->kernel);
    if (gravity->method != TREEFALL_TREE && gravity->method != TREEFALL_DIRECT)
        return TF_REFUSE(error, "there is no method %d", gravity->method);
    return TF_OK;
}

static tf_status open_solver(treefall_context *context, const treefall_gravity *given,
                             treefall_solver **solver)
{
    treefall_gravity gravity;
    TF_TRY(tf_take_struct(&gravity, sizeof gravity, given, "treefall_gravity", &context->error));
    TF_TRY(check_gravity(&gravity, &context->error));
    *solver = calloc(1, sizeof **solver);
    if (!*solver)
        return TF_OUT_OF_MEMORY(&context->error);
    (*solver)->context = context;
    (*solver)->gravity = gravity;
    context->users++;
    return TF_OK;
}

int treefall_solver_open(treefall_context *context, const treefall_gravity *gravity, treefall_solver **solver)
{
    *solver = NULL;
    TF_TRY(tf_require_device(context));
    tf_enter(context);
    return tf_leave(context, open_solver(context, gravity, solver));
}

static tf_status import_lengths(treefall_context *context, body_copy *copy, const treefall_array *array,
                                uint32_t count)
{
    TF_TRY(tf_grow(context->device, &copy->lengths, count * sizeof(double), &context->error));
    return tf_import(context, array, "softening", true,
                     (tf_conversion){count, 1, .to = tf_doubles_at(copy->lengths.data, sizeof(double))});
}

static tf_status import_bodies(treefall_context *context, body_copy *copy, const treefall_bodies *bodies,
                               bool has_masses)
{
    tf_device *device = context->device;
    tf_error *error = &context->error;
    if (!bodies || bodies->position.rows < 0 || (double)bodies->position.rows > TF_MAX_BODIES)
        return TF_REFUSE(error, "expected from 0 to %.0f bodies", TF_MAX_BODIES);
    const uint32_t count = copy->count = (uint32_t)bodies->position.rows;
    TF_TRY(tf_grow(device, &copy->bodies, count * sizeof(tf_body), error));
    tf_body *first = copy->bodies.data;
    if (!has_masses)
        TF_TRY(tf_fill(device, first, 0, count * sizeof *first, error));
    TF_TRY(
        tf_import(context, &bodies->position, has_masses ? "positions" : "points", false,
                  (tf_conversion){count, 3, .to = tf_doubles_at(first, sizeof *first), .least = -INFINITY}));
    if (has_masses)
        TF_TRY(tf_import(context, &bodies->mass, "masses", true,
                         (tf_conversion){count, 1, .to = tf_doubles_at(&first->mass, sizeof *first)}));

    const treefall_array *softening = &bodies->softening;
    copy->has_lengths = softening->data && softening->rows != 1;
    copy->softening = 0;
    if (!softening->data)
        return TF_OK;
    TF_TRY(import_lengths(context, copy, softening, copy->has_lengths ? count : 1));
    return copy->has_lengths
               ? TF_OK
               : tf_download(device, &copy->softening, copy->lengths.data, sizeof(double), error);
}

static tf_status set_sources(treefall_solver *self, const treefall_bodies *sources, tf_error *error)
{
    tf_device *device = self->context->device;
    self->has_sources = self->is_built = false;
    TF_TRY(import_bodies(self->context, &self->sources, sources, true));
    TF_TRY(tf_grow(device, &self->totals, TF_TOTAL_PARTS * sizeof(tf_totals), error));
    const tf_totals_sum request = {{self->sources.count, self->sources.bodies.data},
                                   tf_weight_by_mass(),
                                   .radius = INFINITY,
                                   .parts = self->totals.data};
    tf_totals totals;
    TF_TRY(tf_sum_totals(device, &request, &totals, error));
    self->mass = totals.sum[TF_TOTAL_MASS];
    self->has_sources = isfinite(self->mass);
    return self->has_sources ? TF_OK : TF_REFUSE(error, "the total mass is beyond the range of float64");
}

int treefall_solver_set_sources(treefall_solver *solver, const treefall_bodies *sources)
{
    tf_enter(solver->context);
    return tf_leave(solver->context, set_sources(solver, sources, &solver->context->error));
}

static void drop_plan(treefall_solver *self)
{
    tf_solver_free(&self->core);
    tf_arena_release(&self->arena);
    self->arena = (tf_arena){0};
    self->core = (tf_solver){0};
    self->is_built = false;
    self->last_count = 0;
}

static tf_status plan(treefall_solver *self, uint32_t points, bool has_lengths, tf_error *error)
{
    tf_solver_options *options = &self->core.options;
    tf_device *device = self->context->device;
    if (options->max_sources == self->sources.count && options->max_points >= points &&
        options->has_softenings == has_lengths)
        return TF_OK;
    drop_plan(self);
    *options = (tf_solver_options){
        .law = {self->gravity.G,
                self->gravity.kernel == TREEFALL_SPLINE ? TF_SPLINE_KERNEL : TF_PLUMMER_KERNEL,
                self->gravity.box},
        .total_sources = self->sources.count,
        .accuracy = self->gravity.accuracy,
        .max_sources = self->sources.count,
        .max_points = points,
        .has_softenings = has_lengths};
    TF_DECLARE(&self->arena, "forces", TF_LASTING, self->force, TF_MAX(self->sources.count, points));
    tf_solver_declare_tree(&self->core, &self->arena);
    tf_arena_reuse_scratch(&self->arena);
    TF_TRY(tf_solver_declare_forces(&self->core, &self->arena, error));
    TF_TRY(tf_require_memory(device, tf_arena_bytes(&self->arena), 0, error));
    return tf_arena_allocate(&self->arena, device, error);
}

/* If either the sources or the points have lengths of their own, both need them. */
static tf_status make_set(treefall_solver *self, body_copy *copy, tf_body_set *set)
{
    const bool has_lengths = self->core.options.has_softenings;
    if (has_lengths && !copy->has_lengths)
        TF_TRY(import_lengths(self->context, copy, &(treefall_array){&copy->softening, 1}, copy->count));
    *set = (tf_body_set){copy->bodies.data,
                         copy->count,
                         {1, {0, copy->count}, {has_lengths ? 0 : copy->softening}},
                         has_lengths ? copy->lengths.data : NULL};
    return TF_OK;
}

/* Whether the forces at a few rows are so unlike their last that the bodies must be others. */
static tf_status probe(treefall_solver *self, uint32_t targets, bool *are_others, tf_error *error)
{
    const uint32_t count = TF_MIN(targets, PROBES);
    uint32_t rows[PROBES] = {0}, changed = 0;
    tf_force now[PROBES];
    for (uint32_t k = 0; k < count; k++)
        rows[k] = (uint32_t)((uint64_t)k * targets / count);
    TF_TRY(tf_gravity_fetch(&self->core.gravity, self->force, rows, count, now, error));
    for (uint32_t k = 0; k < count; k++) {
        const double *a = now[k].acceleration, *b = self->probes[k].acceleration;
        changed += hypot(hypot(a[0] - b[0], a[1] - b[1]), a[2] - b[2]) > 0.5 * hypot(hypot(a[0], a[1]), a[2]);
        self->probes[k] = now[k];
    }
    *are_others = 4 * changed > count;
    return TF_OK;
}

/* The factor between estimated and true errors belongs to one arrangement of mass, so others calibrate anew.
 */
static tf_status walk(treefall_solver *self, tf_force_request request, uint32_t targets, tf_error *error)
{
    if (!self->is_built)
        TF_TRY(tf_solver_build(&self->core, self->mass, error));
    self->is_built = true;
    request.is_first = self->last_count != targets || self->were_points != (request.points != NULL);
    self->last_count = 0;
    bool are_others = false;
    TF_TRY(tf_solver_evaluate(&self->core, &request, error));
    TF_TRY(probe(self, targets, &are_others, error));
    if (are_others && !request.is_first) {
        request.is_first = true;
        TF_TRY(tf_solver_evaluate(&self->core, &request, error));
    }
    self->last_count = targets;
    self->were_points = request.points != NULL;
    return TF_OK;
}

static tf_status report_error(treefall_solver *self, treefall_report *report, tf_error *error)
{
    const tf_accuracy *accuracy = &self->core.accuracy;
    if (accuracy->is_direct)
        return TF_OK;
    if (!tf_solver_has_few_bodies(&self->core) && accuracy->missed >= 0)
        tf_say(&self->context->log, TF_WARNING,
               "float32 cannot reach the accuracy, as where pulls cancel: the error may be %.2g. Only the "
               "direct "
               "method can do better",
               tf_accuracy_expected(accuracy, 0));
    if (!report)
        return TF_OK;
    TF_TRY(tf_solver_measure(&self->core, 0, error));
    const tf_force_error measured = tf_error_of_all(&accuracy->sample);
    *report = (treefall_report){report->size, measured.median, measured.p99, measured.sample};
    return TF_OK;
}

static tf_status enter_box(treefall_solver *self, const body_copy *targets, tf_error *error)
{
    tf_device *device = self->context->device;
    const body_copy *sets[] = {&self->sources, targets};
    const double softening = fmax(self->sources.softening, targets->softening);
    TF_TRY(
        tf_check_periodic_law(self->core.options.law, softening, self->core.options.has_softenings, error));
    self->core.gravity.periodic.largest_softening = softening;
    for (size_t k = 0; k < TF_COUNT(sets); k++)
        TF_TRY(device->kernels->wrap(
            device, &(tf_wrapping){sets[k]->bodies.data, sets[k]->count, self->gravity.box}, error));
    return TF_OK;
}

static tf_status compute(treefall_solver *self, body_copy *targets, treefall_report *report, tf_error *error)
{
    const bool are_points = targets == &self->points;
    const tf_status planned =
        plan(self, are_points ? targets->count : 0, self->sources.has_lengths || targets->has_lengths, error);
    if (planned != TF_OK) {
        drop_plan(self);
        return planned;
    }
    if (self->gravity.box > 0)
        TF_TRY(enter_box(self, targets, error));
    tf_body_set sources, points;
    TF_TRY(make_set(self, &self->sources, &sources));
    if (are_points)
        TF_TRY(make_set(self, targets, &points));
    tf_solver_set_sources(&self->core, sources);
    const tf_force_request request = {self->force, .points = are_points ? &points : NULL};
    const bool is_direct =
        self->gravity.method == TREEFALL_DIRECT || (double)sources.count * targets->count <= few_pairs;
    self->core.options.method = is_direct ? TF_DIRECT_SUM : TF_CHECKED_WALK;
    if (is_direct)
        return tf_solver_evaluate(&self->core, &request, error);
    TF_TRY(walk(self, request, targets->count, error));
    return report_error(self, report, error);
}

static tf_status evaluate(treefall_solver *self, const treefall_bodies *points,
                          const treefall_array *acceleration, const treefall_array *potential,
                          treefall_report *report, tf_error *error)
{
    treefall_context *context = self->context;
    body_copy *targets = points ? &self->points : &self->sources;
    treefall_report unused;
    TF_TRY(tf_take_struct(&unused, sizeof unused, report, "treefall_report", error));
    if (report)
        *report = (treefall_report){report->size};
    if (!self->has_sources)
        return TF_REFUSE(error, "the solver has no sources");
    if (points)
        TF_TRY(import_bodies(context, targets, points, false));
    if (targets->count == 0 || self->mass == 0) { /* one row of zeros serves for all */
        TF_TRY(tf_fill(context->device, self->totals.data, 0, sizeof(tf_force), error));
        return tf_export_forces(context, self->totals.data, 0, targets->count, acceleration, potential);
    }
    TF_TRY(compute(self, targets, report, error));
    return tf_export_forces(context, self->force, sizeof *self->force, targets->count, acceleration,
                            potential);
}

int treefall_solver_evaluate(treefall_solver *solver, const treefall_bodies *targets,
                             const treefall_array *acceleration, const treefall_array *potential,
                             treefall_report *report)
{
    treefall_context *context = solver->context;
    tf_enter(context);
    return tf_leave(context, evaluate(solver, targets, acceleration, potential, report, &context->error));
}

void treefall_solver_close(treefall_solver *solver)
{
    if (!solver)
        return;
    treefall_context *context = solver->context;
    tf_growing *const owned[] = {&solver->sources.bodies, &solver->sources.lengths, &solver->points.bodies,
                                 &solver->points.lengths, &solver->totals};
    tf_enter(context);
    drop_plan(solver);
    for (size_t k = 0; k < TF_COUNT(owned); k++)
        tf_let_go(context->device, owned[k]);
    tf_leave(context, TF_OK);
    free(solver);
    treefall_close(context);
}
