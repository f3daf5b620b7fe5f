/* The gravity solver: the forces of some sources on some targets, which are the sources, some of them, or
 * other points. It knows nothing of runs or files.
 *
 * It is a Barnes-Hut tree code with quadrupoles and local expansions, and in a periodic box a mesh.
 * docs/methods.md describes it. */
#ifndef TF_GRAVITY_SOLVER_H
#define TF_GRAVITY_SOLVER_H

#include "src/gravity/accuracy.h"
#include "src/gravity/walk.h"

#define TF_SCALES_COLUMN "force_scales"

/* Rows and cells are numbered in 32 bits. The margin keeps strided loops from wrapping. */
#define TF_MAX_BODIES 2e9

#define TF_FINEST_ACCURACY 1e-6
#define TF_COARSEST_ACCURACY 0.1

typedef enum tf_method {
    TF_CHECKED_WALK, /* its error is measured, and held to `accuracy` unless `theta` is given */
    TF_DIRECT_SUM,   /* needs no tree */
    TF_PLAIN_WALK    /* with a fixed `opening`; its error is not measured */
} tf_method;

typedef struct tf_solver_options {
    tf_gravity_law law;
    tf_method method;
    double accuracy, theta;
    tf_opening opening;

    /* These decide what memory is declared. */
    uint32_t max_sources, max_points; /* on this rank; the second is 0 if the targets are always sources */
    tf_tree_use use;                  /* TF_FOR_MANY_PASSES also allows idle targets */
    /* NULL, or the store that holds the sources. It gets a column for the scales of their forces. If it is
     * sortable, each build puts its rows in tree order, and spoils its spare column. */
    tf_store *store;
    bool has_softenings; /* the sources and any points then all come with their own lengths */
    int ranks;
    int64_t total_sources;           /* on all ranks together; needed in a box */
    const tf_key_range *key_range;   /* this rank's; NULL on one rank */
    int populations;                 /* sets of targets that each get the accuracy; 0: all are one set */
    const int64_t *population_sizes; /* on all ranks together */
} tf_solver_options;

/* Starts as {.options}, and must not move. Its owner may read all of it. */
typedef struct tf_solver {
    tf_solver_options options;
    tf_arena *arena;
    tf_octree octree, point_tree;
    tf_gravity gravity;
    tf_accuracy accuracy;
} tf_solver;

/* Memory is declared in the owner's arena, so planning needs no device. The two calls are apart since their
 * scratch may overlap. */
void tf_solver_declare_tree(tf_solver *solver, tf_arena *arena);
TF_STATUS tf_solver_declare_forces(tf_solver *solver, tf_arena *arena, tf_error *error);
void tf_solver_free(tf_solver *solver);

/* The arrays stay the owner's. */
void tf_solver_set_sources(tf_solver *solver, tf_body_set sources);

/* Whether a checked walk is replaced by the sum over all pairs, which for so few is quicker. No tree is then
 * built. */
bool tf_solver_has_few_bodies(const tf_solver *solver);

/* `mass` is that of the sources on all ranks. */
TF_STATUS tf_solver_build(tf_solver *solver, double mass, tf_error *error);

/* Takes in new positions and masses, and keeps the cells. Not for a tree that lasts one pass. */
TF_STATUS tf_solver_refresh(tf_solver *solver, tf_error *error);

/* The arrays are on the device, by row of the targets. */
typedef struct tf_force_request {
    tf_force *force;           /* gets the result */
    bool is_first;             /* no walk has yet left scales for these targets */
    const tf_body_set *points; /* NULL: the targets are the sources. Other points take one rank */
    tf_activity activity;
    uint32_t idle;               /* how many targets on this rank are not active, and keep their force */
    const uint32_t *active_rows; /* NULL, or for a tree in place a list of the others, in order */
    const uint8_t *populations;  /* NULL if there is at most one */
    bool may_skip_check; /* that softened forces are finite: the caller asks again later, and a NaN stays */
} tf_force_request;

/* Fails with TF_BAD_INPUT, naming IDs, where a force is infinite. Collective. */
TF_STATUS tf_solver_evaluate(tf_solver *solver, const tf_force_request *request, tf_error *error);

/* Puts the true errors of a checked walk of all targets in accuracy.sample. Collective; steers nothing. */
TF_STATUS tf_solver_measure(tf_solver *solver, uint64_t seed, tf_error *error);

#endif
