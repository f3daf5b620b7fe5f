/* The pre-flight: makes the initial state on the host, and checks the steps and the run's length by a sample
 * of it.
 *
 * A profile draws only the sample. A file is read whole, which also checks its values, unless that would
 * burden a login node. */
#include <stdlib.h>

#include "src/nbody/init.h"
#include "src/nbody/model.h"
#include "src/nbody/universe.h"

enum { SAMPLE_BODIES = 16000, TARGETS = 1000, FEWEST_FOR_STATISTICS = 100 };

typedef struct sampled {
    tf_body body; /* with the mass of all that it stands for */
    double bodies, softening;
    bool is_black_hole;
    double key, velocity[3];
    const tf_stage *stage;
} sampled;

typedef struct sample {
    sampled *members;
    size_t count, most_of_each_type;
    double mass; /* of all that was read; NaN if something was not */
} sample;

static int by_key(const void *a, const void *b)
{
    return (((const sampled *)a)->key > ((const sampled *)b)->key) -
           (((const sampled *)a)->key < ((const sampled *)b)->key);
}

static tf_word roughly(const tf_run *run, double time)
{
    return tf_quantity(time, 3, TF_TIME, &run->pipeline->units);
}

/* The median key, weighted by mass. */
static double median(sampled *members, size_t count, double mass)
{
    qsort(members, count, sizeof *members, by_key);
    size_t k = 0;
    for (double below = members[0].body.mass; below < mass / 2 && k + 1 < count;)
        below += members[++k].body.mass;
    return members[k].key;
}

/* Spitzer's half-mass relaxation time. Unequal masses count as fewer bodies, and softening cuts off the
 * Coulomb logarithm. */
static void warn_of_relaxation(const tf_stage *stage, const tf_run *run, sampled *members, size_t count)
{
    double mass = 0, squares = 0, bodies = 0, softening = 0, centre[3];
    for (const sampled *s = members; s < members + count; s++) {
        const double square = s->is_black_hole ? 0 : s->body.mass * s->body.mass / s->bodies;
        mass += s->body.mass;
        squares += square;
        softening += square * s->softening;
        bodies += s->bodies;
    }
    if (bodies <= FEWEST_FOR_STATISTICS || !(squares > 0) || !isfinite(squares))
        return;
    for (int a = 0; a < 3; a++) {
        for (size_t k = 0; k < count; k++)
            members[k].key = members[k].body.position[a];
        centre[a] = median(members, count, mass);
    }
    for (size_t k = 0; k < count; k++)
        members[k].key = tf_distance(members[k].body.position, centre);
    const double radius = median(members, count, mass), equal_bodies = mass * mass / squares;
    const double logarithm = log(fmax(fmin(0.11 * equal_bodies, radius * squares / softening), 2));
    const double time = 0.138 * equal_bodies / logarithm *
                        sqrt(pow(radius, 3) / (run->pipeline->units.G * mass)),
                 span = fabs(run->clock.end - run->clock.start);

    if (time < span)
        tf_say(&run->log, TF_WARNING,
               "the bodies of %s relax by two-body encounters in about %s, and the run lasts %s. treefall "
               "does not follow that faithfully: more bodies put it off",
               stage->section.name, roughly(run, time).text, roughly(run, span).text);
}

static void take_sample(sample *taken, const tf_stage *stage, const tf_nbody *nbody,
                        const tf_portion parts[TF_TYPES])
{
    const tf_init *source = stage->section.values;
    for (int type = 0; type < TF_TYPES; type++) {
        const size_t count = TF_MIN(parts[type].rows.count, taken->most_of_each_type);
        for (size_t row = 0; row < parts[type].rows.count; row++)
            taken->mass += parts[type].rows.bodies[row].mass;
        const double *lengths = tf_particles_column(parts[type].rows, TF_SOFTENING_COLUMN).data;
        for (size_t k = 0; k < count; k++) {
            const size_t row = k * parts[type].rows.count / count;
            sampled *s = &taken->members[taken->count++];
            *s = (sampled){parts[type].rows.bodies[row], (double)tf_init_count(source, type) / (double)count,
                           lengths ? lengths[row] : nbody->softening.value[tf_init_type(source, type)],
                           type == TF_BLACK_HOLE, .stage = stage};
            memcpy(s->velocity, parts[type].rows.velocities + 3 * row, sizeof s->velocity);
            s->body.mass *= (double)parts[type].rows.count / (double)count;
        }
    }
}

