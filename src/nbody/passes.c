#include "src/nbody/passes.h"

#include "src/nbody/comoving.h"
#include "src/nbody/leapfrog.h"
#include "src/nbody/nbody.h"

/* Cells spread with every pass that keeps them, and stop requests and checkpoints wait for a full one. So
 * that comes once a share of the bodies have been active, or after some work for each body, in pair
 * interactions. */
enum { BODIES_PER_TARGET = 16, MOST_WORK = 4 * TF_OTHER_WORK };

/* A target that walks alone pays far more for an interaction. So the full pass comes once the cells' spread
 * has cost such targets this many for each body, which takes a GPU as long as a new tree does. */
enum { MOST_EXCESS = 12 };

/* It also comes after so many passes. Sparse ones cost the same in any run, so a large run takes more. */
enum { MOST_REFRESHES = 32, BODIES_PER_SPARSE_PASS = 1024, MOST_SPARSE_PASSES = 1024 };

/* The first of a series measures the motion of every cell, which takes as long as several refreshes. */
enum { FEWEST_SPARSE_PASSES = 8 };

static bool may_be_sparse(const tf_run *run)
{
    const tf_nbody *nbody = run->state;
    return run->ranks == 1 && (nbody->passes.has_tree ? run->store.is_sortable : !nbody->has_self_gravity);
}

void tf_plan_passes(tf_run *run)
{
    tf_nbody *nbody = run->state;
    tf_passes *passes = &nbody->passes;
    if (!may_be_sparse(run))
        return;
    passes->selection.workspace_bytes = tf_selection_bytes(nbody->count);
    TF_DECLARE(&run->arena, "rows by level", TF_LASTING, passes->rows, nbody->count / BODIES_PER_TARGET + 1);
    TF_DECLARE_BYTES(&run->arena, "selection workspace", TF_SCRATCH, passes->selection.workspace,
                     passes->selection.workspace_bytes);
}

/* A pass deals the active bodies anew among the active levels, so it outdates only the lists above its
 * lowest. The active rows are sought in the last list that holds them all. */
static tf_status list_active(const tf_run *run, int lowest, tf_error *error)
{
    tf_nbody *nbody = run->state;
    tf_passes *passes = &nbody->passes;
    const tf_activity activity = passes->lag.activity;
    while (passes->list_count > 0 && passes->lists[passes->list_count - 1].lowest > lowest)
        passes->list_count--;
    const tf_row_list from =
        passes->list_count > 0 ? passes->lists[passes->list_count - 1] : (tf_row_list){.count = nbody->count};
    const uint32_t count =
        (uint32_t)(nbody->total - tf_idle_at(&nbody->levels, run->clock.tick + run->stride));
    passes->active = from;
    if (count == from.count)
        return TF_OK;
    passes->active = (tf_row_list){from.rows ? from.rows + from.count : passes->rows, count, activity.lowest};
    passes->lists[passes->list_count++] = passes->active;
    tf_active_selection *selection = &passes->selection;
    selection->candidates = from.rows;
    selection->candidate_count = from.count;
    selection->activity = activity;
    selection->chosen = passes->active.rows;
    selection->count = count;
    return run->device->kernels->select_active(run->device, selection, error);
}

/* After its kick a body drifts back to the idle phase, along its new line. So all idle bodies share one time.
 */
tf_status tf_begin_sparse_pass(tf_run *run, tf_error *error)
{
    tf_nbody *nbody = run->state;
    tf_passes *passes = &nbody->passes;
    tf_lag *lag = &passes->lag;
    if (!lag->bodies)
        *lag = (tf_lag){.bodies = nbody->bodies,
                        .velocities = nbody->velocities,
                        .count = nbody->count,
                        .step = tf_step_drift(run),
                        .phase = tf_phase_at(run, run->clock.tick),
                        .idle_phase = tf_phase_at(run, run->clock.tick)};
    TF_TRY(tf_leap(run, lag->idle_phase - lag->phase, error));
    const tf_activity next = tf_activity_at(&nbody->levels, run->clock.tick + run->stride);
    const int lowest = TF_MIN(lag->activity.lowest, next.lowest); /* of the two passes; 0 in the first */
    lag->outdated_from = TF_MIN(lag->outdated_from, lowest);
    lag->activity = next;
    lag->phase = tf_phase_at(run, run->clock.tick + run->stride);
    TF_TRY(list_active(run, lowest, error));
    return run->device->kernels->drift(run->device,
                                       &(tf_drift){*lag, passes->active.rows, passes->active.count}, error);
}

/* How many passes would come before the next full one, if no body changed its level; at most `most`. */
static int passes_ahead(const tf_run *run, int64_t most)
{
    const tf_nbody *nbody = run->state;
    const int64_t stride = tf_levels_stride(&nbody->levels);
    int64_t targets = nbody->passes.series.targets;
    int ahead = 0;
    for (; run->clock.tick > 0 && ahead < most; ahead++) {
        targets += nbody->total - tf_idle_at(&nbody->levels, run->clock.tick + (ahead + 1) * stride);
        if (targets >= nbody->total / BODIES_PER_TARGET)
            break;
    }
    return ahead;
}

static tf_pass_kind next_kind(const tf_run *run)
{
    const tf_nbody *nbody = run->state;
    const tf_passes *passes = &nbody->passes;
    const tf_series *series = &passes->series;
    const int64_t most =
        TF_MIN(TF_MAX(nbody->total / BODIES_PER_SPARSE_PASS, MOST_REFRESHES), MOST_SPARSE_PASSES);
    const int ahead = passes_ahead(run, TF_MIN(most - series->count, FEWEST_SPARSE_PASSES));
    if (ahead == 0 || series->work > MOST_WORK * (double)nbody->total ||
        series->excess > MOST_EXCESS * (double)nbody->total)
        return TF_FULL_PASS;
    const bool reads_all = passes->has_tree && tf_solver_has_few_bodies(&nbody->solver);
    if (passes->kind == TF_SPARSE_PASS || (ahead == FEWEST_SPARSE_PASSES && may_be_sparse(run) && !reads_all))
        return TF_SPARSE_PASS;
    return passes->has_tree && series->count < MOST_REFRESHES ? TF_REFRESH_PASS : TF_FULL_PASS;
}

static void count_pass(tf_passes *passes, const tf_run *run)
{
    const tf_nbody *nbody = run->state;
    tf_series *series = &passes->series;
    if (passes->kind == TF_FULL_PASS) {
        *series = (tf_series){0};
        return;
    }
    const int64_t targets = nbody->total - tf_idle_at(&nbody->levels, run->clock.tick);
    const double work = tf_work_in_pairs(&nbody->solver.gravity.work);
    series->count++;
    series->targets += targets;
    series->work += work;
    if (targets == 0 || run->ranks > 1 || (size_t)targets >= run->device->lone_targets)
        return;
    double *first = &series->first_work[tf_activity_at(&nbody->levels, run->clock.tick).lowest];
    *first = *first > 0 ? *first : work / (double)targets;
    series->excess += work - *first * (double)targets;
}

tf_status tf_choose_next_pass(tf_run *run, tf_error *error)
{
    tf_passes *passes = &((tf_nbody *)run->state)->passes;
    count_pass(passes, run);
    passes->kind = next_kind(run);
    if (passes->kind == TF_SPARSE_PASS)
        return TF_OK;
    TF_TRY(tf_drift_idle(run->device, &passes->lag, error));
    passes->lag = (tf_lag){0};
    passes->active = (tf_row_list){0};
    passes->list_count = 0;
    return TF_OK;
}
