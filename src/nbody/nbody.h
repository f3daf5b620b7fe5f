/* The state that the stages of the N-body model share. */
#ifndef TF_NBODY_NBODY_H
#define TF_NBODY_NBODY_H

#include "src/domain/decompose.h"
#include "src/domain/migration.h"
#include "src/engine/outputs.h"
#include "src/gravity/solver.h"
#include "src/io/snapshots/write.h"
#include "src/nbody/populations.h"
#include "src/nbody/time_bins.h"
#include "src/particles/load.h"
#include "src/potentials/orbits.h"

/* What rebalance.c needs from step to step. */
typedef struct tf_rebalance {
    tf_domain domain;
    tf_migration migration;
    int timer;
    bool has_warned;

    /* These cover the whole steps since this start, except the first, in which bodies leave their homes. */
    int64_t step_ends, first_bytes, last_bytes, migrated_bytes;
    double busiest_work, mean_work;
} tf_rebalance;

/* What force_errors.c has measured, and has warned of. */
typedef struct tf_force_record {
    tf_force_errors measured;
    bool is_measured; /* that is of the present forces */
    bool warned_of_direct, warned_of_miss, warned_of_excess, was_direct;
} tf_force_record;

/* What leapfrog.h has put off. Starts as {0}. */
typedef struct tf_arrears {
    const tf_stage *external;    /* whose potential that is; NULL if there is none */
    tf_potential_work potential; /* its `step` is not set */
    double closing_kick;
} tf_arrears;

/* Inits that share their place, and that friction or other inits move: see satellites.h. */
typedef struct tf_satellite {
    const tf_stage *stage;       /* the one with the friction, or else the first */
    uint64_t inits;              /* a bit for each of the pipeline's stages */
    const tf_friction *friction; /* in an external host, or NULL */
    struct {
        double time, state[6], acceleration[3], GM;
    } seen; /* at the last whole step */
} tf_satellite;

/* What paths.c has found. */
typedef struct tf_paths {
    tf_mover free_fields[TF_MAX_FIELDS];
    tf_satellite satellites[TF_MAX_STAGES];
    size_t free_count, satellite_count;
    bool are_inits_rewound;
} tf_paths;

/* The step of a cosmological run in which the last pass began: see comoving.h. */
typedef struct tf_expansion {
    double from, span, drift; /* its first scale factor, its length in ln a, and tf_drift_factor */
} tf_expansion;

#define TF_WORK_COLUMN "work"

typedef struct tf_nbody {
    int64_t count_of_type[TF_TYPES], total; /* on all ranks together */
    double mass;
    bool has_input_time;
    tf_universe universe; /* these two are zeros unless the run is cosmological */
    tf_expansion expansion;
    int64_t own_length_types, given_length_types; /* a bit for each type with bodies that have their own
                                                     softening length, and that do not */
    tf_loader loader;
    int64_t carried_shapes[TF_MAX_CARRIED][3]; /* for checkpoints: type, width and particle types */

    /* What the stages set in `configure`. */
    tf_component components[TF_MAX_COMPONENTS]; /* one for each named init, and then those of snapshots */
    tf_word inherited_names[TF_MAX_COMPONENTS];
    size_t component_count, inherited_count;
    bool needs_populations, builds_trees, reads_lengths;

    tf_by_type softening;
    bool has_self_gravity;
    unsigned float32_types; /* a bit for each type that is written in float32 */

    tf_field_list fields;
    tf_paths paths;
    const char *users_potential; /* the name of one that a program computes, and that has no parts there */
    bool has_users_physics;      /* which may do work */
    tf_levels levels;
    double eta, step_length; /* of the rule for steps; the second is 0 where the softening serves */

    /* This rank's bodies: in order of type and ID, or in tree order within each softening class. The arrays
     * are on the device, and each build of the tree may move them. */
    uint32_t count;
    int64_t own_of_type[TF_TYPES];
    tf_softening_classes classes;
    tf_body *bodies;
    double *velocities;
    double *softenings; /* NULL unless some bodies have their own lengths */

    tf_force *force;    /* NULL without a force stage */
    tf_force *external; /* NULL without an external stage */
    tf_work_done *work; /* NULL unless the diagnostics account for it */
    tf_populations populations;
    tf_arrears arrears;

    tf_solver solver;
    tf_force_record force_record;
    tf_passes passes;
    tf_rebalance rebalance;
} tf_nbody;

static inline tf_motion tf_motion_of(const tf_run *run)
{
    const tf_nbody *nbody = run->state;
    const tf_row_list active = nbody->passes.active;
    return (tf_motion){.count = active.rows ? active.count : nbody->count,
                       .bodies = nbody->bodies,
                       .velocities = nbody->velocities,
                       .force = nbody->force,
                       .external = nbody->external,
                       .activity = tf_activity_at(&nbody->levels, run->clock.tick),
                       .histories = nbody->levels.histories,
                       .rows = active.rows};
}

static inline tf_body_set tf_sources_of(const tf_run *run)
{
    tf_nbody *nbody = run->state;
    return (tf_body_set){nbody->bodies,  nbody->count,
                         nbody->classes, nbody->softenings,
                         &run->store,    .lag = nbody->passes.lag.bodies ? &nbody->passes.lag : NULL};
}

/* Whether any body of a type has its softening length from force.softening. */
static inline bool tf_takes_given_length(const tf_nbody *nbody, int type)
{
    return nbody->own_length_types ? nbody->given_length_types >> type & 1 : nbody->count_of_type[type] > 0;
}

/* The softening classes of bodies in order of type. Neighbouring types with one length share a class. */
tf_softening_classes tf_classes_of(const tf_nbody *nbody, const int64_t count_of_type[TF_TYPES]);

/* Those of a component, or with TF_ANY all bodies. */
void tf_add_members(tf_membership *members, const tf_nbody *nbody, int component);

/* Whether the external fields or friction do work on the bodies. */
bool tf_fields_do_work(const tf_nbody *nbody);

/* For the pass under way. */
static inline tf_work_account tf_account_of(const tf_run *run)
{
    return (tf_work_account){((const tf_nbody *)run->state)->work,
                             tf_clock_has_moved(&run->clock) ? run->clock.dt : 0};
}

/* A time over which rates of change are taken. It is signed as the step is. */
static inline double tf_moment_of(const tf_run *run)
{
    return 0x1p-16 * run->clock.dt;
}

/* The acceleration at which a body wants just this step; infinite if there is no length for the rule. */
static inline double tf_max_acceleration(const tf_nbody *nbody, double softening, double step)
{
    const double length = nbody->step_length > 0 ? nbody->step_length : softening;
    return length > 0 ? 2 * nbody->eta * length / (step * step) : INFINITY;
}

/* The choices of an option that lists types, and the counts of those chosen. Refuses a choice of none. */
extern const char *const tf_type_names[];
TF_STATUS tf_choose_types(const tf_stage *stage, const tf_nbody *nbody, unsigned chosen,
                          int64_t count[TF_TYPES], tf_error *error);

/* What the stages read and write, worded to fit "force needs a tree". */
#define TF_USE_BODIES "bodies"
#define TF_USE_TREE "a tree"
#define TF_USE_FORCES "forces"
#define TF_USE_VELOCITIES "up-to-date velocities"

#endif
