/* Tipsy input: standard (big-endian), native, and Bonsai's, which keeps IDs in place of the potential.
 *
 * A header is followed by one record for each gas, dark and star body: mass, position, velocity, and more
 * that differs by family. The file's size tells the variants apart. */
#include <float.h>
#include <string.h>

#include "src/io/snapshots/binary.h"
#include "src/io/snapshots/formats.h"

enum {
    HEADER_BYTES = 32,
    BATCH = 1024,
    COUNT_AT = 8,
    DIMENSIONS_AT = 12,
    FAMILIES_AT = 16,
    PAD_AT = 28,
    FAMILIES = 3,
    LONGEST_RECORD = 72
};
static const int family_types[FAMILIES] = {0, 1, 4};
static const size_t extra_bytes[FAMILIES] = {20, 8, 16};
static const size_t softening_before_end[FAMILIES] = {12, 8, 8}; /* the gas has it in place of hsmooth */

/* ChaNGa and PKDGRAV can write positions, velocities or both in float64. The last two layouts give files of
 * one size. */
static const struct layout {
    size_t header, position, velocity;
} layouts[] = {{32, 4, 4}, {28, 4, 4}, {32, 8, 8}, {32, 8, 4}, {32, 4, 8}};
enum { WIDE_POSITIONS = 3, WIDE_VELOCITIES };

typedef struct reader {
    tf_binary binary;
    const struct layout *layout;
    size_t id_width; /* at the end of a record, if Bonsai wrote it */
    bool takes_softening;
} reader;

/* The sum of the families' counts, or 0 if this is no Tipsy header. */
static uint64_t recognise(tf_binary *binary, const unsigned char start[HEADER_BYTES])
{
    binary->is_big_endian = start[DIMENSIONS_AT] == 0;
    uint64_t sum = 0;
    for (size_t family = 0; family < FAMILIES; family++)
        sum += tf_binary_bits(binary, start + FAMILIES_AT + 4 * family, 4);
    return tf_binary_bits(binary, start + DIMENSIONS_AT, 4) == 3 ? sum : 0;
}

bool tf_resembles_tipsy(const unsigned char start[TF_TELLING_BYTES])
{
    return recognise(&(tf_binary){0}, start) > 0;
}

bool tf_is_tipsy(const unsigned char start[TF_TELLING_BYTES])
{
    tf_binary binary = {0};
    const uint64_t sum = recognise(&binary, start);
    return sum > 0 && tf_binary_bits(&binary, start + COUNT_AT, 4) == sum;
}

static size_t record_bytes(const struct layout *layout, int family)
{
    return 4 + 3 * (layout->position + layout->velocity) + extra_bytes[family];
}

static size_t file_bytes(const struct layout *layout, const tf_particle_header *header)
{
    size_t bytes = layout->header;
    for (int family = 0; family < FAMILIES; family++)
        bytes += header->count[family_types[family]] * record_bytes(layout, family);
    return bytes;
}

/* How much the binary exponent jumps from one value to the next. Values that are read at the wrong places
 * have bits of a mantissa for their exponent, and so are far rougher than positions or velocities are. */
static double roughness(const reader *r, const struct layout *layout, const unsigned char *records,
                        size_t count, size_t bytes)
{
    const double widest_jump = 64;
    double sum = 0, last[2] = {0};
    for (size_t k = 0; k < 6 * count; k++) {
        const size_t axis = k % 3, is_velocity = k / 3 % 2,
                     width = is_velocity ? layout->velocity : layout->position,
                     at = k / 6 * bytes + 4 + is_velocity * 3 * layout->position + axis * width;
        const double value = fabs(tf_binary_real(&r->binary, records + at, width));
        if (value == 0)
            continue;
        if (!(value >= FLT_MIN && value <= FLT_MAX))
            sum += widest_jump;
        else if (last[is_velocity] > 0)
            sum += fmin(fabs(log2(value / last[is_velocity])), widest_jump);
        last[is_velocity] = value >= FLT_MIN && value <= FLT_MAX ? value : last[is_velocity];
    }
    return sum;
}

