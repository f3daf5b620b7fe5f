/* The external stage's options, and the field that they describe. */
#include "src/engine/inputs.h"
#include "src/io/agama/agama.h"
#include "src/nbody/external.h"

static const char *const profiles[] = {[TF_POINT_POTENTIAL] = "point",
                                       [TF_PLUMMER_POTENTIAL] = "plummer",
                                       [TF_HERNQUIST_POTENTIAL] = "hernquist",
                                       [TF_NFW_POTENTIAL] = "nfw",
                                       [TF_DISC_POTENTIAL] = "miyamoto-nagai",
                                       [TF_LOGARITHMIC_POTENTIAL] = "logarithmic",
                                       [TF_POWER_LAW_POTENTIAL] = "power-law",
                                       [TF_BAR_POTENTIAL] = "long-murali",
                                       NULL};

static const char *const flattenings[] = {[TF_IN_POTENTIAL] = "potential", [TF_IN_DENSITY] = "density", NULL};

#define FOR_PROFILES(bits)                                                                                   \
    .excluded_by = "preset", .also_excluded_by = "file", .only_with = "profile", .only_for = (bits)
#define ONLY_FOR(profile) FOR_PROFILES(1U << (profile))
#define NOT_FOR(profile) FOR_PROFILES(~(1U << (profile)))

const tf_option tf_external_options[] = {
    {TF_INPUT(tf_external, file), .if_unset = "the preset or the profile is used",
     .help =
         "A potential file of Agama's, relative to the pipeline file. docs/fields.md says what it may hold."},
    {TF_REAL(tf_external, length_unit, TF_LENGTH), .is_positive = true, .needs = "file", .if_unset = "1 kpc",
     .help = "What a length of 1 in the file is."},
    {TF_REAL(tf_external, mass_unit, TF_MASS), .is_positive = true, .needs = "file", .if_unset = "1 Msun",
     .help = "What a mass of 1 in the file is."},
    {TF_REAL(tf_external, velocity_unit, TF_VELOCITY), .is_positive = true, .needs = "file",
     .if_unset = "1 km/s",
     .help = "What a speed of 1 in the file is. Its unit of time is the length's over this."},
    {TF_CHOICE(tf_external, preset, tf_preset_names), .excluded_by = "file", .displaces_rival = true,
     .if_unset = "the profile is used",
     .help = "A model of the Milky Way: galpy's, gala's two, or Law and Majewski's. The run needs physical "
             "units."},
    {TF_CHOICE(tf_external, profile, profiles), .default_text = "point", .excluded_by = "preset",
     .also_excluded_by = "file", .displaces_rival = true,
     .help = "The form of the potential; docs/fields.md has the formulas."},
    {TF_REAL(tf_external, mass, TF_MASS), .default_text = "1", .is_positive = true,
     NOT_FOR(TF_LOGARITHMIC_POTENTIAL),
     .help = "The total mass. For nfw, 4 pi rho_0 radius^3, unless a concentration is given."},
    {TF_REAL(tf_external, radius, TF_LENGTH), .default_text = "1", .is_positive = true,
     NOT_FOR(TF_POINT_POTENTIAL),
     .help = "The scale length. For logarithmic, the core; for power-law, the cut-off."},
    {TF_REAL(tf_external, concentration, TF_PURE), .min = 0.01, .max = 1e4, ONLY_FOR(TF_NFW_POTENTIAL),
     .if_unset = "none", .help = "Makes mass that within so many scale lengths."},
    {TF_REAL(tf_external, height, TF_LENGTH), .default_text = "0.1", .is_positive = true,
     FOR_PROFILES(1U << TF_DISC_POTENTIAL | 1U << TF_BAR_POTENTIAL), .help = "The scale height."},
    {TF_REAL(tf_external, half_length, TF_LENGTH), .default_text = "1", .is_positive = true,
     ONLY_FOR(TF_BAR_POTENTIAL), .help = "Of the bar, which lies along x."},
    {TF_REAL(tf_external, circular_speed, TF_VELOCITY), .default_text = "1", .is_positive = true,
     ONLY_FOR(TF_LOGARITHMIC_POTENTIAL), .help = "The circular speed far outside the core."},
    {TF_REAL(tf_external, flattening, TF_PURE), .default_text = "1", .is_positive = true,
     ONLY_FOR(TF_LOGARITHMIC_POTENTIAL), .help = "The axis ratio of the potential, q."},
    {TF_REAL(tf_external, exponent, TF_PURE), .default_text = "1", .min = 0, .max = 2.9,
     ONLY_FOR(TF_POWER_LAW_POTENTIAL), .help = "The density goes as r^-exponent exp(-(r / radius)^2)."},
    {TF_VECTOR(tf_external, axes, TF_PURE), .is_positive = true, .if_unset = "1 for each",
     .help = "The factors by which it is stretched along its own x, y and z."},
    {TF_CHOICE(tf_external, flattened, flattenings), .default_text = "potential", .needs = "axes",
     .help = "What the axes stretch: the potential, as in gala, or the density, as in galpy and Agama."},
    {TF_VECTOR(tf_external, rotation, TF_PURE), .if_unset = "none",
     .help = "Degrees by which it has turned at time 0, anticlockwise, about x, then y, then z."},
    {TF_TIME_TABLE(tf_external, pattern_speed, TF_ANGULAR_SPEED, 1), .if_unset = "0",
     .help = "Of its turning about its own z, anticlockwise, such as 40 km/s/kpc. A table is linear between "
             "its times."},
    {TF_TIME_TABLE(tf_external, amplitude, TF_PURE, 1), .if_unset = "1",
     .help =
         "Multiplies it. A table starts and stops smoothly, so two rows give the growth of Dehnen's bar."},
    {TF_TIME_TABLE(tf_external, centre, TF_LENGTH, 3), .default_text = "[0, 0, 0]", .excluded_by = "observed",
     .help =
         "Where it is. Between the times of a table it moves in a straight line, and beyond them it rests."},
    {TF_VECTOR(tf_external, velocity, TF_VELOCITY), .excluded_by = "observed",
     .if_unset = "it keeps to its centre",
     .help = "Sets it free: it falls in the other external fields, and its path goes to orbit_NAME.csv."},
    {TF_OBSERVED_OPTION(tf_external)},
    {TF_MOMENT(tf_external, placed_at), .if_unset = "start",
     .help = "When a free field has that centre and velocity. All free fields need the same."},
    {TF_MAP_OF(tf_external, friction, tf_friction_options, tf_friction_members), .if_unset = "none",
     .help = "Chandrasekhar's dynamical friction on a free field, by another field."},
    {0},
};

