/* An init stage in a cosmological run: what it may be, and what becomes of a file's conventions. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "src/nbody/init.h"
#include "src/nbody/universe.h"

/* Radiation and light neutrinos may make up so much of a flat model. */
static const double most_curvature = 2e-3;

/* Without masses to tell by, a BoxSize from here on is taken for kpc/h. */
static const double largest_in_mpc = 5000;

static tf_status check_lattice(const tf_stage *stage, tf_error *error)
{
    const int64_t bodies = ((const tf_init *)stage->section.values)->bodies,
                  side = 2 * TF_MAX(llround(cbrt((double)bodies) / 2), 2);
    if (side * side * side != bodies)
        return tf_blame(
            TF_REFUSE(error, "a lattice needs the cube of an even number from 4 on, such as %lld^3 = %lld",
                      (long long)side, (long long)(side * side * side)),
            &stage->section, "bodies", error);
    return tf_is_smooth((uint32_t)side)
               ? TF_OK
               : tf_blame(TF_REFUSE(error,
                                    "a lattice's side cannot have a prime factor above 127, as %lld does",
                                    (long long)side),
                          &stage->section, "bodies", error);
}

tf_status tf_init_check_space(const tf_stage *stage, const tf_run *run, tf_error *error)
{
    static const char *const of_orbits[] = {"observed", "orbit", "placed_at", "friction", "softening_from"};
    const tf_init *self = stage->section.values;
    if (!self->file && tf_init_is_lattice(self) != tf_is_cosmological(run))
        return tf_blame(TF_REFUSE(error, "%s",
                                  tf_is_cosmological(run) ? "a cosmological run takes 2lpt, or a file"
                                                          : "2lpt needs units: cosmological"),
                        &stage->section, "profile", error);
    for (size_t k = 0; k < TF_COUNT(of_orbits); k++)
        TF_TRY(tf_refuse_in_universe(run, stage, of_orbits[k], error));
    if (tf_inner(self->rotation, self->rotation) > 0)
        TF_TRY(tf_refuse_in_universe(run, stage, "rotation", error));
    return tf_init_is_lattice(self) ? check_lattice(stage, error) : TF_OK;
}

/* The two give densities that are 1e9 apart, so the check of the mass catches a wrong guess. */
static bool seems_in_kpc(const tf_init *self)
{
    const tf_header_universe *stated = &self->header.universe;
    double mass = 0;
    for (int type = 0; type < TF_TYPES; type++) {
        if (self->header.count[type] > 0 && stated->mass_table[type] == 0)
            return stated->box[0] >= largest_in_mpc;
        mass += (double)self->header.count[type] * stated->mass_table[type];
    }
    return mass * self->factor[TF_MASS] < 1e-4 * pow(stated->box[0], 3);
}

static tf_status leave_swift(tf_init *self, const tf_run *run, tf_error *error)
{
    const tf_header_universe *stated = &self->header.universe;
    const double h = stated->cosmology.h > 0 ? stated->cosmology.h : run->pipeline->cosmology.h,
                 a = stated->scale_factor > 0 ? stated->scale_factor : run->pipeline->time.start;
    if (h == 0 || a == 0)
        return TF_REFUSE(error, "it is in SWIFT's units, and to convert those takes %s",
                         h == 0 ? "cosmology.h" : "time.start");
    self->factor[TF_LENGTH] *= self->length_unit > 0 ? 1 : h;
    self->factor[TF_MASS] *= self->mass_unit > 0 ? 1 : h;
    self->factor[TF_VELOCITY] /= sqrt(a);
    tf_say(&run->log, TF_NOTE,
           "%s: it is taken to follow SWIFT, with no h in its units and with peculiar velocities",
           self->path.text);
    return TF_OK;
}

/* Float32 or round-off would keep the start from meeting a listed time. */
static double without_round_off(double a)
{
    const double by_redshift = 1e3 / round(1e3 / a), by_itself = round(1e4 * a) / 1e4;
    return fabs(by_redshift - a) < 2e-7 * a ? by_redshift : fabs(by_itself - a) < 2e-7 * a ? by_itself : a;
}

static void warn_of_gaps(const tf_init *self, const tf_run *run)
{
    const tf_header_universe *stated = &self->header.universe;
    const double time = self->header.time, start = run->pipeline->time.start;
    if (stated->scale_factor == 0 && time != 0 && start > 0 && fabs(time / start - 1) > 1e-4)
        tf_say(
            &run->log, TF_WARNING,
            "%s: its time, %g, is not the scale factor of a redshift in its header, so time.start is taken",
            self->path.text, time);
    if (stated->omega_lambda == 0 && stated->cosmology.omega_matter > 0 &&
        stated->cosmology.omega_matter < 1 - most_curvature)
        tf_say(&run->log, TF_WARNING, "%s: it has no OmegaLambda, and its universe is taken to be flat",
               self->path.text);
}