static tf_status choose_wide_part(reader *r, const tf_particle_header *header, tf_error *error)
{
    const double margin = 24;
    unsigned char records[BATCH * LONGEST_RECORD];
    double if_positions = 0, if_velocities = 0;
    bool is_all_zero = true;
    size_t at = HEADER_BYTES;
    for (int family = 0; family < FAMILIES; family++) {
        const size_t bytes = record_bytes(r->layout, family), whole = header->count[family_types[family]],
                     count = TF_MIN(whole, BATCH);
        if (!tf_binary_read(&r->binary, (off_t)at, records, count * bytes))
            return TF_REFUSE_ERRNO(error, "cannot read its bodies");
        if_positions += roughness(r, &layouts[WIDE_POSITIONS], records, count, bytes);
        if_velocities += roughness(r, &layouts[WIDE_VELOCITIES], records, count, bytes);
        for (size_t k = 0; k < count; k++)
            is_all_zero = is_all_zero && memcmp(records + k * bytes + 4, (const char[36]){0}, 36) == 0;
        at += whole * bytes;
    }
    if (2 * if_velocities + margin < if_positions)
        r->layout = &layouts[WIDE_VELOCITIES];
    else if (!(2 * if_positions + margin < if_velocities) && !is_all_zero)
        return TF_REFUSE(error,
                         "this Tipsy file is ambiguous: either its positions or its velocities are float64, "
                         "and its values do not show which. Write both in one precision");
    return TF_OK;
}

static void note_other_fields(const reader *r, tf_particle_header *header)
{
    if (header->count[family_types[0]] > 0)
        tf_leave_out(&header->remarks, "the gas's density, temperature and metals");
    if (header->count[family_types[2]] > 0)
        tf_leave_out(&header->remarks, "the stars' metals and formation times");
    if (!r->takes_softening)
        tf_leave_out(&header->remarks, "softening lengths");
    tf_leave_out(&header->remarks, "potentials");
}

static tf_status count_input(reader *r, tf_particle_header *header, tf_error *error)
{
    unsigned char start[HEADER_BYTES];
    const uint64_t sum =
        tf_binary_read(&r->binary, 0, start, sizeof start) ? recognise(&r->binary, start) : 0;
    if (sum == 0)
        return TF_REFUSE(error, "it has no whole Tipsy header");
    if (tf_binary_bits(&r->binary, start + COUNT_AT, 4) != sum)
        return TF_REFUSE(
            error,
            "its Tipsy header gives a total of %zu bodies, and its gas, dark and star bodies add up to %zu",
            (size_t)tf_binary_bits(&r->binary, start + COUNT_AT, 4), (size_t)sum);
    for (size_t family = 0; family < FAMILIES; family++)
        header->count[family_types[family]] = tf_binary_bits(&r->binary, start + FAMILIES_AT + 4 * family, 4);
    header->time = tf_binary_real(&r->binary, start, 8);
    header->G = 1;

    snprintf(header->format, sizeof header->format, "Tipsy, %s",
             r->binary.is_big_endian ? "standard" : "native");
    r->id_width = tf_binary_bits(&r->binary, start + PAD_AT, 4) == 2 ? 8 : 4;
    r->takes_softening = r->takes_softening && r->id_width == 4; /* a wider ID has taken its place */
    note_other_fields(r, header);
    for (r->layout = layouts; r->layout < layouts + TF_COUNT(layouts); r->layout++)
        if (file_bytes(r->layout, header) == (size_t)r->binary.bytes)
            return r->layout == &layouts[WIDE_POSITIONS] ? choose_wide_part(r, header, error) : TF_OK;
    return TF_REFUSE(error, "its Tipsy header claims %zu bodies, which take %zu bytes, and the file has %lld",
                     (size_t)sum, file_bytes(layouts, header), (long long)r->binary.bytes);
}

