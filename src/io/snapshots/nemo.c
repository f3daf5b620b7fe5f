/* NEMO's binary snapshots. A file holds one SnapShot set for each time, with the sets Parameters and
 * Particles in it. There are no units and no types, and G is 1 by custom. */
#include "src/io/snapshots/formats.h"
#include "src/io/snapshots/nemo_items.h"

enum { CARTESIAN_3D = 66306, BODY_TYPE = 1 };

enum { NOBJ, TIME, COORD_SYSTEM, MASS, PHASE_SPACE, POSITION, VELOCITY, KEY, ITEMS };
static const struct known_item {
    const char *set, *name;
    size_t per_body; /* values; 0 for one in all */
} known_items[ITEMS] = {
    [NOBJ] = {"Parameters", "Nobj", 0},
    [TIME] = {"Parameters", "Time", 0},
    [COORD_SYSTEM] = {"Particles", "CoordSystem", 0},
    [MASS] = {"Particles", "Mass", 1},
    [PHASE_SPACE] = {"Particles", "PhaseSpace", 6},
    [POSITION] = {"Particles", "Position", 3},
    [VELOCITY] = {"Particles", "Velocity", 3},
    [KEY] = {"Particles", "Key", 1},
};

typedef struct snapshot {
    tf_nemo_item items[ITEMS];
    double time;
    tf_remarks remarks;
} snapshot;

typedef struct reader {
    const tf_input *input;
    tf_binary binary;
    tf_error *error;

    snapshot chosen;
    size_t snapshots; /* that have positions */
    double first_time, last_time;
    tf_nemo_item masses; /* the latest: later snapshots may leave them out */
} reader;

bool tf_is_nemo(const unsigned char start[TF_TELLING_BYTES])
{
    return tf_nemo_recognise(&(tf_binary){0}, start) && start[3] == '\0';
}

static tf_status read_scalar(const reader *r, const tf_nemo_item *item, double *value)
{
    unsigned char bytes[8];
    if (!item->type)
        return TF_OK;
    if (item->values != 1 || !tf_nemo_is_numeric(item) ||
        !tf_binary_read(&r->binary, item->start, bytes, item->width))
        return TF_REFUSE(r->error, "its %s is not one number", item->name);
    *value = tf_nemo_number(&r->binary, item, bytes);
    return TF_OK;
}

static void note_item(snapshot *found, const char *set, const tf_nemo_item *item)
{
    for (int k = 0; k < ITEMS; k++)
        if (strcmp(set, known_items[k].set) == 0 && strcmp(item->name, known_items[k].name) == 0) {
            found->items[k] = *item;
            return;
        }
    if (strcmp(set, "Particles") == 0)
        tf_leave_out(&found->remarks, "%s", item->name);
}

/* Goes from the item that opens a set to the one that closes it. */
static tf_status read_set(reader *r, tf_nemo_item *item, snapshot *found)
{
    tf_nemo_item inner_set = {0};
    for (size_t depth = 1; depth > 0;) {
        TF_TRY(tf_nemo_next(&r->binary, item, r->error));
        if (!item->type)
            return TF_REFUSE(r->error, "the file is cut short within a NEMO set");
        if (depth == 1 && item->type == '(')
            inner_set = *item;
        else if (depth == 2 && item->type != ')')
            note_item(found, inner_set.name, item);
        depth += (size_t)((item->type == '(') - (item->type == ')'));
    }
    return read_scalar(r, &found->items[TIME], &found->time);
}

static void consider(reader *r, snapshot *found)
{
    if (found->items[MASS].type)
        r->masses = found->items[MASS];
    found->items[MASS] = r->masses;
    if (!found->items[PHASE_SPACE].type && !found->items[POSITION].type)
        return;
    const double wanted = r->input->time;
    if (r->snapshots == 0 ||
        (r->input->has_time && fabs(found->time - wanted) < fabs(r->chosen.time - wanted)))
        r->chosen = *found;
    r->first_time = r->snapshots++ == 0 ? found->time : r->first_time;
    r->last_time = found->time;
}

static tf_status read_snapshots(reader *r)
{
    for (tf_nemo_item item = {0};;) {
        TF_TRY(tf_nemo_next(&r->binary, &item, r->error));
        if (!item.type)
            return TF_OK;
        if (item.type != '(')
            continue;
        const bool is_snapshot = strcmp(item.name, "SnapShot") == 0;
        snapshot found = {0};
        TF_TRY(read_set(r, &item, &found));
        if (is_snapshot)
            consider(r, &found);
    }
}

/* A run that was killed leaves its last snapshot unfinished, and the earlier ones are still good. */
static tf_status choose_snapshot(reader *r, tf_particle_header *header)
{
    const tf_status status = read_snapshots(r);
    const bool is_found =
        r->snapshots > 0 && (!r->input->has_time || tf_is_time_asked(r->input, r->chosen.time));
    if (!is_found)
        TF_TRY(status);
    if (r->snapshots == 0)
        return TF_REFUSE(r->error, "this NEMO file has no SnapShot with positions");
    if (!is_found)
        return TF_REFUSE(
            r->error,
            "init.time asks for %.9g, and the nearest of its %zu snapshots, from time %.9g to %.9g, "
            "is at %.9g",
            r->input->time, r->snapshots, r->first_time, r->last_time, r->chosen.time);
    header->remarks = r->chosen.remarks;
    if (status != TF_OK)
        tf_warn(&header->remarks, "%s. What comes before is read", r->error->message);
    if (r->snapshots > 1 && !r->input->has_time)
        tf_warn(&header->remarks,
                "it holds %zu snapshots, from time %.9g to %.9g, and the first is taken. init.time chooses "
                "another",
                r->snapshots, r->first_time, r->last_time);
    return TF_OK;
}

