/* GADGET HDF5 input. Counts come from the datasets' shapes, since headers are often incomplete or absent. */
#include <stdio.h>
#include <string.h>

#include "src/io/hdf5/h5.h"
#include "src/io/snapshots/formats.h"

enum { BODY_STRIDE = sizeof(tf_body) / sizeof(double) };

static tf_word dataset_name(int type, const char *name)
{
    tf_word path;
    snprintf(path.text, sizeof path.text, "/PartType%d/%s", type, name);
    return path;
}

/* The older spelling if the file has that, or else the usual one. */
static tf_word either_name(tf_h5 *file, int type, const char *usual, const char *older)
{
    const tf_word other = dataset_name(type, older);
    return tf_h5_has(file, other.text, NULL) ? other : dataset_name(type, usual);
}

static size_t count_type(tf_h5 *file, int type)
{
    const tf_word coordinates = dataset_name(type, "Coordinates"),
                  velocities = either_name(file, type, "Velocities", "Velocity");
    const tf_word masses = dataset_name(type, "Masses");
    if (!tf_h5_has(file, coordinates.text, NULL) && !tf_h5_has(file, velocities.text, NULL) &&
        !tf_h5_has(file, masses.text, NULL))
        return 0;
    const size_t values = tf_h5_size(file, coordinates.text);
    if (values % 3 != 0)
        tf_h5_reject(file, "%s does not have three columns", coordinates.text);
    if (values > 0 && tf_h5_size(file, velocities.text) != values)
        tf_h5_reject(file, "%s and %s differ in size", coordinates.text, velocities.text);
    if (values > 0 && !tf_h5_is_filled(file, coordinates.text))
        tf_h5_reject(file, "%s claims %zu bodies, but the file does not hold their values", coordinates.text,
                     values / 3);
    return values / 3;
}

/* SWIFT's black holes have DynamicalMasses. */
static tf_word name_of_masses(tf_h5 *file, int type)
{
    const tf_word plain = either_name(file, type, "Masses", "Mass");
    return tf_h5_has(file, plain.text, NULL) ? plain : either_name(file, type, "Masses", "DynamicalMasses");
}

static void read_masses(tf_h5 *file, int type, tf_portion portion)
{
    const tf_particles into = portion.rows;
    const tf_word masses = name_of_masses(file, type);
    if (tf_h5_has(file, masses.text, NULL)) {
        if (!tf_h5_is_filled(file, masses.text))
            tf_h5_reject(file, "%s was made, but some or all of its values were never written", masses.text);
        const bool is_shared = tf_h5_size(file, masses.text) == 1;
        const tf_array values = {TF_FLOAT64, is_shared ? 1 : into.count, 0, BODY_STRIDE, &into.bodies->mass};
        tf_h5_read_rows(file, masses.text, is_shared ? 1 : portion.whole, is_shared ? 0 : portion.first,
                        values);
        for (size_t i = values.rows; i < into.count; i++)
            into.bodies[i].mass = into.bodies[0].mass;
        return;
    }
    double table[TF_TYPES] = {0};
    tf_h5_get(file, "/Header", "MassTable", table, TF_TYPES);
    if (table[type] == 0)
        tf_h5_reject(file, "%s is missing, and /Header/MassTable gives no mass for type %d. " TF_MASS_ADVICE,
                     masses.text, type);
    for (size_t i = 0; i < into.count; i++)
        into.bodies[i].mass = table[type];
}

static void read_type(tf_h5 *file, int type, tf_portion portion, bool has_ids, bool needs_masses)
{
    const tf_particles into = portion.rows;
    const tf_word coordinates = dataset_name(type, "Coordinates"), ids = dataset_name(type, "ParticleIDs");
    const tf_word velocities = either_name(file, type, "Velocities", "Velocity");
    tf_h5_read_rows(file, coordinates.text, portion.whole, portion.first,
                    (tf_array){TF_FLOAT64, into.count, 3, BODY_STRIDE, into.bodies->position});
    tf_h5_read_rows(file, velocities.text, portion.whole, portion.first,
                    (tf_array){TF_FLOAT64, into.count, 3, 0, into.velocities});
    if (has_ids)
        tf_h5_read_rows(file, ids.text, portion.whole, portion.first,
                        (tf_array){TF_INT64, into.count, 0, 0, into.ids});
    if (needs_masses)
        read_masses(file, type, portion);
}

