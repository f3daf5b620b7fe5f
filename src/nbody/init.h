/* The options of the init stage, and the model that they describe. */
#ifndef TF_NBODY_INIT_H
#define TF_NBODY_INIT_H

#include "src/engine/options.h"
#include "src/nbody/equilibria.h"

typedef struct tf_init {
    const char *file;
    int profile, halo;
    int64_t bodies, seed, type;
    double mass, radius, virial_ratio, w0, concentration, black_hole;
    double disc_mass, disc_height, toomre_q, bulge_mass, bulge_radius, halo_radius, star_share;
    int tracers;
    tf_moment placed_at;
    double rotation[3], position[3], velocity[3];

    /* What the source holds, by its own types. */
    tf_particle_header header;
    tf_equilibrium model;
    int64_t fingerprint; /* of the file */
    uint8_t component;
} tf_init;

extern const tf_option tf_init_options[];

/* For a profile: sets the model and the header. */
TF_STATUS tf_init_describe(const tf_section *section, tf_error *error);

#endif
