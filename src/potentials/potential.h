/* External potentials as the host sees them: the named models, their paths, and orbits in them. */
#ifndef TF_POTENTIALS_POTENTIAL_H
#define TF_POTENTIALS_POTENTIAL_H

#include "kernels/physics/potential.h"
#include "src/base/time_table.h"
#include "src/base/units.h"

typedef struct tf_moving_potential {
    tf_potential potential;
    tf_time_table centre;
} tf_moving_potential;

/* At the origin. At most one of the terms may be a power law. */
tf_potential tf_potential_of(const tf_potential_term *terms, int count);

tf_potential tf_potential_at(const tf_moving_potential *moving, double time);

extern const char *const tf_preset_names[];

/* The units must not be nominal. */
tf_potential tf_preset_potential(int preset, const tf_units *units);

/* ln(1 + x) - x / (1 + x): the mass within x scale radii of an NFW halo, over 4 pi rho_0 radius^3. */
double tf_nfw_enclosed(double x);

/* Moves a test body from time `from` to time `to`, which may be earlier, by so many leapfrog steps. */
void tf_follow_orbit(const tf_moving_potential *const *potentials, size_t count, double from, double to,
                     int64_t steps, double position[3], double velocity[3]);

#endif
