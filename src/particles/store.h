/* The rows of a run's persistent fields, where several ranks share them.
 *
 * Each row has its place: its number in a run on one rank. A model may move rows from rank to rank, but keeps
 * each rank's in order of place. A row's home is the rank whose equal share of the places holds it. Rows
 * start there, and go back there to be written, so no file depends on where they have been. */
#ifndef TF_PARTICLES_STORE_H
#define TF_PARTICLES_STORE_H

#include "src/base/device.h"
#include "src/comm/comm.h"
#include "src/pipeline/stage.h"

typedef struct tf_rows {
    size_t total;
    size_t capacity, count;   /* on this rank */
    uint64_t *global_indices; /* on the device; NULL on one rank */

    /* For the way home. */
    tf_route route;
    uint64_t *host_indices;
    char *leaving, *arriving;
} tf_rows;

/* The most that a rank's rows may exceed an equal share by. */
#define TF_ROW_HEADROOM 1.5
enum { TF_MAX_ROW_BYTES = 32 };

/* From a model's plan. All of its persistent fields then have `capacity` rows. */
void tf_rows_plan(tf_run *run, size_t total);

/* Every row starts at home. */
TF_STATUS tf_rows_open(tf_run *run, tf_error *error);
void tf_rows_close(tf_rows *rows);

/* Copies this rank's equal share of some places of a field. Collective. */
TF_STATUS tf_rows_stage(tf_run *run, tf_staging *to, size_t offset, const void *column, size_t row_bytes,
                        tf_window global_indices, tf_error *error);

#endif
