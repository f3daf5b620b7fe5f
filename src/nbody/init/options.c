/* The init stage's options. */
#include "src/nbody/init.h"

static const char *const profiles[] = {[TF_PLUMMER] = "plummer",     [TF_UNIFORM_SPHERE] = "sphere",
                                       [TF_UNIFORM_CUBE] = "cube",   [TF_KING] = "king",
                                       [TF_HERNQUIST] = "hernquist", [TF_NFW] = "nfw",
                                       [TF_GALAXY] = "galaxy",       [TF_ZHAO] = "zhao",
                                       [TF_2LPT] = "2lpt",           NULL};

static const char *const fates_of_gas[] = {[TF_KEEP_GAS] = "keep", [TF_DROP_GAS] = "drop", NULL};

static const char *const types_in_files[] = {"0", "1", "2", "3", "4", "5", NULL};

static const char *const haloes[] = {[TF_HERNQUIST_HALO] = "hernquist", [TF_NFW_HALO] = "nfw", NULL};

static const char *default_type(const void *values)
{
    const tf_init *self = values;
    return self->file || self->profile == TF_GALAXY ? NULL : "1";
}

static const char *default_radius(const void *values)
{
    return ((const tf_init *)values)->profile == TF_PLUMMER ? "0.58904862254808621" : "1";
}

static const char *default_virial_ratio(const void *values)
{
    const int profile = ((const tf_init *)values)->profile;
    return profile == TF_UNIFORM_SPHERE || profile == TF_UNIFORM_CUBE ? "0" : "1";
}

static const char *default_concentration(const void *values)
{
    const tf_init *self = values;
    return self->profile == TF_NFW || self->halo == TF_NFW_HALO ? "10" : NULL;
}

#define FOR_FILES .needs = "file"
#define AS_DECLARED "what the file declares, or else the run's unit"
#define DRAWN .excluded_by = "file"
#define FOR_PROFILES(bits) DRAWN, .only_with = "profile", .only_for = (bits)
#define FOR_GALAXIES FOR_PROFILES(1U << TF_GALAXY)
#define FOR_LATTICES FOR_PROFILES(1U << TF_2LPT)
#define ISOLATED (~(1U << TF_2LPT))
#define SPHERES (1U << TF_PLUMMER | 1U << TF_HERNQUIST | 1U << TF_NFW | 1U << TF_ZHAO)
#define PLACED_BY_HAND .excluded_by = "observed", .also_excluded_by = "orbit"
#define AT_LEAST(value) .min = (value), .max = INFINITY

