/* What the files of the external stage share. */
#ifndef TF_NBODY_EXTERNAL_H
#define TF_NBODY_EXTERNAL_H

#include "src/engine/run.h"
#include "src/nbody/placing.h"
#include "src/potentials/analytic.h"

enum { TF_IN_POTENTIAL, TF_IN_DENSITY };

typedef struct tf_external {
    int preset, profile, flattened;
    const char *file;
    double length_unit, mass_unit, velocity_unit;
    double mass, radius, concentration, height, half_length, circular_speed, flattening, exponent;
    double axes[3], rotation[3], velocity[3];
    tf_time_table pattern_speed, amplitude, centre;
    tf_observed observed;
    tf_moment placed_at;
    tf_friction_options friction;

    tf_field field;
    tf_preset model; /* a profile has its first part */
    tf_modifier turning, squeezing, units;
    tf_ellipsoid_node nodes[TF_ELLIPSOID_NODES];

    char *tables;           /* on the device: those of the parts, one after another */
    uint32_t *first_broken; /* likewise */
    tf_word file_name;
    tf_csv orbit;
} tf_external;

extern const tf_option tf_external_options[];
extern const tf_stage_kind tf_external_stage;

static inline bool tf_is_free(const tf_stage *stage)
{
    return stage->kind == &tf_external_stage &&
           (tf_given(&stage->section, "velocity") || tf_given(&stage->section, "observed"));
}

/* Makes the field from the options. */
TF_STATUS tf_make_field(tf_stage *stage, tf_run *run, tf_error *error);

#endif
