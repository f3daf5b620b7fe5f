/* An init stage's file: what becomes of its units, its gas and its time. */
#include <string.h>

#include "src/base/host.h"
#include "src/nbody/init.h"
#include "src/nbody/nbody.h"
#include "src/nbody/universe.h"

static bool ignores_masses(const tf_init *self)
{
    return self->body_mass > 0 || self->tracers;
}

static tf_input input_of(const tf_init *self)
{
    return (tf_input){.path = self->path.text,
                      .columns = self->columns,
                      .skip_lines = self->skip_lines,
                      .ignores_masses = ignores_masses(self),
                      .ignores_ids = self->renumber,
                      .ignored_types = tf_init_left_out(self),
                      .has_time = self->has_time,
                      .time = self->time,
                      .carry = self->carried,
                      .carry_count = self->carried_count + (self->softening_from != NULL),
                      .has_softening = self->softening_from};
}

/* A factor that only round-off keeps from 1 would spoil the last bits for nothing. */
static double factor_between(double declared, double wanted)
{
    return declared > 0 && fabs(declared / wanted - 1) > 1e-14 ? declared / wanted : 1;
}

static bool is_adopted(const tf_init *self, const tf_run *run)
{
    return tf_is_cosmological(run) && !self->allow_cosmological;
}

static tf_status choose_factors(tf_init *self, tf_run *run, tf_error *error)
{
    const tf_particle_header *header = &self->header;
    const tf_units *units = &run->pipeline->units;
    double given[TF_DIMENSIONS] = {
        [TF_LENGTH] = self->length_unit, [TF_MASS] = self->mass_unit, [TF_VELOCITY] = self->velocity_unit};
    for (tf_dimension d = TF_LENGTH; d <= TF_MASS && is_adopted(self, run); d++)
        if (given[d] == 0 && !(d == TF_MASS && ignores_masses(self)))
            TF_TRY(tf_in_context(tf_init_read_unit_over_h(self, units, d, &given[d], error), error, "%s",
                                 self->path.text));
    double *factor = self->factor;
    bool is_declared = false, is_missing[TF_DIMENSIONS] = {false};
    for (tf_dimension d = TF_LENGTH; d < TF_DIMENSIONS; d++) {
        factor[d] = given[d] > 0        ? given[d]
                    : units->is_nominal ? 1
                                        : factor_between(header->in_cgs[d], units->in_cgs[d]);
        is_declared = is_declared || (given[d] == 0 && header->in_cgs[d] > 0);
        if (d == TF_TIME || (d == TF_MASS && ignores_masses(self)))
            continue;
        is_missing[d] = given[d] == 0 && header->in_cgs[d] == 0;
        if (*header->unknown_unit[d].text && !units->is_nominal && given[d] == 0)
            return TF_REFUSE(error, "%s: its unit '%s' cannot be read: state init.%s_unit", self->path.text,
                             header->unknown_unit[d].text, tf_dimension_name(d));
    }
    for (tf_dimension d = TF_LENGTH; d < TF_DIMENSIONS; d++)
        if (is_declared && is_missing[d] && !units->is_nominal)
            tf_say(&run->log, TF_WARNING,
                   "%s: it declares some units, but none of %s, so the run's is taken. init.%s_unit states "
                   "another",
                   self->path.text, tf_dimension_name(d), tf_dimension_name(d));
    if (header->mixes_units)
        tf_say(
            &run->log, TF_NOTE,
            "%s: columns of one dimension have different units, and are first converted to that of x or vx",
            self->path.text);
    if (is_adopted(self, run))
        TF_TRY(tf_in_context(tf_init_adopt_file(self, run, error), error, "%s", self->path.text));
    factor[TF_TIME] = factor[TF_LENGTH] / factor[TF_VELOCITY];
    if (factor[TF_LENGTH] != 1 || factor[TF_MASS] != 1 || factor[TF_VELOCITY] != 1)
        tf_say(
            &run->log, TF_NOTE,
            "%s: converted to the run's units: lengths times %.9g, masses times %.9g, velocities times %.9g",
            self->path.text, factor[TF_LENGTH], factor[TF_MASS], factor[TF_VELOCITY]);
    else if (is_declared || !units->is_nominal)
        tf_say(&run->log, TF_NOTE, "%s: %s, so its values are taken as they are", self->path.text,
               !is_declared        ? "it declares no units"
               : units->is_nominal ? "it declares units, but the run has N-body units"
                                   : "it is in the run's units");
    return TF_OK;
}

static void warn_of_conventions(const tf_init *self, const tf_run *run)
{
    const tf_particle_header *header = &self->header;
    const tf_units *units = &run->pipeline->units;
    const double G =
        units->G * self->factor[TF_MASS] / (self->factor[TF_LENGTH] * pow(self->factor[TF_VELOCITY], 2));
    if (header->G > 0 && !units->is_cosmological && !ignores_masses(self) && fabs(G / header->G - 1) > 1e-2)
        tf_say(&run->log, TF_WARNING,
               "%s: it was made for G = %.6g, and with the units taken for it G is %.6g. See init.mass_unit "
               "and init.velocity_unit",
               self->path.text, header->G, G);
    if (header->in_cgs[TF_LENGTH] > 0 && !units->is_nominal && !units->is_cosmological &&
        header->hubble_parameter > 0 && header->hubble_parameter != 1)
        tf_say(&run->log, TF_WARNING,
               "%s: its lengths and masses are not divided by its HubbleParam, %g. If they should be, state "
               "init.length_unit and init.mass_unit",
               self->path.text, header->hubble_parameter);
    if (header->count[0] > 0 && tf_init_count(self, 0) == 0)
        tf_say(&run->log, TF_NOTE, "%s: its %zu gas particles are left out", self->path.text,
               header->count[0]);
    else if (header->count[0] > 0)
        tf_say(&run->log, TF_WARNING,
               "%s: its %zu gas particles become collisionless bodies of type %d. init.gas: drop leaves them "
               "out",
               self->path.text, header->count[0], tf_init_type(self, 0));
}