const tf_option tf_init_options[] = {
    {TF_INPUT(tf_init, file), .if_unset = "bodies are drawn from the profile",
     .help = "A GADGET HDF5 or binary file, a Tipsy or NEMO file or a table of text, relative to the "
             "pipeline file. "
             "docs/input.md has the forms."},
    {TF_WORDS(tf_init, columns), FOR_FILES, .if_unset = "the table's header names them",
     .help = "A table's columns in order: x, y, z, vx, vy, vz, and perhaps m, id and type. Any other name is "
             "passed over."},
    {TF_WORDS(tf_init, carry), FOR_FILES, .if_unset = "none",
     .help = "Columns of a table, or datasets of an HDF5 file, that stay with their bodies and go into every "
             "snapshot as they are."},
    {TF_TEXT(tf_init, softening_from), FOR_FILES, .if_unset = "force.softening serves",
     .help = "A column of a table, a dataset of an HDF5 file, or eps of a Tipsy file: each body's softening "
             "length, in the unit of its position."},
    {TF_INTEGER(tf_init, skip_lines), .default_text = "0", AT_LEAST(0), FOR_FILES,
     .help = "Lines at the top of a table that are not to be looked at. Titles need no skipping."},
    {TF_REAL(tf_init, time, TF_PURE), FOR_FILES, .if_unset = "the file's first",
     .help = "The time, as the file gives it, of the snapshot to take from a NEMO file. Any other file must "
             "have that time."},
    {TF_REAL(tf_init, length_unit, TF_LENGTH), .is_positive = true, FOR_FILES, .if_unset = AS_DECLARED,
     .help = "What a length of 1 in the file is."},
    {TF_REAL(tf_init, mass_unit, TF_MASS), .is_positive = true, FOR_FILES, .if_unset = AS_DECLARED,
     .help = "What a mass of 1 in the file is, such as 1e9 Msun."},
    {TF_REAL(tf_init, velocity_unit, TF_VELOCITY), .is_positive = true, FOR_FILES, .if_unset = AS_DECLARED,
     .help = "What a speed of 1 in the file is."},
    {TF_REAL(tf_init, body_mass, TF_MASS), .is_positive = true, FOR_FILES,
     .if_unset = "the file's own masses",
     .help = "The mass of every body. A file without masses needs it, or tracers."},
    {TF_CHOICES(tf_init, types, types_in_files), FOR_FILES, .if_unset = "all",
     .help = "The file's own particle types that are to be taken."},
    {TF_CHOICE(tf_init, gas, fates_of_gas), .default_text = "keep", FOR_FILES,
     .help = "Gas becomes collisionless bodies of the first type that the file leaves free, or is left out."},
    {TF_FLAG(tf_init, allow_cosmological), .default_text = "false", FOR_FILES,
     .help = "Takes a cosmological snapshot's values as they are stored, with no factors of a or h, and "
             "starts at time 0. A cosmological run then takes nothing from its header."},
    {TF_FLAG(tf_init, renumber), .default_text = "false", FOR_FILES,
     .help = "Gives its bodies new IDs, in the file's order."},
    {TF_CHOICE(tf_init, profile, profiles), .default_text = "plummer", DRAWN, .displaces_rival = true,
     .help = "The model to draw from; docs/galaxies.md describes each. sphere and cube are uniform. 2lpt "
             "fills a cosmological box: see docs/cosmology.md."},
    {TF_INTEGER(tf_init, bodies), .default_text = "10000", AT_LEAST(1), DRAWN,
     .help = "How many bodies to draw, besides a black hole. 2lpt needs it stated, as the cube of an even "
             "number."},
    {TF_INTEGER(tf_init, seed), .default_text = "1", AT_LEAST(0), DRAWN,
     .help = "The same seed draws the same bodies."},
    {TF_INTEGER(tf_init, type), .default_for = default_type, .min = 1, .max = TF_TYPES - 1,
     .if_unset = "a file's own types; 1, 2 and 3 for a galaxy's halo, disc and bulge; otherwise 1",
     .help = "The particle type of all its bodies, in snapshots and in force.softening. A drawn black hole "
             "has type 5."},
    {TF_REAL(tf_init, mass, TF_MASS), .default_text = "1", .is_positive = true, FOR_PROFILES(ISOLATED),
     .help = "Their total mass, besides a black hole."},
    {TF_REAL(tf_init, radius, TF_LENGTH), .default_for = default_radius, .is_positive = true,
     FOR_PROFILES(ISOLATED), .if_unset = "3 pi / 16 for plummer, which gives Henon units; otherwise 1",
     .help = "The scale length, of the disc in a galaxy. For king, the virial radius; for sphere, the "
             "radius; for cube, half the side."},
    {TF_REAL(tf_init, virial_ratio, TF_PURE), .default_for = default_virial_ratio, AT_LEAST(0),
     FOR_PROFILES(ISOLATED & ~(1U << TF_GALAXY)), .if_unset = "0 for sphere and cube; otherwise 1",
     .help = "2 K / |W|: 1 is equilibrium, and 0 a cold start."},
    {TF_REAL(tf_init, w0, TF_PURE), .default_text = "6", .min = 0.1, .max = 16, FOR_PROFILES(1U << TF_KING),
     .help = "The depth of the central potential, over sigma^2."},
    {TF_LIST_OF(tf_init, slopes, TF_PURE), .default_text = "[1, 4, 1]", .min = 0, .max = 20,
     FOR_PROFILES(1U << TF_ZHAO),
     .help = "[alpha, beta, gamma]: the density goes as r^-gamma well within the radius and as r^-beta "
             "beyond it, and turns more sharply with a larger alpha."},
    {TF_REAL(tf_init, cutoff, TF_LENGTH), .is_positive = true, FOR_PROFILES(SPHERES), .if_unset = "none",
     .help = "Multiplies the density by exp(-(r / cutoff)^2). The total is still the mass."},
    {TF_REAL(tf_init, anisotropy, TF_PURE), .min = -1.4, .max = 0.9, FOR_PROFILES(SPHERES), .if_unset = "0",
     .help = "1 - sigma_theta^2 / sigma_r^2, in the centre or throughout."},
    {TF_REAL(tf_init, anisotropy_radius, TF_LENGTH), .is_positive = true, FOR_PROFILES(SPHERES),
     .if_unset = "none",
     .help = "Beyond it the orbits turn radial, as in the models of Osipkov and Merritt."},
    {TF_WORDS(tf_init, equilibrium_in), FOR_PROFILES(SPHERES | 1U << TF_GALAXY),
     .if_unset = "its own field alone",
     .help = "Other inits and external fields about the same centre, whose pull it is to be in equilibrium "
             "with too."},
    {TF_CHOICE(tf_init, halo, haloes), .default_text = "hernquist", FOR_GALAXIES,
     .help = "The halo's profile. It has the mass that the disc and the bulge leave, which may be none."},
    {TF_REAL(tf_init, concentration, TF_PURE), .default_for = default_concentration, .min = 1, .max = 1000,
     FOR_PROFILES(1U << TF_NFW | 1U << TF_GALAXY), .if_unset = "10",
     .help = "An NFW halo has the density of one that holds its mass within so many scale lengths, and ends "
             "smoothly near there."},
    {TF_REAL(tf_init, black_hole_mass, TF_MASS), .default_text = "0", AT_LEAST(0),
     FOR_PROFILES(1U << TF_HERNQUIST | 1U << TF_NFW | 1U << TF_GALAXY | 1U << TF_ZHAO),
     .help = "The mass of one more body at the centre, with which the others are in equilibrium."},
    {TF_REAL(tf_init, disc_mass, TF_MASS), .is_positive = true, FOR_GALAXIES, .if_unset = "3% of mass",
     .help = "The disc's part of the mass."},
    {TF_REAL(tf_init, disc_height, TF_LENGTH), .is_positive = true, FOR_GALAXIES,
     .if_unset = "0.15 times radius", .help = "The disc's density goes as sech^2(z / disc_height)."},
    {TF_REAL(tf_init, toomre_q, TF_PURE), .default_text = "1.5", .min = 0, .max = 10, FOR_GALAXIES,
     .help = "The least value of Toomre's Q over the disc, which it takes near two scale lengths."},
    {TF_REAL(tf_init, bulge_mass, TF_MASS), AT_LEAST(0), FOR_GALAXIES, .if_unset = "1% of mass",
     .help = "The part of the mass in a Hernquist bulge."},
    {TF_REAL(tf_init, bulge_radius, TF_LENGTH), .is_positive = true, FOR_GALAXIES,
     .if_unset = "0.2 times radius", .help = "The bulge's scale length."},
    {TF_REAL(tf_init, halo_radius, TF_LENGTH), .is_positive = true, FOR_GALAXIES,
     .if_unset = "10 times radius for hernquist, and 6 times for nfw", .help = "The halo's scale length."},
    {TF_REAL(tf_init, star_share, TF_PURE), .default_text = "0.3", .min = 0.001, .max = 1, FOR_GALAXIES,
     .help = "The share of the bodies that go to the disc and the bulge, where they have about equal masses. "
             "With 1 the halo gets none, and is left to an external stage."},
    {TF_INPUT(tf_init, power), FOR_LATTICES, .if_unset = "the fit of Eisenstein and Hu, without wiggles",
     .help = "A table of k in h/Mpc and of the linear P(k) today in (Mpc/h)^3, as CAMB and CLASS write it."},
    {TF_FLAG(tf_init, fixed), .default_text = "false", FOR_LATTICES,
     .help = "Gives each wave its root-mean-square amplitude, so that only the phases are random."},
    {TF_FLAG(tf_init, paired), .default_text = "false", FOR_LATTICES,
     .help = "Turns the sign of every wave, which draws the other box of a pair."},
    {TF_FLAG(tf_init, tracers), .default_text = "false",
     .help = "Takes their masses away afterwards, so that they feel gravity and exert none."},
    {TF_VECTOR(tf_init, rotation, TF_PURE), .default_text = "[0, 0, 0]",
     .help = "Degrees by which they turn, anticlockwise, about x, then y, then z. A disc starts spinning "
             "about +z."},
    {TF_VECTOR(tf_init, position, TF_LENGTH), .default_text = "[0, 0, 0]", PLACED_BY_HAND,
     .help = "Is then added to every position."},
    {TF_VECTOR(tf_init, velocity, TF_VELOCITY), .default_text = "[0, 0, 0]", PLACED_BY_HAND,
     .help = "Is then added to every velocity."},
    {TF_OBSERVED_OPTION(tf_init)},
    {TF_MAP_OF(tf_init, orbit, tf_kepler_orbit, tf_kepler_options), .excluded_by = "observed",
     .displaces_rival = true, .if_unset = "none",
     .help = "Its position and velocity by a Kepler orbit with another init."},
    {TF_MOMENT(tf_init, placed_at), .if_unset = "start",
     .help = "When that position and velocity are to be reached. The orbit is followed from there to the "
             "start, in the external fields and those of the other drawn inits."},
    {TF_MAP_OF(tf_init, friction, tf_friction_options, tf_friction_members), .if_unset = "none",
     .help = "Chandrasekhar's dynamical friction, for an init with a name. If the host is an init too, it "
             "serves only placed_at."},
    {0},
};