static tf_status sample_init(const tf_stage *stage, const tf_run *run, sample *taken, tf_error *error)
{
    const tf_init *source = stage->section.values;
    const tf_nbody *nbody = run->state;
    size_t count[TF_TYPES], total = 0;
    int64_t count_of_type[TF_TYPES] = {0};
    for (int type = 0; type < TF_TYPES; type++) {
        total += count[type] =
            TF_MIN(tf_init_count(source, type), source->file ? SIZE_MAX : taken->most_of_each_type);
        count_of_type[tf_init_type(source, type)] += (int64_t)count[type];
    }
    if (tf_init_is_lattice(source)) { /* it takes a device */
        const double density = tf_mean_density(&nbody->universe.cosmology, run->pipeline->units.G);
        taken->mass += source->tracers ? 0 : density * pow(nbody->universe.box, 3);
        return TF_OK;
    }
    if (!tf_loader_is_modest(&run->store.columns, (double)total)) {
        tf_say(&run->log, TF_NOTE, "%s is too large to read here, so the warnings leave its bodies out",
               source->path.text);
        taken->mass = NAN;
        return TF_OK;
    }
    tf_loader loader = {0};
    tf_portion parts[TF_TYPES];
    const size_t first = taken->count;
    tf_status status = tf_loader_open(&loader, &run->store.columns, count_of_type, error);
    if (status == TF_OK)
        status = tf_init_add(stage, run, &loader, count, parts, error);
    if (status == TF_OK)
        take_sample(taken, stage, nbody, parts);
    tf_loader_free(&loader);
    if (status == TF_OK && nbody->has_self_gravity && !tf_is_cosmological(run))
        warn_of_relaxation(stage, run, taken->members + first, taken->count - first);
    return status;
}

/* A member that stands for many bodies pulls too hard from close by, so the hardest such pull is left out. */
static void add_self_gravity(tf_force *force, const sample *taken, const sampled *target, double G)
{
    double hardest[3] = {0};
    for (const sampled *s = taken->members; s < taken->members + taken->count; s++) {
        const double *x = s->body.position, *y = target->body.position,
                     d[3] = {x[0] - y[0], x[1] - y[1], x[2] - y[2]};
        const double softening = TF_MAX(s->softening, target->softening),
                     square = tf_inner(d, d) + softening * softening;
        const double a_over_r = square > 0 ? G * s->body.mass / (square * sqrt(square)) : 0;
        const bool is_hardest =
            s->bodies > 1 && a_over_r * a_over_r * tf_inner(d, d) > tf_inner(hardest, hardest);
        for (int a = 0; a < 3; a++) {
            force->acceleration[a] += is_hardest ? hardest[a] : a_over_r * d[a];
            hardest[a] = is_hardest ? a_over_r * d[a] : hardest[a];
        }
    }
}

static tf_force force_on(const sampled *target, const tf_run *run, const sample *taken)
{
    const tf_nbody *nbody = run->state;
    tf_force force = {{0}};
    if (nbody->has_self_gravity)
        add_self_gravity(&force, taken, target, nbody->solver.options.law.G);
    for (size_t h = 0; h < nbody->fields.count; h++)
        tf_add_field(&force, nbody->fields.at[h], NULL, run->clock.start, target->body.position);
    return force;
}

/* The virial ratio about the members' mean motion, in the whole field. Tracers go by number. */
static double virial_ratio(const tf_run *run, const sample *taken, const sampled *members, size_t count)
{
    const size_t targets = TF_MIN(count, TARGETS);
    double mass = 0, weights = 0, kinetic = 0, virial = 0, x[3] = {0}, v[3] = {0}, pull[3] = {0};
    for (size_t k = 0; k < count; k++)
        mass += members[k].is_black_hole ? 0 : members[k].body.mass;
    for (size_t k = 0; k < targets; k++) {
        const sampled *target = &members[k * count / targets];
        const tf_force force = force_on(target, run, taken);
        const double weight = target->is_black_hole ? 0 : mass > 0 ? target->body.mass : 1;
        weights += weight;
        kinetic += weight * tf_inner(target->velocity, target->velocity);
        virial += weight * tf_inner(target->body.position, force.acceleration);
        for (int a = 0; a < 3; a++) {
            x[a] += weight * target->body.position[a];
            v[a] += weight * target->velocity[a];
            pull[a] += weight * force.acceleration[a];
        }
    }
    return (kinetic - tf_inner(v, v) / weights) / (tf_inner(x, pull) / weights - virial);
}

