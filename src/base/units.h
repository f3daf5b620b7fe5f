/* A run's system of units, and quantities written with a unit. */
#ifndef TF_BASE_UNITS_H
#define TF_BASE_UNITS_H

#include <stdbool.h>

#include "src/base/text.h"

typedef enum tf_dimension {
    TF_PURE,
    TF_LENGTH,
    TF_MASS,
    TF_TIME,
    TF_VELOCITY,
    TF_DIMENSIONS,
    TF_ANGULAR_SPEED =
        TF_DIMENSIONS /* in radians; only options have it, and its unit follows from that of time */
} tf_dimension;

typedef struct tf_units {
    double in_cgs[TF_DIMENSIONS];
    double G;
    bool is_nominal; /* N-body units: the scale exists only for readers that demand one */
    /* Lengths are comoving, they and masses are over h, and a time is a scale factor. */
    bool is_cosmological;
} tf_units;

/* IAU 2015 nominal values. */
#define TF_GYR_IN_S 3.15576e16
#define TF_PARSEC_IN_CM 3.0856775814913673e18
#define TF_SOLAR_MASS_IN_G 1.988409870698051e33

tf_units tf_units_from_cgs(double length, double mass, double velocity);
bool tf_units_are_in_range(const tf_units *units); /* G and the unit of time may not be */
tf_units tf_nbody_units(void);                     /* G = 1; nominally pc and Msun */
tf_units tf_galactic_units(void);                  /* kpc, 1e10 Msun, km/s */
tf_units tf_cosmological_units(void);              /* Mpc/h, 1e10 Msun/h, km/s */

const char *tf_dimension_name(tf_dimension dimension);

/* Reads "2.5", "400 pc", "3Gyr" or "kpc" as a finite value in the given units; in cosmological ones "50
 * kpc/h" or "z=3". */
TF_STATUS tf_parse_quantity(const char *text, tf_dimension dimension, const tf_units *units, double *value,
                            tf_error *error);

/* A unit in which `typical` is a handy number, and how many make one of the run's. It may have no name. */
typedef struct tf_display_unit {
    const char *name;
    double scale;
} tf_display_unit;
tf_display_unit tf_unit_for(double typical, tf_dimension dimension, const tf_units *units);

/* Spells a value as a pipeline takes it, "12.5 Myr", or as a plain number if the units have no name. */
tf_word tf_quantity(double value, int digits, tf_dimension dimension, const tf_units *units);

/* Reads "pc", "1e10 Msun" or "10^10 M_sol" as a size in cgs. */
TF_STATUS tf_parse_unit(const char *text, tf_dimension dimension, double *in_cgs, tf_error *error);

/* Reads "90 s", "30 min", "2 h", "1.5 d", "24:00:00" or "2-12:00:00" as seconds. */
TF_STATUS tf_parse_wall_time(const char *text, double *seconds, tf_error *error);

#endif
