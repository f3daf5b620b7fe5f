/* Kicks and drifts, the choice of their lengths, and the external potentials. */
#include "kernels/cpu/internal.h"
#include "kernels/physics/comoving.h"
#include "kernels/physics/fields/drag.h"
#include "kernels/physics/levels.h"
#include "kernels/physics/prediction.h"

tf_status tf_cpu_kick_drift(tf_device *device, const tf_kick_drift *step, tf_error *error)
{
    const tf_kick_drift own = *step; /* which no store can change, so it stays in registers */
#pragma omp parallel for firstprivate(own) num_threads(tf_threads_for(device, own.motion.count))
    for (size_t k = 0; k < own.motion.count; k++) {
        const size_t row = tf_moving_row(&own.motion, k);
        TF_UNROLL
        for (int axis = 0; axis < 3; axis++)
            tf_kick_drift_axis(&own, row, axis);
    }
    return TF_OK;
}

tf_status tf_cpu_leap_comoving(tf_device *device, const tf_comoving_leap *leap, tf_error *error)
{
    const tf_comoving_leap own = *leap;
#pragma omp parallel for firstprivate(own) num_threads(tf_threads_for(device, own.motion.count))
    for (size_t k = 0; k < own.motion.count; k++) {
        const size_t row = tf_moving_row(&own.motion, k);
        TF_UNROLL
        for (int axis = 0; axis < 3; axis++)
            tf_leap_comoving(&own, row, axis);
    }
    return TF_OK;
}

tf_status tf_cpu_wrap(tf_device *device, const tf_wrapping *work, tf_error *error)
{
    TF_FOR_EACH_ROW(device, tf_wrap_body, work, work->count);
    return TF_OK;
}

tf_status tf_cpu_drift(tf_device *device, const tf_drift *drift, tf_error *error)
{
    const tf_drift own = *drift;
#pragma omp parallel for firstprivate(own) num_threads(tf_threads_for(device, own.count))
    for (size_t k = 0; k < own.count; k++)
        tf_drift_row(&own, k);
    return TF_OK;
}

tf_status tf_cpu_choose_levels(tf_device *device, const tf_level_choice *choice, tf_error *error)
{
    tf_level_report *report = choice->report;
#pragma omp parallel num_threads(tf_threads_for(device, choice->motion.count))
    {
        tf_level_report own = {{0}};
#pragma omp for nowait
        for (size_t k = 0; k < choice->motion.count; k++) {
            int wanted = 0;
            own.bodies[tf_choose_level(choice, tf_moving_row(&choice->motion, k), &wanted)]++;
            own.too_fast += wanted >= choice->levels;
            own.deepest_wanted = TF_MAX(own.deepest_wanted, (uint32_t)wanted);
        }
#pragma omp critical
        {
            for (int level = 0; level < TF_MAX_LEVELS; level++)
                report->bodies[level] += own.bodies[level];
            report->too_fast += own.too_fast;
            report->deepest_wanted = TF_MAX(report->deepest_wanted, own.deepest_wanted);
        }
    }
    return TF_OK;
}

tf_status tf_cpu_apply_potential(tf_device *device, const tf_potential_work *pass, tf_error *error)
{
    const uint32_t count = pass->step.motion.count;

    uint32_t broken = *pass->first_broken;
#pragma omp parallel num_threads(tf_threads_for(device, 8 * (size_t)count))
#pragma omp for schedule(dynamic, 256) reduction(min : broken)
    for (uint32_t k = 0; k < count; k++) {
        const uint32_t row = (uint32_t)tf_moving_row(&pass->step.motion, k);
        if (!tf_apply_potential(pass, row, tf_is_axisymmetric(&pass->potential)))
            broken = TF_MIN(broken, row);
    }
    *pass->first_broken = broken;
    return TF_OK;
}

tf_status tf_cpu_apply_drag(tf_device *device, const tf_drag *drag, tf_error *error)
{
    TF_FOR_EACH_ROW(device, tf_apply_drag, drag, drag->motion.count);
    return TF_OK;
}
