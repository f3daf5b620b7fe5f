/* External potentials: a few terms in a frame that may be moved, turned, squeezed and grown. */
#ifndef TF_PHYSICS_FIELDS_POTENTIAL_H
#define TF_PHYSICS_FIELDS_POTENTIAL_H

#include "kernels/physics/fields/cylspline.h"
#include "kernels/physics/fields/multipole.h"
#include "kernels/physics/fields/terms.h"
#include "kernels/physics/motion.h"

enum { TF_MAX_TERMS = 6 };

/* Terms that are symmetric about the z axis, or one of any kind. */
typedef struct tf_potential {
    int count;
    tf_potential_term terms[TF_MAX_TERMS];
    const void *table;      /* of the kinds that have one */
    tf_gamma_series series; /* of its power law, of which it has at most one */
} tf_potential;

/* The potential at x is amplitude times that of the terms at matrix (x - centre) - shift. */
typedef struct tf_placement {
    double amplitude, centre[3], matrix[3][3], shift[3];
} tf_placement;

/* Sums the power by the trapezoidal rule, over each body's own steps. */
typedef struct tf_work_account {
    tf_work_done *of_row; /* NULL if there is none */
    double step;          /* of level 0, which has just ended; 0 if none has */
} tf_work_account;

/* Sets, or adds to, motion.external of the active bodies. If the step has a drift, it
 * moves them with the sum instead, and stores no force: they then pass through memory once. */
typedef struct tf_potential_work {
    tf_kick_drift step;
    tf_potential potential;
    tf_placement placement;
    bool is_first, is_only_moved; /* with the second, only the placement's centre counts */
    tf_work_account account;
    tf_placement rates[2];  /* of the placement, just before now and just after */
    uint32_t *first_broken; /* is lowered to any row whose force is not finite */
} tf_potential_work;

static inline bool tf_is_axisymmetric(const tf_potential *potential)
{
    return potential->terms[0].kind < TF_BAR_POTENTIAL;
}

/* In its own frame. The last argument is a constant in a kernel, which then needs fewer registers. */
TF_INLINE tf_force tf_evaluate_potential(const tf_potential *potential, const double x[3],
                                         bool is_axisymmetric)
{
    tf_force force = {{0, 0, 0}, 0};
    for (int k = 0; is_axisymmetric && k < potential->count; k++) {
        const tf_term_value value = tf_evaluate_term(&potential->terms[k], &potential->series, x);
        force.potential += value.potential;
        force.acceleration[0] -= value.a_over_r * x[0];
        force.acceleration[1] -= value.a_over_r * x[1];
        force.acceleration[2] -= value.az_over_z * x[2];
    }
    if (is_axisymmetric)
        return force;
    switch (potential->terms[0].kind) {
    case TF_BAR_POTENTIAL:
        return tf_bar_term(potential->terms, x);
    case TF_ELLIPSOID_POTENTIAL:
        return tf_ellipsoid_term(potential->terms, (const tf_ellipsoid_node *)potential->table, x);
    case TF_MULTIPOLE_POTENTIAL:
        return tf_multipole_term((const tf_multipole_table *)potential->table, x);
    case TF_CYLSPLINE_POTENTIAL:
        return tf_cylspline_term((const tf_cylspline_table *)potential->table, x);
    default: /* TF_SLOPE_POTENTIAL, since the other kinds are axisymmetric */
        force.acceleration[0] = 1;
        force.potential = -x[0];
        return force;
    }
}

/* `offset` is from the centre. */
TF_INLINE void tf_into_frame(const tf_placement *placement, const double offset[3], double x[3])
{
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        x[a] = tf_inner(placement->matrix[a], offset) - placement->shift[a];
}

TF_INLINE tf_force tf_out_of_frame(const tf_placement *placement, const tf_force *own)
{
    tf_force force;
    force.potential = placement->amplitude * own->potential;
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        const double column[3] = {placement->matrix[0][a], placement->matrix[1][a], placement->matrix[2][a]};
        force.acceleration[a] = placement->amplitude * tf_inner(column, own->acceleration);
    }
    return force;
}

/* The rate of change of the potential at a fixed point, whose force in the frame is `own`. */
TF_INLINE double tf_power_of(const tf_placement *placement, const tf_placement *rate, const double offset[3],
                             const tf_force *own)
{
    double motion[3];
    tf_into_frame(rate, offset, motion);
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        motion[a] -= tf_inner(placement->matrix[a], rate->centre);
    return rate->amplitude * own->potential - placement->amplitude * tf_inner(own->acceleration, motion);
}

/* The first of a pass also closes the last step, with the power that it began with. */
TF_INLINE void tf_add_power(tf_work_account account, tf_activity activity, size_t row, bool is_first,
                            double before, double after)
{
    tf_work_done done = account.of_row[row];
    done.work += 0.5 * account.step * tf_step_of(activity, row) * (is_first ? done.power + before : before);
    done.power = is_first ? after : done.power + after;
    account.of_row[row] = done;
}

/* Returns whether the force is finite. */
TF_INLINE bool tf_apply_potential(const tf_potential_work *pass, size_t row, bool is_axisymmetric)
{
    const tf_motion *motion = &pass->step.motion;
    const tf_placement *placement = &pass->placement;
    if (!tf_is_active(motion->activity, row))
        return true;
    double offset[3], x[3];
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        x[a] = offset[a] = motion->bodies[row].position[a] - placement->centre[a];
    if (!pass->is_only_moved)
        tf_into_frame(placement, offset, x);
    const tf_force own = tf_evaluate_potential(&pass->potential, x, is_axisymmetric);
    tf_force force = pass->is_only_moved ? own : tf_out_of_frame(placement, &own);
    if (!pass->is_first)
        tf_add_force(&force, &motion->external[row]);
    if (pass->account.of_row)
        tf_add_power(pass->account, motion->activity, row, pass->is_first,
                     tf_power_of(placement, &pass->rates[0], offset, &own),
                     tf_power_of(placement, &pass->rates[1], offset, &own));
    if (pass->step.drift == 0) {
        motion->external[row] = force;
    } else {
        TF_UNROLL
        for (int a = 0; a < 3; a++)
            tf_kick_drift_by(&pass->step, row, a,
                             (motion->force ? motion->force[row].acceleration[a] : 0) +
                                 force.acceleration[a]);
    }
    return isfinite(force.potential + force.acceleration[0] + force.acceleration[1] + force.acceleration[2]);
}

#endif
