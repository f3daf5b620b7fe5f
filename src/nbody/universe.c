#include "src/nbody/universe.h"

/* Headers have few digits. Masses also differ with the constants that their makers took. */
static const double same_value = 1e-4, same_mass = 2e-3;

#define OF_FILE "the input file's"
#define FOR_DRAWING "none; the fit of Eisenstein and Hu needs it"

const tf_option tf_cosmology_options[] = {
    {TF_REAL(tf_cosmology, omega_matter, TF_PURE), .min = 0.01, .max = 1, .if_unset = OF_FILE,
     .help = "The density of all matter today, over the critical one. The rest is dark energy."},
    {TF_REAL(tf_cosmology, omega_baryon, TF_PURE), .min = 0, .max = 1,
     .if_unset = OF_FILE ", or " FOR_DRAWING, .help = "The baryons' part of that."},
    {TF_REAL(tf_cosmology, h, TF_PURE), .min = 0.1, .max = 2, .if_unset = OF_FILE,
     .help = "Hubble's constant, over 100 km/s/Mpc."},
    {TF_REAL(tf_cosmology, sigma8, TF_PURE), .is_positive = true, .min = 0, .max = 10,
     .if_unset = "that of init.power; the fit of Eisenstein and Hu needs it",
     .help = "The linear density's scatter today in spheres of 8 Mpc/h, to which a drawn box is scaled."},
    {TF_REAL(tf_cosmology, n_s, TF_PURE), .min = 0, .max = 2, .if_unset = FOR_DRAWING,
     .help = "The slope of the primordial spectrum."},
    {TF_REAL(tf_cosmology, w0, TF_PURE), .min = -3, .max = -0.1, .if_unset = OF_FILE ", or else -1",
     .help = "The dark energy has w = w0 + wa (1 - a)."},
    {TF_REAL(tf_cosmology, wa, TF_PURE), .min = -5, .max = 3, .if_unset = OF_FILE ", or else 0",
     .help = "In w = w0 + wa (1 - a). The sum w0 + wa must be negative."},
    {0},
};

tf_status tf_refuse_in_universe(const tf_run *run, const tf_stage *stage, const char *option, tf_error *error)
{
    if (!tf_is_cosmological(run) || (option && !tf_given(&stage->section, option)))
        return TF_OK;
    return option ? tf_blame(TF_REFUSE(error, "does not go with a cosmological run"), &stage->section, option,
                             error)
                  : TF_REFUSE_AT(stage->section.location, error, "%s does not go with a cosmological run",
                                 stage->kind->name);
}

tf_status tf_require_universe(const tf_run *run, const tf_stage *stage, tf_error *error)
{
    return tf_is_cosmological(run) ? TF_OK
                                   : TF_REFUSE_AT(stage->section.location, error,
                                                  "%s needs units: cosmological", stage->kind->name);
}

static double *member_of(const tf_cosmology *cosmology, const tf_option *option)
{
    return (double *)((char *)cosmology + option->offset);
}

/* `given` is NULL if the pipeline has no such value, and `held` is 0 if no earlier file had one. */
static tf_status adopt(const char *section, const char *name, double value, const double *given, double *held,
                       tf_error *error)
{
    const double *other = given ? given : *held != 0 ? held : NULL;
    if (other && !(fabs(value - *other) <= same_value * fabs(*other)))
        return TF_REFUSE(error, "it has %s%s = %.9g, and %s has %.9g%s", section, name, value,
                         given ? "the pipeline" : "an earlier file", *other,
                         given ? ". Leave that out, or set it to null, to take the file's" : "");
    *held = other ? *other : value;
    return TF_OK;
}

tf_status tf_adopt_universe(tf_run *run, const tf_cosmology *cosmology, double box, double a, tf_error *error)
{
    const tf_pipeline *pipeline = run->pipeline;
    tf_universe *universe = &((tf_nbody *)run->state)->universe;
    const tf_section given = tf_members_of(&pipeline->settings_section, "cosmology");
    for (const tf_option *option = tf_cosmology_options; option->name; option++) {
        const double value = *member_of(cosmology, option);
        if (value == 0 && !(member_of(cosmology, option) == &cosmology->wa && cosmology->w0 != 0))
            continue;
        if (!(value >= option->min && value <= option->max))
            return TF_REFUSE(error, "it has cosmology.%s = %g, which must be from %g to %g", option->name,
                             value, option->min, option->max);
        TF_TRY(adopt("cosmology.", option->name, value,
                     tf_given(&given, option->name) ? member_of(given.values, option) : NULL,
                     member_of(&universe->cosmology, option), error));
    }
    if (box > 0)
        TF_TRY(adopt("", "box", box, pipeline->box > 0 ? &pipeline->box : NULL, &universe->box, error));
    const double *start = tf_given(&pipeline->time_section, "start") ? &pipeline->time.start : NULL;
    return a > 0 ? adopt("time.", "start", a, start, &run->input_time, error) : TF_OK;
}

