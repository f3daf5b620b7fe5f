/* Random realisations of simple mass distributions, of equal masses, at rest at the origin as a whole. */
#ifndef TF_NBODY_PROFILES_H
#define TF_NBODY_PROFILES_H

#include "src/io/particles.h"

typedef enum tf_profile_kind { TF_PLUMMER, TF_UNIFORM_SPHERE, TF_UNIFORM_CUBE } tf_profile_kind;

typedef struct tf_profile {
    tf_profile_kind kind;
    double G, mass;
    double radius;       /* Plummer's scale length, the sphere's radius, half the cube's side */
    double virial_ratio; /* 2 K / |W| of the smooth distribution */
    uint64_t seed;
} tf_profile;

/* Sets all but the IDs. The result does not depend on the number of threads. */
void tf_realise_profile(const tf_profile *profile, tf_particles into);

#endif