static tf_potential_term term_of(const tf_external *self, double G)
{
    tf_potential_term term = {(tf_potential_kind)self->profile, G * self->mass, self->radius,
                              .length = self->half_length};
    if (self->concentration > 0)
        term.strength /= tf_nfw_enclosed(self->concentration);
    if (term.kind == TF_LOGARITHMIC_POTENTIAL)
        term.strength = self->circular_speed * self->circular_speed;
    term.shape = term.kind == TF_DISC_POTENTIAL || term.kind == TF_BAR_POTENTIAL ? self->height
                 : term.kind == TF_POWER_LAW_POTENTIAL                           ? self->exponent
                                                                                 : self->flattening;
    return term;
}

static tf_status refuse_nominal(const tf_section *section, const char *option, const char *what,
                                tf_error *error)
{
    return TF_REFUSE_AT(
        tf_location_of(section, option), error,
        "%s is in kpc and Msun, but N-body units have no scale: set units to galactic%s", what,
        strcmp(option, "file") == 0 ? ", or give length_unit, mass_unit and velocity_unit" : "");
}

/* The angle is 0 at time 0. Simpson's rule is exact for the pieces of a table. */
static tf_status integrate_turning(tf_external *self, tf_document *memory, tf_error *error)
{
    const tf_time_table *speed = &self->pattern_speed;
    double *values = tf_document_memory(memory, 3 * speed->rows * sizeof *values), at_zero = 0;
    if (!values)
        return TF_OUT_OF_MEMORY(error);
    double *rates = values + 2 * speed->rows;
    for (size_t row = 0; row < speed->rows; row++) {
        const double *now = tf_time_table_row(speed, row),
                     *before = tf_time_table_row(speed, row - (row > 0));
        double middle = 0;
        tf_time_table_at(speed, (before[0] + now[0]) / 2, &middle);
        values[2 * row] = now[0];
        values[2 * row + 1] =
            row > 0 ? values[2 * row - 1] + (now[0] - before[0]) * (before[1] + 4 * middle + now[1]) / 6 : 0;
        rates[row] = now[1];
    }
    self->turning.angle = (tf_time_table){speed->rows, 1, values, rates, .goes_on = true};
    tf_time_table_at(&self->turning.angle, 0, &at_zero);
    for (size_t row = 0; row < speed->rows; row++)
        values[2 * row + 1] -= at_zero;
    return TF_OK;
}

