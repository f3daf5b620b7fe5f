#include "src/io/snapshots/read.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "src/io/hdf5/h5.h"

static tf_status choose_reader(const char *path, tf_part_reader **reader, tf_error *error)
{
    struct stat about;
    if (stat(path, &about) != 0)
        return TF_REFUSE_ERRNO(error, "%s", path);
    if (!S_ISREG(about.st_mode))
        return TF_REFUSE(error, "%s: not a regular file", path);
    unsigned char start[TF_TELLING_BYTES] = {0};
    FILE *file = fopen(path, "rb");
    if (!file)
        return TF_REFUSE_ERRNO(error, "%s", path);
    const size_t length = fread(start, 1, sizeof start, file);
    fclose(file);
    if (length == 0)
        return TF_REFUSE(error, "%s: the file is empty", path);
    *reader = tf_is_hdf5(path)             ? tf_read_gadget_hdf5
              : tf_is_tipsy(start)         ? tf_read_tipsy
              : tf_is_gadget_binary(start) ? tf_read_gadget_binary
              : tf_is_nemo(start)          ? tf_read_nemo
              : tf_resembles_tipsy(start)  ? tf_read_tipsy
                                           : tf_read_table;
    return *reader == tf_read_table ? tf_in_context(tf_refuse_foreign(start, error), error, "%s", path)
                                    : TF_OK;
}

static tf_status read_part(const tf_input *whole, const char *path, tf_particle_header *header,
                           const tf_portion into[TF_TYPES], tf_error *error)
{
    tf_input input = *whole;
    input.path = path;
    tf_part_reader *reader = NULL;
    TF_TRY(choose_reader(path, &reader, error));
    *header = (tf_particle_header){.parts = 1, .has_time = true, .has_masses = true};
    TF_TRY(reader(&input, header, into, error));
    if (reader != tf_read_table && (input.columns || input.skip_lines > 0))
        return TF_REFUSE(error, "%s: columns and skip_lines are for tables, and this is %s", path,
                         header->format);
    if (reader != tf_read_table && reader != tf_read_gadget_hdf5 && input.carry_count > input.has_softening)
        return TF_REFUSE(error, "%s: carry is for tables and HDF5 files, and this is %s", path,
                         header->format);
    if (input.has_time && !(header->has_time && tf_is_time_asked(&input, header->time)))
        return TF_REFUSE(error, "%s: init.time asks for %.9g, and it holds one snapshot, %s%s", path,
                         input.time, header->has_time ? "at time " : "without a time",
                         header->has_time ? tf_number(header->time).text : "");
    return isfinite(header->time) ? TF_OK
                                  : TF_REFUSE(error, "%s: the time in its header is not finite", path);
}

tf_status tf_locate_particles(tf_path *path, const char *name, tf_error *error)
{
    static const char *const endings[] = {"", ".0", ".0.hdf5", ".hdf5"};
    for (size_t k = 0; k < TF_COUNT(endings); k++) {
        TF_TRY(tf_path_format(path, error, "%s%s", name, endings[k]));
        if (tf_exists(path->text))
            return TF_OK;
    }
    return tf_path_format(path, error, "%s", name);
}

/* Parts are named base.0, base.1, ... or base.0.hdf5, base.1.hdf5, ... Any of them stands for all. */
static tf_status name_part(tf_path *name, const char *path, int parts, int part, tf_error *error)
{
    const char *file = strrchr(path, '/') ? strrchr(path, '/') : path;
    for (const char *dot = file + strlen(file); dot >= file; dot--) {
        const char *after = *dot == '.' ? dot + 1 + strspn(dot + 1, "0123456789") : dot;
        if (after > dot + 1 && (*after == '\0' || *after == '.'))
            return tf_path_format(name, error, "%.*s.%d%s", (int)(dot - path), path, part, after);
    }
    return TF_REFUSE(error, "%s: one of %d parts, but its name holds no part number such as .0", path, parts);
}

static tf_portion portion_in(tf_portion wanted, tf_window part)
{
    const tf_window both = tf_overlap((tf_window){wanted.first, wanted.rows.count}, part);
    if (both.count == 0)
        return (tf_portion){.whole = part.count};
    return (tf_portion){tf_particles_slice(wanted.rows, both.first - wanted.first, both.count),
                        both.first - part.first, part.count};
}