/* Notes the shapes of a type's carried columns, and reads them too if `into` is given. */
static void take_carried(tf_h5 *file, const tf_input *input, tf_particle_header *header, int type,
                         const tf_portion *into)
{
    for (size_t k = 0; k < input->carry_count && header->count[type] > 0; k++) {
        char path[64];
        snprintf(path, sizeof path, "/PartType%d/%s", type, tf_carried_name(&input->carry[k]));
        if (!tf_h5_has(file, path, NULL))
            continue;
        const tf_array found = tf_h5_describe(file, path);
        if (found.rows != header->count[type])
            tf_h5_reject(file, "%s has %zu rows, for %zu bodies", path, found.rows, header->count[type]);
        if (!tf_h5_is_filled(file, path))
            tf_h5_reject(file, "%s was made, but some or all of its values were never written", path);
        tf_error cause;
        if (tf_join_carried(&header->carried[k], (tf_carried){found.type, found.columns, 1U << type}, path,
                            &cause) != TF_OK)
            tf_h5_reject(file, "%s", cause.message);
        if (into && into->rows.count > 0)
            tf_h5_read_rows(file, path, into->whole, into->first,
                            tf_particles_column(into->rows, tf_column_to_fill(input, k)));
    }
}

static double number_in(tf_h5 *file, const char *group, const char *attribute)
{
    double value = 0;
    tf_h5_get(file, group, attribute, &value, 1);
    return value;
}

/* The third is the unit of velocity, or else that of time. */
static const struct unit_names {
    const char *group, *names[3];
    bool is_time;
} unit_names[] = {
    {"/Units", {"Unit length in cgs (U_L)", "Unit mass in cgs (U_M)", "Unit time in cgs (U_t)"}, true},
    {"/Header", {"UnitLength_in_cm", "UnitMass_in_g", "UnitVelocity_in_cm_per_s"}},
    {"/Parameters", {"UnitLength_in_cm", "UnitMass_in_g", "UnitVelocity_in_cm_per_s"}},
    {"/Units", {"UnitLength_in_cm", "UnitMass_in_g", "UnitVelocity_in_cm_per_s"}},
    {"/Header", {"UnitLength_In_CGS", "UnitMass_In_CGS", "UnitVelocity_In_CGS"}},
    {"/Header", {"UnitLength_in_cm", "UnitMass_in_g", "UnitTime_in_s"}, true},
    {"/Units", {"UnitLength_in_cm", "UnitMass_in_g", "UnitTime_in_s"}, true},
};

static void read_units(tf_h5 *file, tf_particle_header *header)
{
    static const tf_dimension dimensions[] = {TF_LENGTH, TF_MASS, TF_VELOCITY};
    for (const struct unit_names *names = unit_names; names < unit_names + TF_COUNT(unit_names); names++)
        for (size_t k = 0; k < TF_COUNT(dimensions); k++) {
            double value = NAN, *unit = &header->in_cgs[dimensions[k]];
            tf_h5_get(file, names->group, names->names[k], &value, 1);
            if (*unit > 0 || !tf_h5_has(file, names->group, names->names[k]) || value == 0)
                continue;
            value =
                dimensions[k] == TF_VELOCITY && names->is_time ? header->in_cgs[TF_LENGTH] / value : value;
            if (value > 0 && isfinite(value))
                *unit = value;
            else
                snprintf(header->unknown_unit[dimensions[k]].text, sizeof(tf_word), "%s", names->names[k]);
        }
}

/* Under GADGET's name, in either of its groups, or under SWIFT's. */
static double parameter(tf_h5 *file, const char *gadget, const char *swift)
{
    double value = 0;
    if (!tf_h5_get(file, "/Header", gadget, &value, 1) && !tf_h5_get(file, "/Parameters", gadget, &value, 1))
        tf_h5_get(file, "/Cosmology", swift, &value, 1);
    return value;
}

