/* The shared library, as a C program sees it. An argument of "cuda" takes the GPU. */
#include <locale.h>
#include <math.h>
#include <omp.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cmocka.h>
#include <ftw.h>

#include "src/api/treefall.h"

#define assert_refused(context, call, words)                                                                 \
    do {                                                                                                     \
        assert_int_equal(call, TREEFALL_BAD_INPUT);                                                          \
        assert_non_null(strstr(treefall_error(context), words));                                             \
    } while (0)

static int backend = TREEFALL_CPU;

static treefall_context *open_context(treefall_setup setup)
{
    treefall_context *context = NULL;
    setup.size = sizeof setup;
    setup.backend = backend;
    assert_int_equal(treefall_open(&setup, &context), TREEFALL_OK);
    return context;
}

static treefall_pipeline pipeline_for(const char *output)
{
    return (treefall_pipeline){
        .size = sizeof(treefall_pipeline),
        .output = output,
        .text = "time: {end: 0.5, step: 0.0625}\n"
                "stages: [init: {bodies: 500}, tree, force: {softening: 0.05}, integrate,\n"
                "         diagnose, write: {every: 0.0625}]"};
}

static void arrays_may_be_members_of_structs(void **state)
{
    struct star {
        float x[3], mass;
        double potential, a[3];
    } stars[] = {{{0, 0, 0}, 2}, {{0, 4, 0}, 8}};
    const int64_t stride = sizeof *stars;
    const treefall_bodies bodies = {{stars->x, 2, 3, TREEFALL_FLOAT32, .row_stride = stride},
                                    {&stars->mass, 2, 1, TREEFALL_FLOAT32, .row_stride = stride}};
    treefall_context *context = open_context((treefall_setup){0});
    treefall_solver *solver = NULL;
    assert_int_equal(
        treefall_solver_open(context, &(treefall_gravity){sizeof(treefall_gravity), .G = 3}, &solver), 0);
    treefall_close(context); /* the solver keeps it alive */
    assert_int_equal(treefall_solver_set_sources(solver, &bodies), 0);
    assert_int_equal(
        treefall_solver_evaluate(solver, NULL, &(treefall_array){stars->a, 2, 3, .row_stride = stride},
                                 &(treefall_array){&stars->potential, 2, .row_stride = stride}, NULL),
        0);
    assert_true(fabs(stars[0].a[1] - 1.5) + fabs(stars[1].a[1] + 0.375) + fabs(stars[0].potential + 6) <
                1e-12);
    assert_true(stars[1].mass == 8);
    treefall_solver_close(solver);
}

static void misuse_gets_a_message(void **state)
{
    treefall_context *context = NULL;
    treefall_solver *solver = NULL;
    treefall_run *run = NULL;
    assert_refused(context, treefall_open(&(treefall_setup){0}, &context), "treefall_setup.size is 0");
    assert_refused(context, treefall_solver_open(context, NULL, &solver), "treefall_setup.size is 0");
    treefall_close(context);

    context = open_context((treefall_setup){0});
    double x[2][3] = {{0}, {1}};
    const treefall_array mass = {x[1], 1};
    assert_int_equal(treefall_solver_open(context, NULL, &solver), 0);
    assert_refused(context, treefall_solver_evaluate(solver, NULL, NULL, NULL, NULL), "no sources");
    assert_refused(context, treefall_solver_set_sources(solver, NULL), "expected from 0 to");
    assert_refused(context, treefall_solver_set_sources(solver, &(treefall_bodies){{x, 2}, mass}),
                   "of width 3");
    assert_refused(context, treefall_solver_set_sources(solver, &(treefall_bodies){{x, 2, 3}}),
                   "masses: the array has no");
    assert_refused(context,
                   treefall_solver_set_sources(solver, &(treefall_bodies){{x, 2, 3, .on_gpu = 1}, mass}),
                   "GPU");
    assert_refused(context,
                   treefall_solver_set_sources(solver, &(treefall_bodies){{x, 2, 3, .row_stride = 3}, mass}),
                   "multiples of 8");
    assert_int_equal(treefall_solver_set_sources(solver, &(treefall_bodies){{x, 2, 3}, mass}), 0);
    assert_refused(context, treefall_solver_evaluate(solver, NULL, &(treefall_array){x, 1, 3}, NULL, NULL),
                   "2 rows");
    assert_refused(context, treefall_solver_evaluate(solver, NULL, NULL, NULL, &(treefall_report){0}),
                   "size");
    treefall_solver_close(solver);

    assert_refused(context, treefall_run_open(context, NULL, &run), "a path or a text");
    assert_null(run);
    assert_refused(context, treefall_add_stage(context, &(treefall_stage){sizeof(treefall_stage), "own"}),
                   "function");
    assert_int_equal(treefall_run_close(run), TREEFALL_OK);
    treefall_close(context);
}

typedef struct job {
    const char *output;
    double velocities[500][3];
    int status;
} job;

