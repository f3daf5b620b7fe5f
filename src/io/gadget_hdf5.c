/* GADGET HDF5 input. Counts come from the datasets' shapes, since headers are often wrong or absent. */
#include <stdio.h>

#include "src/io/h5.h"
#include "src/io/particles.h"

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
    if (!tf_h5_has(file, coordinates.text, NULL) && !tf_h5_has(file, velocities.text, NULL))
        return 0;
    const size_t values = tf_h5_size(file, coordinates.text);
    if (values % 3 != 0)
        tf_h5_reject(file, "%s does not have three columns", coordinates.text);
    if (values > 0 && tf_h5_size(file, velocities.text) != values)
        tf_h5_reject(file, "%s and %s differ in size", coordinates.text, velocities.text);
    return values / 3;
}

static void read_masses(tf_h5 *file, int type, tf_particles into)
{
    const tf_word masses = either_name(file, type, "Masses", "Mass");
    if (tf_h5_has(file, masses.text, NULL)) {
        tf_h5_read(file, masses.text, (tf_array){TF_FLOAT64, into.count, 0, BODY_STRIDE, &into.bodies->mass});
        return;
    }
    double table[TF_TYPES] = {0};
    tf_h5_get(file, "/Header", "MassTable", table, TF_TYPES);
    if (table[type] == 0)
        tf_h5_reject(file, "%s is missing, and /Header/MassTable gives no mass for type %d", masses.text,
                     type);
    for (size_t i = 0; i < into.count; i++)
        into.bodies[i].mass = table[type];
}

static void read_type(tf_h5 *file, int type, tf_particles into, bool has_ids)
{
    const tf_word coordinates = dataset_name(type, "Coordinates"), ids = dataset_name(type, "ParticleIDs");
    const tf_word velocities = either_name(file, type, "Velocities", "Velocity");
    tf_h5_read(file, coordinates.text,
               (tf_array){TF_FLOAT64, into.count, 3, BODY_STRIDE, into.bodies->position});
    tf_h5_read(file, velocities.text, (tf_array){TF_FLOAT64, into.count, 3, 0, into.velocities});
    if (has_ids)
        tf_h5_read(file, ids.text, (tf_array){TF_INT64, into.count, 0, 0, into.ids});
    read_masses(file, type, into);
}

tf_status tf_read_gadget_hdf5(const char *path, tf_particle_header *header, const tf_particles into[TF_TYPES],
                              tf_error *error)
{
    tf_h5 file;
    tf_h5_open(&file, path, error);
    double parts = 1;
    tf_h5_get(&file, "/Header", "Time", &header->time, 1);
    tf_h5_get(&file, "/Header", "NumFilesPerSnapshot", &parts, 1);
    header->parts = parts > 1 && parts < INT32_MAX ? (int)parts : 1;

    int with_ids = 0, without_ids = 0;
    for (int type = 0; type < TF_TYPES; type++) {
        const tf_word ids = dataset_name(type, "ParticleIDs");
        header->count[type] = count_type(&file, type);
        if (header->count[type] > 0)
            ++*(tf_h5_has(&file, ids.text, NULL) ? &with_ids : &without_ids);
    }
    if (with_ids > 0 && without_ids > 0)
        tf_h5_reject(&file, "some types have ParticleIDs and others do not");
    if (count_type(&file, TF_TYPES) > 0)
        tf_h5_reject(&file, "holds bodies of type %d, and only types 0 to %d can be read", TF_TYPES,
                     TF_TYPES - 1);
    header->has_ids = without_ids == 0;

    for (int type = 0; into && type < TF_TYPES; type++)
        if (into[type].count > 0)
            read_type(&file, type, into[type], header->has_ids);
    return tf_h5_close(&file);
}