/* SWIFT's time is the age. The files that others write for it have its units, and no /Cosmology. */
static void read_universe(tf_h5 *file, tf_particle_header *header)
{
    tf_header_universe *universe = &header->universe;
    universe->cosmology = (tf_cosmology){.omega_matter = parameter(file, "Omega0", "Omega_m"),
                                         .omega_baryon = parameter(file, "OmegaBaryon", "Omega_b"),
                                         .h = parameter(file, "HubbleParam", "h"),
                                         .w0 = parameter(file, "w0", "w_0"),
                                         .wa = parameter(file, "wa", "w_a")};
    universe->omega_lambda = parameter(file, "OmegaLambda", "Omega_lambda");
    universe->follows_swift = tf_h5_has(file, unit_names->group, unit_names->names[0]);
    tf_h5_get(file, "/Header", "BoxSize", universe->box, 3);
    tf_h5_get(file, "/Header", "MassTable", universe->mass_table, TF_TYPES);
    double redshift = 0;
    if (tf_h5_get(file, "/Header", "Redshift", &redshift, 1) && universe->follows_swift)
        universe->scale_factor = 1 / (1 + redshift);
}

static void read_cosmology(tf_h5 *file, tf_particle_header *header)
{
    static const char *const flags[][2] = {{"/Parameters", "ComovingIntegrationOn"},
                                           {"/Header", "ComovingIntegrationOn"},
                                           {"/Cosmology", "Cosmological run"}};
    if (!tf_h5_get(file, "/Header", "HubbleParam", &header->hubble_parameter, 1))
        header->hubble_parameter = number_in(file, "/Parameters", "HubbleParam");
    tf_guess_cosmology(header, number_in(file, "/Header", "Redshift"), number_in(file, "/Header", "BoxSize"),
                       number_in(file, "/Header", "Omega0"));
    for (size_t k = 0; k < TF_COUNT(flags); k++) {
        double flag = 0;
        if (!tf_h5_get(file, flags[k][0], flags[k][1], &flag, 1))
            continue;
        *header->why_cosmological = '\0';
        header->universe.scale_factor = flag != 0 ? header->time : 0;
        if (flag != 0)
            snprintf(header->why_cosmological, sizeof header->why_cosmological, "%s/%s is set", flags[k][0],
                     flags[k][1]);
        break;
    }
    read_universe(file, header);
}

typedef struct type_listing {
    const tf_input *input;
    tf_particle_header *header;
    int type;
} type_listing;

static void note_if_unread(tf_h5 *file, const char *name, void *context)
{
    const type_listing *listing = context;
    const int type = listing->type;
    const tf_word path = dataset_name(type, name),
                  read[] = {dataset_name(type, "Coordinates"),
                            either_name(file, type, "Velocities", "Velocity"), name_of_masses(file, type),
                            dataset_name(type, "ParticleIDs")};
    for (size_t k = 0; k < TF_COUNT(read); k++)
        if (strcmp(path.text, read[k].text) == 0)
            return;
    for (size_t k = 0; k < listing->input->carry_count; k++)
        if (strcmp(name, tf_carried_name(&listing->input->carry[k])) == 0)
            return;
    tf_leave_out(&listing->header->remarks, "%s", name);
}

/* Every group of particles is either read, named as left out, or refused. */
static void account_for_group(tf_h5 *file, const char *name, void *context)
{
    const type_listing *all = context;
    tf_particle_header *header = all->header;
    if (strncasecmp(name, "PartType", strlen("PartType")) != 0)
        return;
    tf_word group;
    snprintf(group.text, sizeof group.text, "/%.30s", name);
    for (int type = 0; type < TF_TYPES; type++) {
        tf_word known;
        snprintf(known.text, sizeof known.text, "/PartType%d", type);
        if (header->count[type] > 0 && strcmp(group.text, known.text) == 0) {
            tf_h5_list(file, group.text, note_if_unread, &(type_listing){all->input, header, type});
            return;
        }
    }
    tf_word coordinates;
    snprintf(coordinates.text, sizeof coordinates.text, "/%.30s/Coordinates", name);
    if (!tf_h5_has(file, coordinates.text, NULL))
        tf_leave_out(&header->remarks, "%s (no Coordinates)", name);
    else if (tf_h5_size(file, coordinates.text) > 0)
        tf_h5_reject(file, "%s holds bodies, and only /PartType0 to /PartType%d can be read", group.text,
                     TF_TYPES - 1);
}