static tf_status pass_on_remarks(const tf_init *self, const tf_run *run, tf_error *error)
{
    const tf_remarks *remarks = &self->header.remarks;
    for (int k = 0; k < remarks->warning_count; k++)
        tf_say(&run->log, TF_WARNING, "%s: %s", self->path.text, remarks->warnings[k]);
    tf_text list = {0};
    tf_list_left_out(remarks, &list);
    const tf_status status = tf_text_status(&list, error);
    if (status == TF_OK && list.length > 0)
        tf_say(&run->log, TF_NOTE, "%s: left out: %s", self->path.text, list.data);
    tf_text_free(&list);
    return status;
}

static tf_status check_usable(const tf_init *self, const tf_run *run, tf_error *error)
{
    size_t total = 0;
    for (int type = 0; type < TF_TYPES; type++)
        total += tf_init_count(self, type);
    for (int type = 0; type < TF_TYPES; type++)
        if (self->types >> type & 1 && self->header.count[type] == 0)
            return TF_REFUSE(error, "types asks for type %d, of which it holds no bodies", type);
    if (total == 0)
        return TF_REFUSE(error, "holds no bodies%s", self->header.count[0] > 0 ? " but gas" : "");
    if (*self->header.why_cosmological && !self->allow_cosmological && !tf_is_cosmological(run))
        return TF_REFUSE(error,
                         "this is a cosmological snapshot: %s. Its positions are comoving and its velocities "
                         "scaled. units: cosmological runs it as an expanding, periodic box. "
                         "init.allow_cosmological: true takes its values as they are",
                         self->header.why_cosmological);
    const tf_input input = input_of(self);
    for (size_t k = 0; k < input.carry_count; k++) {
        tf_nearest nearest = {.word = tf_carried_name(&self->carried[k])};
        for (int other = 0; other < self->header.remarks.left_out_count; other++)
            tf_nearest_offer(&nearest, self->header.remarks.left_out[other].text);
        if (self->header.carried[k].types == 0)
            return TF_REFUSE(error, "%s asks for %s, which none of its bodies has%s",
                             tf_option_that_asks(&input, k), nearest.word, tf_nearest_hint(&nearest).text);
        if (tf_is_softening(&input, k) && self->header.carried[k].width > 0)
            return TF_REFUSE(error,
                             "softening_from asks for %s, which is not a list of one number for each body",
                             nearest.word);
    }
    if (!self->header.has_masses && !ignores_masses(self))
        return TF_REFUSE(error, "%s, or set init.body_mass or init.tracers",
                         strstr(self->header.format, "table") ? "no column is named m or mass: name it"
                                                              : "it holds no masses: add them");
    return TF_OK;
}

tf_status tf_init_read_header(const tf_section *section, tf_run *run, tf_error *error)
{
    tf_init *self = section->values;
    tf_nbody *nbody = run->state;
    self->has_time = tf_given(section, "time");
    const tf_input input = input_of(self);
    TF_TRY(tf_read_particle_header(&input, &self->header, error));
    TF_TRY(tf_in_context(check_usable(self, run, error), error, "%s", input.path));
    TF_TRY(choose_factors(self, run, error));
    warn_of_conventions(self, run);
    TF_TRY(pass_on_remarks(self, run, error));
    if (!nbody->has_input_time && self->header.has_time && !*self->header.why_cosmological &&
        !tf_is_cosmological(run)) {
        run->input_time = self->header.time * self->factor[TF_TIME];
        nbody->has_input_time = true;
    }
    return isfinite(run->input_time)
               ? TF_OK
               : TF_REFUSE(error, "%s: in the run's units its time is not finite", input.path);
}

tf_status tf_init_read_file(tf_init *self, tf_comm *comm, const tf_portion parts[TF_TYPES], tf_error *error)
{
    const tf_input input = input_of(self);
    tf_portion portions[TF_TYPES]; /* types that are left out are still in the file */
    for (int type = 0; type < TF_TYPES; type++)
        portions[type] = (tf_portion){parts[type].rows, parts[type].first, self->header.count[type]};
    TF_TRY(tf_read_particles(&input, &self->header, portions, error));
    int64_t kind = !self->header.has_ids || self->renumber ? TF_NO_IDS
                   : self->header.guesses_ids              ? TF_GUESSED_IDS
                                                           : TF_OWN_IDS;
    TF_TRY(tf_comm_allreduce(comm, TF_MINIMUM, &kind, 1, error));
    self->source_ids.kind = (tf_id_kind)kind;
    for (const tf_portion *part = parts; part < parts + TF_TYPES; part++)
#pragma omp parallel for if (part->rows.count > TF_FEW_ROWS)
        for (size_t row = 0; row < part->rows.count; row++) {
            tf_body *body = &part->rows.bodies[row];
            body->mass = ignores_masses(self) ? self->body_mass : body->mass * self->factor[TF_MASS];
            for (int a = 0; a < 3; a++) {
                body->position[a] *= self->factor[TF_LENGTH];
                part->rows.velocities[3 * row + a] *= self->factor[TF_VELOCITY];
            }
        }
    return TF_OK;
}
