/* An init stage with the profile 2lpt: its spectrum, and its bodies. */
#include "src/engine/inputs.h"
#include "src/io/lines.h"
#include "src/io/rows.h"
#include "src/nbody/init.h"
#include "src/nbody/nbody.h"

static tf_status read_row(tf_slice line, double (*table)[2], size_t row, tf_error *error)
{
    size_t count = 0;
    TF_TRY(tf_read_row(line, table[row], 2, &count, error));
    if (count != 2)
        return TF_REFUSE(
            error, "expected k and P(k), and found %zu numbers. A table of transfer functions does not serve",
            count);
    if (!(table[row][0] > 0 && table[row][1] > 0))
        return TF_REFUSE(error, "k and P(k) must be above 0, and not logarithms");
    return row == 0 || table[row][0] > table[row - 1][0] ? TF_OK
                                                         : TF_REFUSE(error, "k must rise from row to row");
}

static tf_status read_table(tf_stage *stage, tf_run *run, tf_error *error)
{
    tf_init *self = stage->section.values;
    tf_text text = {0};
    tf_status status = tf_read_lines(self->power, TF_MAX_INPUT_BYTES, &text, error);
    double(*table)[2] =
        status == TF_OK ? tf_document_memory(&run->pipeline->document, (text.length / 2 + 1) * sizeof *table)
                        : NULL;
    status = status != TF_OK || table ? status : TF_OUT_OF_MEMORY(error);
    tf_line_cursor cursor = {text.data ? text.data : ""};
    size_t *rows = &self->spectrum.rows;
    for (tf_slice line; status == TF_OK && tf_next_line(&cursor, &line);)
        if (line.length > 0 && *line.text != '#' && (*rows > 0 || tf_starts_with_number(line)))
            status = tf_in_context(read_row(line, table, (*rows)++, error), error, "%s:%zu", self->power,
                                   cursor.number);
    tf_text_free(&text);
    self->spectrum.table = (const double(*)[2])table;
    return status;
}

static tf_status take_table(tf_stage *stage, tf_run *run, uint32_t side, tf_error *error)
{
    const tf_init *self = stage->section.values;
    const tf_universe *universe = &((const tf_nbody *)run->state)->universe;
    TF_TRY(read_table(stage, run, error));
    if (!self->spectrum.table || self->spectrum.rows < 2)
        return TF_REFUSE(error, "%s holds no table of k and P(k)", self->power);
    const double lowest = 2 * M_PI / universe->box, highest = lowest * sqrt(3) * (side / 2.0 - 1),
                 first = self->spectrum.table[0][0], last = self->spectrum.table[self->spectrum.rows - 1][0];
    if (first > lowest || last < highest)
        return TF_REFUSE(error,
                         "%s goes from k = %.4g to %.4g, and the box has waves from %.4g to %.4g h/Mpc",
                         self->power, first, last, lowest, highest);
    const double own = tf_sigma8_of(&self->spectrum), wanted = universe->cosmology.sigma8;
    const bool is_odd = wanted > 0 ? fabs(own / wanted - 1) > 0.02 : own < 0.4 || own > 1.5;
    tf_say(&run->log, is_odd ? TF_WARNING : TF_NOTE, "%s has sigma8 = %.5f, and is %s", self->power, own,
           wanted > 0 ? "scaled to cosmology.sigma8" : "taken as it is, for z=0");
    return TF_OK;
}

tf_status tf_init_plan_lattice(tf_stage *stage, tf_run *run, tf_error *error)
{
    static const char *const for_the_fit[] = {"omega_baryon", "sigma8", "n_s"};
    tf_init *self = stage->section.values;
    const tf_universe *universe = &((const tf_nbody *)run->state)->universe;
    const tf_section cosmology = tf_members_of(&run->pipeline->settings_section, "cosmology");
    const uint32_t side = (uint32_t)lround(cbrt((double)self->bodies));
    self->spectrum = (tf_linear_power){&universe->cosmology, .factor = 1};
    if (self->power)
        TF_TRY(tf_blame(take_table(stage, run, side, error), &stage->section, "power", error));
    for (size_t k = 0; !self->power && k < TF_COUNT(for_the_fit); k++)
        if (!tf_given(&cosmology, for_the_fit[k]))
            return TF_REFUSE_AT(stage->section.location, error,
                                "2lpt needs a table in %s.power, or else cosmology.%s", stage->section.name,
                                for_the_fit[k]);
    if (universe->cosmology.sigma8 > 0)
        self->spectrum.factor = pow(universe->cosmology.sigma8 / tf_sigma8_of(&self->spectrum), 2);
    tf_lattice_declare(&self->lattice, side, universe->box, &run->arena);
    run->loading_bytes += tf_mesh_values(side) * sizeof(float);
    return TF_OK;
}

tf_status tf_init_draw_lattice(const tf_init *self, const tf_run *run, tf_portion sites, tf_error *error)
{
    const tf_universe *universe = &((const tf_nbody *)run->state)->universe;
    const tf_wave_draw draw = {
        .seed = (uint64_t)self->seed, .are_fixed = self->fixed, .are_inverted = self->paired};
    const double mass = tf_mean_density(&universe->cosmology, run->pipeline->units.G) *
                        pow(universe->box, 3) / (double)self->bodies;
    TF_TRY(tf_draw_contrast(&self->lattice, run->device, &self->spectrum, draw, error));
    TF_TRY(tf_displace_lattice(&self->lattice, run->device, &universe->cosmology, run->clock.start, sites,
                               error));
    for (size_t row = 0; row < sites.rows.count; row++)
        sites.rows.bodies[row].mass = mass;
    return TF_OK;
}