static void *do_job(void *argument)
{
    job *self = argument;
    const treefall_pipeline pipeline = pipeline_for(self->output);
    treefall_context *context = NULL;
    treefall_run *run = NULL;
    self->status = treefall_open(&(treefall_setup){sizeof(treefall_setup), backend}, &context) ||
                   treefall_run_open(context, &pipeline, &run) || treefall_run_advance(run, INFINITY) ||
                   treefall_run_get(run, "Velocities", &(treefall_array){self->velocities, 500, 3});
    self->status |= treefall_run_close(run);
    treefall_close(context);
    return NULL;
}

static void contexts_live_side_by_side(void **state)
{
    static job jobs[] = {{"first"}, {"second"}, {"alone"}};
    pthread_t threads[2];
    for (int k = 0; k < 2; k++)
        assert_int_equal(pthread_create(&threads[k], NULL, do_job, &jobs[k]), 0);
    for (int k = 0; k < 2; k++)
        pthread_join(threads[k], NULL);
    do_job(&jobs[2]);
    for (int k = 0; k < 3; k++) {
        assert_int_equal(jobs[k].status, 0);
        assert_memory_equal(jobs[k].velocities, jobs[2].velocities, sizeof jobs->velocities);
    }
}

static void a_stop_leaves_a_checkpoint_to_resume_from(void **state)
{
    treefall_context *context = open_context((treefall_setup){0});
    const treefall_pipeline pipeline = pipeline_for("stopped");
    treefall_run *run = NULL;
    assert_int_equal(treefall_run_open(context, &pipeline, &run), 0);
    assert_int_equal(treefall_run_advance(run, 0.2), 0);
    treefall_stop(context);
    assert_int_equal(treefall_run_advance(run, INFINITY), TREEFALL_STOPPED);
    assert_refused(context, treefall_run_advance(run, INFINITY), "the run has stopped");
    assert_int_equal(treefall_run_close(run), 0);
    assert_int_equal(treefall_run_open(context, &pipeline, &run), 0);
    assert_true(treefall_run_time(run) == 0.25 && !treefall_run_is_complete(run));
    assert_int_equal(treefall_run_advance(run, INFINITY), 0);
    assert_true(treefall_run_time(run) == 0.5 && treefall_run_is_complete(run));
    assert_int_equal(treefall_run_close(run), 0);
    treefall_close(context);
}

typedef struct surroundings {
    int threads;
    locale_t locale;
    size_t variables;
    rlim_t files;
    void (*on_interrupt)(int);
} surroundings;

static surroundings look_around(void)
{
    struct rlimit files;
    struct sigaction action;
    getrlimit(RLIMIT_NOFILE, &files);
    sigaction(SIGINT, NULL, &action);
    surroundings seen = {omp_get_max_threads(), uselocale((locale_t)0), 0, files.rlim_cur, action.sa_handler};
    while (environ[seen.variables])
        seen.variables++;
    return seen;
}

static void assert_surroundings(void *expected, int is_warning, const char *message)
{
    const surroundings now = look_around(), *before = expected;
    assert_true(now.threads == before->threads && now.locale == before->locale &&
                now.files == before->files && now.variables == before->variables &&
                now.on_interrupt == before->on_interrupt);
}

/* The locale has a decimal comma, if the machine has one such. */
static void the_callers_settings_are_left_alone_and_change_nothing(void **state)
{
    setlocale(LC_ALL, "de_DE.UTF-8");
    omp_set_num_threads(5);
    surroundings before = look_around();
    treefall_context *context =
        open_context((treefall_setup){.threads = 2, .log = assert_surroundings, .user = &before});
    const treefall_pipeline pipeline = pipeline_for("abroad");
    treefall_run *run = NULL;
    assert_int_equal(treefall_run_open(context, &pipeline, &run), 0);
    assert_int_equal(treefall_run_advance(run, INFINITY), 0);
    assert_int_equal(treefall_run_close(run), 0);
    treefall_close(context);
    assert_surroundings(&before, 0, "");
    setlocale(LC_ALL, "C");

    char text[1 << 14] = "";
    FILE *index = fopen("abroad/snapshots.xmf2", "r"); /* which the writer's thread makes */
    assert_non_null(index);
    assert_true(fread(text, 1, sizeof text - 1, index) > 0);
    fclose(index);
    assert_non_null(strstr(text, "\"0.0625\""));
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place)
{
    return remove(path);
}

int main(int argc, char **argv)
{
    char directory[] = "/tmp/treefall-test-XXXXXX";
    if (!mkdtemp(directory) || chdir(directory) != 0)
        return 1;
    backend = argc > 1 && strcmp(argv[1], "cuda") == 0 ? TREEFALL_CUDA : TREEFALL_CPU;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arrays_may_be_members_of_structs),
        cmocka_unit_test(misuse_gets_a_message),
        cmocka_unit_test(contexts_live_side_by_side),
        cmocka_unit_test(a_stop_leaves_a_checkpoint_to_resume_from),
        cmocka_unit_test(the_callers_settings_are_left_alone_and_change_nothing),
    };
    const int failures = cmocka_run_group_tests_name("library", tests, NULL, NULL);
    return nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS) != 0 || failures > 0;
}
