#include "src/nbody/leapfrog.h"

#include <inttypes.h>

#include "src/nbody/comoving.h"
#include "src/nbody/universe.h"

static tf_status apply_potential(const tf_run *run, const tf_arrears *owed, tf_kick_drift step,
                                 tf_error *error)
{
    tf_device *device = run->device;
    tf_potential_work work = owed->potential;
    uint32_t row = 0;
    int64_t id = 0;
    work.step = step;
    TF_TRY(tf_fill(device, work.first_broken, 0xff, sizeof row, error));
    TF_TRY(device->kernels->apply_potential(device, &work, error));
    TF_TRY(tf_download(device, &row, work.first_broken, sizeof row, error));
    if (row == UINT32_MAX)
        return TF_OK;
    TF_TRY(tf_store_read(&run->store, "ids", row, &id, error));
    return TF_REFUSE_AT(owed->external->section.location, error,
                        "the field of %s is not finite at the body with ID %" PRId64
                        ". If that sits on the centre, move it, or use profile: plummer",
                        owed->external->section.name, id);
}

static tf_status leap(tf_run *run, double kick, double drift, tf_error *error)
{
    tf_arrears *owed = &((tf_nbody *)run->state)->arrears;
    const tf_kick_drift step = {tf_motion_of(run), kick, drift, owed->closing_kick};
    const bool is_one_pass = owed->external && drift != 0;
    if (owed->external)
        TF_TRY(apply_potential(run, owed, step, error));
    owed->external = NULL;
    owed->closing_kick = 0;
    return is_one_pass || (kick == 0 && step.closing_kick == 0)
               ? TF_OK
               : run->device->kernels->kick_drift(run->device, &step, error);
}

tf_status tf_leap(tf_run *run, float phases, tf_error *error)
{
    const double drift = tf_step_drift(run) * phases;
    return tf_is_cosmological(run) ? tf_open_comoving_steps(run, drift, error)
                                   : leap(run, run->clock.dt / 2, drift, error);
}

tf_status tf_catch_up(tf_run *run, tf_error *error)
{
    return leap(run, 0, 0, error);
}
