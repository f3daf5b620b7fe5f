/* Bodies in host memory. */
#ifndef TF_PARTICLES_VIEW_H
#define TF_PARTICLES_VIEW_H

#include "kernels/physics/body.h"
#include "src/particles/columns.h"

/* GADGET's particle types. Type 0 is gas, and occurs only in input files. */
enum { TF_TYPES = 6 };

/* The rows of one type, among rows in order of type. */
static inline tf_window tf_window_of_type(const int64_t count[TF_TYPES], int type)
{
    tf_window window = {0, (size_t)count[type]};
    while (type > 0)
        window.first += (size_t)count[--type];
    return window;
}

static inline int64_t tf_count_all(const int64_t count[TF_TYPES])
{
    return (int64_t)tf_window_of_type(count, TF_TYPES - 1).first + count[TF_TYPES - 1];
}

/* Some consecutive rows. The columns that every body has come with typed pointers. */
typedef struct tf_particles {
    size_t count;
    tf_body *bodies;
    double *velocities; /* three for each body */
    int64_t *ids;
    const tf_columns *columns; /* these three and any others, or NULL */
    size_t first;              /* its first row in those */
} tf_particles;

static inline tf_particles tf_particles_slice(tf_particles all, size_t first, size_t count)
{
    return (tf_particles){count,           all.bodies + first, all.velocities + 3 * first,
                          all.ids + first, all.columns,        all.first + first};
}

/* Its `data` is NULL if there is no such column. */
static inline tf_array tf_particles_column(tf_particles rows, const char *name)
{
    const tf_column *column = rows.columns ? tf_find_column(rows.columns, name) : NULL;
    return column ? tf_column_rows(column, (tf_window){rows.first, rows.count}) : (tf_array){0};
}

/* Room for some consecutive bodies of a source that has `whole` of their type. */
typedef struct tf_portion {
    tf_particles rows;
    size_t first, whole;
} tf_portion;

static inline tf_portion tf_all_of(tf_particles rows)
{
    return (tf_portion){rows, 0, rows.count};
}

/* For qsort, of IDs or of structs that start with one. */
static inline int tf_by_id(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

#endif