static bool is_meant_to_move(const tf_stage *stage)
{
    const tf_init *source = stage->section.values;
    return !source->file && source->profile != TF_GALAXY && source->virial_ratio != 1;
}

/* The bounds leave room for the sample's noise. */
static void warn_of_imbalance(const tf_run *run, const sample *taken)
{
    const sampled *end = taken->members + taken->count;
    for (const sampled *first = taken->members, *last = first; first < end; first = last) {
        const tf_init *source = first->stage->section.values;
        while (last < end && last->stage == first->stage)
            last++;
        if (last - first <= FEWEST_FOR_STATISTICS || is_meant_to_move(first->stage))
            continue;
        const double ratio = virial_ratio(run, taken, first, (size_t)(last - first));
        if (ratio >= 0 && isfinite(ratio) && (ratio < 0.6 || ratio > 1.6))
            tf_say(&run->log, TF_WARNING,
                   "%s starts far from equilibrium: its virial ratio in the whole field is about %.2g, so it "
                   "will %s%s",
                   first->stage->section.name, ratio, ratio < 1 ? "collapse" : "expand",
                   source->file ? "" : ". See equilibrium_in");
    }
}

static void warn_of_long_steps(const tf_run *run, const sample *taken)
{
    const tf_nbody *nbody = run->state;
    const size_t count = TF_MIN(taken->count, TARGETS);
    const double shortest = ldexp(fabs(run->clock.dt), 1 - nbody->levels.count);
    sampled targets[TARGETS];
    for (size_t k = 0; k < count; k++) {
        const sampled *target = &taken->members[k * taken->count / count];
        const tf_force force = force_on(target, run, taken);
        const double excess = sqrt(tf_inner(force.acceleration, force.acceleration)) /
                              tf_max_acceleration(nbody, target->softening, shortest);
        targets[k] = (sampled){.key = isfinite(excess) ? sqrt(excess) : 0};
    }
    qsort(targets, count, sizeof *targets, by_key);
    const double too_long = targets[count - 1 - count / 100].key,
                 levels = nbody->levels.count + ceil(log2(too_long));

    if (too_long > 1)
        tf_say(&run->log, TF_WARNING,
               "the %sstep, %s, is too long for the %s: at the start some bodies want about %s. Shorten "
               "time.step%s",
               tf_has_levels(&nbody->levels) ? "shortest " : "", roughly(run, shortest).text,
               nbody->step_length > 0 ? "integrate.length" : "softening",
               roughly(run, shortest / too_long).text,
               levels <= TF_MAX_LEVELS ? ", or raise integrate.levels" : "");
}

tf_status tf_nbody_preflight(tf_run *run, tf_error *error)
{
    const tf_nbody *nbody = run->state;
    size_t parts = 0;
    for (tf_stage *stage = run->pipeline->stages; stage->kind; stage++)
        for (int type = 0; stage->kind == &tf_init_stage && type < TF_TYPES; type++)
            parts += tf_init_count(stage->section.values, type) > 0;
    sample taken = {malloc(SAMPLE_BODIES * sizeof(sampled)),
                    .most_of_each_type = SAMPLE_BODIES / TF_MAX(parts, 1)};
    tf_status status = taken.members ? TF_OK : TF_OUT_OF_MEMORY(error);
    for (tf_stage *stage = run->pipeline->stages; stage->kind; stage++)
        if (status == TF_OK && stage->kind == &tf_init_stage)
            status = sample_init(stage, run, &taken, error);
    if (status == TF_OK && tf_is_cosmological(run) && !isnan(taken.mass))
        status = tf_check_universe_mass(run, taken.mass, error);
    if (status == TF_OK && !tf_is_cosmological(run) && taken.count > 0 && nbody->levels.count > 0 &&
        run->clock.steps > 0) {
        warn_of_imbalance(run, &taken);
        warn_of_long_steps(run, &taken);
    }
    free(taken.members);
    return status;
}
