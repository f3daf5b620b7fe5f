#include "src/io/snapshots/nemo_items.h"

enum { ONE_VALUE = 0x09, ARRAY = 0x0b, MAGIC_LOW_BYTE = 0x92 };

bool tf_nemo_recognise(tf_binary *binary, const unsigned char magic[2])
{
    binary->is_big_endian = magic[1] == MAGIC_LOW_BYTE;
    const unsigned char high = magic[!binary->is_big_endian];
    return magic[binary->is_big_endian] == MAGIC_LOW_BYTE && (high == ONE_VALUE || high == ARRAY);
}

/* 0 for a set's brackets, and SIZE_MAX for no type at all. */
static size_t width_of(char type)
{
    static const struct {
        const char *types;
        size_t width;
    } widths[] = {{"()", 0}, {"cba", 1}, {"sh", 2}, {"if", 4}, {"dl", 8}};
    for (size_t k = 0; k < TF_COUNT(widths); k++)
        if (type && strchr(widths[k].types, type))
            return widths[k].width;
    return SIZE_MAX;
}

static bool read_name(const tf_binary *binary, tf_nemo_item *item)
{
    for (size_t k = 0; k < sizeof item->name; k++) {
        const int letter = getc(binary->file);
        if (letter == 0 || letter == EOF)
            return letter == 0;
        if (k < TF_NEMO_MAX_NAME)
            item->name[k] = (char)letter;
    }
    return false;
}

static bool read_extents(const tf_binary *binary, tf_nemo_item *item)
{
    for (unsigned char bytes[4]; fread(bytes, sizeof bytes, 1, binary->file) == 1; item->rank++) {
        const size_t extent = tf_binary_bits(binary, bytes, sizeof bytes);
        if (extent == 0)
            return true;
        if (item->rank == TF_NEMO_MAX_RANK || __builtin_mul_overflow(item->values, extent, &item->values))
            return false;
        item->extent[item->rank] = extent;
    }
    return false;
}

tf_status tf_nemo_next(tf_binary *binary, tf_nemo_item *item, tf_error *error)
{
    const long long at = item->end;
    *item = (tf_nemo_item){.values = 1};
    if (at == binary->bytes)
        return TF_OK;
    unsigned char head[4];
    tf_binary own = *binary;
    if (!tf_binary_read(binary, at, head, sizeof head))
        return TF_REFUSE(error, "the file is cut short in the NEMO item at byte %lld", at);
    item->type = (char)head[2];
    item->width = width_of(item->type);
    if (!tf_nemo_recognise(&own, head) || own.is_big_endian != binary->is_big_endian ||
        item->width == SIZE_MAX || head[3] != '\0')
        return TF_REFUSE(error, "no NEMO item starts at byte %lld, where the one before ends", at);
    if ((item->type != ')' && !read_name(binary, item)) ||
        (head[!binary->is_big_endian] == ARRAY && !read_extents(binary, item)))
        return TF_REFUSE(error, "the NEMO item at byte %lld is damaged or cut short", at);
    item->start = ftello(binary->file);
    if (item->width > 0 && item->values > (size_t)(binary->bytes - item->start) / item->width)
        return TF_REFUSE(error, "the file is cut short in the NEMO item %s, at byte %lld", item->name, at);
    item->end = item->start + (off_t)(item->values * item->width);
    return TF_OK;
}

bool tf_nemo_is_numeric(const tf_nemo_item *item)
{
    return item->width >= 4;
}

double tf_nemo_number(const tf_binary *binary, const tf_nemo_item *item, const unsigned char *bytes)
{
    const uint64_t bits = tf_binary_bits(binary, bytes, item->width);
    return item->type == 'i'   ? (double)(int32_t)bits
           : item->type == 'l' ? (double)(int64_t)bits
                               : tf_binary_real(binary, bytes, item->width);
}