static tf_status complete(tf_universe *universe, const tf_pipeline *pipeline, tf_error *error)
{
    tf_cosmology *cosmology = &universe->cosmology;
    const tf_section given = tf_members_of(&pipeline->settings_section, "cosmology");
    for (const tf_option *option = tf_cosmology_options; option->name; option++)
        if (tf_given(&given, option->name))
            *member_of(cosmology, option) = *member_of(given.values, option);
    cosmology->w0 = cosmology->w0 != 0 ? cosmology->w0 : -1;
    universe->box = pipeline->box > 0 ? pipeline->box : universe->box;
    const char *missing = cosmology->omega_matter == 0 ? "cosmology.omega_matter"
                          : cosmology->h == 0          ? "cosmology.h"
                          : universe->box == 0         ? "box"
                                                       : NULL;
    if (missing)
        return TF_REFUSE(error, "a cosmological run needs %s", missing);
    if (cosmology->omega_baryon > cosmology->omega_matter)
        return TF_REFUSE(error, "cosmology.omega_baryon is a part of omega_matter, and cannot exceed it");
    return cosmology->w0 + cosmology->wa < 0
               ? TF_OK
               : TF_REFUSE(error, "cosmology.w0 + wa must be negative, or matter never comes to dominate");
}

tf_status tf_plan_universe(tf_run *run, tf_error *error)
{
    tf_nbody *nbody = run->state;
    const tf_section *settings = &run->pipeline->settings_section;
    if (!tf_is_cosmological(run)) {
        const char *given = tf_given(settings, "cosmology") ? "cosmology"
                            : tf_given(settings, "box")     ? "box"
                                                            : NULL;
        return given ? tf_blame(TF_REFUSE(error, "needs units: cosmological"), settings, given, error)
                     : TF_OK;
    }
    if (fabs(run->pipeline->units.G / tf_cosmological_units().G - 1) > 1e-3) /* codes differ by less */
        return tf_blame(
            TF_REFUSE(error, "must be within 0.1%% of %.7g in a cosmological run", tf_cosmological_units().G),
            settings, "G", error);
    tf_universe *universe = &nbody->universe;
    tf_keep(run, "model", "cosmology",
            (tf_array){TF_FLOAT64, sizeof universe->cosmology / sizeof(double), .data = &universe->cosmology},
            NULL);
    TF_KEEP(run, "model", "box", universe->box);
    TF_KEEP_ARRAY(run, "model", "equal_mass", universe->equal_mass);
    TF_KEEP(run, "model", "mass_squares", universe->mass_squares);
    TF_TRY(run->resumed.status);
    TF_TRY(tf_at(complete(universe, run->pipeline, error), tf_location_of(settings, "cosmology"), error));
    nbody->solver.options.law.box = universe->box;
    return TF_OK;
}

tf_status tf_check_universe_mass(const tf_run *run, double mass, tf_error *error)
{
    const tf_universe *universe = &((const tf_nbody *)run->state)->universe;
    const double ratio =
        mass / pow(universe->box, 3) / tf_mean_density(&universe->cosmology, run->pipeline->units.G);
    if (fabs(ratio - 1) <= same_mass)
        return TF_OK;
    const double baryons = universe->cosmology.omega_baryon / universe->cosmology.omega_matter;
    return TF_REFUSE(
        error,
        "%s: the bodies' mass does not fit the cosmology: in a box of %.6g Mpc/h it gives omega_matter = "
        "%.4g, not %.4g. %s",
        run->pipeline->path, universe->box, ratio * universe->cosmology.omega_matter,
        universe->cosmology.omega_matter,
        fabs(ratio - (1 - baryons)) <= same_mass
            ? "The baryons' share is missing: keep the gas, or set init.body_mass"
        : fabs(ratio * pow(universe->cosmology.h, 2) - 1) <= same_mass
            ? "It would fit without SWIFT's conventions. State init.length_unit and init.mass_unit over h, "
              "and "
              "if the velocities are GADGET's, set init.velocity_unit to the value of sqrt(a)"
            : "See init.length_unit and init.mass_unit, which are over h");
}

/* Masses are not negative, so their bits are in their order. */
tf_status tf_weigh_universe(tf_run *run, tf_error *error)
{
    tf_nbody *nbody = run->state;
    tf_universe *universe = &nbody->universe;
    const tf_body *body = nbody->loader.all.bodies;
    for (int type = 0; type < TF_TYPES; type++) {
        int64_t most[2] = {INT64_MIN, INT64_MIN}; /* of the bits, and of their complement */
        for (int64_t k = 0; k < nbody->own_of_type[type]; k++, body++) {
            int64_t bits = 0;
            memcpy(&bits, &body->mass, sizeof bits);
            most[0] = TF_MAX(most[0], bits);
            most[1] = TF_MAX(most[1], ~bits);
            universe->mass_squares += body->mass * body->mass;
        }
        TF_TRY(tf_comm_allreduce(run->comm, TF_MAXIMUM, most, 2, error));
        if (most[0] == ~most[1])
            memcpy(&universe->equal_mass[type], most, sizeof(double));
    }
    TF_TRY(tf_comm_sum_reals(run->comm, &universe->mass_squares, 1, error));
    return tf_check_universe_mass(run, nbody->mass, error);
}