static void store(const reader *r, const unsigned char *record, size_t bytes, tf_particles into, size_t row)
{
    const size_t position = r->layout->position, velocity = r->layout->velocity;
    into.bodies[row].mass = tf_binary_real(&r->binary, record, 4);
    for (size_t a = 0; a < 3; a++) {
        into.bodies[row].position[a] = tf_binary_real(&r->binary, record + 4 + a * position, position);
        into.velocities[3 * row + a] =
            tf_binary_real(&r->binary, record + 4 + 3 * position + a * velocity, velocity);
    }
    into.ids[row] = (int64_t)tf_binary_bits(&r->binary, record + bytes - r->id_width, r->id_width);
}

static tf_status read_bodies(const reader *r, const tf_portion into[TF_TYPES], tf_error *error)
{
    unsigned char records[BATCH * LONGEST_RECORD];
    size_t at = r->layout->header;
    for (int family = 0; family < FAMILIES; family++) {
        const tf_portion *portion = &into[family_types[family]];
        const tf_particles part = portion->rows;
        double *lengths = r->takes_softening ? tf_particles_column(part, TF_SOFTENING_COLUMN).data : NULL;
        const size_t bytes = record_bytes(r->layout, family);
        for (size_t first = 0; first < part.count; first += BATCH) {
            const size_t batch = TF_MIN(part.count - first, BATCH);
            if (!tf_binary_read(&r->binary, (off_t)(at + (portion->first + first) * bytes), records,
                                batch * bytes))
                return TF_REFUSE_ERRNO(error, "cannot read its bodies");
            for (size_t k = 0; k < batch; k++) {
                store(r, records + k * bytes, bytes, part, first + k);
                if (lengths)
                    lengths[first + k] = tf_binary_real(
                        &r->binary, records + (k + 1) * bytes - softening_before_end[family], 4);
            }
        }
        at += portion->whole * bytes;
    }
    return TF_OK;
}

/* Nothing marks a file as Bonsai's. But IDs differ, and unlike potentials are tiny, positive float32s. */
static void guess_ids(const reader *r, tf_particle_header *header, const tf_portion into[TF_TYPES])
{
    const int64_t limit = r->id_width == 4 ? 0x30000000 : INT64_MAX;
    header->has_ids = header->guesses_ids = true;
    for (const tf_portion *part = into; part < into + TF_TYPES; part++)
        for (size_t row = 0; row < part->rows.count && header->has_ids; row++)
            header->has_ids = part->rows.ids[row] >= 0 && part->rows.ids[row] < limit;
}

static tf_status read_file(reader *r, tf_particle_header *header, const tf_portion into[TF_TYPES],
                           tf_error *error)
{
    TF_TRY(count_input(r, header, error));
    if (!into)
        return TF_OK;
    TF_TRY(tf_check_counts(header, into, error));
    TF_TRY(read_bodies(r, into, error));
    if (!r->binary.is_big_endian && r->layout == layouts)
        guess_ids(r, header, into);
    return TF_OK;
}

tf_status tf_read_tipsy(const tf_input *input, tf_particle_header *header, const tf_portion into[TF_TYPES],
                        tf_error *error)
{
    const size_t last = input->carry_count - 1;
    reader r = {.takes_softening =
                    input->has_softening && strcmp(tf_carried_name(&input->carry[last]), "eps") == 0};
    if (!tf_binary_open(&r.binary, input->path))
        return TF_REFUSE_ERRNO(error, "%s", input->path);
    const tf_status status = read_file(&r, header, into, error);
    fclose(r.binary.file);
    if (r.takes_softening)
        header->carried[last] = (tf_carried){
            TF_FLOAT32, .types = 1U << family_types[0] | 1U << family_types[1] | 1U << family_types[2]};
    return tf_in_context(status, error, "%s", input->path);
}
