#include "src/io/particles.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/io/h5.h"

static tf_status read_part(const char *path, tf_particle_header *header, const tf_particles into[TF_TYPES],
                           tf_error *error)
{
    struct stat about;
    if (stat(path, &about) != 0 || access(path, R_OK) != 0)
        return TF_REFUSE_ERRNO(error, "%s", path);
    if (!S_ISREG(about.st_mode))
        return TF_REFUSE(error, "%s: not a regular file", path);
    *header = (tf_particle_header){.parts = 1};
    if (tf_is_hdf5(path))
        return tf_read_gadget_hdf5(path, header, into, error);
    if (tf_is_gadget_binary(path))
        return tf_read_gadget_binary(path, header, into, error);
    return TF_REFUSE(error, "%s: neither a GADGET HDF5 file nor a GADGET binary file", path);
}

/* Parts are named base.0, base.1, ... or base.0.hdf5, base.1.hdf5, ... Any of them stands for all. */
static tf_status name_part(tf_path *name, const char *path, int parts, int part, tf_error *error)
{
    if (parts == 1)
        return tf_path_format(name, error, "%s", path);
    const char *file = strrchr(path, '/') ? strrchr(path, '/') : path;
    for (const char *dot = file + strlen(file); dot >= file; dot--) {
        const char *after = *dot == '.' ? dot + 1 + strspn(dot + 1, "0123456789") : dot;
        if (after > dot + 1 && (*after == '\0' || *after == '.'))
            return tf_path_format(name, error, "%.*s.%d%s", (int)(dot - path), path, part, after);
    }
    return TF_REFUSE(error, "%s: one of %d parts, but its name holds no part number such as .0", path, parts);
}

static tf_status read_parts(const char *path, tf_particle_header *whole, const tf_particles into[TF_TYPES],
                            tf_error *error)
{
    TF_TRY(read_part(path, whole, NULL, error));
    memset(whole->count, 0, sizeof whole->count);
    whole->has_ids = true;
    for (int part = 0; part < whole->parts; part++) {
        tf_path name;
        tf_particle_header header;
        tf_particles slices[TF_TYPES];
        TF_TRY(name_part(&name, path, whole->parts, part, error));
        TF_TRY(read_part(name.text, &header, NULL, error));
        for (int type = 0; type < TF_TYPES; type++) {
            if (header.count[type] > INT64_MAX / TF_TYPES - whole->count[type])
                return TF_REFUSE(error, "%s: claims an impossible number of bodies", name.text);
            if (into && whole->count[type] + header.count[type] > into[type].count)
                return TF_REFUSE(error, "%s: changed while it was being read", name.text);
            if (into)
                slices[type] = tf_particles_slice(into[type], whole->count[type], header.count[type]);
            whole->count[type] += header.count[type];
        }
        whole->has_ids = whole->has_ids && header.has_ids;
        if (into)
            TF_TRY(read_part(name.text, &header, slices, error));
    }
    return TF_OK;
}

tf_status tf_survey_particles(const char *path, tf_particle_header *header, tf_error *error)
{
    TF_TRY(read_parts(path, header, NULL, error));
    return isfinite(header->time) ? TF_OK
                                  : TF_REFUSE(error, "%s: the time in its header is not finite", path);
}

tf_status tf_read_particles(const char *path, const tf_particles into[TF_TYPES], tf_error *error)
{
    tf_particle_header header;
    TF_TRY(read_parts(path, &header, into, error));
    for (int type = 0; type < TF_TYPES; type++)
        if (header.count[type] != into[type].count)
            return TF_REFUSE(error, "%s: changed while it was being read", path);
    return TF_OK;
}
