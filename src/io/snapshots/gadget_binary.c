/* GADGET binary input: formats 1 and 2, with GADGET-2's header or GADGET-4's, in either byte order, precision
 * and ID width.
 *
 * A file is a series of records, each between two copies of its size. Format 1 has them in a fixed order;
 * format 2 puts a record with a four-letter label before each. */
#include <inttypes.h>

#include "src/io/snapshots/binary.h"
#include "src/io/snapshots/formats.h"

enum { HEADER_BYTES = 256, LABEL_BYTES = 8 };

/* GADGET-4's header has three lists of 8 bytes for each type, and then the time and the rest. */
enum { BYTES_PER_TYPE = 24, TAIL_BYTES = 48, MOST_TYPES = 32 };

/* In GADGET-2's. */
enum {
    MASSES_AT = 24,
    TIME_AT = 72,
    REDSHIFT_AT = 80,
    TOTALS_AT = 96,
    PARTS_AT = 124,
    BOX_AT = 128,
    OMEGA_AT = 136,
    LAMBDA_AT = 144,
    HUBBLE_AT = 152
};
enum { POSITIONS, VELOCITIES, IDS, MASSES, BLOCKS };
static const char *const labels[BLOCKS] = {"POS ", "VEL ", "ID  ", "MASS"};

typedef struct record {
    off_t start, bytes;
} record;

typedef struct reader {
    const tf_input *input;
    tf_binary binary;
    bool has_labels;
    double mass[TF_TYPES];
    record blocks[BLOCKS];
    size_t width[BLOCKS]; /* of one value, in bytes */
    tf_error *error;
} reader;

static bool is_gadget4_header(uint64_t bytes)
{
    return bytes > TAIL_BYTES && bytes <= TAIL_BYTES + MOST_TYPES * BYTES_PER_TYPE &&
           (bytes - TAIL_BYTES) % BYTES_PER_TYPE == 0;
}

static bool recognise(reader *r, const unsigned char first_word[4])
{
    r->binary.is_big_endian = first_word[0] == 0 && first_word[1] == 0;
    const uint64_t size = tf_binary_bits(&r->binary, first_word, 4);
    r->has_labels = size == LABEL_BYTES;
    return r->has_labels || size == HEADER_BYTES || is_gadget4_header(size);
}

/* Moves `current` to the next record, which must be whole. A size of over 4 GiB has wrapped round. */
static tf_status next_record(const reader *r, record *current, const char *label)
{
    const off_t at = current->start + current->bytes + 4;
    unsigned char before[4], after[4];
    if (!tf_binary_read(&r->binary, at, before, 4))
        return TF_REFUSE(r->error, "the file ends before its '%s' block", label);
    *current = (record){at + 4, (off_t)tf_binary_bits(&r->binary, before, 4)};
    if (current->start + current->bytes + 4 > r->binary.bytes)
        return TF_REFUSE(r->error, "the file is cut short in the block at byte %lld", (long long)at);
    for (; tf_binary_read(&r->binary, current->start + current->bytes, after, 4);
         current->bytes += (off_t)1 << 32)
        if (memcmp(before, after, 4) == 0)
            return TF_OK;
    return TF_REFUSE(r->error, "the block at byte %lld is damaged: its two size markers differ",
                     (long long)at);
}

/* In format 1 that is the next record. In format 2 it is the one after its label, wherever that is. */
static tf_status find_block(const reader *r, record *current, const char *label)
{
    if (!r->has_labels)
        return next_record(r, current, label);
    *current = (record){.start = -4};
    for (char found[4] = ""; memcmp(found, label, 4) != 0;) {
        TF_TRY(next_record(r, current, label));
        if (current->bytes != LABEL_BYTES || !tf_binary_read(&r->binary, current->start, found, 4))
            return TF_REFUSE(r->error, "no block label at byte %lld", (long long)current->start);
        if (memcmp(found, "IPOS", 4) == 0 && label == labels[POSITIONS])
            return TF_REFUSE(r->error, "its positions are integers (IPOS), which are not read");
        TF_TRY(next_record(r, current, label));
    }
    return TF_OK;
}

static size_t values_per_body(const reader *r, int block, int type)
{
    return block == MASSES ? r->mass[type] == 0 : block == IDS ? 1 : 3;
}

