#include "src/nbody/placing.h"

#include "kernels/physics/portable.h"
#include "src/base/rotation.h"

const tf_option tf_observed_options[] = {
    {TF_REAL(tf_observed, ra, TF_PURE), .is_required = true, .min = -360, .max = 360,
     .help = "The right ascension in the ICRS, in degrees."},
    {TF_REAL(tf_observed, dec, TF_PURE), .is_required = true, .min = -90, .max = 90,
     .help = "The declination, in degrees."},
    {TF_REAL(tf_observed, distance, TF_LENGTH), .is_required = true, .is_positive = true,
     .help = "From the Sun."},
    {TF_REAL(tf_observed, pm_ra_cosdec, TF_PURE), .is_required = true,
     .help = "The proper motion in right ascension, times the cosine of the declination, in mas/yr."},
    {TF_REAL(tf_observed, pm_dec, TF_PURE), .is_required = true,
     .help = "The proper motion in declination, in mas/yr."},
    {TF_REAL(tf_observed, radial_velocity, TF_VELOCITY), .is_required = true, .help = "Away from the Sun."},
    {0},
};

const tf_option tf_kepler_options[] = {
    {TF_TEXT(tf_kepler_orbit, about), .is_required = true,
     .help = "The other init. Its position and velocity become those of the pair's centre of mass."},
    {TF_REAL(tf_kepler_orbit, pericentre, TF_LENGTH), .is_required = true, .is_positive = true,
     .help = "The least distance that two points would reach."},
    {TF_REAL(tf_kepler_orbit, eccentricity, TF_PURE), .default_text = "1", .min = 0, .max = INFINITY,
     .help = "0 is a circle, and 1 a parabola."},
    {TF_REAL(tf_kepler_orbit, separation, TF_LENGTH), .is_required = true, .is_positive = true,
     .help = "Their distance, as they approach."},
    {TF_VECTOR(tf_kepler_orbit, rotation, TF_PURE), .default_text = "[0, 0, 0]",
     .help = "Degrees by which the orbit turns about x, then y, then z. It starts with its pericentre on +x "
             "and its spin along +z."},
    {0},
};

const tf_option tf_friction_members[] = {
    {TF_TEXT(tf_friction_options, host), .is_required = true,
     .help = "The name of the stage whose halo drags it."},
    {TF_REAL(tf_friction_options, coulomb_logarithm, TF_PURE), .is_positive = true,
     .if_unset = "ln(1 + (r / b)^2) / 2, where b is the larger of its half-mass radius and G M / v^2",
     .help = "A constant Coulomb logarithm, ln Lambda."},
    {TF_REAL(tf_friction_options, half_mass_radius, TF_LENGTH), .is_positive = true,
     .if_unset = "that of its profile",
     .help = "The satellite's half-mass radius, for the Coulomb logarithm."},
    {TF_REAL(tf_friction_options, mass, TF_MASS), .is_positive = true,
     .if_unset = "that of its profile, less what an init loses as it runs",
     .help = "The satellite's mass, for the friction alone."},
    {0},
};

/* From the ICRS to astropy's Galactocentric frame, with the defaults of its version 4.0, and the Sun there in
 * kpc and km/s. */
static const tf_rotation to_galactic = {{{-0.057095820334, -0.873941585622, -0.482665694059},
                                         {0.494110762704, -0.444828617803, 0.746981964283},
                                         {-0.867522115845, -0.195840766197, 0.457221798272}}};
static const double sun[6] = {-8.121973366, 0, 0.0208, 12.9, 245.6, 7.78};
static const double au_per_year = 4.740470464; /* in km/s */

tf_status tf_galactocentric(const tf_section *section, const tf_units *units, double state[6],
                            tf_error *error)
{
    const tf_observed *seen = tf_members_of(section, "observed").values;
    if (units->is_nominal)
        return tf_blame(
            TF_REFUSE(error,
                      "the Sun's place is in kpc, but N-body units have no scale: set units to galactic"),
            section, "observed", error);
    const double kpc = 1e3 * TF_PARSEC_IN_CM / units->in_cgs[TF_LENGTH],
                 km_per_s = 1e5 / units->in_cgs[TF_VELOCITY];
    const double ra = seen->ra * M_PI / 180, dec = seen->dec * M_PI / 180,
                 per_motion = au_per_year * km_per_s * seen->distance / kpc;
    const double away[3] = {cos(dec) * cos(ra), cos(dec) * sin(ra), sin(dec)},
                 east[3] = {-sin(ra), cos(ra), 0},
                 north[3] = {-sin(dec) * cos(ra), -sin(dec) * sin(ra), cos(dec)};
    for (int a = 0; a < 3; a++) {
        state[a] = seen->distance * away[a];
        state[3 + a] = seen->radial_velocity * away[a] +
                       per_motion * (seen->pm_ra_cosdec * east[a] + seen->pm_dec * north[a]);
    }
    tf_rotate(&to_galactic, state);
    tf_rotate(&to_galactic, state + 3);
    for (int a = 0; a < 6; a++)
        state[a] += sun[a] * (a < 3 ? kpc : km_per_s);
    return TF_OK;
}

tf_status tf_kepler_state(const tf_kepler_orbit *orbit, double GM, double state[6], tf_error *error)
{
    const double e = orbit->eccentricity, r = orbit->separation, p = orbit->pericentre * (1 + e),
                 round_off = 1e-12;
    if (r < orbit->pericentre * (1 - round_off))
        return TF_REFUSE(error, "the separation, %.9g, is less than the pericentre, %.9g", r,
                         orbit->pericentre);
    if (r * (1 - e) > p * (1 + round_off))
        return TF_REFUSE(error, "the separation, %.9g, is more than the apocentre, %.15g", r, p / (1 - e));
    const double anomaly = e > 0 ? -acos(fmin(fmax((p / r - 1) / e, -1), 1)) : 0, speed = sqrt(GM / p);
    const tf_rotation rotation = tf_rotation_by(orbit->rotation);
    memcpy(state,
           (double[]){r * cos(anomaly), r * sin(anomaly), 0, -speed * sin(anomaly),
                      speed * (e + cos(anomaly)), 0},
           6 * sizeof *state);
    tf_rotate(&rotation, state);
    tf_rotate(&rotation, state + 3);
    return TF_OK;
}