/* AMUSE keeps its sets in numbered groups, one or two levels down, that have an attribute `type`. */
static void refuse_if_amuse(tf_h5 *file, const char *name, void *parent)
{
    char path[256];
    snprintf(path, sizeof path, "%s/%s", (const char *)parent, name);
    const bool is_numbered = !name[strspn(name, "0123456789")];
    if (strcmp(name, "AMUSE_INF") == 0 || (is_numbered && tf_h5_has(file, path, "type")))
        tf_h5_reject(file,
                     "this is AMUSE's HDF5, which is not read. Have AMUSE write it as CSV, NEMO or GADGET");
}

static void refuse_empty(tf_h5 *file)
{
    static char *const parents[] = {"", "/particles", "/data"};
    for (size_t k = 0; k < TF_COUNT(parents); k++)
        tf_h5_list(file, k == 0 ? "/" : parents[k], refuse_if_amuse, parents[k]);
    tf_h5_reject(file, "holds no bodies: there is no /PartType0/Coordinates, nor any up to /PartType5");
}

/* A group without coordinates, such as that of AREPO's tracers, holds no bodies, whatever the header says. */
static void count_bodies(tf_h5 *file, const tf_input *input, tf_particle_header *header)
{
    double claimed[TF_TYPES] = {0};
    tf_h5_get(file, "/Header", "NumPart_ThisFile", claimed, TF_TYPES);
    tf_h5_get(file, "/Header", "NumPart_Total", header->claimed_in_all, TF_TYPES);
    int with_ids = 0, without_ids = 0;
    for (int type = 0; type < TF_TYPES; type++) {
        const tf_word ids = dataset_name(type, "ParticleIDs"), tracers = dataset_name(type, "ParentID");
        header->count[type] = count_type(file, type);
        if (header->count[type] > 0)
            ++*(tf_h5_has(file, ids.text, NULL) ? &with_ids : &without_ids);
        if (tf_h5_has(file, tracers.text, NULL))
            header->claimed_in_all[type] = 0;
        else if (claimed[type] > (double)header->count[type])
            tf_h5_reject(file,
                         "/Header/NumPart_ThisFile claims %.0f bodies of type %d, and the file holds %zu. If "
                         "they were taken out on purpose, correct or delete that attribute",
                         claimed[type], type, header->count[type]);
    }
    tf_h5_list(file, "/", account_for_group, &(type_listing){input, header});
    if (with_ids + without_ids == 0 && header->parts == 1)
        refuse_empty(file);
    if (with_ids > 0 && without_ids > 0)
        tf_warn(&header->remarks, "only some types have ParticleIDs, so all bodies get new ones");
    header->has_ids = without_ids == 0;
}

tf_status tf_read_gadget_hdf5(const tf_input *input, tf_particle_header *header,
                              const tf_portion into[TF_TYPES], tf_error *error)
{
    tf_h5 file;
    tf_h5_open(&file, input->path, error);
    if (tf_h5_has(&file, "/Checkpoint", NULL))
        tf_h5_reject(
            &file,
            "this is a checkpoint, which only resumes its own run: start from one of that run's snapshots");
    const double parts = number_in(&file, "/Header", "NumFilesPerSnapshot"),
                 version = number_in(&file, "/Run", "format_version");
    snprintf(header->format, sizeof header->format,
             version > 0 ? "GADGET HDF5, treefall's format %g" : "GADGET HDF5", version);
    header->parts = parts > 1 && parts < INT32_MAX ? (int)parts : 1;
    header->has_time = tf_h5_get(&file, "/Header", "Time", &header->time, 1) > 0;
    read_units(&file, header);
    header->G =
        fmax(number_in(&file, "/Parameters", "GravityConstantInternal"), number_in(&file, "/Run", "G"));
    read_cosmology(&file, header);
    count_bodies(&file, input, header);
    if (into && file.status == TF_OK)
        file.status = tf_in_context(tf_check_counts(header, into, error), error, "%s", input->path);
    for (int type = 0; into && type < TF_TYPES; type++)
        if (into[type].rows.count > 0)
            read_type(&file, type, into[type], header->has_ids && !input->ignores_ids,
                      !input->ignores_masses);
    for (int type = 0; type < TF_TYPES; type++)
        if (!(input->ignored_types >> type & 1))
            take_carried(&file, input, header, type, into ? &into[type] : NULL);
    return tf_h5_close(&file);
}
