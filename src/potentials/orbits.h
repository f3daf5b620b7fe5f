/* Orbits of test bodies and of rigid fields, on the host. */
#ifndef TF_POTENTIALS_ORBITS_H
#define TF_POTENTIALS_ORBITS_H

#include "src/base/error.h"
#include "src/potentials/friction.h"

enum { TF_MAX_FIELDS = 48 };

typedef struct tf_field_list {
    size_t count;
    tf_field *at[TF_MAX_FIELDS];
} tf_field_list;

/* Moves a test body from time `from` to time `to`, which may be earlier, by so many leapfrog steps. */
void tf_follow_orbit(const tf_field_list *fields, double from, double to, int64_t steps, double state[6]);

/* A point that falls in all fields but those that it carries. Starts as {0}. */
typedef struct tf_mover {
    double state[6]; /* at the given time */
    tf_field_list carried;
    const tf_friction *friction;    /* or NULL */
    const tf_time_table *amplitude; /* of the mass that feels it, or NULL */
    tf_field path;                  /* its centre is the result, which the carried fields get too */
} tf_mover;

typedef struct tf_orbit_request {
    tf_mover *movers;
    size_t count;
    tf_field_list others;      /* which keep their own paths */
    double given, first, last; /* times; the paths cover at least all three */
    double shortest, longest;  /* steps */
} tf_orbit_request;

/* Follows the movers together, by adaptive steps. Where the paths overlap, they do not depend on `first` and
 * `last`.
 * `*rough` is the first time at which the shortest step was too long, or NaN. */
TF_STATUS tf_follow_movers(const tf_orbit_request *request, double *rough, tf_error *error);
void tf_mover_free(tf_mover *mover);

#endif
