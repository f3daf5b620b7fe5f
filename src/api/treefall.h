/* treefall's C interface: the gravity solver, runs of pipelines, and a program's own stages and potentials.
 * docs/c.md explains it, with examples. Link with `pkg-config --cflags --libs treefall`.
 *
 * Start every struct as zeros, which are the defaults. Where it has a `size`, set that to its sizeof: later
 * versions add members at the end. Nothing that is passed in needs to outlast the call, except `user`.
 *
 * One thread at a time may use a context and what was opened in it. Contexts are independent. */
#ifndef TREEFALL_H
#define TREEFALL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What every function that returns an int returns. These are the command's exit statuses too. */
enum { TREEFALL_OK = 0, TREEFALL_FAILED = 1, TREEFALL_BAD_INPUT = 2, TREEFALL_STOPPED = 75 };

const char *treefall_version(void);

/* A context has a device to compute on, and the message of the last failure. */

typedef struct treefall_context treefall_context;

enum { TREEFALL_AUTO, TREEFALL_CUDA, TREEFALL_CPU };

typedef struct treefall_setup {
    size_t size;
    int backend; /* TREEFALL_AUTO takes a GPU if there is one */
    int gpu;     /* its number in CUDA */
    int threads; /* 0: as many as OpenMP would take */
    /* Optional. They are called on the caller's thread, the second up to ten times a second. */
    void (*log)(void *user, int is_warning, const char *message);
    void (*progress)(void *user, double time, double share_done);
    void *user;
} treefall_setup;

/* `setup` may be NULL. Even after a failure there is a context to ask for the error, and to close. */
int treefall_open(const treefall_setup *setup, treefall_context **context);

/* Valid until the next call with this context. */
const char *treefall_error(const treefall_context *context);

/* Asks the run that is advancing, or the next that does, to stop with a checkpoint. This alone may be called
 * from any thread, and from a signal handler. */
void treefall_stop(treefall_context *context);

/* Every close takes NULL. A context lasts until its solvers and runs are closed too. */
void treefall_close(treefall_context *context);

/* An array is a table of the caller's, with a row for each body. The library copies from it or into it.
 * Before it touches one on a GPU it waits for all streams there, and it has finished when the call returns.
 */

enum { TREEFALL_FLOAT64, TREEFALL_FLOAT32, TREEFALL_INT64 /* only for IDs, types and carried columns */ };

typedef struct treefall_array {
    void *data;
    int64_t rows;
    int width; /* values in a row; 0 stands for 1 */
    int type;
    int on_gpu;
    int64_t row_stride, value_stride; /* in bytes, of either sign; 0: the next follows without a gap */
} treefall_array;

/* A solver computes the gravity of some bodies. If it is given the same bodies again, a little moved, it goes
 * by their last forces and is several times quicker. */

typedef struct treefall_solver treefall_solver;

enum {
    TREEFALL_DEFAULT_KERNEL /* the spline in a box, and otherwise Plummer's */,
    TREEFALL_PLUMMER,
    TREEFALL_SPLINE
};
enum { TREEFALL_TREE, TREEFALL_DIRECT };

/* As in the force stage. */
typedef struct treefall_gravity {
    size_t size;
    double G;        /* 0 stands for 1 */
    double accuracy; /* 0 stands for 1e-3 */
    int kernel, method;
    double box; /* the side of a periodic cube; 0: open space */
} treefall_gravity;

/* A mass or a softening of one row holds for all bodies. Without data, the softening is 0. */
typedef struct treefall_bodies {
    treefall_array position, mass, softening;
} treefall_bodies;

/* The relative error of the accelerations, against the direct sum at a sample of them. */
typedef struct treefall_report {
    size_t size;
    double median, p99;
    int64_t sample; /* 0 if all come from the direct sum */
} treefall_report;

/* `gravity` may be NULL. */
int treefall_solver_open(treefall_context *context, const treefall_gravity *gravity,
                         treefall_solver **solver);
int treefall_solver_set_sources(treefall_solver *solver, const treefall_bodies *sources);

/* At `targets`, whose masses are not read, or if that is NULL at the sources, none of which pulls itself.
 * Each of the results may be NULL. A report costs about as much again as the forces. */
int treefall_solver_evaluate(treefall_solver *solver, const treefall_bodies *targets,
                             const treefall_array *acceleration, const treefall_array *potential,
                             treefall_report *report);
void treefall_solver_close(treefall_solver *solver);

/* A run is what `treefall run` does, in one process. */

typedef struct treefall_run treefall_run;

typedef struct treefall_pipeline {
    size_t size;
    const char *path;       /* of the pipeline file. With `text` it only names it, and may be NULL */
    const char *text;       /* YAML to take instead of the file's */
    const char *output;     /* these four are the command's --output, --set, --fresh and --max-walltime */
    const char *const *set; /* ends with NULL */
    int fresh;
    double max_walltime; /* in seconds */
} treefall_pipeline;

