#include "src/nbody/force_errors.h"

#include <stdio.h>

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

static void report_miss(tf_force_record *self, const tf_run *run)
{
    const tf_nbody *nbody = run->state;
    const tf_accuracy *accuracy = &nbody->solver.accuracy;
    if (self->was_direct && !accuracy->is_direct && run->clock.tick == 0) {
        tf_say(&run->log, TF_NOTE, "at time %s the tree takes over again", tf_clock_words(&run->clock).text);
        self->was_direct = false;
    }
    if (accuracy->missed < 0 || self->warned_of_miss)
        return;
    const set_name name = name_of(nbody, nbody->populations.component[accuracy->missed],
                                  nbody->populations.type[accuracy->missed]);
    tf_say(&run->log, TF_WARNING,
           "at time %s float32 cannot reach force.accuracy for %s, as where pulls cancel: their error may be "
           "%.2g. %s",
           tf_clock_words(&run->clock).text, name.text, tf_accuracy_expected(accuracy, accuracy->missed),
           accuracy->is_direct ? "The exact sum takes over whenever that is so"
                               : "Only force.method: direct can do better");
    self->warned_of_miss = true;
    self->was_direct = accuracy->is_direct;
}

void tf_note_forces(tf_run *run)
{
    tf_nbody *nbody = run->state;
    tf_force_record *self = &nbody->force_record;
    const tf_solver *solver = &nbody->solver;
    self->is_measured = false;
    if (solver->options.method == TF_DIRECT_SUM || tf_solver_has_few_bodies(solver))
        return;
    if (solver->gravity.work.direct > TF_DIRECT_BATCH / 2 && !self->warned_of_direct) {
        tf_say(&run->log, TF_WARNING,
               "%u bodies need the exact sum, which is slow: they are in pairs too tight for float32. A "
               "softening length avoids that",
               solver->gravity.work.direct);
        self->warned_of_direct = true;
    }
    report_miss(self, run);
    if (solver->accuracy.is_calibrated) /* for the closing note of a run without snapshots */
        self->measured.all = tf_error_of_all(&solver->accuracy.sample);
}

static tf_force_error measure_set(tf_force_record *self, const tf_run *run, int component, int type)
{
    const tf_nbody *nbody = run->state;
    bool chosen[TF_MAX_POPULATIONS];
    const int64_t bodies = tf_choose_populations(&nbody->populations, component, type, chosen);
    const tf_force_error measured = tf_error_of_set(&nbody->solver.accuracy.sample, chosen);
    if (nbody->solver.accuracy.max_error > 0 && measured.p99 > nbody->solver.accuracy.max_error &&
        !self->warned_of_excess && (bodies >= TF_PROMISED_BODIES || bodies == nbody->total)) {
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
    tf_nbody *nbody = run->state;
    tf_force_record *self = &nbody->force_record;
    if (nbody->solver.options.method == TF_DIRECT_SUM || nbody->solver.accuracy.is_direct) {
        self->measured = (tf_force_errors){0};
    } else if (!self->is_measured) {
        TF_TRY(tf_solver_measure(&nbody->solver, (uint64_t)run->clock.step, error));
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

tf_status tf_report_forces(tf_stage *stage, tf_run *run, tf_error *error)
{
    const tf_nbody *nbody = run->state;
    const tf_force_error *measured = &nbody->force_record.measured.all;
    const tf_walk_report *work = &nbody->solver.gravity.work;
    const double bodies = (double)nbody->solver.gravity.active;
    if (tf_solver_has_few_bodies(&nbody->solver))
        tf_say(&run->log, TF_NOTE, "the bodies are so few that all pairs were summed, without a tree");
    if (measured->sample > 0)
        tf_say(&run->log, TF_NOTE,
               "force error: median %.1e, 99th percentile %.1e (checks: %lld, "
               "calibrations: %lld, repeated walks: %lld)",
               measured->median, measured->p99, (long long)nbody->solver.accuracy.checks,
               (long long)nbody->solver.accuracy.calibrations, (long long)nbody->solver.accuracy.repeats);
    if (work->p2p > 0)
        tf_say(&run->log, TF_NOTE, "last step, for each body: %.0f pairs, %.0f near cells, %.1f far cells",
               (double)work->p2p / bodies, (double)work->m2p / bodies, (double)work->m2l / bodies);
    return TF_OK;
}