static tf_status check_shapes(const reader *r, size_t bodies)
{
    for (int k = MASS; k < ITEMS; k++) {
        const tf_nemo_item *item = &r->chosen.items[k];
        if (item->type && !tf_nemo_is_numeric(item))
            return TF_REFUSE(r->error, "its %s has the NEMO type '%c', which is not read", item->name,
                             item->type);
        if (item->type && (item->values != bodies * known_items[k].per_body || item->extent[0] != bodies))
            return TF_REFUSE(r->error,
                             "its %s holds %zu values in %zu rows, where %zu rows of %zu were expected",
                             item->name, item->values, item->extent[0], bodies, known_items[k].per_body);
    }
    return TF_OK;
}

static tf_status count_input(reader *r, tf_particle_header *header)
{
    unsigned char magic[2];
    if (!tf_binary_read(&r->binary, 0, magic, sizeof magic) || !tf_nemo_recognise(&r->binary, magic))
        return TF_REFUSE(r->error, "not a NEMO file");
    TF_TRY(choose_snapshot(r, header));
    tf_nemo_item *items = r->chosen.items;
    const size_t bodies = items[items[PHASE_SPACE].type ? PHASE_SPACE : POSITION].extent[0];
    double claimed = (double)bodies, system = CARTESIAN_3D;
    TF_TRY(read_scalar(r, &items[NOBJ], &claimed));
    TF_TRY(read_scalar(r, &items[COORD_SYSTEM], &system));
    if (system != CARTESIAN_3D)
        return TF_REFUSE(r->error,
                         "its CoordSystem is %.0f, and only %d, Cartesian in three dimensions, is read",
                         system, CARTESIAN_3D);
    if (claimed != (double)bodies)
        return TF_REFUSE(r->error, "its Nobj claims %.15g bodies, and it holds %zu", claimed, bodies);
    if (!items[PHASE_SPACE].type && !items[VELOCITY].type)
        return TF_REFUSE(r->error, "its snapshot at time %.9g has a Position and no Velocity",
                         r->chosen.time);
    if (r->input->ignores_masses)
        items[MASS].type = 0;
    if (r->input->ignores_ids)
        items[KEY].type = 0;
    header->count[BODY_TYPE] = bodies;
    header->time = r->chosen.time;
    header->has_time = items[TIME].type;
    header->has_masses = items[MASS].type;
    header->has_ids = items[KEY].type;
    header->G = 1;
    snprintf(header->format, sizeof header->format, "NEMO binary, %s-endian",
             r->binary.is_big_endian ? "big" : "little");
    return check_shapes(r, bodies);
}

static void store(const reader *r, int which, const unsigned char *bytes, tf_particles into, size_t index)
{
    const tf_nemo_item *item = &r->chosen.items[which];
    const size_t row = index / known_items[which].per_body, column = index % known_items[which].per_body;
    const double value = tf_nemo_number(&r->binary, item, bytes);
    if (which == MASS)
        into.bodies[row].mass = value;
    else if (which == KEY) /* any that is no ID is made negative, and so is refused with its row */
        into.ids[row] = item->type == 'l' ? (int64_t)tf_binary_bits(&r->binary, bytes, 8)
                        : value == floor(value) && fabs(value) < 0x1p53 ? (int64_t)value
                                                                        : -1;
    else if (which == VELOCITY || column >= 3)
        into.velocities[3 * row + column % 3] = value;
    else
        into.bodies[row].position[column] = value;
}

static tf_status read_item(const reader *r, int which, const tf_portion *into)
{
    enum { BATCH = 8192 };
    unsigned char bytes[8 * BATCH];
    const tf_nemo_item *item = &r->chosen.items[which];
    const size_t each = known_items[which].per_body, values = item->type ? into->rows.count * each : 0;
    for (size_t first = 0; first < values; first += BATCH) {
        const size_t batch = TF_MIN(values - first, BATCH),
                     offset = (into->first * each + first) * item->width;
        if (!tf_binary_read(&r->binary, item->start + (off_t)offset, bytes, batch * item->width))
            return TF_REFUSE_ERRNO(r->error, "cannot read its %s", item->name);
        for (size_t k = 0; k < batch; k++)
            store(r, which, bytes + k * item->width, into->rows, first + k);
    }
    return TF_OK;
}

static tf_status read_file(reader *r, tf_particle_header *header, const tf_portion into[TF_TYPES])
{
    TF_TRY(count_input(r, header));
    if (!into)
        return TF_OK;
    TF_TRY(tf_check_counts(header, into, r->error));
    for (int which = MASS; which < ITEMS; which++)
        TF_TRY(read_item(r, which, &into[BODY_TYPE]));
    return TF_OK;
}

tf_status tf_read_nemo(const tf_input *input, tf_particle_header *header, const tf_portion into[TF_TYPES],
                       tf_error *error)
{
    reader r = {.input = input, .error = error};
    if (!tf_binary_open(&r.binary, input->path))
        return TF_REFUSE_ERRNO(error, "%s", input->path);
    const tf_status status = read_file(&r, header, into);
    fclose(r.binary.file);
    return tf_in_context(status, error, "%s", input->path);
}