/* Starts the run, or resumes it. After a failure there is none. */
int treefall_run_open(treefall_context *context, const treefall_pipeline *pipeline, treefall_run **run);

/* Goes on to the first whole step at or after `until`, or to the end; INFINITY always means the end. After
 * anything but TREEFALL_OK the run must be closed, and opening it again resumes it. */
int treefall_run_advance(treefall_run *run, double until);

/* Writes a checkpoint now, and waits until it is safe. */
int treefall_run_checkpoint(treefall_run *run);

double treefall_run_time(const treefall_run *run);
int treefall_run_is_complete(const treefall_run *run);
const char *treefall_run_directory(const treefall_run *run);

/* The bodies' columns have the names of a snapshot's datasets: Coordinates, Velocities, Masses, Acceleration,
 * Potential, ParticleIDs and those of init.carry. ParticleTypes is one more. The last three kinds can be read
 * only into host memory. Rows are in order of type and ID. */

/* Sets `rows`, `width` and `type` to those of a column, and the rest to zeros. */
int treefall_run_shape(treefall_run *run, const char *column, treefall_array *shape);
int treefall_run_get(treefall_run *run, const char *column, const treefall_array *into);

/* Only from within a stage or a potential: see below. */
int treefall_run_set(treefall_run *run, const char *column, const treefall_array *from);

/* Writes a checkpoint first, unless the run has ended, stopped or failed. */
int treefall_run_close(treefall_run *run);

/* The external fields of a pipeline, as its run would have them. Nothing is run or written, so the pipeline
 * needs no other stages. */

typedef struct treefall_fields treefall_fields;

int treefall_fields_open(treefall_context *context, const treefall_pipeline *pipeline,
                         treefall_fields **fields);

/* The field of the stage with this name, or with NULL of all, in the run's units. A time that is NaN stands
 * for the start. Each of the results may be NULL. */
int treefall_fields_evaluate(treefall_fields *fields, const char *name, double time,
                             const treefall_array *points, const treefall_array *acceleration,
                             const treefall_array *potential);

/* As treefall_run_quantity, below. */
int treefall_fields_quantity(treefall_fields *fields, const char *text, int kind, double *value);
void treefall_fields_close(treefall_fields *fields);

/* A program's own stages and potentials appear in a pipeline's list of stages, under their names. */

enum { TREEFALL_NUMBER, TREEFALL_LENGTH, TREEFALL_MASS, TREEFALL_TIME, TREEFALL_VELOCITY, TREEFALL_TEXT };

typedef struct treefall_option {
    const char *name;
    int kind;
    int is_vector;            /* of three */
    const char *default_text; /* as in a pipeline: "2 Gyr", "[0, 0, 1]". NULL: it must be given */
    double minimum, maximum;  /* in the run's units; both 0: any finite value */
} treefall_option;

typedef struct treefall_value {
    double number, vector[3]; /* in the run's units */
    const char *text;
} treefall_value;

typedef struct treefall_call {
    treefall_run *run; /* for treefall_run_shape, _get and _set */
    int64_t bodies;    /* the rows that those take */
    double time, G;
    const treefall_value *options; /* in the order of the stage's */

    /* For a stage. Its state starts as zeros, and checkpoints hold it. */
    double elapsed; /* since its last call; 0 in the first */
    double *state, *body_state;
    double *row; /* of its CSV file, after the time; starts as NaN */
} treefall_call;

enum {
    TREEFALL_OBSERVER, /* a stage that only reads, so a resume may add it */
    TREEFALL_STAGE,    /* may also set Coordinates, Velocities and Masses */
    TREEFALL_POTENTIAL /* gets the Coordinates of some bodies, and sets their Acceleration and Potential once
                        */
};

typedef struct treefall_stage {
    size_t size;
    const char *name;
    int role;
    /* Returns NULL, or the message with which the run fails. */
    const char *(*call)(void *user, const treefall_call *call);
    void *user;
    const treefall_option *options; /* ends with one that has no name; may be NULL */
    const char *version;            /* optional: a resume warns if this has changed */

    /* Not for a potential. */
    int state_values, values_per_body; /* the lengths of `state`, and of a row of `body_state` */
    const char *const *columns;        /* of a CSV file; ends with NULL, and may be NULL */
} treefall_stage;

/* Converts a text such as "5 Myr", of one of the kinds above, to the run's units. */
int treefall_run_quantity(treefall_run *run, const char *text, int kind, double *value);

/* For the runs that are opened afterwards. */
int treefall_add_stage(treefall_context *context, const treefall_stage *stage);

#ifdef __cplusplus
}
#endif

#endif
