/* The integrate stage: kick-drift-kick leapfrog, with one step for all bodies. */
#include "src/nbody/nbody.h"

static tf_status advance(const tf_run *run, double drift, tf_error *error)
{
    const tf_motion motion = tf_motion_of(run->state);
    return tf_kernels_of(run->device)->advance(run->device, &motion, run->clock.dt / 2, drift, error);
}

static tf_status kick_and_drift(tf_stage *stage, tf_run *run, tf_error *error)
{
    return advance(run, run->clock.dt, error);
}

/* At the starting time there is no step to close. */
static tf_status closing_kick(tf_stage *stage, tf_run *run, tf_error *error)
{
    return run->clock.step > 0 ? advance(run, 0, error) : TF_OK;
}

const tf_stage_kind tf_integrate_stage = {
    .name = "integrate",
    .help = "Moves the bodies by kick-drift-kick leapfrog. Later stages see positions and velocities of one "
            "moment.",
    .reads = {TF_USE_FORCES},
    .writes = {TF_USE_VELOCITIES},
    .begin_step = kick_and_drift,
    .step = closing_kick,
};