typedef struct file_source {
    tf_run *run;
    const tf_stage *stage;
} file_source;

static tf_status read_input(void *context, const char *name, const char **text, tf_error *error)
{
    const file_source *source = context;
    tf_path path;
    TF_TRY(tf_path_beside(&path, ((const tf_external *)source->stage->section.values)->file, name, error));
    return tf_read_input(source->run, source->stage, "file", path.text, name, text, error);
}

static tf_status read_file(const tf_stage *stage, tf_run *run, const tf_modifier *outer, tf_error *error)
{
    tf_external *self = stage->section.values;
    const tf_units *units = &run->pipeline->units;
    if (units->is_nominal && !(self->length_unit > 0 && self->mass_unit > 0 && self->velocity_unit > 0))
        return refuse_nominal(&stage->section, "file", "an Agama file", error);
    const double length = self->length_unit > 0 ? self->length_unit
                                                : 1e3 * TF_PARSEC_IN_CM / units->in_cgs[TF_LENGTH],
                 mass = self->mass_unit > 0 ? self->mass_unit : TF_SOLAR_MASS_IN_G / units->in_cgs[TF_MASS],
                 speed = self->velocity_unit > 0 ? self->velocity_unit : 1e5 / units->in_cgs[TF_VELOCITY];
    self->units = tf_scaling_by(length, speed * speed);
    self->units.time_unit = length / speed;
    self->units.outer = outer;
    const tf_agama_source source = {read_input, &(file_source){run, stage}, &run->pipeline->document,
                                    units->G * mass / (length * speed * speed)};
    return tf_blame(tf_read_agama(&source, strrchr(self->file, '/') + 1, &self->units, &self->field, error),
                    &stage->section, "file", error);
}

static tf_status squeeze_density(const tf_section *section, tf_error *error)
{
    tf_external *self = section->values;
    const double *axes = self->axes, least = fmin(axes[0], fmin(axes[1], axes[2])),
                 most = fmax(axes[0], fmax(axes[1], axes[2]));
    if (self->profile != TF_PLUMMER_POTENTIAL && self->profile != TF_HERNQUIST_POTENTIAL &&
        self->profile != TF_NFW_POTENTIAL)
        return TF_REFUSE(error, "density needs the profile plummer, hernquist or nfw");
    if (least < 0.1 * most)
        return TF_REFUSE(error, "with density, the shortest axis must be at least a tenth of the longest");
    tf_field_part *part = self->model.parts;
    if (self->profile == TF_NFW_POTENTIAL && self->concentration == 0) /* its mass stands for a density */
        part->potential.terms->strength *= axes[0] * axes[1] * axes[2];
    tf_squeeze_density(part, axes, self->nodes);
    return TF_OK;
}

tf_status tf_make_field(tf_stage *stage, tf_run *run, tf_error *error)
{
    tf_external *self = stage->section.values;
    const tf_section *section = &stage->section;
    const tf_units *units = &run->pipeline->units;
    self->field = (tf_field){section->name, self->model.parts, self->centre, self->amplitude};
    self->field.amplitude.is_eased = true;
    const tf_modifier *modifier = NULL;
    if (tf_given(section, "rotation") || tf_given(section, "pattern_speed")) {
        self->turning = tf_turning_by(self->rotation);
        TF_TRY(integrate_turning(self, &run->pipeline->document, error));
        modifier = &self->turning;
    }
    if (tf_given(section, "axes") && self->flattened == TF_IN_POTENTIAL) {
        self->squeezing = tf_squeezing_by(self->axes);
        self->squeezing.outer = modifier;
        modifier = &self->squeezing;
    }
    if (self->file) {
        TF_TRY(read_file(stage, run, modifier, error));
    } else if (tf_given(section, "preset")) {
        if (units->is_nominal)
            return refuse_nominal(section, "preset", tf_preset_names[self->preset], error);
        tf_make_preset(&self->model, self->preset, units, modifier);
    } else {
        const tf_potential_term term = term_of(self, units->G);
        self->model.parts[0] = (tf_field_part){tf_potential_of(&term, 1), modifier};
    }
    return self->flattened == TF_IN_DENSITY
               ? tf_blame(squeeze_density(section, error), section, "flattened", error)
               : TF_OK;
}
