/* Random realisations of simple mass distributions, of equal masses, at rest at the origin as a whole. */
#ifndef TF_ICS_PROFILES_H
#define TF_ICS_PROFILES_H

#include "kernels/physics/random.h"
#include "src/comm/comm.h"
#include "src/particles/view.h"

/* Those from TF_KING on are drawn by equilibria.h, which can draw a Plummer sphere too. */
typedef enum tf_profile_kind {
    TF_PLUMMER,
    TF_UNIFORM_SPHERE,
    TF_UNIFORM_CUBE,
    TF_KING,
    TF_HERNQUIST,
    TF_NFW,
    TF_GALAXY,
    TF_ZHAO,
    TF_2LPT /* is no profile, and lpt.h draws it */
} tf_profile_kind;

typedef struct tf_profile {
    tf_profile_kind kind;
    double G, mass;
    double radius;       /* Plummer's scale length, the sphere's radius, half the cube's side */
    double virial_ratio; /* 2 K / |W| of the smooth distribution */
    uint64_t seed;
    tf_comm *comm; /* whose ranks each draw a portion */
} tf_profile;

/* What a speed of 1 becomes, in a profile drawn with G = mass = radius = 1 and a virial ratio of 1. */
static inline double tf_profile_speed(const tf_profile *profile)
{
    return sqrt(profile->virial_ratio * profile->G * profile->mass / profile->radius);
}

void tf_draw_direction(tf_random *random, double length, double vector[3]);

/* Sets all but the IDs, alike on any number of threads, and but for round-off on any number of ranks. */
TF_STATUS tf_realise_profile(const tf_profile *profile, tf_portion portion, tf_error *error);

#endif
