/* GADGET binary input: formats 1 and 2, in either byte order, precision and ID width.
 *
 * A file is a series of records, each between two copies of its size. Format 1 has them in a fixed order;
 * format 2 puts a record with a four-letter label before each. */
#include <stdio.h>
#include <string.h>

#include "src/io/particles.h"

enum { HEADER_BYTES = 256, LABEL_BYTES = 8, MASSES_AT = 24, TIME_AT = 72, PARTS_AT = 124 };
enum { POSITIONS, VELOCITIES, IDS, MASSES, BLOCKS };
static const char *const labels[BLOCKS] = {"POS ", "VEL ", "ID  ", "MASS"};

typedef struct record {
    off_t start, bytes;
} record;

typedef struct reader {
    FILE *file;
    bool is_swapped, has_labels;
    double mass[TF_TYPES];
    record blocks[BLOCKS];
    size_t width[BLOCKS]; /* of one value, in bytes */
    tf_error *error;
} reader;

static uint64_t decode_bits(const reader *r, const unsigned char *bytes, size_t width)
{
    uint64_t wide = 0;
    uint32_t narrow = 0;
    memcpy(width == 8 ? (void *)&wide : (void *)&narrow, bytes, width);
    if (width == 8)
        return r->is_swapped ? __builtin_bswap64(wide) : wide;
    return r->is_swapped ? __builtin_bswap32(narrow) : narrow;
}

static double decode_real(const reader *r, const unsigned char *bytes, size_t width)
{
    const union {
        uint64_t bits;
        double value;
    } wide = {decode_bits(r, bytes, width)};
    const union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)wide.bits};
    return width == 8 ? wide.value : narrow.value;
}

static bool read_at(const reader *r, off_t start, void *into, size_t bytes)
{
    return fseeko(r->file, start, SEEK_SET) == 0 && fread(into, 1, bytes, r->file) == bytes;
}

static bool recognise(reader *r)
{
    unsigned char word[4];
    if (!read_at(r, 0, word, sizeof word))
        return false;
    r->is_swapped = decode_bits(r, word, 4) > HEADER_BYTES;
    r->has_labels = decode_bits(r, word, 4) == LABEL_BYTES;
    return r->has_labels || decode_bits(r, word, 4) == HEADER_BYTES;
}

/* Moves `current` on to the next record, which must be whole. */
static tf_status next_record(const reader *r, record *current, const char *label)
{
    const off_t at = current->start + current->bytes + 4;
    unsigned char before[4], after[4];
    if (!read_at(r, at, before, 4))
        return TF_REFUSE(r->error, "the file ends before its '%s' block", label);
    *current = (record){at + 4, (off_t)decode_bits(r, before, 4)};
    if (!read_at(r, current->start + current->bytes, after, 4))
        return TF_REFUSE(r->error, "the file is cut short in the block at byte %lld", (long long)at);
    if (memcmp(before, after, 4) != 0)
        return TF_REFUSE(r->error, "the block at byte %lld is damaged: its two size markers differ",
                         (long long)at);
    return TF_OK;
}

/* In format 1 that is the next record. In format 2 it is the one after its label, wherever that is. */
static tf_status find_block(const reader *r, record *current, const char *label)
{
    if (!r->has_labels)
        return next_record(r, current, label);
    *current = (record){.start = -4};
    for (char found[4] = ""; memcmp(found, label, 4) != 0;) {
        TF_TRY(next_record(r, current, label));
        if (current->bytes != LABEL_BYTES || !read_at(r, current->start, found, 4))
            return TF_REFUSE(r->error, "no block label at byte %lld", (long long)current->start);
        TF_TRY(next_record(r, current, label));
    }
    return TF_OK;
}

static size_t values_per_body(const reader *r, int block, int type)
{
    return block == MASSES ? r->mass[type] == 0 : block == IDS ? 1 : 3;
}

