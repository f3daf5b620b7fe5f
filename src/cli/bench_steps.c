#include "src/cli/bench_steps.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/physics/motion.h"
#include "src/base/host.h"

static const double softening = 1e-3, step = 0x1p-20, seconds_of_timing = 0.5;

enum { FIRST_TIMER = 1 };

typedef struct bench {
    tf_arena arena;
    tf_store store;
    tf_motion motion;
    tf_force *force;
    tf_solver solver;
} bench;

static tf_status draw_bodies(bench *b, tf_device *device, tf_profile_kind kind, tf_error *error)
{
    const size_t n = b->motion.count;
    const tf_particles drawn = {n, malloc(n * sizeof(tf_body)), malloc(3 * n * sizeof(double))};
    tf_status status = drawn.bodies && drawn.velocities ? TF_OK : TF_OUT_OF_MEMORY(error);
    const tf_profile profile = {kind, .G = 1, .mass = 1, .radius = kind == TF_PLUMMER ? 3 * M_PI / 16 : 1,
                                .seed = 1};
    if (status == TF_OK)
        status = tf_realise_profile(&profile, tf_all_of(drawn), error);
    if (status == TF_OK)
        status = tf_upload(device, b->motion.bodies, drawn.bodies, n * sizeof(tf_body), error);
    free(drawn.bodies);
    free(drawn.velocities);
    return status;
}

static tf_status set_up(bench *b, tf_device *device, tf_profile_kind kind, uint32_t n, tf_error *error)
{
    tf_store_plan(&b->store, n, 1, NULL, &b->arena);
    if (n > TF_MAX_LEAF_BODIES)
        tf_store_make_sortable(&b->store);
    tf_store_add(&b->store, (tf_column){{"bodies"}, TF_FLOAT64, 4, &b->motion.bodies});
    tf_store_add(&b->store, (tf_column){{"velocities"}, TF_FLOAT64, 3, &b->motion.velocities});
    tf_store_add(&b->store, (tf_column){{"forces"}, TF_FLOAT64, 4, &b->force, .is_spare = true});
    tf_arena_reuse_scratch(&b->arena);
    b->solver.options.store = &b->store;
    b->solver.options.law = (tf_gravity_law){1, TF_PLUMMER_KERNEL};
    b->solver.options.max_sources = n;
    tf_solver_declare_tree(&b->solver, &b->arena);
    tf_arena_reuse_scratch(&b->arena);
    TF_TRY(tf_solver_declare_forces(&b->solver, &b->arena, error));
    const size_t on_host = n * (sizeof(tf_body) + 3 * sizeof(double));
    TF_TRY(tf_require_memory(device, tf_arena_bytes(&b->arena), on_host, error));
    TF_TRY(tf_arena_allocate(&b->arena, device, error));
    b->motion.count = n;
    TF_TRY(tf_store_open(&b->store, error));
    b->solver.octree.first_timer = FIRST_TIMER;
    tf_solver_set_sources(&b->solver, (tf_body_set){b->motion.bodies, n, {1, {0, n}, {softening}}});
    return draw_bodies(b, device, kind, error);
}

static tf_status compute_forces(bench *b, tf_device *device, bool is_first, tf_error *error)
{
    TF_TRY(tf_solver_build(&b->solver, 1, error));
    b->motion.force = b->force; /* which a build moves */
    TF_TRY(tf_switch_timer(device, FIRST_TIMER + TF_WALKING, error));
    return tf_solver_evaluate(&b->solver, &(tf_force_request){b->force, is_first}, error);
}

/* As in a run, one pass closes a step and opens the next. */
static tf_status take_step(bench *b, tf_device *device, tf_error *error)
{
    TF_TRY(tf_switch_timer(device, FIRST_TIMER + TF_MOVING, error));
    TF_TRY(device->kernels->kick_drift(device, &(tf_kick_drift){b->motion, step / 2, step, step / 2}, error));
    return compute_forces(b, device, false, error);
}

static tf_status stop_timers(tf_device *device, tf_error *error)
{
    TF_TRY(tf_switch_timer(device, 0, error));
    return device->ops->synchronize_timers(device, error);
}

static tf_status time_steps(bench *b, tf_device *device, tf_bench_result *result, tf_error *error)
{
    TF_TRY(compute_forces(b, device, true, error));
    TF_TRY(stop_timers(device, error));
    memset(device->seconds, 0, sizeof device->seconds);
    int steps = 0;
    for (const double start = tf_wall_seconds(); steps < 3 || tf_wall_seconds() - start < seconds_of_timing;
         steps++)
        TF_TRY(take_step(b, device, error));
    TF_TRY(stop_timers(device, error));
    for (int phase = 0; phase < TF_STEP_PHASES; phase++)
        result->seconds[phase] = device->seconds[FIRST_TIMER + phase] / steps;
    result->work = tf_work_in_pairs(&b->solver.gravity.work);
    TF_TRY(tf_solver_measure(&b->solver, 0, error));
    result->error = tf_error_of_all(&b->solver.accuracy.sample);
    return TF_OK;
}

tf_status tf_bench_steps(tf_device *device, tf_profile_kind profile, uint32_t bodies, double accuracy,
                         tf_bench_result *result, tf_error *error)
{
    bench b = {.solver.options.accuracy = accuracy};
    tf_status status = set_up(&b, device, profile, bodies, error);
    if (status == TF_OK)
        status = time_steps(&b, device, result, error);
    tf_solver_free(&b.solver);
    tf_arena_release(&b.arena);
    return status;
}

static tf_status time_all_pairs(bench *b, tf_device *device, double *rate, tf_error *error)
{
    const uint32_t n = b->motion.count;
    *rate = 0;
    for (int trial = 0; trial < 3; trial++) {
        const double before = device->seconds[FIRST_TIMER];
        TF_TRY(tf_switch_timer(device, FIRST_TIMER, error));
        TF_TRY(device->kernels->sum_all_pairs(device, &(tf_all_pairs){b->motion.bodies, n, b->force}, error));
        TF_TRY(stop_timers(device, error));
        *rate = fmax(*rate, (double)n * n / (device->seconds[FIRST_TIMER] - before));
    }
    return TF_OK;
}

tf_status tf_bench_all_pairs(tf_device *device, double *rate, tf_error *error)
{
    bench b = {0};
    tf_status status =
        set_up(&b, device, TF_UNIFORM_CUBE, device->backend == TF_BACKEND_CUDA ? 1 << 19 : 1 << 15, error);
    if (status == TF_OK)
        status = time_all_pairs(&b, device, rate, error);
    tf_arena_release(&b.arena);
    return status;
}
