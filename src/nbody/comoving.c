#include "src/nbody/comoving.h"

#include "kernels/physics/comoving.h"
#include "src/gravity/periodic.h"
#include "src/nbody/universe.h"

void tf_begin_comoving_pass(tf_run *run)
{
    tf_nbody *nbody = run->state;
    const tf_clock *clock = &run->clock;
    nbody->expansion = (tf_expansion){
        clock->scale[0], clock->dt, tf_drift_factor(&nbody->universe.cosmology, clock->scale[0], clock->dt)};
}

double tf_step_drift(const tf_run *run)
{
    const tf_expansion *step = &((const tf_nbody *)run->state)->expansion;
    return tf_is_cosmological(run) ? step->drift * pow(step->from, 1.5) : run->clock.dt;
}

float tf_phase_at(const tf_run *run, int64_t tick)
{
    const tf_nbody *nbody = run->state;
    const tf_expansion *step = &nbody->expansion;
    const double share = (double)tick / TF_TICKS;
    if (!tf_is_cosmological(run))
        return (float)share;
    const double drift = tf_drift_factor(&nbody->universe.cosmology, step->from, share * step->span);
    return (float)(0x1p-24 * round(0x1p24 * drift / step->drift));
}

/* Over half a step of each level, from a tick of the step under way on, or if `way` is -1 up to it. */
static tf_comoving_leap kick_at(const tf_run *run, int64_t tick, int way)
{
    const tf_nbody *nbody = run->state;
    const tf_expansion *step = &nbody->expansion;
    const double a = step->from * exp(step->span * (double)tick / TF_TICKS);
    tf_comoving_leap leap = {
        tf_motion_of(run),
        tf_long_range_of(&nbody->solver.gravity.periodic, run->pipeline->units.G, nbody->mass),
        .dilution = 1};
    for (int level = leap.motion.activity.lowest; level < TF_MAX_LEVELS; level++)
        if (level == 0 || nbody->levels.bodies[level] > 0)
            leap.kicks[level] =
                way * tf_kick_factor(&nbody->universe.cosmology, a, way * ldexp(step->span, -level - 1)) /
                pow(step->from, 1.5);
    leap.mesh_kick = leap.kicks[0];
    return leap;
}

/* Positions are wrapped at whole steps alone, since a tree that is kept needs its cells in one piece. */
tf_status tf_open_comoving_steps(const tf_run *run, double drift, tf_error *error)
{
    tf_comoving_leap leap = kick_at(run, run->clock.tick, 1);
    leap.drift = drift;
    leap.box = run->clock.tick + run->stride == TF_TICKS ? ((const tf_nbody *)run->state)->universe.box : 0;
    return run->device->kernels->leap_comoving(run->device, &leap, error);
}

tf_status tf_close_comoving_steps(const tf_run *run, tf_error *error)
{
    const bool ends_step = run->clock.tick == 0;
    tf_comoving_leap leap = kick_at(run, ends_step ? TF_TICKS : run->clock.tick, -1);
    if (ends_step)
        leap.dilution = pow(((const tf_nbody *)run->state)->expansion.from / run->clock.scale[0], 1.5);
    return run->device->kernels->leap_comoving(run->device, &leap, error);
}

double tf_step_for_rule(const tf_run *run)
{
    if (!tf_is_cosmological(run))
        return run->clock.dt;
    const double a = tf_clock_time(&run->clock);
    return run->clock.dt /
           (tf_hubble_rate(&((const tf_nbody *)run->state)->universe.cosmology, a) * pow(a, 1.5));
}
