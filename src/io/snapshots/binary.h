/* Values in a binary file of either byte order. */
#ifndef TF_IO_SNAPSHOTS_BINARY_H
#define TF_IO_SNAPSHOTS_BINARY_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/types.h>

typedef struct tf_binary {
    FILE *file;
    off_t bytes;
    bool is_big_endian;
} tf_binary;

static inline bool tf_binary_open(tf_binary *binary, const char *path)
{
    binary->file = fopen(path, "rb");
    binary->bytes = binary->file && fseeko(binary->file, 0, SEEK_END) == 0 ? ftello(binary->file) : 0;
    return binary->file;
}

static inline bool tf_binary_read(const tf_binary *binary, off_t start, void *into, size_t bytes)
{
    return fseeko(binary->file, start, SEEK_SET) == 0 && fread(into, 1, bytes, binary->file) == bytes;
}

/* The width is 4 or 8 bytes. */
static inline uint64_t tf_binary_bits(const tf_binary *binary, const unsigned char *bytes, size_t width)
{
    uint64_t wide = 0;
    uint32_t narrow = 0;
    memcpy(width == 8 ? (void *)&wide : (void *)&narrow, bytes, width);
    if (binary->is_big_endian == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
        return width == 8 ? wide : narrow;
    return width == 8 ? __builtin_bswap64(wide) : __builtin_bswap32(narrow);
}

static inline double tf_binary_real(const tf_binary *binary, const unsigned char *bytes, size_t width)
{
    const union {
        uint64_t bits;
        double value;
    } wide = {tf_binary_bits(binary, bytes, width)};
    const union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)wide.bits};
    return width == 8 ? wide.value : narrow.value;
}

#endif
