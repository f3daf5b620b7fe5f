/* What the files of the init stage, in init/, share with each other and with the model. */
#ifndef TF_NBODY_INIT_H
#define TF_NBODY_INIT_H

#include "src/engine/run.h"
#include "src/ics/equilibria.h"
#include "src/ics/lpt.h"
#include "src/io/snapshots/read.h"
#include "src/nbody/placing.h"
#include "src/particles/load.h"

enum { TF_KEEP_GAS, TF_DROP_GAS };
enum { TF_HERNQUIST_HALO, TF_NFW_HALO };

typedef struct tf_init {
    const char *file, *columns, *carry, *softening_from;
    int64_t skip_lines;
    double length_unit, mass_unit, velocity_unit, body_mass, time;
    bool has_time;
    int gas, allow_cosmological, renumber;
    unsigned types;
    int profile, halo;
    int64_t bodies, seed, type;
    double mass, radius, virial_ratio, w0, concentration, black_hole_mass;
    tf_list slopes;
    double cutoff, anisotropy, anisotropy_radius;
    const char *equilibrium_in;
    double disc_mass, disc_height, toomre_q, bulge_mass, bulge_radius, halo_radius, star_share;
    const char *power;
    int fixed, paired;
    int tracers;
    tf_moment placed_at;
    double rotation[3], position[3], velocity[3];
    tf_observed observed;
    tf_kepler_orbit orbit;
    tf_friction_options friction;

    double placed[6],
        start[6]; /* its origin's position and velocity at placed_at, and at the start: see paths.h */

    /* What the source holds, by its own types. */
    tf_particle_header header;
    tf_equilibrium model;
    tf_linear_power spectrum; /* these two for 2lpt */
    tf_lattice lattice;
    tf_word carried[TF_MAX_CARRIED]; /* the names of those columns in the store, and then that of
                                        softening_from */
    size_t carried_count;
    tf_path path;
    double factor[TF_DIMENSIONS]; /* from the file's units to the run's */
    int64_t fingerprint;
    uint8_t component;
    size_t first_inherited, inherited_count; /* of the run's components, those that its file brings */
    tf_source_ids source_ids;
} tf_init;

extern const tf_option tf_init_options[];

/* For a profile: sets the model and the header. */
TF_STATUS tf_init_describe(const tf_section *section, tf_error *error);

/* Whether it has mass, of which the profile is known before it is loaded. */
static inline bool tf_init_has_model(const tf_init *self)
{
    return !self->file && !self->tracers && self->profile != TF_2LPT;
}

double tf_init_mass(const tf_init *self); /* 0 if it has no model */

/* Adds G times its mass within each radius. */
TF_STATUS tf_init_add_round_mass(const tf_init *self, double G, const double radius[TF_NODES],
                                 double GM[TF_NODES], tf_error *error);

/* Any other model is drawn as in version 1.0.0: a Plummer sphere by its formula, and the rest with up to 1%
 * out of place. */
static inline bool tf_init_is_general(const tf_init *self)
{
    return self->profile == TF_ZHAO || self->equilibrium_in || self->cutoff > 0 || self->anisotropy != 0 ||
           self->anisotropy_radius > 0;
}

/* Refuses names in equilibrium_in that cannot serve. */
TF_STATUS tf_init_check_hosts(const tf_stage *stage, tf_pipeline *pipeline, tf_error *error);

/* Draws a profile at the origin. */
TF_STATUS tf_init_draw(const tf_stage *stage, const tf_run *run, const tf_portion parts[TF_TYPES],
                       tf_error *error);

static inline bool tf_init_is_lattice(const tf_init *self)
{
    return !self->file && self->profile == TF_2LPT;
}

/* Refuses what needs a cosmological run, or does not go with one. */
TF_STATUS tf_init_check_space(const tf_stage *stage, const tf_run *run, tf_error *error);

/* For 2lpt. The first reads the spectrum, and declares the memory for the second. */
TF_STATUS tf_init_plan_lattice(tf_stage *stage, tf_run *run, tf_error *error);
TF_STATUS tf_init_draw_lattice(const tf_init *self, const tf_run *run, tf_portion sites, tf_error *error);

/* Whether it is placed at another time than the start, so that its orbit must be followed from there. */
static inline bool tf_init_is_rewound(const tf_init *self, const tf_run *run)
{
    return self->placed_at.time != run->clock.start;
}

/* For a file in a cosmological run: corrects the factors, and takes in its box, its model and its time. */
TF_STATUS tf_init_adopt_file(tf_init *self, tf_run *run, tf_error *error);

/* The size of a table's unit of length or mass, such as kpc/h, or 0 if it has none that can be read. */
TF_STATUS tf_init_read_unit_over_h(const tf_init *self, const tf_units *units, tf_dimension dimension,
                                   double *size, tf_error *error);

/* Before a file's bodies are wrapped into the box, which would hide a wrong unit. Collective. */
TF_STATUS tf_init_check_extent(const tf_init *self, const tf_run *run, const tf_portion parts[TF_TYPES],
                               tf_error *error);

/* The components of a snapshot that an init without a name reads. The first adds them to the run's, the
 * second tells each body its own by its ID in the file, and the third keeps their names in checkpoints. */
TF_STATUS tf_init_inherit(tf_stage *stage, tf_run *run, tf_error *error);
void tf_init_sort_heirs(const tf_init *self, const tf_run *run, const tf_portion parts[TF_TYPES]);
TF_STATUS tf_keep_inherited(tf_run *run);

/* For a file: sets the path, the header and the factors, and says what will be done with it. */
TF_STATUS tf_init_read_header(const tf_section *section, tf_run *run, tf_error *error);

/* Fills the parts in the run's units, and decides the kind of IDs. */
TF_STATUS tf_init_read_file(tf_init *self, tf_comm *comm, const tf_portion parts[TF_TYPES], tf_error *error);

/* A bit for each of a file's types that is not taken. */
static inline unsigned tf_init_left_out(const tf_init *self)
{
    return (self->types ? ~self->types : 0) | (self->gas == TF_DROP_GAS);
}

/* How many bodies one of the source's own types gives, and the type that they have in the run. */
size_t tf_init_count(const tf_init *self, int own_type);
int tf_init_type(const tf_init *self, int own_type);

/* Draws or reads, places and checks the stage's bodies, into this rank's portion of `count` rows of each of
 * its own types. Only a profile can give fewer than it should, which then share its mass. */
TF_STATUS tf_init_add(const tf_stage *stage, const tf_run *run, tf_loader *loader,
                      const size_t count[TF_TYPES], tf_portion parts[TF_TYPES], tf_error *error);

/* Reads the names in the option `carry`. */
TF_STATUS tf_init_name_carried(const tf_section *section, tf_error *error);

/* Adds the name in softening_from. */
TF_STATUS tf_init_name_softening(tf_init *self, tf_error *error);

/* Whether the bodies of one of the source's own types come with their softening lengths. */
bool tf_init_has_lengths(const tf_init *self, int own_type);

/* Completes and checks the softening lengths of the stage's bodies, if the run has a column of them. */
TF_STATUS tf_init_take_lengths(const tf_init *self, const tf_run *run, const tf_portion parts[TF_TYPES],
                               tf_error *error);

/* Adds to the store the columns that any init stage carries. */
TF_STATUS tf_plan_carried(tf_run *run, tf_error *error);

extern const tf_stage_kind tf_init_stage;

#endif