static tf_status survey(reader *r, tf_particle_header *header)
{
    record current = {.start = -4};
    unsigned char bytes[HEADER_BYTES];
    TF_TRY(find_block(r, &current, "HEAD"));
    if (current.bytes != HEADER_BYTES || !read_at(r, current.start, bytes, sizeof bytes))
        return TF_REFUSE(r->error, "the header is not %d bytes long", HEADER_BYTES);
    for (size_t type = 0; type < TF_TYPES; type++) {
        header->count[type] = decode_bits(r, bytes + 4 * type, 4);
        r->mass[type] = decode_real(r, bytes + MASSES_AT + 8 * type, 8);
    }
    const int32_t parts = (int32_t)decode_bits(r, bytes + PARTS_AT, 4);
    header->parts = parts > 1 ? parts : 1;
    header->time = decode_real(r, bytes + TIME_AT, 8);
    header->has_ids = true;

    for (int block = 0; block < BLOCKS; block++) {
        size_t values = 0;
        for (int type = 0; type < TF_TYPES; type++)
            values += header->count[type] * values_per_body(r, block, type);
        if (values == 0)
            continue;
        TF_TRY(find_block(r, &current, labels[block]));
        r->blocks[block] = current;
        r->width[block] = (size_t)current.bytes == 8 * values ? 8 : 4;
        if ((size_t)current.bytes != r->width[block] * values)
            return TF_REFUSE(r->error,
                             "the header calls for %zu values in the '%s' block, which holds %lld bytes",
                             values, labels[block], (long long)current.bytes);
    }
    return TF_OK;
}

static void store(const reader *r, int block, const unsigned char *bytes, tf_particles into, size_t value)
{
    const size_t width = r->width[block];
    if (block == POSITIONS)
        into.bodies[value / 3].position[value % 3] = decode_real(r, bytes, width);
    else if (block == VELOCITIES)
        into.velocities[value] = decode_real(r, bytes, width);
    else if (block == IDS)
        into.ids[value] = (int64_t)decode_bits(r, bytes, width);
    else
        into.bodies[value].mass = decode_real(r, bytes, width);
}

static tf_status read_block(const reader *r, int block, const tf_particles into[TF_TYPES])
{
    enum { BATCH = 8192 };
    unsigned char bytes[8 * BATCH];
    off_t at = r->blocks[block].start;
    for (int type = 0; type < TF_TYPES; type++) {
        const size_t values = into[type].count * values_per_body(r, block, type);
        for (size_t first = 0; first < values; first += BATCH) {
            const size_t batch = TF_MIN(values - first, BATCH);
            if (!read_at(r, at, bytes, batch * r->width[block]))
                return TF_REFUSE_ERRNO(r->error, "cannot read the '%s' block", labels[block]);
            at += (off_t)(batch * r->width[block]);
            for (size_t k = 0; k < batch; k++)
                store(r, block, bytes + k * r->width[block], into[type], first + k);
        }
    }
    return TF_OK;
}

static tf_status read_file(reader *r, tf_particle_header *header, const tf_particles into[TF_TYPES])
{
    if (!recognise(r))
        return TF_REFUSE(r->error, "not a GADGET binary file");
    TF_TRY(survey(r, header));
    if (!into)
        return TF_OK;
    for (int type = 0; type < TF_TYPES; type++)
        for (size_t i = 0; i < into[type].count; i++)
            into[type].bodies[i].mass = r->mass[type];
    for (int block = 0; block < BLOCKS; block++)
        TF_TRY(read_block(r, block, into));
    return TF_OK;
}

bool tf_is_gadget_binary(const char *path)
{
    reader r = {.file = fopen(path, "rb")};
    if (!r.file)
        return false;
    const bool recognised = recognise(&r);
    fclose(r.file);
    return recognised;
}

tf_status tf_read_gadget_binary(const char *path, tf_particle_header *header,
                                const tf_particles into[TF_TYPES], tf_error *error)
{
    reader r = {.file = fopen(path, "rb"), .error = error};
    if (!r.file)
        return TF_REFUSE_ERRNO(error, "%s", path);
    const tf_status status = read_file(&r, header, into);
    fclose(r.file);
    return tf_in_context(status, error, "%s", path);
}