static void read_gadget2_header(reader *r, const unsigned char *bytes, tf_particle_header *header)
{
    for (size_t type = 0; type < TF_TYPES; type++) {
        header->count[type] = tf_binary_bits(&r->binary, bytes + 4 * type, 4);
        header->claimed_in_all[type] = (double)tf_binary_bits(&r->binary, bytes + TOTALS_AT + 4 * type, 4);
        r->mass[type] = header->universe.mass_table[type] =
            tf_binary_real(&r->binary, bytes + MASSES_AT + 8 * type, 8);
    }
    header->parts = (int32_t)tf_binary_bits(&r->binary, bytes + PARTS_AT, 4);
    header->time = tf_binary_real(&r->binary, bytes + TIME_AT, 8);
    header->hubble_parameter = header->universe.cosmology.h =
        tf_binary_real(&r->binary, bytes + HUBBLE_AT, 8);
    header->universe.omega_lambda = tf_binary_real(&r->binary, bytes + LAMBDA_AT, 8);
    tf_guess_cosmology(header, tf_binary_real(&r->binary, bytes + REDSHIFT_AT, 8),
                       tf_binary_real(&r->binary, bytes + BOX_AT, 8),
                       tf_binary_real(&r->binary, bytes + OMEGA_AT, 8));
}

static tf_status read_gadget4_header(reader *r, const unsigned char *bytes, size_t types,
                                     tf_particle_header *header)
{
    for (size_t type = 0; type < types; type++) {
        const uint64_t count = tf_binary_bits(&r->binary, bytes + 8 * type, 8);
        if (count > 0 && type >= TF_TYPES)
            return TF_REFUSE(r->error, "holds bodies of type %zu, and only types 0 to %d can be read", type,
                             TF_TYPES - 1);
        if (count > (uint64_t)r->binary.bytes)
            return TF_REFUSE(r->error,
                             "its header claims %" PRIu64 " bodies of type %zu, and the file has %lld bytes",
                             count, type, (long long)r->binary.bytes);
        if (type >= TF_TYPES)
            continue;
        header->count[type] = count;
        header->claimed_in_all[type] = (double)tf_binary_bits(&r->binary, bytes + 8 * (types + type), 8);
        r->mass[type] = header->universe.mass_table[type] =
            tf_binary_real(&r->binary, bytes + 8 * (2 * types + type), 8);
    }
    const unsigned char *tail = bytes + BYTES_PER_TYPE * types;
    const double redshift = tf_binary_real(&r->binary, tail + 8, 8),
                 box = tf_binary_real(&r->binary, tail + 16, 8);
    header->time = tf_binary_real(&r->binary, tail, 8);
    header->parts = (int32_t)tf_binary_bits(&r->binary, tail + 24, 4);
    tf_guess_cosmology(header, redshift, box, 0);
    if (!*header->why_cosmological && box > 0 && fabs(header->time - 1) < 1e-4)
        tf_warn(
            &header->remarks,
            "it has a box and the time 1, as a cosmological snapshot at redshift 0 would. "
            "Its header cannot tell, so it is taken as an isolated system, unless the run is cosmological");
    return TF_OK;
}

static tf_status read_header(reader *r, record *current, tf_particle_header *header)
{
    unsigned char bytes[TAIL_BYTES + MOST_TYPES * BYTES_PER_TYPE];
    TF_TRY(find_block(r, current, "HEAD"));
    const size_t size = (size_t)current->bytes;
    if ((size != HEADER_BYTES && !is_gadget4_header(size)) ||
        !tf_binary_read(&r->binary, current->start, bytes, size))
        return TF_REFUSE(r->error,
                         "its header has %zu bytes, which is neither GADGET-2's size nor GADGET-4's", size);
    if (size == HEADER_BYTES)
        read_gadget2_header(r, bytes, header);
    else
        TF_TRY(read_gadget4_header(r, bytes, (size - TAIL_BYTES) / BYTES_PER_TYPE, header));
    header->parts = TF_MAX(header->parts, 1);
    header->has_ids = true;
    snprintf(header->format, sizeof header->format, "GADGET binary, format %d, %s-endian%s",
             1 + r->has_labels, r->binary.is_big_endian ? "big" : "little",
             size == HEADER_BYTES ? "" : ", with GADGET-4's header");
    return TF_OK;
}

static size_t count_values(const reader *r, const tf_particle_header *header, int block)
{
    size_t values = 0;
    for (int type = 0; type < TF_TYPES; type++)
        values += header->count[type] * values_per_body(r, block, type);
    return values;
}

static bool is_needed(const reader *r, const tf_particle_header *header, int block)
{
    return count_values(r, header, block) > 0 && !(block == IDS && r->input->ignores_ids) &&
           !(block == MASSES && r->input->ignores_masses);
}