tf_status tf_init_adopt_file(tf_init *self, tf_run *run, tf_error *error)
{
    const tf_header_universe *stated = &self->header.universe;
    tf_cosmology cosmology = stated->cosmology;
    double *length = &self->factor[TF_LENGTH];
    if (stated->box[1] != 0 && (stated->box[1] != stated->box[0] || stated->box[2] != stated->box[0]))
        return TF_REFUSE(error, "its box is %g by %g by %g, and must be a cube", stated->box[0],
                         stated->box[1], stated->box[2]);
    if (!(stated->box[0] >= 0 && isfinite(stated->box[0]) && isfinite(stated->scale_factor)))
        return TF_REFUSE(error, "its BoxSize or its time is negative or not finite");
    if (cosmology.omega_matter > 0 && stated->omega_lambda > 0 &&
        !(fabs(cosmology.omega_matter + stated->omega_lambda - 1) <= most_curvature))
        return TF_REFUSE(error, "its universe is not flat: Omega0 is %g, and OmegaLambda %g",
                         cosmology.omega_matter, stated->omega_lambda);
    if (cosmology.omega_matter == 0 && !stated->follows_swift) /* isolated systems have HubbleParam = 1 */
        cosmology.h = 0;
    const double round_length =
        exp10(round(log10(*length))); /* codes differ in the last digits of a parsec */
    *length = fabs(*length / round_length - 1) < 1e-5 ? round_length : *length;
    if (self->length_unit == 0 && self->header.in_cgs[TF_LENGTH] == 0 && seems_in_kpc(self)) {
        *length = 1e-3;
        tf_say(&run->log, TF_NOTE, "%s: it declares no unit of length, and a box of %g fits kpc/h",
               self->path.text, stated->box[0]);
    }
    if (stated->follows_swift)
        TF_TRY(leave_swift(self, run, error));
    warn_of_gaps(self, run);
    return tf_adopt_universe(run, &cosmology, stated->box[0] * *length,
                             without_round_off(stated->scale_factor), error);
}

tf_status tf_init_read_unit_over_h(const tf_init *self, const tf_units *units, tf_dimension dimension,
                                   double *size, tf_error *error)
{
    const char *name = self->header.unknown_unit[dimension].text;
    if (self->header.in_cgs[dimension] > 0 && strstr(self->header.format, "table"))
        return TF_REFUSE(
            error, "its unit of %s has no h, and the run's has: write it as in %s, or state init.%s_unit",
            tf_dimension_name(dimension), dimension == TF_LENGTH ? "Mpc/h" : "Msun/h",
            tf_dimension_name(dimension));
    char quantity[2 * sizeof(tf_word)];
    snprintf(quantity, sizeof quantity, "%s%s", isdigit((unsigned char)*name) ? "" : "1 ", name);
    tf_error ignored;
    if (!*name || tf_parse_quantity(quantity, dimension, units, size, &ignored) != TF_OK)
        *size = 0;
    return TF_OK;
}

/* Over the box, along the axis where it is largest. Collective. */
static tf_status find_extent(const tf_run *run, const tf_portion parts[TF_TYPES], double *extent,
                             tf_error *error)
{
    const double steps = 1e6, box = ((const tf_nbody *)run->state)->universe.box, far = 1e18;
    int64_t most[3][2]; /* of x and of -x, in steps */
    for (int a = 0; a < 3; a++) {
        double high = -INFINITY, low = INFINITY;
        for (const tf_portion *part = parts; part < parts + TF_TYPES; part++)
            for (size_t row = 0; row < part->rows.count; row++) {
                high = TF_MAX(part->rows.bodies[row].position[a], high);
                low = TF_MIN(part->rows.bodies[row].position[a], low);
            }
        most[a][0] = llround(fmin(fmax(high / box * steps, -far), far));
        most[a][1] = llround(fmin(fmax(-low / box * steps, -far), far));
    }
    TF_TRY(tf_comm_allreduce(run->comm, TF_MAXIMUM, most[0], 6, error));
    *extent = 0;
    for (int a = 0; a < 3; a++)
        *extent = fmax(*extent, (double)(most[a][0] + most[a][1]) / steps);
    return TF_OK;
}

tf_status tf_init_check_extent(const tf_init *self, const tf_run *run, const tf_portion parts[TF_TYPES],
                               tf_error *error)
{
    const tf_nbody *nbody = run->state;
    double extent = 0;
    size_t count = 0;
    TF_TRY(find_extent(run, parts, &extent, error));
    for (int type = 0; type < TF_TYPES; type++)
        count += tf_init_count(self, type);
    if (extent > 2)
        return TF_REFUSE(error, "its bodies span %.4g times the box of %g Mpc/h: see init.length_unit",
                         extent, nbody->universe.box);
    const bool should_fill = count == (size_t)nbody->total && count >= 512;
    if (extent > 1.2 || (should_fill && extent < 0.8))
        tf_say(&run->log, TF_WARNING,
               "%s: its bodies span %.3g times the box of %g Mpc/h. See init.length_unit", self->path.text,
               extent, nbody->universe.box);
    return TF_OK;
}