/* `whole` must not count the part yet. Bodies of one type must all have a column, or all lack it. */
static tf_status add_carried(const tf_input *input, const tf_particle_header *part, tf_particle_header *whole,
                             tf_error *error)
{
    for (size_t k = 0; k < input->carry_count; k++) {
        const char *name = tf_carried_name(&input->carry[k]);
        for (int type = 0; type < TF_TYPES; type++)
            if (part->count[type] > 0 && whole->count[type] > 0 &&
                (part->carried[k].types ^ whole->carried[k].types) >> type & 1)
                return TF_REFUSE(error, "only some of the snapshot's files have /PartType%d/%s", type, name);
        TF_TRY(tf_join_carried(&whole->carried[k], part->carried[k], name, error));
    }
    return TF_OK;
}

/* Adds a part's counts to the whole's. With `into`, reads the part behind the earlier ones. */
static tf_status add_part(const tf_input *input, const char *path, tf_particle_header *whole,
                          const tf_portion into[TF_TYPES], tf_error *error)
{
    tf_particle_header header;
    tf_portion slices[TF_TYPES];
    TF_TRY(read_part(input, path, &header, NULL, error));
    if (header.parts != whole->parts || header.time != whole->time)
        return TF_REFUSE(error, "%s: its time or its number of parts is not that of %s", path, input->path);
    TF_TRY(tf_in_context(add_carried(input, &header, whole, error), error, "%s", path));
    for (int type = 0; type < TF_TYPES; type++) {
        if (header.count[type] > INT64_MAX / TF_TYPES - whole->count[type])
            return TF_REFUSE(error, "%s: claims an impossible number of bodies", path);
        if (into && whole->count[type] + header.count[type] > into[type].whole)
            return TF_REFUSE(error, "%s: changed while it was being read", path);
        if (into)
            slices[type] = portion_in(into[type], (tf_window){whole->count[type], header.count[type]});
        whole->count[type] += header.count[type];
    }
    if (whole->has_ids != header.has_ids)
        tf_warn(&whole->remarks, "only some of its files have IDs, so all bodies get new ones");
    whole->has_ids = whole->has_ids && header.has_ids;
    for (int k = 0; k < header.remarks.warning_count; k++)
        tf_warn(&whole->remarks, "%s", header.remarks.warnings[k]);
    for (int k = 0; k < header.remarks.left_out_count; k++)
        tf_leave_out(&whole->remarks, "%s", header.remarks.left_out[k].text);
    return into ? read_part(input, path, &header, slices, error) : TF_OK;
}

static tf_status add_parts(const tf_input *input, tf_particle_header *whole, const tf_portion into[TF_TYPES],
                           tf_error *error)
{
    memset(whole->count, 0, sizeof whole->count);
    memset(whole->carried, 0, sizeof whole->carried);
    for (int part = 0; part < whole->parts; part++) {
        tf_path name;
        TF_TRY(name_part(&name, input->path, whole->parts, part, error));
        TF_TRY(add_part(input, name.text, whole, into, error));
    }
    return into ? tf_in_context(tf_check_counts(whole, into, error), error, "%s", input->path) : TF_OK;
}

tf_status tf_read_particle_header(const tf_input *input, tf_particle_header *header, tf_error *error)
{
    TF_TRY(read_part(input, input->path, header, NULL, error));
    if (header->parts > 1)
        TF_TRY(add_parts(input, header, NULL, error));
    for (int type = 0; type < TF_TYPES; type++)
        if (header->claimed_in_all[type] > (double)header->count[type]) {
            tf_error_set(error, "its header claims %.15g bodies of type %d in all, and there are %zu",
                         header->claimed_in_all[type], type, header->count[type]);
            if (header->parts > 1)
                return tf_in_context(TF_BAD_INPUT, error, "%s", input->path);
            /* A single file is often an extract, with the total of its source. */
            tf_warn(&header->remarks, "%s", error->message);
            return TF_OK;
        }
    return TF_OK;
}

tf_status tf_read_particles(const tf_input *input, tf_particle_header *header,
                            const tf_portion into[TF_TYPES], tf_error *error)
{
    return header->parts > 1 ? add_parts(input, header, into, error)
                             : read_part(input, input->path, header, into, error);
}
