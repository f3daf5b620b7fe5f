/* The external stage: adds the force of a potential that the bodies do not change. */

#include "src/nbody/leapfrog.h"
#include "src/nbody/nbody.h"

typedef struct external {
    int preset, profile;
    double mass, radius, concentration, height, circular_speed, flattening, exponent;
    tf_time_table centre;

    tf_moving_potential moving;
    uint32_t *first_broken; /* on the device */
} external;

static const char *const profiles[] = {
    [TF_POINT_POTENTIAL] = "point",         [TF_PLUMMER_POTENTIAL] = "plummer",
    [TF_HERNQUIST_POTENTIAL] = "hernquist", [TF_NFW_POTENTIAL] = "nfw",
    [TF_DISC_POTENTIAL] = "miyamoto-nagai", [TF_LOGARITHMIC_POTENTIAL] = "logarithmic",
    [TF_POWER_LAW_POTENTIAL] = "power-law", NULL};

#define FOR_PROFILES(bits) .excluded_by = "preset", .only_with = "profile", .only_for = (bits)
#define ONLY_FOR(profile) FOR_PROFILES(1U << (profile))
#define NOT_FOR(profile) FOR_PROFILES(~(1U << (profile)))

static const tf_option options[] = {
    {TF_CHOICE(external, preset, tf_preset_names), .if_unset = "the profile is used",
     .help = "A model of the Milky Way: galpy's, or version 1 of gala's. The run needs physical units."},
    {TF_CHOICE(external, profile, profiles), .default_text = "point", .excluded_by = "preset",
     .displaces_rival = true,
     .help = "The form of the potential; docs/galaxies.md has the formulas. Its axis is z."},
    {TF_REAL(external, mass, TF_MASS), .default_text = "1", .is_positive = true,
     NOT_FOR(TF_LOGARITHMIC_POTENTIAL),
     .help = "The total mass. For nfw, 4 pi rho_0 radius^3, unless a concentration is given."},
    {TF_REAL(external, radius, TF_LENGTH), .default_text = "1", .is_positive = true,
     NOT_FOR(TF_POINT_POTENTIAL),
     .help = "The scale length. For logarithmic, the core; for power-law, the cut-off."},
    {TF_REAL(external, concentration, TF_PURE), .min = 0.01, .max = 1e4, ONLY_FOR(TF_NFW_POTENTIAL),
     .if_unset = "none", .help = "Makes mass that within so many scale lengths."},
    {TF_REAL(external, height, TF_LENGTH), .default_text = "0.1", .is_positive = true,
     ONLY_FOR(TF_DISC_POTENTIAL), .help = "The scale height, b."},
    {TF_REAL(external, circular_speed, TF_VELOCITY), .default_text = "1", .is_positive = true,
     ONLY_FOR(TF_LOGARITHMIC_POTENTIAL), .help = "The circular speed far outside the core."},
    {TF_REAL(external, flattening, TF_PURE), .default_text = "1", .is_positive = true,
     ONLY_FOR(TF_LOGARITHMIC_POTENTIAL), .help = "The axis ratio of the potential, q."},
    {TF_REAL(external, exponent, TF_PURE), .default_text = "1", .min = 0, .max = 2.9,
     ONLY_FOR(TF_POWER_LAW_POTENTIAL), .help = "The density goes as r^-exponent exp(-(r / radius)^2)."},
    {TF_TIME_TABLE(external, centre, TF_LENGTH, 3), .default_text = "[0, 0, 0]",
     .help =
         "Where it is. Between the times of a table it moves in a straight line, and beyond them it rests."},
    {0},
};

static tf_potential_term term_of(const external *self, double G)
{
    tf_potential_term term = {(tf_potential_kind)self->profile, G * self->mass, self->radius};
    if (self->concentration > 0)
        term.strength /= tf_nfw_enclosed(self->concentration);
    if (term.kind == TF_LOGARITHMIC_POTENTIAL)
        term.strength = self->circular_speed * self->circular_speed;
    term.shape = term.kind == TF_DISC_POTENTIAL        ? self->height
                 : term.kind == TF_POWER_LAW_POTENTIAL ? self->exponent
                                                       : self->flattening;
    return term;
}

static tf_status configure(tf_stage *stage, tf_run *run, tf_error *error)
{
    external *self = stage->section.values;
    tf_nbody *nbody = run->state;
    const tf_units *units = &run->pipeline->units;
    const bool is_preset = tf_given(&stage->section, "preset");
    if (is_preset && units->is_nominal)
        return TF_REFUSE_AT(tf_location_of(&stage->section, "preset"), error,
                            "%s is in kpc and Msun, but N-body units have no scale: set units to galactic",
                            tf_preset_names[self->preset]);
    const tf_potential_term term = term_of(self, units->G);
    self->moving.potential = is_preset ? tf_preset_potential(self->preset, units) : tf_potential_of(&term, 1);
    self->moving.centre = self->centre;
    nbody->potentials[nbody->potential_count++] = &self->moving;
    return TF_OK;
}

static bool is_first(const external *self, const tf_run *run)
{
    return ((const tf_nbody *)run->state)->potentials[0] == &self->moving;
}

static tf_status plan(tf_stage *stage, tf_run *run, tf_error *error)
{
    external *self = stage->section.values;
    tf_nbody *nbody = run->state;
    if (is_first(self, run))
        tf_store_add(&run->store, (tf_column){{TF_EXTERNAL_FORCE}, TF_FLOAT64, 4, &nbody->external});
    TF_DECLARE(&run->arena, "first broken row", TF_LASTING, self->first_broken, 1);
    const double first = self->centre.values[0],
                 last = tf_time_table_row(&self->centre, self->centre.rows - 1)[0];
    const double slack = 1e-6 * run->clock.dt;
    if (self->centre.rows > 1 && (first > run->clock.start + slack || last < run->clock.end - slack))
        tf_say(&run->log, TF_WARNING,
               "%s.centre covers the times from %s to %s alone, and rests outside them", stage->section.name,
               tf_time_words(&run->clock, first).text, tf_time_words(&run->clock, last).text);
    return TF_OK;
}

static tf_status step(tf_stage *stage, tf_run *run, tf_error *error)
{
    const external *self = stage->section.values;
    tf_nbody *nbody = run->state;
    nbody->arrears.external = stage;
    nbody->arrears.potential =
        (tf_potential_work){.potential = tf_potential_at(&self->moving, tf_clock_time(&run->clock)),
                            .is_first = is_first(self, run),
                            .first_broken = self->first_broken};
    return tf_has_levels(&nbody->levels) || !tf_clock_has_moved(&run->clock) ? tf_catch_up(run, error)
                                                                             : TF_OK;
}

const tf_stage_kind tf_external_stage = {
    .name = "external",
    .help = "Adds the field of a fixed or moving potential. It may appear several times, and needs no force "
            "stage.",
    .options = options,
    .size = sizeof(external),
    .repeats = TF_OFTEN,
    .reads = {TF_USE_BODIES},
    .writes = {TF_USE_FORCES},
    .configure = configure,
    .plan = plan,
    .step = step,
};
