/* treefall info, for a file of bodies. */

#include "src/cli/info.h"
#include "src/particles/load.h"

static void describe_units(const tf_particle_header *header, tf_description *d)
{
    static const tf_dimension dimensions[] = {TF_LENGTH, TF_MASS, TF_VELOCITY};
    static const tf_units cgs = {.in_cgs = {1, 1, 1, 1, 1}};
    tf_json_open(&d->json, "units_in_cgs", '{');
    tf_text_add(&d->plain, "units:         ");
    for (size_t k = 0; k < TF_COUNT(dimensions); k++) {
        const double size = header->in_cgs[dimensions[k]];
        const tf_display_unit unit = tf_unit_for(size, dimensions[k], &cgs);
        tf_json_number(&d->json, tf_dimension_name(dimensions[k]), size > 0 ? size : NAN);
        tf_text_add(&d->plain, "%s %s ", k > 0 ? "," : "", tf_dimension_name(dimensions[k]));
        if (size > 0)
            tf_text_add(&d->plain, "%.7g %s", size * unit.scale, unit.name);
        else
            tf_text_add(&d->plain, "not declared");
    }
    const bool has_h = *header->why_cosmological && !header->universe.follows_swift;
    tf_text_add(&d->plain, "%s\n", has_h ? "; lengths and masses are over h" : "");
    tf_json_close(&d->json, '}');
}

static void describe_totals(tf_particles all, tf_description *d)
{
    double mass = 0, kinetic = 0, moment[3] = {0};
    for (size_t row = 0; row < all.count; row++) {
        const double *v = &all.velocities[3 * row];
        mass += all.bodies[row].mass;
        kinetic += all.bodies[row].mass * tf_inner(v, v) / 2;
        for (int a = 0; a < 3; a++)
            moment[a] += all.bodies[row].mass * all.bodies[row].position[a];
    }
    tf_text_add(&d->plain, "mass:           %.9g\n", mass);
    if (mass > 0)
        tf_text_add(&d->plain, "centre of mass: %.9g, %.9g, %.9g\nkinetic energy: %.9g\n", moment[0] / mass,
                    moment[1] / mass, moment[2] / mass, kinetic);
    tf_json_number(&d->json, "total_mass", mass);
    tf_json_number(&d->json, "kinetic_energy", kinetic);
    tf_json_open(&d->json, "centre_of_mass", '[');
    for (int a = 0; a < 3; a++)
        tf_json_number(&d->json, NULL, moment[a] / mass);
    tf_json_close(&d->json, ']');
}

static tf_status read_for_totals(const tf_input *input, tf_particle_header *header, tf_description *d,
                                 tf_error *error)
{
    int64_t count[TF_TYPES];
    for (int type = 0; type < TF_TYPES; type++)
        count[type] = (int64_t)header->count[type];
    tf_loader loader = {0};
    tf_status status = tf_loader_open(&loader, &tf_body_columns, count, error);
    tf_portion portions[TF_TYPES];
    for (int type = 0; type < TF_TYPES; type++)
        portions[type] = tf_all_of(loader.of_type[type]);
    if (status == TF_OK)
        status = tf_read_particles(input, header, portions, error);
    if (status == TF_OK)
        describe_totals(loader.all, d);
    tf_loader_free(&loader);
    return status;
}

tf_status tf_describe_bodies(const tf_input *input, tf_description *d, tf_error *error)
{
    tf_particle_header header;
    TF_TRY(tf_read_particle_header(input, &header, error));
    tf_text_add(&d->plain, "bodies at time %s, in %d file%s\n", tf_number(header.time).text, header.parts,
                header.parts == 1 ? "" : "s");
    tf_json_text(&d->json, "kind", "bodies");
    tf_json_text(&d->json, "format", header.format);
    tf_json_number(&d->json, "files", header.parts);
    tf_json_number(&d->json, "time", header.has_time ? header.time : NAN);
    tf_json_open(&d->json, "count_of_type", '[');
    double total = 0;
    for (int type = 0; type < TF_TYPES; type++) {
        total += (double)header.count[type];
        tf_json_number(&d->json, NULL, (double)header.count[type]);
        if (header.count[type] > 0)
            tf_text_add(&d->plain, "type %d: %zu\n", type, header.count[type]);
    }
    tf_json_close(&d->json, ']');
    tf_json_number(&d->json, "count", total);
    tf_json_flag(&d->json, "cosmological", *header.why_cosmological);
    tf_text_add(&d->plain, "format:         %s\n", header.format);
    describe_units(&header, d);
    if (*header.why_cosmological)
        tf_text_add(&d->plain, "cosmological:   %s\n", header.why_cosmological);
    for (int k = 0; k < header.remarks.warning_count; k++)
        tf_text_add(&d->plain, "note:           %s\n", header.remarks.warnings[k]);
    if (header.remarks.left_out_count > 0) {
        tf_text_add(&d->plain, "not read:       ");
        tf_list_left_out(&header.remarks, &d->plain);
        tf_text_add(&d->plain, "\n");
    }
    if (total == 0 || !header.has_masses)
        return TF_OK;
    if (tf_loader_is_modest(&tf_body_columns, total))
        return read_for_totals(input, &header, d, error);
    tf_text_add(&d->plain, "It is too large to read here for its totals.\n");
    return TF_OK;
}
