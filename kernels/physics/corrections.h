/* What keeps a leapfrog accurate when a body changes its step.
 *
 * A leapfrog with the step h follows the true orbit in slightly different variables: its velocity is
 * v + h^2 j / 12, and its position x - h^2 a / 12, where a is the acceleration and j the jerk (the lowest
 * order of a symplectic corrector). A body that changes its step without changing variables lands on another
 * orbit, and the energy drifts. So each opening kick adds the velocity's term, each closing kick takes it
 * away, and the position moves by half the difference of its terms. With that half, the energy that the
 * leapfrog conserves is the same before and after. Between equal steps all of it cancels.
 *
 * The jerk comes from differences of accelerations. At a change it must be centred, or its lag makes a drift
 * of its own: so the next step's difference has a share in it, which that step's closing kick pays.
 *
 * Steps are given as fractions of the longest, and 0 stands for none. */
#ifndef TF_PHYSICS_CORRECTIONS_H
#define TF_PHYSICS_CORRECTIONS_H

#include "kernels/physics/portable.h"

typedef struct tf_history {
    /* During a step, the acceleration at its start. Between two, its rate of change in the last. */
    alignas(16) float value[3];
    float step; /* the last that has ended */
} tf_history;

typedef struct tf_histories {
    tf_history *of_row; /* NULL for the plain leapfrog */
    double unit;        /* of acceleration, which keeps the values within float32's range */
} tf_histories;

/* The share of a change's correction that waits for the jerk of the step after it. */
TF_INLINE double tf_postponed_share(double before, double after)
{
    return (after - before) * before / 12;
}

/* Ends a step, and returns the jerk's factor in the closing kick. A body's first step began with no term. */
TF_INLINE double tf_close_history(tf_history *history, const float acceleration[3], double step)
{
    const double before = history->step;
    TF_UNROLL
    for (int axis = 0; axis < 3; axis++)
        history->value[axis] = (acceleration[axis] - history->value[axis]) / (float)step;
    history->step = (float)step;
    return before > 0 ? tf_postponed_share(before, step) - step * step / 12 : 0;
}

typedef struct tf_correction {
    double velocity, position; /* in units of the acceleration times the longest step, and times its square */
} tf_correction;

/* Of one axis, as a step begins. The position has two small terms in the jerk. The first drifts with a guess
 * of the postponed share. The second makes up the energy that is missed because the force is from before the
 * shift, and its next difference includes the shift. */
TF_INLINE tf_correction tf_opening_correction(double acceleration, double jerk, double before, double step)
{
    const double postponed = tf_postponed_share(before, step),
                 shift = before > 0 ? (before * before - step * step) / 24 : 0;
    const tf_correction correction = {(step * step / 12 - postponed) * jerk,
                                      shift * acceleration +
                                          (postponed * step - shift * (step / 2 - postponed / step)) * jerk};
    return correction;
}

#endif
