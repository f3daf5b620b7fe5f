/* Sparse passes, which leave idle bodies and their cells where they were, and predict those that they read.
 *
 * An idle body moves in a straight line. So does the centre of a cell of such bodies, and its second moments
 * are quadratic in time, so their prediction is exact. Only the radius is a bound: it grows with the speed of
 * the fastest body about the centre.
 *
 * A phase is a time within the run's step, as a fraction of it. Those of all levels are exact in float32. */
#ifndef TF_PHYSICS_PREDICTION_H
#define TF_PHYSICS_PREDICTION_H

#include <float.h>

#include "kernels/physics/tree.h"

/* Velocities are distances in a whole step. x and u are a body's position and velocity about the centre, and
 * the tensors are in the order xx, yy, zz, yz, zx, xy. */
typedef struct tf_cell_motion {
    alignas(16) double velocity[3];
    float phase;         /* at which the cell was measured */
    float spread;        /* no body with mass has a larger |u| */
    float mixed[6];      /* the symmetric mean of x u, over radius * spread */
    float dispersion[6]; /* the mean of u u, over spread^2 */
} tf_cell_motion;

/* How far the idle bodies are behind. Starts as {0}, which stands for a pass that is not sparse. */
typedef struct tf_lag {
    tf_body *bodies;
    const double *velocities;
    uint32_t count;
    tf_activity activity;
    double step;
    float phase, idle_phase; /* of the active bodies' positions, and of the others' */

    /* By cell, if there is a tree. */
    tf_cell_motion *motions;
    uint8_t *deepest; /* level of its bodies, when it was measured */
    /* A cell with a body of this level or a deeper one is outdated: that body is active, or has been kicked
     * since. With 0 all are, and nothing that was measured may be read. */
    int outdated_from;
} tf_lag;

/* Brings some bodies from the idle phase to the present one. */
typedef struct tf_drift {
    tf_lag lag;
    const uint32_t *rows; /* NULL: all that are idle */
    uint32_t count;       /* of those rows, or of all */
} tf_drift;

TF_INLINE void tf_drift_row(const tf_drift *drift, size_t k)
{
    const tf_lag *lag = &drift->lag;
    if (!drift->rows && tf_is_active(lag->activity, k))
        return;
    const size_t row = drift->rows ? drift->rows[k] : k;
    const double time = lag->step * (lag->phase - lag->idle_phase);
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        lag->bodies[row].position[a] += time * lag->velocities[3 * row + a];
}

TF_INLINE tf_body tf_predict_body(const tf_lag *lag, size_t row)
{
    tf_body body = lag->bodies[row];
    const double time = tf_is_active(lag->activity, row) ? 0 : lag->step * (lag->phase - lag->idle_phase);
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        body.position[a] += time * lag->velocities[3 * row + a];
    return body;
}

TF_INLINE void tf_predict_cell(tf_cell *cell, const tf_cell_motion *motion, float phase)
{
    const float elapsed = phase - motion->phase, growth = elapsed * motion->spread;
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        cell->centre[a] += elapsed * motion->velocity[a];
    if (growth == 0)
        return;
    const float radius = (cell->radius + growth) * (1 + 2 * FLT_EPSILON), /* rounded up */
        kept = cell->radius / radius, grown = growth / radius;
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        cell->square[a] = kept * (kept * cell->square[a] + 2 * grown * motion->mixed[a]) +
                          grown * grown * motion->dispersion[a];
        cell->cross[a] = kept * (kept * cell->cross[a] + 2 * grown * motion->mixed[3 + a]) +
                         grown * grown * motion->dispersion[3 + a];
    }
    cell->radius = radius;
}

TF_INLINE bool tf_is_outdated(const tf_lag *lag, size_t cell)
{
    return lag->outdated_from == 0 || lag->deepest[cell] >= lag->outdated_from;
}

/* Predicts a cell for a walk. An outdated one gets an infinite radius, so that the walk opens it. */
TF_INLINE void tf_update_cell(tf_cell *cell, const tf_lag *lag, uint32_t index)
{
    const bool is_outdated = lag->deepest[index] >= lag->outdated_from;
    const tf_cell_motion motion = lag->motions[index];
    tf_predict_cell(cell, &motion, lag->phase);
    cell->radius = is_outdated ? INFINITY : cell->radius;
}

#endif
