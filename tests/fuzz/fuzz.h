/* What the libFuzzer targets share. scripts/fuzz builds and runs them. */
#ifndef TF_TESTS_FUZZ_H
#define TF_TESTS_FUZZ_H

#include <stdint.h>
#include <stdlib.h>

#include "src/io/snapshots/formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define expect(condition) ((condition) ? (void)0 : abort())

/* The path of a file in memory that holds the data, until the next call. */
const char *as_file(const uint8_t *data, size_t size);

/* Whatever a survey accepts must be no larger than the file allows, and must then be read. */
void fuzz_reader(tf_part_reader *reader, tf_input input, size_t size);

#endif