static tf_status count_block(reader *r, const tf_particle_header *header, record *current, int block)
{
    const size_t values = count_values(r, header, block);
    TF_TRY(find_block(r, current, labels[block]));
    const size_t bytes = (size_t)current->bytes;
    r->blocks[block] = *current;
    r->width[block] = bytes == 8 * values ? 8 : 4;
    if (bytes == r->width[block] * values)
        return TF_OK;
    return TF_REFUSE(r->error, "the header calls for %zu values in the '%s' block, which holds %zu bytes%s",
                     values, labels[block], bytes,
                     bytes == 2 * values   ? ": 16-bit values are not read"
                     : bytes == 6 * values ? ": 48-bit IDs are not read, but init.renumber does without them"
                                           : "");
}

/* Stops quietly at anything that is no whole record, since nothing there is needed. */
static void note_other_blocks(const reader *r, record current, tf_remarks *remarks)
{
    if (r->has_labels)
        current = (record){.start = -4};
    for (int number = 1; number <= 1000 && next_record(r, &current, "") == TF_OK && current.bytes > 0;
         number++) {
        char label[5] = "";
        if (!r->has_labels) {
            tf_leave_out(remarks, "the block at byte %lld", (long long)current.start - 4);
        } else if (number % 2 == 1 && tf_binary_read(&r->binary, current.start, label, 4) &&
                   !strstr("HEAD POS  VEL  ID   MASS", label)) {
            tf_leave_out(remarks, "%.*s", (int)strcspn(label, " "), label);
        }
    }
}

static tf_status count_input(reader *r, tf_particle_header *header)
{
    record current = {.start = -4};
    TF_TRY(read_header(r, &current, header));
    for (int block = 0; block < BLOCKS; block++)
        if (is_needed(r, header, block))
            TF_TRY(count_block(r, header, &current, block));
        else if (block == IDS && !r->has_labels && is_needed(r, header, MASSES))
            TF_TRY(next_record(r, &current, labels[block]));
    note_other_blocks(r, current, &header->remarks);
    return TF_OK;
}

static void store(const reader *r, int block, const unsigned char *bytes, tf_particles into, size_t value)
{
    const size_t width = r->width[block];
    if (block == POSITIONS)
        into.bodies[value / 3].position[value % 3] = tf_binary_real(&r->binary, bytes, width);
    else if (block == VELOCITIES)
        into.velocities[value] = tf_binary_real(&r->binary, bytes, width);
    else if (block == IDS)
        into.ids[value] = (int64_t)tf_binary_bits(&r->binary, bytes, width);
    else
        into.bodies[value].mass = tf_binary_real(&r->binary, bytes, width);
}

static tf_status read_block(const reader *r, int block, const tf_portion into[TF_TYPES])
{
    enum { BATCH = 8192 };
    unsigned char bytes[8 * BATCH];
    const size_t width = r->width[block];
    size_t before = 0; /* values of the earlier types */
    for (int type = 0; type < TF_TYPES; type++) {
        const size_t each = values_per_body(r, block, type), values = into[type].rows.count * each;
        for (size_t first = 0; first < values; first += BATCH) {
            const size_t batch = TF_MIN(values - first, BATCH),
                         offset = (before + into[type].first * each + first) * width;
            if (!tf_binary_read(&r->binary, r->blocks[block].start + (off_t)offset, bytes, batch * width))
                return TF_REFUSE_ERRNO(r->error, "cannot read the '%s' block", labels[block]);
            for (size_t k = 0; k < batch; k++)
                store(r, block, bytes + k * width, into[type].rows, first + k);
        }
        before += into[type].whole * each;
    }
    return TF_OK;
}

static tf_status read_file(reader *r, tf_particle_header *header, const tf_portion into[TF_TYPES])
{
    unsigned char first_word[4];
    if (!tf_binary_read(&r->binary, 0, first_word, 4) || !recognise(r, first_word))
        return TF_REFUSE(r->error, "not a GADGET binary file");
    TF_TRY(count_input(r, header));
    if (!into)
        return TF_OK;
    TF_TRY(tf_check_counts(header, into, r->error));
    for (int type = 0; type < TF_TYPES; type++)
        for (size_t i = 0; i < into[type].rows.count; i++)
            into[type].rows.bodies[i].mass = r->mass[type];
    for (int block = 0; block < BLOCKS; block++)
        if (is_needed(r, header, block))
            TF_TRY(read_block(r, block, into));
    return TF_OK;
}

bool tf_is_gadget_binary(const unsigned char start[TF_TELLING_BYTES])
{
    return recognise(&(reader){0}, start);
}

tf_status tf_read_gadget_binary(const tf_input *input, tf_particle_header *header,
                                const tf_portion into[TF_TYPES], tf_error *error)
{
    reader r = {.input = input, .error = error};
    if (!tf_binary_open(&r.binary, input->path))
        return TF_REFUSE_ERRNO(error, "%s", input->path);
    const tf_status status = read_file(&r, header, into);
    fclose(r.binary.file);
    return tf_in_context(status, error, "%s", input->path);
}
